"""Turns the names in a graph's inputs into numbers, and checks that the graph is well formed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from graph.errors import GraphError
from graph.ir import Operator
from graph.limits import MAX_PORTS, MAX_TENSORS


class Wiring(NamedTuple):
    output_starts: list[int]
    operands: list[tuple[int, ...]]
    controls: dict[int, tuple[int, ...]]


def split_reference(reference: str) -> tuple[str, int]:
    """The node and port of `node:port`, or of `node` alone."""
    name, _, port = reference.rpartition(":")
    if name and port.isascii() and port.isdigit() and len(port) < 20:
        return name, int(port)
    return reference, 0


def used_ports(references: Sequence[Sequence[str]], names: Container[str]) -> dict[str, int]:
    """How many outputs each of these nodes needs, for those that need more than one."""
    counts: dict[str, int] = {}
    for reference in chain.from_iterable(references):
        if ":" in reference:
            name, port = split_reference(reference)
            if name in names and counts.get(name, 1) <= port < MAX_PORTS:
                counts[name] = port + 1
    return counts


def number_nodes(names: Sequence[str]) -> dict[str, int]:
    numbers = dict(zip(names, range(len(names))))
    if len(numbers) < len(names):
        raise GraphError("two nodes have this name", node=Counter(names).most_common(1)[0][0])
    if "" in numbers:
        raise GraphError(f"node number {numbers[''] + 1} has no name")
    return numbers


def find_tensor(reference: str, numbers: dict[str, int], starts: Sequence[int]) -> int:
    name, port = split_reference(reference)
    if name not in numbers:
        raise GraphError(f"{reference!r} is missing: there is no node {name!r}")
    node = numbers[name]
    count = starts[node + 1] - starts[node]
    if port >= count:
        raise GraphError(
            f"port {port} of {name!r} is out of range: it has {count} output{'s' * (count != 1)}"
        )
    return starts[node] + port


def wire(
    names: Sequence[str],
    numbers: dict[str, int],
    operators: Sequence[Operator],
    inputs: Sequence[Sequence[str]],
) -> tuple[Wiring, list[int]]:
    """Also gives the nodes with an input that stands later in the file: any cycle passes through one."""
    starts = list(accumulate([len(operator.output_dtypes) for operator in operators], initial=0))
    if starts[-1] > MAX_TENSORS:
        raise GraphError(f"the graph has more than {MAX_TENSORS:,} tensors")
    operands: list[tuple[int, ...]] = []
    controls: dict[int, tuple[int, ...]] = {}
    forward = []
    for node, references in enumerate(inputs):
        tensors: tuple[int, ...] = ()
        waits: tuple[int, ...] = ()
        for reference in references:
            try:
                if reference[:1] == "^":
                    if reference[1:] not in numbers:
                        raise GraphError(f"{reference!r} is missing: there is no node {reference[1:]!r}")
                    other = numbers[reference[1:]]
                    waits += (other,)
                    late = other >= node
                else:
                    tensor = find_tensor(reference, numbers, starts)
                    tensors += (tensor,)
                    late = tensor >= starts[node]
            except GraphError as error:
                raise GraphError(f"input {error.cause}", node=names[node]) from None
            if late:
                forward.append(node)
        operands.append(tensors)
        if waits:
            controls[node] = waits
    return Wiring(starts, operands, controls), forward
