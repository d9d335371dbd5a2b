"""Ops that make a tensor from attributes and sizes: constants, shapes, ranges and random numbers."""

import math
from typing import Final

from analyses.attributes import BadAttributeError
from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import Size, differs, unknown
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative, require
from analyses.shapes.facts import MAX_EVALUATED, Contents, Element, Fact, Ratio, Shape
from analyses.shapes.onnx.operands import expect, expect_scalar, may_fail_if_unknown, may_fail_unless_scalar
from analyses.shapes.values import elements, movement, ratios, tensors
from analyses.shapes.values.dtypes import FLOATS, fit, round_float

rules = ShapeRules("ai.onnx", complete=True)

ALL_NONZERO: Final = Contents("nonzero")
"""Marks a vector without zeros, since exporters write a range as NonZero of such a vector."""

rules.update(
    {
        "Bernoulli RandomNormalLike RandomUniformLike": lambda call: call.input(0).shape,
        "RandomNormal RandomUniform": lambda call: tuple(map(nonnegative, call.attrs.integers("shape"))),
    }
)


@rules.register("Constant")
def _constant(call: Call) -> Fact:
    attrs = call.attrs
    match next((name for name in call.operator.attrs if name.startswith(("value", "sparse_value"))), None):
        case "value" | "sparse_value" as name:
            return tensors.constant(attrs.tensor(name))
        case "value_int" as name:
            return Fact("int64", (), (attrs.integer(name),))
        case "value_float" as name:
            return Fact("float32", (), (attrs.real(name),))
        case "value_string":
            return Fact("string", ())
        case "value_ints" as name:
            return Fact("int64", (len(attrs.integers(name)),), attrs.integers(name))
        case "value_floats" as name:
            return Fact("float32", (len(attrs.reals(name)),), attrs.reals(name))
        case "value_strings" as name:
            return Fact("string", (len(attrs.texts(name)),))
    raise BadAttributeError("attribute 'value' is missing")


@rules.register("ConstantOfShape")
def _constant_of_shape(call: Call) -> Fact:
    zero = Fact("float32", (1,), [0.0])
    value = tensors.constant(call.attrs.tensor("value")) if "value" in call.attrs else zero
    element = tensors.only_element(value)
    may_fail_if_unknown(call, 0)
    if (value.shape, call.rank(0)) != ((1,), 1):
        may_fail("its shape must be a vector, and its value one of one element")
    try:
        shape = call.sizes(0)
    except UnknownShape:
        return Fact(value.dtype)
    fact = tensors.filled(value.dtype, shape, element)
    if len(shape) == 1 and element and fact.elements is None:
        return Fact(value.dtype, shape, contents=ALL_NONZERO)
    return fact


@rules.register("Shape")
def _shape(call: Call) -> Output:
    if call.input(0).shape is None:
        return (unknown(),)
    shape = call.shape(0)
    start, end = call.attrs.integer("start", 0), call.attrs.integer("end", len(shape))
    return tensors.vector("int64", shape[start:end])


@rules.register("Size")
def _size(call: Call) -> Output:
    return () if call.input(0).shape is None else tensors.scalar("int64", functions.product(call.shape(0)))


@rules.register("Range")
def _range(call: Call) -> Output:
    dtype = call.input(0).dtype
    expect_scalar(call, 0, 1, 2)
    may_fail_if_unknown(call, 2)
    if all(fact.elements and not fact.symbols for fact in call.inputs):  # onnx's inference looks at these
        may_fail_unless_scalar(call, 0, 1, 2)
    start, limit, step = (ratios.as_number(tensors.only_element(call.input(index))) for index in range(3))
    if isinstance(start, Size) and isinstance(limit, Size) and isinstance(step, Size):
        return tensors.arange(dtype, start, functions.range_length(start, limit, step), step)
    if dtype not in FLOATS:
        return (unknown(),)
    length = _float_range_length(start, limit, step, dtype)
    if not (isinstance(length, int) and length <= MAX_EVALUATED and _is_exact(start) and _is_exact(step)):
        return (length,)
    # Runtimes add the step again and again, or multiply it: they agree as long as nothing is rounded.
    values = [elements.add(start, elements.multiply(float(index), step)) for index in range(length)]
    return tensors.vector(dtype, values) if all(fit(v, dtype) == v for v in values) else (length,)


