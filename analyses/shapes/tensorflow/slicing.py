"""Slices, their gradients, and updates of them."""

from typing import NamedTuple

from analyses.shapes import functions
from analyses.shapes.algebra import (
    Expr,
    Size,
    at_most,
    below,
    differs,
    equals,
    highest,
    lowest,
    select,
    unknown,
)
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, require, require_rank, same_shape, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions.indexing import require_index
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.operands import (
    may_fail_above,
    shape_of_rank,
    vector_length,
    vector_sizes,
)
from analyses.shapes.values import movement
from analyses.shapes.values.movement import Selection

rules = ShapeRules("tensorflow", complete=True)


@rules.register("Slice")
def _slice(call: Call) -> Outputs:
    return movement.strided(call.input(0), plain_selection(call))


def plain_selection(call: Call) -> Selection:
    """A size of -1 reaches the end of its axis."""
    rank = same_size(vector_length(call, 1), vector_length(call, 2), what="the lengths of begin and size")
    shape = shape_of_rank(call, rank)
    may_fail_above(8, len(shape))
    starts, lengths = call.sizes(1, len(shape)), []
    for size, start, length in zip(shape, starts, call.integers(2, len(shape))):
        require(at_most(-1, length), "the size of a slice must be -1 or more", length, code="bad-index")
        if isinstance(length, Expr) and length.anonymous:
            length = unknown(0, size)
        elif lowest(length) < 0:
            length = select(equals(length, -1), size - start, length)
        for end in (start, start + length):
            require(at_most(end, size), "a slice must end within its axis", end, size, code="bad-index")
        lengths.append(length)
    return Selection(starts, lengths, [1] * len(shape))


class _Selection(NamedTuple):
    """The first index, the number of indices and the step on each axis of the input, and the result."""

    starts: list[Size]
    lengths: list[Size]
    steps: list[Size]
    shape: list[Size]

    def add(self, start: Size, length: Size, step: Size, *, kept: bool = True) -> None:
        self.starts.append(start)
        self.lengths.append(length)
        self.steps.append(step)
        self.shape.extend([length] * kept)


def _select(call: Call, shape: Shape) -> _Selection:
    """Inputs 1 to 3 and the masks have an entry for each item in `x[1, ..., None, 2:]`."""
    count = same_size(*[vector_length(call, index) for index in (1, 2, 3)], what="the lengths of the bounds")
    begins, ends, strides = (call.integers(i, count if isinstance(count, int) else None) for i in (1, 2, 3))
    masks = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
    no_begin, no_end, ellipsis, new_axis, shrink = (call.attrs.integer(mask, 0) for mask in masks)
    require(ellipsis.bit_count() < 2, "there must be at most one ellipsis", code="bad-attribute")
    indexed = sum(not (ellipsis | new_axis) >> item & 1 for item in range(len(begins)))
    require_rank(shape, indexed, or_more=True)
    may_fail_above(8, len(shape))
    selection, sizes = _Selection([], [], [], []), iter(shape)
    for item, (begin, end, stride) in enumerate(zip(begins, ends, strides)):
        bit = 1 << item
        if ellipsis & bit:
            for _ in range(len(shape) - indexed):
                selection.add(0, next(sizes), 1)
        elif new_axis & bit:
            selection.shape.append(1)
        elif shrink & bit:
            require(below(0, stride), "the step of a single index must be positive", stride, code="bad-index")
            require_index(begin, size := next(sizes), -size)
            selection.add(begin + size if highest(begin) < 0 else begin, 1, 1, kept=False)
        else:
            require(differs(stride, 0), "a step must not be 0")
            bounds = None if no_begin & bit else begin, None if no_end & bit else end
            selection.add(*functions.slice_axis(next(sizes), *bounds, stride), stride)
    for size in sizes:
        selection.add(0, size, 1)
    return selection


@rules.register("StridedSlice")
def _strided_slice(call: Call) -> Outputs:
    return movement.strided(call.input(0), *strided_selection(call))


def strided_selection(call: Call) -> tuple[Selection, Shape]:
    starts, lengths, steps, shape = _select(call, call.shape(0))
    return Selection(starts, lengths, steps), tuple(shape)


@rules.register("StridedSliceGrad")
def _strided_slice_gradient(call: Call) -> Outputs:
    shape = vector_sizes(call, 0)
    if call.rank(4) is not None and call.input(3).static_shape is not None:
        same_shape(tuple(_select(call, shape).shape), call.shape(4), what="the slice and its gradient")
    else:
        may_fail("too little is known of the slice")
    return shape


def require_assignable(call: Call, shape: Shape | None) -> None:
    """Input 4 is broadcast to a slice of a tensor of this shape, unless the slice is empty."""
    if shape is None or any(call.input(index).static_shape is None for index in (1, 2, 3)):
        may_fail("too little is known of the slice")
        return
    target, given = tuple(_select(call, shape).shape), call.shape_if_ranked(4) or ()
    may_fail_above(8, len(target))
    padded, unused = (1,) * (len(given) - len(target)) + target, is_empty(target)
    for size, wanted in zip(reversed(given), reversed(padded)):
        fits = equals(size, wanted) | equals(size, 1) | unused
        require(fits, "a size must be 1 or that of the slice", size, wanted)


@rules.register("TensorStridedSliceUpdate")
def _strided_slice_update(call: Call) -> Outputs:
    require_assignable(call, call.shape_if_ranked(0))
    return call.like(0)


@rules.register("InplaceUpdate", "InplaceAdd", "InplaceSub")
def _update_rows(call: Call) -> Outputs:
    """The indices wrap around."""
    return pattern("[_ *row] [count] [count *row] -> =0")(call)
