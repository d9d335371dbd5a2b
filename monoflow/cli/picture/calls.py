"""Follows tensors into the bodies that nodes run, and finds the call that a graph merely wraps."""

from collections.abc import Iterable

from graph import ABSENT, Graph, Operator


def is_call(operator: Operator) -> bool:
    return operator.callee is not None or operator.type in ("PartitionedCall", "StatefulPartitionedCall")


def wrapped_call(graph: Graph, nodes: Iterable[int]) -> int | None:
    """The call, if nothing else among these nodes computes anything. A signature is two such wrappers."""
    working = [node for node in nodes if graph.operands[node] and graph.operators[node].type != "Identity"]
    return working[0] if len(working) == 1 and is_call(graph.operators[working[0]]) else None


def arguments(graph: Graph, holder: int, body: Graph) -> dict[int, int]:
    """The body's parameters that are always one tensor of the graph, each with that tensor."""
    operands = graph.operands[holder]
    passed = dict(zip(body.parameters, operands)) if is_call(graph.operators[holder]) else {}
    passed |= {parameter: operands[place] for parameter, place in body.captures.items()}
    return {parameter: tensor for parameter, tensor in passed.items() if tensor != ABSENT}


def inward(graph: Graph, call: int, body: Graph) -> dict[int, int]:
    """The body's own tensor for each that a call takes or gives, and for each copy of these."""
    inner = dict(zip(graph.operands[call], body.parameters)) | dict(zip(graph.outputs(call), body.results))
    for node, operator in enumerate(graph.operators):
        copies = zip(graph.outputs(node), graph.operands[node]) if operator.type == "Identity" else ()
        inner |= {copy: inner[original] for copy, original in copies if original in inner}
    return {outer: tensor for outer, tensor in inner.items() if tensor != ABSENT}
