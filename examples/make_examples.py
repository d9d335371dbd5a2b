"""Writes the example models beside this script, or into the folder given. Needs the extra `onnx`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import onnx.parser

FLOAT, INT = "type: DT_FLOAT", "type: DT_INT32"

DECODER = """
<ir_version: 8, opset_import: ["" : 17]>
decoder (float[batch, seq, 32] tokens, float[batch, past, 32] cache)
    => (float[?, ?, ?] attended, float[?, ?, ?] keys, int64[?, ?] strong)
<float threshold = {0.5}>
{
    keys = Concat <axis = 1> (cache, tokens)
    columns = Transpose <perm = [0, 2, 1]> (keys)
    scores = MatMul (tokens, columns)
    weights = Softmax <axis = -1> (scores)
    attended = MatMul (weights, keys)
    is_strong = Greater (weights, threshold)
    found = NonZero (is_strong)
    strong = Transpose (found)
}
"""


def node(name: str, op: str, *inputs: str, **attrs: str) -> str:
    lines = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{tensor}"' for tensor in inputs)]
    lines += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return "node {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def dims(shape: Sequence[int | str]) -> str:
    axes = (f'size: -1 name: "{axis}"' if isinstance(axis, str) else f"size: {axis}" for axis in shape)
    return " ".join(f"dim {{ {axis} }}" for axis in axes)


def weight(name: str, *shape: int) -> str:
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(shape)} }} float_val: 0.1 }}"
    return node(name, "Const", dtype=FLOAT, value=value)


def integers(name: str, *values: int) -> str:
    elements = " ".join(f"int_val: {value}" for value in values)
    value = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {dims([len(values)])} }} {elements} }}"
    return node(name, "Const", dtype=INT, value=value)


def line_reader(features: int, stride: int = 2) -> str:
    """Reads a line of text: a convolution, then a position code and a letter for each column."""
    same = {"T": FLOAT, "strides": f"list {{ i: [1, 2, {stride}, 1] }}", "padding": 's: "SAME"'}
    nodes = [
        node("image", "Placeholder", dtype=FLOAT, shape=f"shape {{ {dims(['batch', 'h', 'w', 1])} }}"),
        weight("kernel", 3, 3, 1, 16),
        node("conv", "Conv2D", "image", "kernel", **same),
        integers("height", 1),
        node("columns", "Max", "conv", "height", T=FLOAT),
        node("size", "Shape", "columns", T=FLOAT),
        weight("table", 1, 256, 16),
        integers("start", 0, 0, 0),
        integers("step", 1, 1, 1),
        node("positions", "StridedSlice", "table", "start", "size", "step", T=FLOAT, Index=INT),
        node("encoded", "AddV2", "columns", "positions", T=FLOAT),
        weight("alphabet", features, 27),
        node("letters", "BatchMatMulV2", "encoded", "alphabet", T=FLOAT),
    ]
    return "".join(nodes) + "versions { producer: 1882 }\n"


def main(folder: Path) -> None:
    (folder / "reader.pbtxt").write_text(line_reader(features=16))
    (folder / "broken.pbtxt").write_text(line_reader(features=32))
    (folder / "finer.pbtxt").write_text(line_reader(features=16, stride=1))
    onnx.save(onnx.parser.parse_model(DECODER), folder / "decoder.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
