"""Ops whose result depends on the data: NonZero, Compress, Unique and TopK."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, lowest, minimum, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.demands import may_fail_if_empty, require
from analyses.shapes.facts import Fact
from analyses.shapes.onnx.creation import ALL_NONZERO
from analyses.shapes.onnx.operands import note_difference, positive, size_vector
from analyses.shapes.values import movement, tensors

rules = ShapeRules("ai.onnx", complete=True)


@rules.register("NonZero")
def _nonzero(call: Call) -> Output:
    fact, shape = call.input(0), call.shape_if_ranked(0)
    if shape == ():
        note_difference(call, "onnxruntime gives a scalar one coordinate")
    if not shape:
        return None, None
    if fact.contents == ALL_NONZERO:
        return len(shape), functions.product(shape)
    flags = tensors.cast(fact, "bool").elements
    if flags is None or not all(isinstance(flag, bool) for flag in flags):
        return len(shape), unknown(0, functions.product(shape))
    points = [point for point, flag in zip(movement.coordinates(fact.static_shape or ()), flags) if flag]
    return Fact("int64", (len(shape), len(points)), [index for row in zip(*points) for index in row])


def _along(call: Call) -> tuple[Fact, tuple[Size, ...], int]:
    """The first input, its shape and the chosen axis. With no axis, the input is flattened."""
    if "axis" in call.attrs:
        shape = call.shape(0)
        return call.input(0), shape, functions.normalize_axis(call.attrs.integer("axis"), len(shape))
    shape = (unknown() if call.rank(0) is None else functions.product(call.shape(0)),)
    return call.input(0).with_shape(shape), shape, 0


@rules.register("Compress")
def _compress(call: Call) -> Output:
    fact, shape, axis = _along(call)
    flags = call.constants_if_known(1)
    if flags is None or not at_most(len(flags), shape[axis]).holds:
        offered = call.shape_if_ranked(1)
        most = shape[axis] if offered is None else minimum(shape[axis], functions.product(offered))
        return functions.with_axis(shape, axis, unknown(0, most))
    kept = [index for index, flag in enumerate(flags) if flag]
    return movement.gather(fact, shape, tensors.vector("int64", kept), (len(kept),), axis)


@rules.register("Unique")
def _unique(call: Call) -> Outputs:
    fact, shape, axis = _along(call)
    length, numbers = shape[axis], call.constants_if_known(0)
    may_fail_if_empty(shape)
    if numbers and len(shape) == 1:
        values = sorted(set(numbers)) if call.attrs.flag("sorted", True) else list(dict.fromkeys(numbers))
        columns = map(numbers.index, values), map(values.index, numbers), map(numbers.count, values)
        outputs = [tensors.vector(fact.dtype, values), *(tensors.vector("int64", [*c]) for c in columns)]
        return outputs[: call.output_count]
    count = unknown(min(lowest(length), 1), length)
    return [functions.with_axis(shape, axis, count), (count,), (length,), (count,)][: call.output_count]


@rules.register("TopK")
def _top(call: Call) -> Outputs:
    count = size_vector(call, 1, 1)[0] if call.operator.version >= 10 else positive(call, "k")
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", -1), len(shape))
    require(at_most(count, shape[axis]), "k must not exceed the axis", count, shape[axis])
    result = functions.with_axis(shape, axis, count)
    numbers, ordered = call.constants_if_known(0), call.attrs.flag("sorted", True)
    if not (call.aggressive and numbers and ordered and isinstance(count, int) and len(shape) == 1):
        return [result, result]
    largest = call.attrs.flag("largest", True)
    best = sorted(range(len(numbers)), key=numbers.__getitem__, reverse=largest)[:count]
    return [tensors.vector(call.input(0).dtype, [numbers[i] for i in best]), tensors.vector("int64", best)]
