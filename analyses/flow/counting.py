"""TensorFlow loops that count up to a limit. What they append to ends with an exact size."""

from collections.abc import Sequence
from typing import NamedTuple

from analyses.flow.holder import Holder
from analyses.flow.program import Program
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


def with_exact_sizes(holder: Holder, loop: While, finals: Sequence[int]) -> Sequence[int]:
    """The loop's `finals`, refined where the body concatenates or appends to a list."""
    program = holder.program
    ends = [_source(program, result) for result in loop.results]
    grown = [at for at, end in enumerate(ends) if _operands(program, end, "ConcatV2")]
    indices = [_index(program, end, head) for end, head in zip(ends, loop.carried)]
    filled = {at: index for at, index in enumerate(indices) if index is not None}
    if not (grown or filled) or not (counters := _counters(program, loop, ends)):
        return finals
    bounds = {
        head: (
            holder.inputs[loop.carried.index(head)],
            holder.leave(limit, loop.done),
            holder.leave(step, loop.running),
        )
        for head, limit, step in counters
    }
    if len(bounds) != len(counters):
        return finals
    trips = holder.op("Trips", [tensor for triple in bounds.values() for tensor in triple])
    can_run = holder.leave(holder.op("Possibly", [loop.test], loop.done), loop.done)
    exact = list(finals)
    for at in grown:
        growth = holder.op("Growth", [loop.carried[at], loop.results[at]], loop.running)
        evidence = [holder.inputs[at], holder.leave(growth, loop.running), trips]
        exact[at] = holder.choose(can_run, [holder.inputs[at], holder.refine("Grown", finals[at], evidence)])
    for at, index in filled.items():
        if index == ABSENT or index in bounds:
            evidence = [holder.inputs[at], trips, *bounds.get(index, ())]
            refined = holder.refine("Filled", finals[at], evidence)
            exact[at] = holder.choose(can_run, [holder.inputs[at], refined])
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
    is_such = program.operators[node].type == op
    return [_source(program, operand) for operand in program.data(node)] if is_such else []


def _source(program: Program, tensor: int) -> int:
    """The tensor before any Identity or parameter that hands it on."""
    for _ in range(_MAX_HOPS):
        node = program.producer(tensor)
        if program.operators[node].type not in ("Identity", "Parameter") or not program.data(node):
            break
        tensor = program.data(node)[0]
    return tensor
