"""Gathers, scatters into new tensors, and reductions over segments."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import is_empty, nonnegative, require_rank, same_shape, same_size
from analyses.shapes.facts import Element, Fact, Shape
from analyses.shapes.functions.indexing import require_index
from analyses.shapes.tensorflow.operands import (
    scalar_if_known,
    scalar_size,
    unknown_shape,
    vector_length,
    vector_sizes,
)
from analyses.shapes.values import movement

rules = ShapeRules("tensorflow")


@rules.register("Gather", "GatherV2")
def _gather(call: Call) -> Outputs:
    shape, indices = call.shape(0, min_rank=1), call.shape(1)
    axis, batch = scalar_if_known(call, 2) if call.has(2) else 0, call.attrs.integer("batch_dims", 0)
    if batch < 0:
        batch = functions.normalize_axis(batch, len(indices))
    if axis is None:
        if len(shape) > batch + 1:
            return unknown_shape(len(shape) - 1 + len(indices) - batch)
        axis = batch
    axis = functions.normalize_axis(axis, len(shape))
    call.require_indices(1, shape[axis], unless=is_empty(functions.with_axis(shape, axis)))
    if batch:
        return functions.gather(shape, indices, axis, batch)
    return movement.gather(call.input(0), shape, call.input(1), indices, axis)


def _require_within(call: Call, indices: int, shape: Shape) -> None:
    """The last axis of the indices holds coordinates in a tensor of this shape."""
    depth, coordinates = call.shape(indices)[-1], call.constants_if_known(indices)
    if coordinates and isinstance(depth, int) and call.attrs.text("bad_indices_policy", "") != "IGNORE":
        for axis in range(depth):
            for pick in (min, max):
                require_index(pick(coordinates[axis::depth]), shape[axis])


@rules.register("GatherNd")
def _gather_nd(call: Call) -> Outputs:
    fact, indices = call.input(0), call.shape(1)
    result = functions.gather_nd(call.shape(0), indices)
    _require_within(call, 1, call.shape(0, min_rank=1))
    sizes, coordinates, depth = fact.static_shape, call.constants_if_known(1), indices[-1]
    if not (fact.elements and sizes and coordinates and isinstance(depth, int)):
        return result
    gathered: list[Element] = []
    for first in range(0, len(coordinates), depth):
        chosen = [[index] for index in coordinates[first : first + depth]]
        gathered += movement.take(fact, [*chosen, *map(range, sizes[depth:])], sizes[depth:]).elements or ()
    return Fact(fact.dtype, result, gathered)


def _scattered(call: Call, shape: Shape, indices: int, updates: int) -> Shape:
    """The updates have the shape that a gather at the same indices would give."""
    coordinates, given = call.shape_if_ranked(indices), call.shape_if_ranked(updates)
    if coordinates and given is not None:
        expected = functions.gather_nd(shape, coordinates)
        same_shape(expected or given, given, what="the updates and their places")
        if all(lowest(size) > 0 for size in given):
            _require_within(call, indices, shape)
    return shape


@rules.register("TensorScatterUpdate")
def _scatter_update(call: Call) -> Outputs:
    """This is how one size of a shape is replaced. Which of two updates to one place wins is left open."""
    shape = _scattered(call, call.shape(0, min_rank=1), 1, 2)
    fact, places, updates = call.input(0), call.constants_if_known(1), call.input(2).elements
    if len(shape) != 1 or not (fact.elements and places and updates) or len(set(places)) != len(updates):
        return shape
    changes = dict(zip(places, updates))
    return Fact(fact.dtype, shape, [changes.get(at, old) for at, old in enumerate(fact.elements)])


rules.update(
    {
        "ScatterNd": lambda call: _scattered(call, vector_sizes(call, 2), 0, 1),
        "TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax": (
            lambda call: _scattered(call, call.shape(0, min_rank=1), 1, 2)
        ),
        "ScatterNdNonAliasingAdd": lambda call: call.like(0),
    }
)


def _segment_count(call: Call, ids: int) -> Size:
    """The ids are sorted, so the last one tells."""
    known = call.input(ids).elements
    if known and isinstance(known[-1], Size):
        return nonnegative(known[-1] + 1, "the number of segments")
    length = vector_length(call, ids)
    return 0 if length == 0 else unknown(min(max(lowest(length), 0), 1))


def _rows(call: Call, count: Size) -> Shape:
    return (count, *call.shape(0, min_rank=1)[1:])


@rules.register("SegmentSum", "SegmentProd", "SegmentMean", "SegmentMin", "SegmentMax")
@rules.register("SegmentSumV2", "SegmentProdV2", "SegmentMinV2", "SegmentMaxV2")
def _sorted_segments(call: Call) -> Outputs:
    same_size(call.shape(0, min_rank=1)[0], vector_length(call, 1), what="the numbers of rows and of ids")
    return _rows(call, call.sizes(2, 1)[0] if call.has(2) else _segment_count(call, 1))


@rules.register("UnsortedSegmentSum", "UnsortedSegmentProd", "UnsortedSegmentMin", "UnsortedSegmentMax")
def _unsorted_segments(call: Call) -> Outputs:
    shape, ids = call.shape(0), call.shape(1)
    require_rank(shape, len(ids), or_more=True)
    same_shape(ids, shape[: len(ids)], what="the shapes of the ids and of the rows")
    return (scalar_size(call, 2), *shape[len(ids) :])


_SPARSE_SEGMENTS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")


@rules.register(*[op + form for op in _SPARSE_SEGMENTS for form in ("", "WithNumSegments", "Grad")])
def _sparse_segments(call: Call) -> Outputs:
    same_size(vector_length(call, 1), vector_length(call, 2), what="the numbers of indices and of ids")
    return _rows(call, scalar_size(call, 3) if call.has(3) else _segment_count(call, 2))


@rules.register(*[f"{op}GradV2" for op in _SPARSE_SEGMENTS])
def _sparse_segments_sparse_gradient(call: Call) -> Outputs:
    distinct = unknown()
    return [Fact(None, None if call.rank(0) is None else _rows(call, distinct)), Fact(None, (distinct,))]
