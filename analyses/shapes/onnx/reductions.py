"""Ops that fold a tensor along axes, and running sums and products."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Final

from analyses.shapes import functions
from analyses.shapes.algebra import at_most, unknown
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require
from analyses.shapes.facts import Element, Fact
from analyses.shapes.onnx.operands import expect_scalar, switch
from analyses.shapes.values import elements, movement, tensors
from analyses.shapes.values.dtypes import INTEGER_RANGES

rules = ShapeRules("ai.onnx", complete=True)

_FOLDS: Final[Mapping[str, tuple[elements.Binary, Element]]] = {
    "ReduceSum": (elements.add, 0),
    "ReduceProd": (elements.multiply, 1),
    "ReduceMax": (elements.maximum, None),
    "ReduceMin": (elements.minimum, None),
}
_UNFOLDED: Final = "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare"


@rules.register(*_FOLDS, *_UNFOLDED.split())
def _reduce(call: Call) -> Output:
    fact, keep = call.input(0), call.attrs.flag("keepdims", True)
    axes = call.constants_if_known(1) if call.has(1) else call.attrs.integers("axes", ())
    if call.has(1):
        call.shape(1, 1)
    if axes is None:
        may_fail("its axes are not known")
        return _reduce_unknown_axes(call, keep)
    if not axes and call.attrs.flag("noop_with_empty_axes", False):
        return call.forward(0) if call.operator.type in _FOLDS else call.like(0)
    if not axes and not keep and fact.shape is None:
        return ()
    if fact.dtype == "bool":
        may_fail_if_empty(call.shape(0))
    if not (shape := call.shape(0)):
        if axes:
            may_fail("a scalar has no axes")
        return fact if call.operator.type in _FOLDS else ()
    operation, empty = _FOLDS.get(call.operator.type, (None, None))
    if operation and empty is not None and fact.dtype in INTEGER_RANGES:
        operation = _while_exact(operation, *INTEGER_RANGES[fact.dtype])
    empty = elements.cast(empty, "int64", fact.dtype)
    return tensors.reduce(fact, shape, axes or range(len(shape)), keep, operation, empty)


def _while_exact(operation: elements.Binary, low: int, high: int) -> elements.Binary:
    """onnxruntime can round a large total, and saturates where other ops wrap around."""
    exact = range(max(low, -(2**53)), min(high, 2**53) + 1)

    def checked(a: Element, b: Element) -> Element:
        total = operation(a, b)
        return None if any(isinstance(each, int) and each not in exact for each in (a, b, total)) else total

    return checked


def _reduce_unknown_axes(call: Call, keep: bool) -> Output:
    shape = call.shape(0)
    if keep:
        return tuple([1 if size == 1 else unknown() for size in shape])
    # Several axes may name the same one.
    if call.input(1).shape != (1,):
        raise UnknownShape
    return tuple([size if size == after else unknown() for size, after in pairwise(shape)])


@rules.register("ArgMax", "ArgMin")
def _position_of_extreme(call: Call) -> Output:
    if not (shape := call.shape(0)):
        may_fail("a scalar has no axes")
        return ()
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    result = functions.reduce(shape, (axis,), call.attrs.flag("keepdims", True))
    require(at_most(1, shape[axis]) | is_empty(result), "the axis must not be empty", shape[axis])
    may_fail_if_empty(shape[axis : axis + 1])
    numbers, small = call.constants_if_known(0), movement.small_shape(shape)
    if not (call.aggressive and numbers and small):
        return result
    pick = max if call.operator.type == "ArgMax" else min
    order = range(small[axis])[:: -1 if call.attrs.flag("select_last_index", False) else 1]
    rows = [[numbers[place] for place in line] for line in movement.groups(small, (axis,))]
    return Fact("int64", result, [pick(order, key=row.__getitem__) for row in rows])


@rules.register("CumSum", "CumProd")
def _accumulate(call: Call) -> Fact:
    fact, axis = call.input(0), tensors.only_element(call.input(1))
    expect_scalar(call, 1)
    exclusive, reverse = switch(call, "exclusive"), switch(call, "reverse")
    if not isinstance(axis, int) or fact.shape is None:
        may_fail("its axis is not known")
        return call.like(0)
    if not -len(fact.shape) <= axis < len(fact.shape) and 0 in fact.shape:
        may_fail("the axis is out of range")
        return call.like(0)
    axis = functions.normalize_axis(axis, len(fact.shape))
    if not fact.elements or fact.dtype not in INTEGER_RANGES:
        return call.like(0)
    operation, empty = _FOLDS[call.operator.type.replace("Cum", "Reduce")]
    return tensors.accumulate(fact, axis, operation, empty, exclusive=exclusive, reverse=reverse)
