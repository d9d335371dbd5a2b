"""Where different containers meet.

Their join is ANY, which round a loop overwrites the evidence, and a container may also travel for many
iterations beside values of unknown type. So a second, small problem is solved on the aliases that ended as
ANY: the first iteration in which each kind of container can reach each of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.fulltypes.terms import ANY, CONTAINERS, FullType
from lattice import Schedule, Worklist


class Arrival(NamedTuple):
    trips: int
    place: str
    """The tensor's name, so that ties do not depend on the order of the file."""
    tensor: int


Arrivals = tuple[tuple[str, Arrival], ...]
"""For each container's id, its earliest arrival. The earliest of all comes first."""


class MergeConflict(NamedTuple):
    node: int
    first: Arrival
    second: Arrival


def merge_conflicts(program: Program, types: Sequence[FullType]) -> Iterator[MergeConflict]:
    """The merges at which two kinds first come together."""
    merges = [
        program.starts[node]
        for node, role in program.roles.items()
        if role in (Role.MERGE, Role.CHOOSE)
        and types[program.starts[node]] is ANY
        and program.model_operator(node).domain != "ai.onnx"  # there a value may stand for an optional
    ]
    if not merges or CONTAINERS.isdisjoint([type_.id for type_ in set(types)]):
        return
    earlier = _upstream(program, types, merges)
    arrivals = _solve(program, types, earlier)
    for merge in merges:
        due = _mixed_after(arrivals[merge])
        unmixed = [arrivals[source] for source in earlier[merge] if _mixed_after(arrivals[source]) > due]
        if len(found := _earliest([each[:1] for each in unmixed])) > 1:
            yield MergeConflict(program.producer(merge), found[0][1], found[1][1])


def _upstream(program: Program, types: Sequence[FullType], merges: Sequence[int]) -> dict[int, Sequence[int]]:
    """The merges and the aliases that lead to them, each with its sources, as far as a known type."""
    earlier: dict[int, Sequence[int]] = {}
    pending = list(merges)
    while pending:
        if (tensor := pending.pop()) not in earlier:
            earlier[tensor] = program.sources(tensor) if types[tensor] is ANY else ()
            pending += earlier[tensor]
    return earlier


def _solve(
    program: Program, types: Sequence[FullType], earlier: Mapping[int, Sequence[int]]
) -> dict[int, Arrivals]:
    tensors = sorted(earlier)
    numbers = {tensor: number for number, tensor in enumerate(tensors)}
    backs = {numbers[t] for t in tensors if program.roles.get(program.producer(t)) is Role.BACK}
    facts: list[Arrivals] = [()] * len(tensors)

    def transfer(number: int, inputs: tuple[Arrivals, ...]) -> tuple[Arrivals]:
        tensor, found = tensors[number], _earliest(inputs)
        if types[tensor].id in CONTAINERS:
            found = ((types[tensor].id, Arrival(0, program.tensor_place(tensor), tensor)),)
        if number in backs:
            found = tuple([(kind, arrival._replace(trips=arrival.trips + 1)) for kind, arrival in found])
        return (facts[number] if found == facts[number] else found,)

    operands = [[numbers[source] for source in earlier[tensor]] for tensor in tensors]
    schedule = Schedule(operands, range(len(tensors) + 1), backs)
    # Shortest paths: each round settles those that pass one more head.
    Worklist(schedule, facts, transfer, lambda nodes, heads: nodes * (heads + 2)).solve()
    return dict(zip(tensors, facts))


def _earliest(inputs: Sequence[Arrivals]) -> Arrivals:
    found: dict[str, Arrival] = {}
    for kind, arrival in sorted([pair for each in inputs for pair in each], key=lambda pair: pair[1]):
        found.setdefault(kind, arrival)
    return tuple(found.items())


def _mixed_after(arrivals: Arrivals) -> float:
    return arrivals[1][1].trips if len(arrivals) > 1 else inf
