"""Reductions and scans, and the axes over which the gradient of a broadcast is summed."""

from functools import partial

from analyses.shapes import functions
from analyses.shapes.algebra import Size, below, differs, equals, maximum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, require, require_rank
from analyses.shapes.facts import Axis, Contents, Fact, Shape
from analyses.shapes.functions.layout import distinct_axes
from analyses.shapes.tensorflow.handles import parts
from analyses.shapes.tensorflow.operands import (
    may_fail_above,
    result_dtype,
    scalar_if_known,
    unknown_shape,
    vector_length,
)
from analyses.shapes.values import elements, tensors
from analyses.shapes.values.dtypes import FLOATS

rules = ShapeRules("tensorflow", complete=True)

_STRETCHED_AXES = "stretched axes"
"""The contents of a list of axes that depends on the run. Its parts have the shapes of an operand, padded
with ones, and of the result of a broadcast: the list holds each axis where they differ, and no axis where the
operand's size is not 1.
"""


def _reduction(operation: elements.Binary | None, empty: int | None, call: Call) -> Outputs:
    fact, axes, keep = call.input(0), call.constants_if_known(1), call.attrs.flag("keep_dims", False)
    if fact.shape is None and (keep or axes is not None):
        return call.unranked(0, 0 if keep else -len(axes or ()))
    shape = call.shape(0)
    if axes is None:
        stretched = parts(call.input(1), _STRETCHED_AXES)
        if not stretched or len(stretched[1].shape or ()) > len(shape):
            may_fail("the axes are not constants")
        return _kept_after_any_axes(call, shape) if keep else _left_after_any_axes(call, shape)
    axes = tuple(distinct_axes(axes, len(shape)))
    neutral = float(empty) if empty is not None and fact.dtype in FLOATS else empty
    return tensors.reduce(fact, shape, axes, keep, operation, neutral)


def _kept_after_any_axes(call: Call, shape: Shape) -> tuple[Axis, ...]:
    if broadcast := parts(call.input(1), _STRETCHED_AXES):
        operand, stretched = (part.shape or () for part in broadcast)
        if len(operand) == len(stretched) == len(shape):
            return tuple(map(_size_after_gradient_sum, shape, operand, stretched))
    return tuple([1 if size == 1 else None for size in shape])


def _size_after_gradient_sum(size: Size, operand: Axis, stretched: Axis) -> Axis:
    if operand is None:
        return None
    if size in (operand, stretched):
        return operand
    return size if size == 1 or equals(operand, 1).fails else None


def _left_after_any_axes(call: Call, shape: Shape) -> Shape | None:
    if not shape:
        return ()
    count = functions.product(call.shape(1))
    if not isinstance(count, int):
        return None
    require_rank(shape, count, or_more=True)
    left = len(shape) - count
    # Each axis that is left was at most `count` places further back.
    return tuple([shape[i] if len(set(shape[i : i + count + 1])) == 1 else unknown() for i in range(left)])


rules.update(
    {
        "Sum": partial(_reduction, elements.add, 0),
        "Prod": partial(_reduction, elements.multiply, 1),
        "Max": partial(_reduction, elements.maximum, None),
        "Min": partial(_reduction, elements.minimum, None),
        "All": partial(_reduction, elements.logical_and, 1),
        "Any": partial(_reduction, elements.logical_or, 0),
        "Mean EuclideanNorm": partial(_reduction, None, None),
    }
)


@rules.register("ArgMax", "ArgMin")
def _arg_reduction(call: Call) -> Outputs:
    shape, axis = call.shape(0, min_rank=1), scalar_if_known(call, 1)
    may_fail_above(7, len(shape))
    if axis is None:
        return unknown_shape(len(shape) - 1)
    size = shape[functions.normalize_axis(axis, len(shape))]
    require(below(0, size), "the reduced axis must not be empty", size)
    return functions.with_axis(shape, axis)


def _scan(operation: elements.Binary | None, start: int, call: Call) -> Outputs:
    fact, axis = call.input(0), scalar_if_known(call, 1)
    if axis is None or fact.shape is None:
        return call.like(0)
    axis = functions.normalize_axis(axis, len(fact.shape))
    if operation is None or fact.elements is None or fact.dtype in FLOATS:
        return call.like(0)
    exclusive, reverse = call.attrs.flag("exclusive", False), call.attrs.flag("reverse", False)
    return tensors.accumulate(fact, axis, operation, start, exclusive=exclusive, reverse=reverse)


rules.update(
    {
        "Cumsum": partial(_scan, elements.add, 0),
        "Cumprod": partial(_scan, elements.multiply, 1),
        "CumulativeLogsumexp": partial(_scan, None, 0),
    }
)


@rules.register("BroadcastGradientArgs")
def _broadcast_gradient_args(call: Call) -> Outputs:
    """For each of two shapes, the axes of size 1 once it is padded. Equal shapes give no axes at all."""
    lengths = vector_length(call, 0), vector_length(call, 1)
    if not all(isinstance(length, int) for length in lengths):
        may_fail("the lengths of the shapes are not known")
        return [unknown_shape(1), unknown_shape(1)]
    first, second = call.integers(0), call.integers(1)
    stretched, dtype = functions.broadcast(first, second), result_dtype(call)
    unequal: Size = 1
    if len(first) == len(second):
        unequal = maximum(0, *[differs(a, b).indicator() for a, b in zip(first, second)])
    outputs = []
    for shape in (first, second):
        operand = (1,) * (len(stretched) - len(shape)) + shape
        listed = [equals(size, 1).indicator() * unequal for size in operand]
        if all(isinstance(flag, int) for flag in listed):
            outputs.append(tensors.vector(dtype, [axis for axis, flag in enumerate(listed) if flag]))
        else:
            contents = Contents(_STRETCHED_AXES, (Fact(None, operand), Fact(None, stretched)))
            outputs.append(Fact(dtype, (sum(listed),), contents=contents))
    return outputs
