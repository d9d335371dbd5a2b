"""Tensors made from sizes: fills, ranges and one-hot codes."""

from collections.abc import Iterator
from itertools import count, islice

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, below, differs
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, nonnegative, require
from analyses.shapes.facts import MAX_EVALUATED, Element, Fact
from analyses.shapes.tensorflow.operands import (
    integer,
    require_flat,
    require_single,
    result_dtype,
    scalar_size,
    vector_sizes,
)
from analyses.shapes.tensorflow.variants import summed
from analyses.shapes.values import elements, movement, ratios, tensors
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES, fit

rules = ShapeRules("tensorflow", complete=True)


@rules.register("Fill")
def _fill(call: Call) -> Outputs:
    require_flat(call, 0)
    require_single(call, 1)
    return tensors.filled(call.input(1).dtype, call.sizes(0), tensors.only_element(call.input(1)))


@rules.register("Empty")
def _empty(call: Call) -> Outputs:
    return vector_sizes(call, 0)


@rules.register("ZerosLike", "OnesLike")
def _filled_like(call: Call) -> Outputs:
    fact, number = call.input(0), int(call.operator.type == "OnesLike")
    if fact.dtype == "variant":
        return summed([fact])
    if (shape := movement.small_shape(fact.shape)) is None:
        return call.like(0)
    return tensors.filled(fact.dtype, shape, elements.cast(number, "int32", fact.dtype))


@rules.register("Range")
def _range(call: Call) -> Outputs:
    dtype = result_dtype(call)
    for index in range(3):
        require_flat(call, index)
        require_single(call, index)
    if dtype not in INTEGER_RANGES:
        return _float_range(dtype, *[ratios.as_number(tensors.only_element(x)) for x in call.inputs])
    start, limit, step = (integer(call, index) for index in range(3))
    length = functions.range_length(start, limit, step)
    require(differs(step, 0), "a step must not be 0")
    require(at_most(start, limit) | below(step, 0), "the start must not be above the limit", start, limit)
    require(at_most(limit, start) | below(0, step), "the start must not be below the limit", start, limit)
    return tensors.arange(dtype, start, length, step)


def _float_range(dtype: str | None, start: Element, limit: Element, step: Element) -> Outputs:
    require(step != 0, "a step must not be 0")

    def quotient(dividend: Element) -> Element:
        return fit(elements.divide_as_written(dividend, step), dtype)

    # Releases of TensorFlow differ in whether they subtract or divide first.
    spans = (
        quotient(fit(elements.subtract(limit, start), dtype)),
        quotient(limit) if start == 0 else fit(elements.subtract(quotient(limit), quotient(start)), dtype),
    )
    length, other = (elements.cast(elements.ceil(span), dtype, "int64") for span in spans)
    if length != other or not isinstance(length, Size) or dtype not in FLOATS:
        may_fail("the start may be past the limit")
        return (None,)
    nonnegative(length, "the number of steps")
    may_fail("the start may be past the limit", unless=below(0, length))
    if not isinstance(length, int) or length > MAX_EVALUATED:
        return (length,)
    return Fact(dtype, (length,), list(islice(_float_steps(dtype, start, step), length)))


def _float_steps(dtype: str | None, start: Element, step: Element) -> Iterator[Element]:
    """A kernel may keep adding, or multiply with one rounding or two. A value counts where all agree."""
    total = start
    for index in count():
        stride = elements.multiply(step, float(index))
        products = [fit(elements.add(start, term), dtype) for term in (stride, fit(stride, dtype))]
        yield total if products == [total, total] else None
        total = fit(elements.add(total, step), dtype)


@rules.register("LinSpace")
def _lin_space(call: Call) -> Outputs:
    for bound in range(2):
        call.shape(bound, 0)
    points = scalar_size(call, 2)
    require(below(0, points), "the number of points must be positive", points)
    return (points,)


@rules.register("OneHot")
def _one_hot(call: Call) -> Outputs:
    for value in (2, 3):
        call.shape(value, 0)
    depth, axis = scalar_size(call, 1), call.attrs.integer("axis", -1)
    require(axis >= -1, "the axis must be -1 or more", axis, code="bad-axis")
    indices, dtype = call.input(0), call.input(2).dtype
    spread = functions.unsqueeze(call.shape(0), (axis,))
    shape = functions.with_axis(spread, axis, depth)
    if indices.elements is None or (small := movement.small_shape(shape)) is None:
        return shape
    on, off = (tensors.only_element(call.input(index)) for index in (2, 3))
    along_axis = functions.with_axis((1,) * len(shape), axis, depth)
    classes = tensors.arange("int64", 0, depth, 1).with_shape(along_axis)
    columns = [movement.stretched_elements(fact, small) for fact in (indices.with_shape(spread), classes)]
    return Fact(dtype, shape, [elements.select(hot, on, off) for hot in map(elements.equal, *columns)])
