"""Slices, gathers and scatters."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Final

from analyses.shapes import functions
from analyses.shapes.algebra import Condition, Expr, Size, at_most, equals, highest, lowest, maximum, unknown
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.expression import from_terms
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require, same_shape, same_size
from analyses.shapes.facts import Element, Fact, Shape
from analyses.shapes.functions.layout import distinct_axes
from analyses.shapes.onnx.operands import expect, note_difference
from analyses.shapes.values import elements, movement
from analyses.shapes.values.dtypes import INTEGER_RANGES, fit

rules = ShapeRules("ai.onnx", complete=True)

_LARGEST: Final = (2**31 - 1, 2**63 - 1)
_COMBINATIONS: Final[Mapping[str, elements.Binary]] = {
    "add": elements.add,
    "mul": elements.multiply,
    "max": elements.maximum,
    "min": elements.minimum,
    "mean": lambda a, b: None,
}


@rules.register("Slice", "DynamicSlice")
def _slice(call: Call) -> Output:
    if chosen := selection(call):
        return movement.strided(call.input(0), chosen)
    may_fail("its axes are not known")
    return tuple([unknown(0, size) for size in call.shape(0)])


def selection(call: Call) -> movement.Selection | None:
    shape = call.shape(0)
    starts: Sequence[Size]
    ends: Sequence[Size]
    if call.operator.version < 10 and call.operator.type == "Slice":
        starts, ends = call.attrs.integers("starts"), call.attrs.integers("ends")
        named = call.attrs.integers("axes", range(len(starts)))
    elif (given := _sliced_axes(call)) is None:
        return None
    else:
        named, starts, ends = given, call.integers(1, len(given)), call.integers(2, len(given))
    axes = functions.normalize_axes(named, len(shape))
    require(len(starts) == len(ends) == len(axes), "each axis needs a start and an end", code="bad-attribute")
    if call.operator.version >= 10:
        distinct_axes(named, len(shape))
    elif len(set(axes)) < len(axes):
        may_fail("an axis is named twice")
    for index in filter(call.has, range(1, 5)):
        if call.input(index).shape != (0,):
            expect(call, index, (len(axes),), "the numbers of axes and of their limits")
    steps = call.integers(4, len(axes)) if call.has(4) and call.input(4).shape != (0,) else (1,) * len(axes)
    firsts, lengths, strides = list[Size]([0] * len(shape)), list(shape), list[Size]([1] * len(shape))
    for axis, start, end, step in zip(axes, starts, ends, steps):
        firsts[axis], lengths[axis] = _slice_axis(shape[axis], start, end, step)
        strides[axis] = step
        if lowest(step) < 0 and end in _LARGEST:
            note_difference(call, "to onnxruntime, a backward slice to the largest end goes to the front")
    return movement.Selection(firsts, lengths, strides)


def _sliced_axes(call: Call) -> tuple[int, ...] | None:
    if call.has(3) and call.input(3).shape != (0,):
        return call.constants_if_known(3)
    return None if call.input(1).static_shape is None else tuple(range(len(call.integers(1))))


def _slice_axis(size: Size, start: Size, end: Size, step: Size) -> tuple[Size, Size]:
    """Like Python's, but a backward slice that starts before the axis starts at its first element."""
    if lowest(step) < 0:
        # To onnxruntime the largest end means "to the front", and to the standard "nothing".
        if end in _LARGEST or _cropped(end) is not None or (lowest(start) < -1 and highest(start) >= 0):
            return unknown(), unknown(0, size)
        if lowest(start) < -1 and not at_most(-size, start).holds:
            start = 0 if highest(start) <= -_LARGEST[0] else maximum(start + size, 0)
    else:
        start, end = (
            at if (crop := _cropped(at)) is None else maximum(size - crop, 0) for at in (start, end)
        )
    return functions.slice_axis(size, start, end, step)


