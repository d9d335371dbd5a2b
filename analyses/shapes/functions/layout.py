"""Shapes of tensors whose elements are moved, repeated or combined along axes."""

from collections.abc import Iterable, Sequence

from analyses.shapes.algebra import (
    Expr,
    Size,
    at_most,
    differs,
    divides,
    equals,
    lowest,
    maximum,
    select,
    unknown,
)
from analyses.shapes.algebra.expression import total
from analyses.shapes.demands import ShapeError, may_fail, nonnegative, require, require_rank, same_size
from analyses.shapes.facts import Shape


def normalize_axis(axis: int, rank: int) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} is out of range for rank {rank}", "bad-axis")
    return axis % rank


def normalize_axes(axes: Iterable[int], rank: int) -> list[int]:
    return [normalize_axis(axis, rank) for axis in axes]


def distinct_axes(axes: Sequence[int], rank: int) -> list[int]:
    """Like `normalize_axes`, but no axis may be named twice."""
    normalized = normalize_axes(axes, rank)
    require(len(set(normalized)) == len(axes), f"axes {list(axes)} must differ", code="bad-axis")
    return normalized


def with_axis(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """The shape with one axis replaced by any number of others."""
    axis = normalize_axis(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def product(sizes: Iterable[Size]) -> Size:
    """The number of elements."""
    number, symbolic = 1, list[Size]()
    for size in sizes:
        if isinstance(size, int):
            number *= size
        else:
            symbolic = [symbolic[0] * size if symbolic else size]
    return symbolic[0] * number if symbolic else number


def reshape(shape: Shape | None, target: Sequence[Size]) -> Shape:
    """A size of -1 in `target` takes what is left. `shape` is None when the input's rank is unknown.

    Beside a size of 0, what is left is not defined: the formats differ, and the answer is unknown.
    """
    open_axes = [axis for axis, size in enumerate(target) if size == -1]
    require(len(open_axes) < 2, "at most one size of a new shape may be -1")
    for size in target:
        if size != -1 and (isinstance(size, int) or (open_axes and _may_be_open(size, shape))):
            nonnegative(size)
    if not open_axes:
        # A size that can be negative may be the -1.
        open_axes = [axis for axis, size in enumerate(target) if _may_be_open(size, shape)]
        if shape is not None and not open_axes:
            same_size(product(shape), product(target), what="the numbers of elements")
        elif shape is not None:
            _require_fit_unless_open(shape, target, [target[axis] for axis in open_axes])
    if shape is None or len(open_axes) != 1:
        return tuple([unknown() if axis in open_axes else size for axis, size in enumerate(target)])
    (axis,) = open_axes
    others = with_axis(tuple(target), axis)
    left = _left_over(shape, others)
    if target[axis] != -1:
        left = left if all(differs(size, 0).holds for size in others) else _or_left(target[axis], left)
    return with_axis(tuple(target), axis, left)


def _may_be_open(size: Size, shape: Shape | None) -> bool:
    return lowest(size) < 0 and size not in (shape or ())


def _require_fit_unless_open(shape: Shape, target: Sequence[Size], doubtful: Sequence[Size]) -> None:
    fits = equals(product(shape), product(target))
    for size in doubtful:
        require(at_most(-1, size), "a new size must be -1 or more", size)
        fits |= equals(size, -1)
        if len(doubtful) > 1:
            may_fail("a computed size may be -1", unless=at_most(0, size))
    require(fits, "the numbers of elements must be equal", product(shape), product(target))


def _or_left(size: Size, left: Size) -> Size:
    return unknown() if isinstance(size, Expr) and size.anonymous else select(equals(size, -1), left, size)


def _left_over(shape: Shape, others: Shape) -> Size:
    if 0 in others:
        return unknown()
    # Sizes on both sides cancel before they are multiplied out.
    remaining, divisors = list(shape), []
    for size in others:
        if size in remaining:
            remaining.remove(size)
        else:
            divisors.append(size)
    count, divisor = product(remaining), product(divisors)
    if lowest(divisor) < 1 and count % divisor != 0:
        divisor = maximum(divisor, 1)  # so that no expression divides by zero
    fits = divides(divisor, count)
    for size in others:
        fits |= equals(size, 0)
    require(
        fits, "the number of elements must be a multiple of the given sizes", product(shape), product(others)
    )
    return count // divisor


def transpose(shape: Shape, permutation: Sequence[int]) -> Shape:
    require_rank(shape, len(permutation))
    axes = normalize_axes(permutation, len(shape))
    require(len(set(axes)) == len(axes), f"{list(permutation)} must be a permutation", code="bad-axis")
    return tuple([shape[axis] for axis in axes])


def concat(shapes: Sequence[Shape], axis: int) -> Shape:
    result = list(shapes[0])
    axis = normalize_axis(axis, len(result))
    for shape in shapes[1:]:
        require_rank(shape, len(result))
        for index, size in enumerate(shape):
            if index != axis and size != result[index]:
                result[index] = same_size(result[index], size, what=f"sizes of axis {index}")
    result[axis] = total([shape[axis] for shape in shapes])
    return tuple(result)


def split(shape: Shape, axis: int, sizes: Sequence[Size]) -> list[Shape]:
    whole = shape[normalize_axis(axis, len(shape))]
    same_size(whole, total(sizes), what="the axis and the sum of its parts")
    return [with_axis(shape, axis, nonnegative(size)) for size in sizes]


def split_evenly(shape: Shape, axis: int, parts: int) -> list[Shape]:
    whole = shape[normalize_axis(axis, len(shape))]
    require(parts > 0, "there must be a part", code="bad-attribute")
    return [with_axis(shape, axis, share(whole, parts, "the axis"))] * parts


def share(size: Size, parts: Size, what: str) -> Size:
    """One of some equal parts."""
    require(divides(parts, size), f"{what} must be a multiple of {parts}", size)
    return size // parts


def squeeze(shape: Shape, axes: Iterable[int] | None = None) -> Shape | None:
    """Without `axes`, every axis of size 1 goes, so the rank is unknown if a symbolic size can be 1."""
    if axes is None:
        kept = tuple([size for size in shape if size != 1])
        return kept if all(equals(size, 1).fails for size in kept) else None
    dropped = normalize_axes(axes, len(shape))
    for axis in dropped:
        require(equals(shape[axis], 1), f"axis {axis} must have size 1", shape[axis])
    return reduce(shape, dropped)


def unsqueeze(shape: Shape, axes: Sequence[int]) -> Shape:
    """`axes` are the places of the new axes in the result."""
    added = distinct_axes(axes, len(shape) + len(axes))
    sizes = iter(shape)
    return tuple([1 if axis in added else next(sizes) for axis in range(len(shape) + len(axes))])


def reduce(shape: Shape, axes: Iterable[int], keep: bool = False) -> Shape:
    reduced = normalize_axes(axes, len(shape))
    if keep:
        return tuple([1 if axis in reduced else size for axis, size in enumerate(shape)])
    return tuple([size for axis, size in enumerate(shape) if axis not in reduced])


def tile(shape: Shape, repeats: Sequence[Size]) -> Shape:
    require_rank(shape, len(repeats))
    return tuple([size * nonnegative(count, "a repeat count") for size, count in zip(shape, repeats)])


def pad(shape: Shape, before: Sequence[Size], after: Sequence[Size]) -> Shape:
    """Negative padding crops."""
    require_rank(shape, len(before))
    return tuple([nonnegative(a + size + b, "a padded size") for size, a, b in zip(shape, before, after)])
