"""200 local rewrites of an `onnx_ir` model, with fresh shapes after each. Needs `onnx-ir`.

python -m benchmarks.rewrites [MODEL.onnx]
"""

import gc
import sys
from collections.abc import Callable, Sequence
from random import Random
from time import process_time

import onnx
import onnx_ir as ir

import monoflow
from benchmarks.onnx_graphs import decoder
from monoflow.passes import ShapeTracker

REWRITES, LAYERS = 200, 45

Shapes = Callable[[Sequence[ir.Node], ir.Value], object]
"""Given the nodes that were edited, it finds a value's fact and what the model requires."""


def rewrite(node: ir.Node) -> list[ir.Node]:
    """Puts new nodes that compute the same in the place of one. Returns all of them."""
    new = [ir.node(node.op_type, node.inputs, node.attributes, domain=node.domain)]
    new.append(ir.node("Identity", new[0].outputs))
    ir.convenience.replace_nodes_and_values(node.graph, node, [node], new, node.outputs, new[-1].outputs)
    return [node, *new]


def serialising(model: ir.Model) -> Shapes:
    return lambda edited, value: _answer(monoflow.from_proto(ir.to_proto(model)), value)


def converting(model: ir.Model) -> Shapes:
    return lambda edited, value: _answer(monoflow.from_onnx_ir(model), value)


def _answer(graph: monoflow.Graph, value: ir.Value) -> object:
    result = monoflow.infer_shapes(graph)
    return result.tensors[value.name], result.requires


def scanning(model: ir.Model) -> Shapes:
    tracker = ShapeTracker(model)
    return lambda edited, value: ((shapes := tracker.refresh())[value], shapes.requires)


def naming(model: ir.Model) -> Shapes:
    tracker = ShapeTracker(model)
    return lambda edited, value: ((shapes := tracker.refresh(edited))[value], shapes.requires)


def run(proto: onnx.ModelProto, start: Callable[[ir.Model], Shapes]) -> tuple[float, list[str]]:
    """The processor time, with the rewrites and any first analysis, and the answers."""
    model, answers = ir.from_proto(proto), []
    nodes = Random(0).sample([node for node in model.graph if len(node.outputs) == 1], REWRITES)
    gc.collect()
    began = process_time()
    shapes = start(model)
    for node in nodes:
        edited = rewrite(node)
        answers.append(repr(shapes(edited, edited[-1].outputs[0])))
    return process_time() - began, answers


def main(paths: Sequence[str]) -> None:
    proto = (
        onnx.load(paths[0], load_external_data=False)
        if paths
        else onnx.ModelProto.FromString(decoder(LAYERS))
    )
    print(f"{REWRITES} rewrites of a model of {len(proto.graph.node):,} nodes")
    baseline, expected = run(proto, converting)
    print(f"from_onnx_ir and infer_shapes: {baseline:.2f} s")
    for title, start in {
        "to_proto, from_proto and infer_shapes": serialising,
        "ShapeTracker.refresh()": scanning,
        "ShapeTracker.refresh(edited)": naming,
    }.items():
        seconds, answers = run(proto, start)
        assert answers == expected, f"{title} gives other shapes"
        print(f"{title}: {seconds:.2f} s, {baseline / seconds:.1f} times as fast")


if __name__ == "__main__":
    main(sys.argv[1:])
