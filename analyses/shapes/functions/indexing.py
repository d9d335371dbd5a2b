"""Shapes of slices, gathers and ranges."""

from analyses.shapes.algebra import (
    Expr,
    Size,
    at_most,
    below,
    ceil_divide,
    clamp,
    differs,
    highest,
    lowest,
    maximum,
    minimum,
    unknown,
)
from analyses.shapes.demands import require, require_rank, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.functions.layout import normalize_axis

_FAR = 2**31 - 2
"""Exporters write "to the end" as a huge index. A dynamic axis is taken to be shorter than this."""


def slice_axis(size: Size, start: Size | None, stop: Size | None, step: Size = 1) -> tuple[Size, Size]:
    """The first index and the length of Python's `[start:stop:step]`."""
    require(differs(step, 0), "a step must not be 0")
    if lowest(step) >= 0:
        first = 0 if start is None else _position(start, size, 0, size)
        end = size if stop is None else _position(stop, size, 0, size)
        return first, ceil_divide(maximum(end - first, 0), step)
    if highest(step) <= 0:
        first = size - 1 if start is None else _position(start, size, -1, size - 1)
        end = -1 if stop is None else _position(stop, size, -1, size - 1)
        return first, ceil_divide(maximum(first - end, 0), -step)
    return unknown(-1), unknown(0, size)


def _position(index: Size, size: Size, low: int, high: Size) -> Size:
    """An index counted from the front and clamped."""
    if isinstance(index, Expr) and index.anonymous:
        return minimum(unknown(low), high)
    if isinstance(size, Expr) and isinstance(index, int) and abs(index) >= _FAR:
        return high if index > 0 else low
    if index == size or lowest(index) >= 0:
        return minimum(index, high) if index != 0 or low else 0
    if highest(index) < 0:
        return maximum(index + size, low)
    return clamp(index + size * below(index, 0).indicator(), low, high)


def require_index(index: Size, size: Size, least: Size = 0) -> None:
    for fits in (at_most(least, index), below(index, size)):
        require(fits, "an index must lie within the axis", index, size, code="bad-index")


def gather(shape: Shape, indices: Shape, axis: int = 0, batch_dims: int = 0) -> Shape:
    """The first `batch_dims` axes are common to the tensor and its indices."""
    axis = normalize_axis(axis, len(shape))
    require_rank(indices, batch_dims, or_more=True)
    require(0 <= batch_dims <= axis, "the batch axes must come before the gathered axis", code="bad-axis")
    batch = same_shape(shape[:batch_dims], indices[:batch_dims], what="batch sizes")
    return (*batch, *shape[batch_dims:axis], *indices[batch_dims:], *shape[axis + 1 :])


def gather_nd(shape: Shape, indices: Shape, batch_dims: int = 0) -> Shape | None:
    """The last axis of `indices` holds coordinates. If its size is symbolic, the rank is unknown."""
    require_rank(indices, batch_dims + 1, or_more=True)
    depth = indices[-1]
    require(
        at_most(batch_dims + depth, len(shape)),
        "an index must not be longer than the rank",
        depth,
        len(shape),
    )
    return (*indices[:-1], *shape[batch_dims + depth :]) if isinstance(depth, int) else None


def range_length(start: Size, limit: Size, step: Size) -> Size:
    """The length of Python's `range`."""
    require(differs(step, 0), "a step must not be 0")
    if lowest(step) >= 0:
        return ceil_divide(maximum(limit - start, 0), step)
    if highest(step) <= 0:
        return ceil_divide(maximum(start - limit, 0), -step)
    return unknown()
