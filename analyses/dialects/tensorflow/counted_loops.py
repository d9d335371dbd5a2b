"""TensorFlow loops that count up to a limit. What they append to ends with an exact size."""

from collections.abc import Sequence
from typing import NamedTuple

from analyses.framework.expansion_context import Expansion
from analyses.framework.program import Program
from analyses.framework.roles import Role
from graph import ABSENT

_MAX_TESTS = 4
_MAX_HOPS = 8


class While(NamedTuple):
    """An expanded loop. `test` is its condition, and `done` and `running` are the tokens for its two ways."""

    carried: Sequence[int]
    results: Sequence[int]
    test: int
    done: int
    running: int


class _Counter(NamedTuple):
    """The loop runs while `head < limit`, and adds `step` to it."""

    head: int
    limit: int
    step: int


def with_exact_sizes(node: Expansion, loop: While, finals: Sequence[int]) -> Sequence[int]:
    """The loop's `finals`, refined where the body concatenates or appends to a list."""
    program = node.program
    ends = [_source(program, result) for result in loop.results]
    grown = [at for at, end in enumerate(ends) if _operands(program, end, "ConcatV2")]
    indices = [_index(program, end, head) for end, head in zip(ends, loop.carried)]
    filled = {at: index for at, index in enumerate(indices) if index is not None}
    if not (grown or filled) or not (counters := _counters(program, loop, ends)):
        return finals
    bounds = {
        head: (
            node.inputs[loop.carried.index(head)],
            node.leave(limit, loop.done),
            node.leave(step, loop.running),
        )
        for head, limit, step in counters
    }
    if len(bounds) != len(counters):
        return finals
    trips = node.helper("Trips", (), [tensor for triple in bounds.values() for tensor in triple])
    can_run = node.leave(node.helper("Possibly", [loop.test], gate=loop.done), loop.done)
    exact = list(finals)
    for at in grown:
        growth = node.helper("Growth", (), [loop.carried[at], loop.results[at]], loop.running)
        evidence = [node.inputs[at], node.leave(growth, loop.running), trips]
        exact[at] = node.choose(can_run, [node.inputs[at], node.refine("Grown", finals[at], evidence)])
    for at, index in filled.items():
        if index == ABSENT or index in bounds:
            evidence = [node.inputs[at], trips, *bounds.get(index, ())]
            refined = node.refine("Filled", finals[at], evidence)
            exact[at] = node.choose(can_run, [node.inputs[at], refined])
    return exact


def _counters(program: Program, loop: While, ends: Sequence[int]) -> list[_Counter]:
    """One for each part of the condition, or none if the loop can stop for any other reason."""
    counters, pending = list[_Counter](), [_source(program, program.data(program.producer(loop.test))[0])]
    while pending and len(counters) + len(pending) <= _MAX_TESTS:
        if parts := _operands(program, test := pending.pop(), "LogicalAnd"):
            pending += parts
            continue
        head, limit = _operands(program, test, "Less") or (ABSENT, ABSENT)
        added = _operands(program, ends[loop.carried.index(head)], "AddV2") if head in loop.carried else ()
        if not added or added[0] != head:
            return []
        counters.append(_Counter(head, limit, added[1]))
    return [] if pending else counters


def _index(program: Program, end: int, head: int) -> int | None:
    """Where the body writes into a carried list that can grow. ABSENT stands for the list's end."""
    operands = _operands(program, end, "TensorListSetItem")
    if not operands or operands[0] != head:
        return None
    if not program.operators[program.producer(end)].attrs.get("resize_if_index_out_of_bounds"):
        return None
    return ABSENT if _operands(program, operands[1], "TensorListLength") == [head] else operands[1]


def _operands(program: Program, tensor: int, op: str) -> list[int]:
    """The sources of the inputs of the node that computes a tensor, if it is such an op."""
    node = program.producer(tensor)
    is_such = program.operators[node].type == op and program.operators[node].domain == "tensorflow"
    return [_source(program, operand) for operand in program.data(node)] if is_such else []


def _source(program: Program, tensor: int) -> int:
    """The tensor before any copy or parameter that hands it on."""
    for _ in range(_MAX_HOPS):
        is_copy = program.roles.get(program.producer(tensor)) in (Role.COPY, Role.FORWARD)
        if not (is_copy and (sources := program.sources(tensor))):
            break
        tensor = sources[0]
    return tensor
