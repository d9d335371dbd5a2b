"""Full types for a custom op. `monoflow infer --rules docs/examples/custom_types.py MODEL` uses `rules`."""

import analyses
import graph
from analyses.fulltypes import ANY, FullType, FullTypes, TypeCall, TypeRules

rules = TypeRules()


@rules.register("TakeWindow")
def take_window(call: TypeCall) -> FullType:
    """The op reads a few elements of a dataset, and returns their first components as a list."""
    element = call.require(0, FullType("DATASET")).arg()
    first = element.arg(0) if element.id == "PRODUCT" else ANY
    return FullType("ARRAY", [first])


def main() -> None:
    b = graph.Builder()
    rows = b.op("TensorSliceDataset", [b.input("x", "float32")], output_shapes=[graph.TensorType()])
    (window,) = b.node("TakeWindow", rows, outputs=["variant"], name="window")
    b.node("TakeWindow", window, outputs=["variant"], name="misuse")

    result = analyses.infer_full_types(b.build(), strict=True, rules=rules)
    print(result.tensors["window:0"])
    print(*result.diagnostics, sep="\n")
    print(FullTypes().join(result.tensors["window:0"], FullType.parse("ARRAY[TENSOR[INT32]]")))


if __name__ == "__main__":
    main()
