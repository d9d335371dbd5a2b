"""Turns a body's nodes, which meet by name, into the IR's numbered columns, and checks that they fit."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from graph.errors import GraphError
from graph.ir import ABSENT, Operator
from graph.onnx.nodes import Ports


class Nodes(NamedTuple):
    """A body's nodes as columns, with tensors by name."""

    names: list[str]
    operators: list[Operator]
    inputs: Ports
    outputs: Ports


def unique_names(wanted: list[str], taken: Collection[str], invent: Callable[[int], str]) -> list[str]:
    """The first to want a free name keeps it. An empty name is invented, and a clash gets a suffix."""
    distinct = set(wanted)
    if len(distinct) == len(wanted) and "" not in distinct and distinct.isdisjoint(taken):
        return wanted
    used = {"", *taken}
    names: list[str] = []
    suffixes: Counter[str] = Counter()
    for index, name in enumerate(wanted):
        if name in used:
            name = stem = name or invent(index)
            while name in used or name in distinct:
                suffixes[stem] += 1
                name = f"{stem}_{suffixes[stem]}"
        used.add(name)
        names.append(name)
    return names


def wire(nodes: Nodes) -> tuple[dict[str, int], list[tuple[int, ...]]]:
    """The number of each tensor, and the operands of each node."""
    tensor_names = nodes.outputs.names
    numbers = dict(zip(tensor_names, range(len(tensor_names))))
    numbers[""] = ABSENT
    if len(numbers) - 1 != len(tensor_names) - tensor_names.count(""):
        _refuse_duplicates(nodes)
    try:
        read = tuple(map(numbers.__getitem__, nodes.inputs.names))
    except KeyError as error:
        raise _undefined(nodes, error.args[0]) from None
    operands = list(map(read.__getitem__, nodes.inputs.spans()))
    if not _is_sorted(operands, nodes.outputs.starts):
        _refuse_cycles(nodes)
    return numbers, operands


def _is_sorted(operands: Sequence[tuple[int, ...]], output_starts: Sequence[int]) -> bool:
    for tensors, start in zip(operands, output_starts):
        for tensor in tensors:
            if tensor >= start:
                return False
    return True


def _undefined(nodes: Nodes, tensor: str) -> GraphError:
    node = next(node for node, inputs in enumerate(nodes.inputs) if tensor in inputs)
    own = len(nodes.inputs[node]) - nodes.operators[node].captured
    role = "its input" if nodes.inputs[node].index(tensor) < own else "its subgraph's missing input"
    return GraphError(f"nothing defines {role} {tensor!r}", node=nodes.names[node])


def _refuse_duplicates(nodes: Nodes) -> None:
    producers: dict[str, str] = {}
    for node, outputs in zip(nodes.names, nodes.outputs):
        for tensor in filter(None, outputs):
            if tensor in producers:
                cause = f"duplicate output {tensor!r}: node {producers[tensor]!r} defines it too"
                raise GraphError(cause, node=node)
            producers[tensor] = node


def _refuse_cycles(nodes: Nodes) -> None:
    from graphlib import CycleError, TopologicalSorter  # Nearly all files are sorted.

    producers = {tensor: node for node, outputs in zip(nodes.names, nodes.outputs) for tensor in outputs}
    needs = {
        node: [producers[tensor] for tensor in inputs if tensor]
        for node, inputs in zip(nodes.names, nodes.inputs)
    }
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1]
        path = " -> ".join(map(repr, cycle[:6])) + (" -> ..." if len(cycle) > 6 else "")
        raise GraphError(f"it is on a cycle, which ONNX does not allow: {path}", node=cycle[0]) from None