def _is_exact(element: Element) -> bool:
    """Whether float32 holds it with bits to spare, unlike 0.1."""
    if isinstance(element, float):
        return abs(element) <= 2**24 and (element * 2**8).is_integer()
    return isinstance(element, Ratio) and element.exact


def _float_range_length(start: Element, limit: Element, step: Element, dtype: str) -> Size:
    require(step != 0, "a step must not be 0")
    if isinstance(step, Ratio):
        may_fail("the step may be 0", unless=differs(step.numerator, 0))
    if isinstance(start, float) and isinstance(limit, float) and isinstance(step, float):
        # The difference and the quotient may each be rounded to the dtype, or not.
        spans = [limit - start, round_float(limit - start, dtype) or 0.0]
        counts = [count for span in spans for count in (span / step, round_float(span / step, dtype) or 0.0)]
        if not all(map(math.isfinite, counts)):
            return unknown()
        return unknown(max(math.ceil(min(counts)), 0), max(math.ceil(max(counts)), 0))
    if not _is_exact(step):  # the quotient is taken in float64, which does not hide the step's error
        return unknown()
    steps = elements.ceil(elements.divide(elements.subtract(limit, start), step))
    count = elements.cast(steps, dtype, "int64")
    length = elements.maximum(count, 0)
    return length if isinstance(length, Size) else unknown()


@rules.register("OneHot")
def _one_hot(call: Call) -> Output:
    indices, values = call.input(0), call.input(2)
    depth = elements.cast(tensors.only_element(call.input(1)), call.input(1).dtype, "int64")
    depth = nonnegative(depth, "the depth") if isinstance(depth, Size) else unknown()
    expect_scalar(call, 1)
    expect(call, 2, (2,), "the number of values and 2")
    may_fail_if_empty((depth,))
    if call.rank(0) == 0:
        may_fail("onnxruntime needs indices that have an axis")
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", -1), len(shape) + 1)
    result = (*shape[:axis], depth, *shape[axis:])
    small = movement.small_shape(result)
    is_wanted = call.aggressive or values.dtype == "int64"  # PyTorch makes the repeats of a Tile this way
    if not (is_wanted and small and len(values.elements or ()) == 2 and call.operator.version >= 11):
        return result
    off, on = values.elements or ()
    hot = movement.stretched_elements(indices.with_shape(functions.with_axis(result, axis, 1)), small)
    chosen = [
        (on if index in (place[axis], place[axis] - small[axis]) else off) if type(index) is int else None
        for index, place in zip(hot, movement.coordinates(small))
    ]
    return Fact(values.dtype, result, chosen)


@rules.register("EyeLike")
def _eye(call: Call) -> Output:
    shape: Shape = call.shape(0, 2)
    if not call.aggressive or (small := movement.small_shape(shape)) is None:
        return shape
    offset = call.attrs.integer("k", 0)
    diagonal = [column - row == offset for row, column in movement.coordinates(small)]
    dtype = dtype_attribute(call.attrs, "dtype") if call.attrs.integer("dtype", 0) else call.input(0).dtype
    return tensors.cast(Fact("bool", shape, diagonal), dtype)


@rules.register("Multinomial")
def _multinomial(call: Call) -> Output:
    may_fail_if_empty(call.shape_if_ranked(0) or (), (call.attrs.integer("sample_size", 1),))
    if call.rank(0) != 2:
        may_fail("onnxruntime takes only some other ranks than 2")
    return call.shape(0)[0] if call.rank(0) == 2 else None, nonnegative(call.attrs.integer("sample_size", 1))
