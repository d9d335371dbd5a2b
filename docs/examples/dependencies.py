"""Which inputs and weights each output of a model depends on: `python dependencies.py MODEL`."""

import sys

import monoflow
from lattice import MaySet

Names = frozenset[str]
INPUTS, WEIGHTS = ("Input", "Placeholder"), ("Constant", "Const", "VariableV2", "VarHandleOp")


def spread(node: monoflow.FlowNode, facts: tuple[Names, ...]) -> list[Names]:
    """Each output depends on all that the inputs do. An input or a weight depends on itself."""
    is_weight = node.op in WEIGHTS and not (node.outputs[0].dtype or "").startswith(("int", "bool"))
    own = {" > ".join(node.path)} if is_weight or node.op in INPUTS else set()
    return [Names(own).union(*facts)] * len(node.outputs)


def dependencies(model: monoflow.Graph) -> dict[str, Names]:
    flow = monoflow.solve(model, MaySet[str](), spread, control=True)
    declared = [model.tensor_names[tensor] for tensor in model.results]
    declared += [name for signature in model.signatures.values() for name in signature.outputs.values()]
    read = {name for node in model.nodes.values() for name in node.inputs}
    return {name: flow.tensors[name] for name in declared or flow.tensors.keys() - read}


if __name__ == "__main__":
    for output, names in sorted(dependencies(monoflow.load(sys.argv[1])).items()):
        print(f"{output}: {', '.join(sorted(names))}")
