"""ONNX's If, Loop, Scan and SequenceMap."""

from collections.abc import Mapping, Sequence
from itertools import chain

from analyses.dialects.onnx.static_ranks import has_static_rank
from analyses.framework.control_flow import Structured, conditional, copy
from analyses.framework.counted_loops import CountedLoop, counted_loop
from analyses.framework.dialect import Construct
from analyses.framework.expansion_context import Expansion, MalformedError
from graph import ABSENT, Graph, TensorType


def _loop(node: Expansion) -> Sequence[int]:
    body = node.body("body")
    limit, condition, *initial = (*node.inputs, *[ABSENT] * (2 - len(node.inputs)))
    is_heeded = condition != ABSENT  # runtimes differ on whether the body can stop a loop that has none
    if not is_heeded:
        condition = node.helper("True", is_new=True)
    runs = node.helper("LoopRuns", [limit, condition])
    earlier: list[int] = []

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        earlier.append(node.helper("Iterations", gate=running))
        number = node.helper("Number", (), [*earlier, limit], running, is_new=True)
        return [_as_declared(node, body, 0, number), *carried]

    first = [_as_declared(node, body, 1, condition), *initial]
    loop = counted_loop(node, body, "body", runs, first, arguments, carries_predicate=True)
    counters = chain.from_iterable(zip(initial, loop.arguments[2:], loop.results[1:]))
    going = loop.results[0] if is_heeded else ABSENT
    count = node.helper("Count", (), [limit, *earlier, going, *counters], loop.running)
    count = node.choose(runs, [node.helper("Number"), node.leave(count, loop.running)])
    trips = node.helper("LoopTrips", (), [limit, runs, loop.finals[0], count])
    node.program.trips[earlier[0]] = trips
    loop.record(trips, skip=1)
    results = [*loop.finals_after(trips, skip=1), *_stacked(loop, body, trips, [0] * len(loop.others))]
    iterations = node.helper(
        "LoopIterations",
        evidence=[limit, *first, *node.captured(body), *results],
        body=body,
        results=len(results),
        is_heeded=is_heeded,
        counter_shape=(1,) if _declared_shape(body, 0) else (),
    )
    return _unrolled(node, results, iterations)


def _unrolled(node: Expansion, results: Sequence[int], iterations: int) -> list[int]:
    return [
        node.refine("Unrolled", result, [iterations], index=index) for index, result in enumerate(results)
    ]


def _declared_shape(body: Graph, parameter: int) -> tuple[object, ...] | None:
    declared = body.inputs.get(body.parameters[parameter]) if parameter < len(body.parameters) else None
    return declared and declared.shape


def _as_declared(node: Expansion, body: Graph, parameter: int, tensor: int) -> int:
    """A runtime makes the counter and the first condition, as vectors if the body declares an axis."""
    if (shape := _declared_shape(body, parameter)) is None or not (shape or parameter):
        return tensor
    return node.helper("Single", [tensor], is_vector=bool(shape))


def _scan(node: Expansion) -> Sequence[int]:
    body, attrs = node.body("body"), node.attrs
    batched = node.operator.version < 9
    inputs = [node.helper("Slice", [x], axis=0) for x in node.inputs[1:]] if batched else node.inputs
    count = len(inputs) - attrs.integer("num_scan_inputs")
    if not 0 <= count < len(inputs):
        raise MalformedError("num_scan_inputs does not fit the inputs")
    scanned = inputs[count:]
    input_axes = attrs.integers("scan_input_axes", [0] * len(scanned))
    output_axes = attrs.integers("scan_output_axes", [0] * (len(body.results) - count))
    if len(input_axes) != len(scanned) or count + len(output_axes) != len(body.results):
        raise MalformedError("there must be one axis for each scan input and each scan output")
    trips = node.helper("ScanLength", [*scanned, *node.inputs[:batched]], axes=input_axes)

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        rows = [node.helper("Slice", [x], gate=running, axis=axis) for x, axis in zip(scanned, input_axes)]
        return [*carried, *rows]

    loop = counted_loop(node, body, "body", node.helper("Nonempty", [trips]), inputs[:count], arguments)
    for result, first in zip(loop.results, loop.initial):
        _keep_steady(loop, result, first)
    outputs = [*loop.finals, *_stacked(loop, body, trips, output_axes)]
    if not batched:
        loop.record(trips)
        return outputs
    batch = node.helper("ScanLength", node.inputs[1:], axes=(0,) * len(inputs))
    return [node.helper("Stack", [output], [batch], axis=0) for output in outputs]


def _sequence_map(node: Expansion) -> Sequence[int]:
    sequence, body = node.input(0), node.body("body")
    runs = node.helper("Nonempty", [sequence])

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        return [node.helper("Item", [x], gate=running) for x in node.inputs]

    loop = counted_loop(node, body, "body", runs, (), arguments)
    loop.record(sequence)
    empty = node.helper("Collect", [ABSENT], [sequence], is_empty=True)
    results = [node.choose(runs, [empty, node.helper("Collect", [x], [sequence])]) for x in loop.others]
    iterations = node.helper("MapIterations", evidence=[*node.inputs, *node.captured(body)], body=body)
    return _unrolled(node, results, iterations)


def _keep_steady(loop: CountedLoop, result: int, *first: int) -> None:
    """A runtime needs this result of the body to keep one shape: that of `first`, if it is given."""
    sizes = loop.node.helper("Sizes", (), [result], loop.running)
    loop.node.helper("Steady", (), [loop.node.leave(sizes, loop.running), *first])


def _stacked(loop: CountedLoop, body: Graph, trips: int, axes: Sequence[int]) -> list[int]:
    """The scan outputs, which are the body's last results. With no iteration, a runtime has only types."""
    node, outputs, first = loop.node, [], len(body.results) - len(axes)
    for tensor, inner, last, axis in zip(body.results[first:], loop.results[first:], loop.others, axes):
        _keep_steady(loop, inner)
        declared = body.stored_types.get(tensor, TensorType())
        empty = node.helper("EmptyStack", [ABSENT], [trips], axis=axis, declared=declared)
        keeps_rank = declared.shape is None and inner != ABSENT and has_static_rank(node.program, inner)
        stack = node.helper("Stack", [last], [trips, loop.runs] if keeps_rank else [trips], axis=axis)
        outputs.append(
            node.choose(node.helper("Possibly", [loop.runs]) if keeps_rank else loop.runs, [empty, stack])
        )
    return outputs


CONTROL_FLOW: Mapping[str, Construct] = {
    "Identity": copy(),
    "If": conditional("then_branch", "else_branch"),
    "Loop": Structured(_loop),
    "Scan": Structured(_scan),
    "SequenceMap": Structured(_sequence_map),
}
