"""What goes into a model and comes out of it, under the names that its user knows."""

from collections.abc import Mapping
from typing import NamedTuple

from analyses.framework.must_execute import reached_by
from analyses.framework.request import Goal
from analyses.shapes import ShapeResult
from analyses.shapes.result import analysis_of
from graph import Graph


class Interface(NamedTuple):
    """Tensors of the top-level graph, by their keys in the chosen `signature`, or else by their names."""

    signature: str | None
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]
    nodes: set[int] | None
    """Of a SavedModel, those that lead to the outputs, and so not saving and restoring. Else all count."""


def interface_of(result: ShapeResult) -> Interface:
    graph, request = result.graph, analysis_of(result).request
    goals = [request.goal] if request.goal else []
    if not request.signature:
        goals += request.alternatives
    ends = [tensor for goal in goals for tensor in goal.tensors] if goals else graph.results or _ends(graph)
    outputs = {graph.tensor_names[tensor]: tensor for tensor in ends}
    inputs = {name: graph.tensor_numbers[name] for name in result.declared_inputs}
    if not graph.signatures:
        return Interface(None, inputs, outputs, None)

    targets = [node for goal in goals for node in goal.nodes]
    if not (chosen := request.signature):
        nodes = reached_by(graph, Goal(ends, targets, frozenset()))
        inputs = {name: tensor for name, tensor in inputs.items() if graph.producer(tensor) in nodes}
        return Interface(None, inputs, outputs, nodes)
    inputs, keyed = ({key: graph.tensor_numbers[name] for key, name in side.items()} for side in chosen)
    keyed |= {name: tensor for name, tensor in outputs.items() if tensor not in keyed.values()}
    nodes = reached_by(graph, Goal([*inputs.values(), *ends], targets, frozenset()))
    return Interface(
        next(key for key, each in graph.signatures.items() if each is chosen), inputs, keyed, nodes
    )


def _ends(graph: Graph) -> list[int]:
    """For a graph that declares no outputs: those of the nodes that compute something which nothing reads."""
    read = {tensor for operands in graph.operands for tensor in operands}
    awaited = {node for controls in graph.controls.values() for node in controls}
    last = (
        graph.outputs(node)
        for node, operands in enumerate(graph.operands)
        if operands and node not in awaited
    )
    return [tensor for outputs in last if read.isdisjoint(outputs) for tensor in outputs]
