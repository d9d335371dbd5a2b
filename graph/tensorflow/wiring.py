"""Turns the names in a graph's inputs into numbers, and checks that the graph is well formed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from graph.batches import END
from graph.errors import GraphError
from graph.limits import MAX_PORTS, MAX_TENSORS, MAX_UNUSED_OUTPUTS
from graph.tensorflow.nodes import Nodes


class Wiring(NamedTuple):
    output_starts: list[int]
    operands: list[tuple[int, ...]]
    controls: dict[int, tuple[int, ...]]
    early: list[int]
    """The nodes with an input that does not stand before them. Any cycle passes through one."""


def split_reference(reference: str) -> tuple[str, int]:
    """The node and port of `node:port`, or of `node` alone."""
    name, _, port = reference.rpartition(":")
    if name and port.isascii() and port.isdigit() and len(port) < 20:
        return name, int(port)
    return reference, 0


def used_ports(references: Iterable[str], names: Container[str]) -> dict[str, int]:
    """How many outputs each of these nodes needs, for those that need more than one."""
    counts: dict[str, int] = {}
    for reference in references:
        if ":" in reference:
            name, port = split_reference(reference)
            if name in names and counts.get(name, 1) <= port < MAX_PORTS:
                counts[name] = port + 1
    return counts


def number_nodes(names: Sequence[str]) -> dict[str, int]:
    numbers = dict(zip(names, range(len(names))))
    if len(numbers) < len(names):
        raise GraphError("duplicate name: two nodes have it", node=Counter(names).most_common(1)[0][0])
    return numbers


def _find_node(name: str, reference: str, numbers: dict[str, int]) -> int:
    if name not in numbers:
        raise GraphError(f"input {reference!r} is missing: there is no node {name!r}")
    return numbers[name]


def find_tensor(reference: str, numbers: dict[str, int], starts: Sequence[int]) -> int:
    name, port = split_reference(reference)
    node = _find_node(name, reference, numbers)
    count = starts[node + 1] - starts[node]
    if port >= count:
        raise GraphError(
            f"port {port} of {name!r} is out of range: it has {count} output{'s' * (count != 1)}"
        )
    return starts[node] + port


def wire(nodes: Nodes, numbers: dict[str, int]) -> Wiring:
    starts = list(accumulate([len(operator.output_dtypes) for operator in nodes.operators], initial=0))
    if starts[-1] > MAX_TENSORS:
        raise GraphError(f"the graph has more than {MAX_TENSORS:,} tensors")
    if starts[-1] > MAX_UNUSED_OUTPUTS + 4 * len(nodes.references):
        widest = max(range(len(nodes.names)), key=lambda node: starts[node + 1] - starts[node])
        cause = f"the graph has more than {MAX_UNUSED_OUTPUTS:,} outputs that nothing uses"
        raise GraphError(cause, node=nodes.names[widest])
    wiring = _, operands, controls, early = Wiring(starts, [], {}, [])
    node = 0
    tensors: list[int] = []
    waits: list[int] = []
    try:
        for reference in nodes.references:
            if reference == END:
                operands.append(tuple(tensors))
                tensors.clear()
                if waits:
                    controls[node] = tuple(waits)
                    waits.clear()
                node += 1
                continue
            other = numbers.get(reference)
            if other is not None and (tensor := starts[other]) < starts[other + 1]:
                tensors.append(tensor)
            elif reference[:1] == "^":
                waits.append(other := _find_node(reference[1:], reference, numbers))
            else:
                tensors.append(tensor := find_tensor(reference, numbers, starts))
                other = node if tensor >= starts[node] else -1
            if other >= node:
                early.append(node)
    except GraphError as error:
        raise GraphError(error.cause, node=nodes.names[node]) from None
    return wiring
