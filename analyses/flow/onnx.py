"""ONNX's If, Loop, Scan and SequenceMap as roles."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from analyses.flow.holder import Holder, MalformedError
from graph import ABSENT, Graph, TensorType


class _Step(NamedTuple):
    """One iteration, as seen from inside the loop."""

    gate: int
    arguments: Sequence[int]
    results: Sequence[int]


class _Iterations(NamedTuple):
    """`growth` and `others` are dead if there was no iteration."""

    finals: Sequence[int]
    """The carried values at the end."""
    growth: Sequence[int]
    """For each of them, what one iteration adds to each axis."""
    others: Sequence[int]
    """The body's remaining results, as one iteration gave them."""
    step: _Step


def _if(holder: Holder) -> Sequence[int]:
    bodies = {label: _region(holder, label) for label in ("else_branch", "then_branch")}
    return holder.branch(holder.input(0), bodies, ())


def _loop(holder: Holder) -> Sequence[int]:
    body = _region(holder, "body")
    limit, condition, *initial = (*holder.inputs, *[ABSENT] * (2 - len(holder.inputs)))
    is_heeded = condition != ABSENT  # runtimes differ on whether the body can stop a loop that has none
    if not is_heeded:
        condition = holder.op("Scalar", [], dtype="bool", value=True)
    runs = holder.op("LoopRuns", [limit, condition])
    earlier: list[int] = []

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        earlier.append(holder.op("Iterations", [], running))
        return [holder.op("Number", [*earlier, limit], running), *carried]

    finals, growth, others, step = _repeat(holder, body, runs, [condition, *initial], arguments)
    counters = chain.from_iterable(zip(initial, step.arguments[2:], step.results[1:]))
    going = step.results[0] if is_heeded else ABSENT
    count = holder.op("Count", [limit, *earlier, going, *counters], step.gate)
    count = holder.choose(runs, [holder.op("Number", []), holder.leave(count, step.gate)])
    trips = holder.op("LoopTrips", [limit, runs, finals[0], count])
    can_run = holder.op("Possibly", [runs])
    grown = [
        holder.choose(can_run, [first, holder.refine("Grown", final, [first, added, trips])])
        for final, first, added in zip(finals[1:], initial, growth[1:])
    ]
    return [*grown, *_stacked(holder, body, runs, trips, others, [0] * len(others))]


def _scan(holder: Holder) -> Sequence[int]:
    body, attrs = _region(holder, "body"), holder.attrs
    batched = holder.operator.version < 9
    inputs = [holder.op("Slice", [x], axis=0) for x in holder.inputs[1:]] if batched else holder.inputs
    count = len(inputs) - attrs.integer("num_scan_inputs")
    if not 0 <= count < len(inputs):
        raise MalformedError("num_scan_inputs does not fit the inputs")
    scanned = inputs[count:]
    input_axes = attrs.integers("scan_input_axes", [0] * len(scanned))
    output_axes = attrs.integers("scan_output_axes", [0] * (len(body.results) - count))
    if len(input_axes) != len(scanned) or count + len(output_axes) != len(body.results):
        raise MalformedError("there must be one axis for each scan input and each scan output")
    trips = holder.op("ScanLength", scanned, axes=input_axes)
    runs = holder.op("Nonempty", [trips])

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        return [*carried, *(holder.op("Slice", [x], running, axis=a) for x, a in zip(scanned, input_axes))]

    finals, _, others, _ = _repeat(holder, body, runs, inputs[:count], arguments)
    outputs = [*finals, *_stacked(holder, body, runs, trips, others, output_axes)]
    if not batched:
        return outputs
    batch = holder.op("ScanLength", holder.inputs[1:], axes=(0,) * len(inputs))
    return [holder.op("Stack", [batch, output], axis=0) for output in outputs]


def _sequence_map(holder: Holder) -> Sequence[int]:
    sequence = holder.input(0)
    runs = holder.op("Nonempty", [sequence])
    _, _, items, _ = _repeat(
        holder,
        _region(holder, "body"),
        runs,
        [],
        lambda running, _: [holder.op("Item", [x], running) for x in holder.inputs],
    )
    empty = holder.op("Collect", [sequence])
    return [holder.choose(runs, [empty, holder.op("Collect", [sequence, item])]) for item in items]


def _repeat(
    holder: Holder,
    body: Graph,
    runs: int,
    initial: Sequence[int],
    arguments: Callable[[int, Sequence[int]], Sequence[int]],
) -> _Iterations:
    """A loop that has a first iteration if `runs`."""
    loop = holder.open_loop(initial)
    _, entered = holder.switch(loop.pivot, runs)
    carried = [holder.refine("Counted", x, [holder.op("Items", [x])]) for x in loop.carried]
    given = arguments(entered, carried)
    results = holder.call(body, "body", given, entered)
    holder.close_loop(loop, entered, results[: len(initial)])
    last = [holder.leave(result, entered) for result in results]
    steps = [holder.leave(holder.op("Growth", pair, entered), entered) for pair in zip(carried, results)]
    finals = [holder.choose(runs, options) for options in zip(initial, last)]
    return _Iterations(finals, steps, last[len(initial) :], _Step(entered, given, results))


def _stacked(
    holder: Holder, body: Graph, runs: int, trips: int, results: Sequence[int], axes: Sequence[int]
) -> list[int]:
    """The scan outputs, which are the body's last results. With no iteration, a runtime has only types."""
    outputs = []
    for tensor, result, axis in zip(body.results[len(body.results) - len(axes) :], results, axes):
        declared = body.stored_types.get(tensor, TensorType())
        empty = holder.op("EmptyStack", [trips], axis=axis, declared=declared)
        outputs.append(holder.choose(runs, [empty, holder.op("Stack", [trips, result], axis=axis)]))
    return outputs


def _region(holder: Holder, label: str) -> Graph:
    return holder.body(holder.operator.attrs.get(label))


EXPANSIONS: dict[str, Callable[[Holder], Sequence[int]]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
    "SequenceMap": _sequence_map,
}