def _cropped(index: Size) -> Size | None:
    """`k`, if the index is `-k if k else 2**31 - 1`. That is how tf2onnx leaves out the last `k` elements."""
    if not isinstance(index, Expr) or index.anonymous or lowest(index) >= 0:
        return None
    far = _LARGEST[0]
    is_far = from_terms({m: times for m, c in index.terms.items() if (times := (c + far // 2) // far)})
    if isinstance(is_far, int):
        return None
    near = far * is_far - index
    crop = near // (1 - is_far)
    is_crop = crop * (1 - is_far) == near and lowest(crop) >= 0 and equals(crop, 0).indicator() == is_far
    return crop if is_crop else None


@rules.register("Gather")
def _gather(call: Call) -> Fact:
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    call.require_indices(1, shape[axis], wraps=True)
    return movement.gather(call.input(0), shape, call.input(1), call.shape(1), axis)


@rules.register("GatherElements")
def _gather_elements(call: Call) -> Fact:
    shape = call.shape(1, call.rank(0))
    _require_elements_within(call, call.shape(0, len(shape)), shape)
    return _picked(call.input(0), shape, _element_places(call))


@rules.register("GatherND")
def _gather_slices(call: Call) -> Output:
    batch = call.attrs.integer("batch_dims", 0)
    require(batch >= 0, "batch_dims must not be negative", batch, code="bad-attribute")
    data, indices = call.shape(0), call.shape(1)
    if 0 < batch == len(indices):
        call.warn("rank-mismatch", "the indices have no axis for coordinates, though onnxruntime may go on")
        raise UnknownShape
    shape = functions.gather_nd(data, indices, batch)
    for size, other in zip(data[:batch], indices):
        may_fail("onnxruntime takes only some batch sizes that differ", unless=equals(size, other))
    may_fail_if_empty(data[:batch])
    _require_coordinates(call, data[batch:], indices[-1], unless=is_empty(shape or ()))
    return shape if shape is None or batch else _picked(call.input(0), shape, _slice_places(call))


@rules.register("Scatter", "ScatterElements")
def _scatter_elements(call: Call) -> Fact:
    if (rank := call.rank(0)) is None and (rank := call.rank(1)) is None:
        return call.like(0)
    shape = call.shape(0, rank)
    same_shape(call.shape(1, rank), call.shape(2, rank), what="the sizes of indices and updates")
    _require_elements_within(call, shape, call.shape(1, rank))
    return _scattered(call, _element_places(call)).with_shape(shape)


@rules.register("ScatterND")
def _scatter_slices(call: Call) -> Fact:
    if call.rank(0) is None or call.rank(1) is None:
        return call.like(0)
    shape, (*rows, depth) = call.shape(0), call.shape(1, min_rank=1)
    if not isinstance(depth, int) and (rank := call.rank(2)) is not None:
        depth = same_size(
            depth, len(rows) + len(shape) - rank, what="the length of an index and the axes left"
        )
    if (expected := functions.gather_nd(shape, (*rows, depth))) is not None:
        same_shape(expected, call.shape(2, len(expected)), what="the sizes of updates and their places")
    _require_coordinates(call, shape, depth)
    return _scattered(call, _slice_places(call))


@rules.register("TensorScatter")
def _update_cache(call: Call) -> Fact:
    if call.rank(0) is None:
        return call.like(0)
    cache = call.shape(0, min_rank=2)
    axis = functions.normalize_axis(call.attrs.integer("axis", -2), len(cache))
    require(axis > 0, "the axis must not be the batch's", code="bad-axis")
    length = call.shape(1, len(cache))[axis]
    expect(call, 1, functions.with_axis(cache, axis, length), "the sizes of the cache and the update")
    require(at_most(length, cache[axis]), "the update must fit the cache", length, cache[axis])
    is_linear = call.attrs.choice("mode", ("linear", "circular"), "linear") == "linear"
    if call.has(2):
        expect(call, 2, cache[:1], "batch sizes")
        last = cache[axis] - length if is_linear else None
        call.require_elements(
            2, 0, last, "the update must be written within the cache", unless=is_empty(cache)
        )
    may_fail_if_empty(cache)
    return call.like(0)


@rules.register("ReverseSequence")
def _reverse(call: Call) -> Fact:
    batch, time = call.attrs.integer("batch_axis", 1), call.attrs.integer("time_axis", 0)
    require(
        batch != time and max(batch, time) < 2, "the batch and time axes must be 0 and 1", code="bad-axis"
    )
    if call.rank(0) is not None and min(batch, time) >= 0:
        shape = call.shape(0, min_rank=2)
        expect(call, 1, (shape[batch],), "batch sizes")
        call.require_elements(1, 0, shape[time], "a length must lie within the time axis")
    else:
        may_fail("its axes are not known")
    return call.like(0)


def _require_elements_within(call: Call, shape: Shape, indices: Shape) -> None:
    """An index stands for its own coordinate along one axis, so the other coordinates must fit too."""
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    for size, count in zip(functions.with_axis(shape, axis), functions.with_axis(indices, axis)):
        require(at_most(count, size), "the indices must not be larger than the data", count, size)
    call.require_indices(1, shape[axis], wraps=True)


def _require_coordinates(call: Call, shape: Shape, depth: Size, unless: Condition = FALSE) -> None:
    if not isinstance(depth, int):
        may_fail("the length of an index is not known")
        return
    for column, size in enumerate(shape[:depth]):
        call.require_indices(1, size, wraps=True, column=column, unless=unless)


def _element_places(call: Call) -> list[int] | None:
    """Where in the data each index points, when it replaces its own coordinate along one axis."""
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(call.shape(1)))
    sizes, indices = movement.small_shape(call.input(0).shape), call.constants_if_known(1)
    if sizes is None or not indices:
        return None
    points = zip(movement.coordinates(call.input(1).static_shape or ()), indices)
    return _places(sizes, [(*point[:axis], index, *point[axis + 1 :]) for point, index in points])


def _slice_places(call: Call) -> list[int] | None:
    """Where in the data the elements lie that each row of leading coordinates selects."""
    sizes, indices, depth = movement.small_shape(call.shape(0)), call.constants_if_known(1), call.shape(1)[-1]
    if sizes is None or not indices or not isinstance(depth, int):
        return None
    return _places(sizes, [indices[start : start + depth] for start in range(0, len(indices), depth)])


def _places(sizes: tuple[int, ...], points: Sequence[tuple[int, ...]]) -> list[int] | None:
    places: list[int] = []
    for point in points:
        if not all(-size <= index < size for index, size in zip(point, sizes)):
            return None
        (row,) = movement.offsets(sizes, [(index % size,) for index, size in zip(point, sizes)])
        width = prod(sizes[len(point) :])
        places += range(row * width, (row + 1) * width)
    return places


def _picked(data: Fact, shape: Sequence[Size], places: list[int] | None) -> Fact:
    values = data.elements
    return Fact(data.dtype, shape, [values[place] for place in places] if values and places else None)


def _scattered(call: Call, places: list[int] | None) -> Fact:
    data, updates = call.input(0), call.input(2)
    combine = _COMBINATIONS.get(call.attrs.choice("reduction", ("none", *_COMBINATIONS), "none"))
    if not places:
        return Fact(data.dtype, data.shape)
    values = list(movement.stretched_elements(data, data.static_shape or ()))
    written: set[int] = set()
    for place, update in zip(places, updates.elements or [None] * len(places)):
        value: Element = fit(combine(values[place], update), data.dtype) if combine else update
        # Updates of one place come in no fixed order.
        in_any_order = combine is not None and data.dtype in INTEGER_RANGES
        values[place] = value if in_any_order or place not in written else None
        written.add(place)
    return Fact(data.dtype, data.shape, values)
