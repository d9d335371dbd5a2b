"""Reductions over segments of rows."""

from analyses.shapes.algebra import Size, lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    nonnegative,
    require,
    require_rank,
    same_shape,
    same_size,
)
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.tensorflow.operands import scalar_size, vector_length

rules = ShapeRules("tensorflow", complete=True)

_ID_IN_RANGE = "an id must name a segment"


def _require_sorted(call: Call, ids: int, count: Size | None = None) -> None:
    call.require_elements(ids, 0, None if count is None else count - 1, _ID_IN_RANGE)
    if (known := call.constants_if_known(ids)) is None:
        may_fail("the ids may not be sorted")
    else:
        require(list(known) == sorted(known), "the ids must be sorted", code="bad-index")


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
@rules.register("SegmentSumV2", "SegmentProdV2", "SegmentMinV2", "SegmentMaxV2", complete=False)
def _sorted_segments(call: Call) -> Outputs:
    same_size(call.shape(0, min_rank=1)[0], vector_length(call, 1), what="the numbers of rows and of ids")
    if call.has(2):
        return _rows(call, call.sizes(2, 1)[0])
    _require_sorted(call, 1)
    return _rows(call, _segment_count(call, 1))


@rules.register("UnsortedSegmentSum", "UnsortedSegmentProd", "UnsortedSegmentMin", "UnsortedSegmentMax")
def _unsorted_segments(call: Call) -> Outputs:
    shape, ids = call.shape(0), call.shape(1)
    require_rank(shape, len(ids), or_more=True)
    same_shape(ids, shape[: len(ids)], what="the shapes of the ids and of the rows")
    count = scalar_size(call, 2)
    call.require_elements(1, None, count - 1, _ID_IN_RANGE, unless=is_empty(shape))
    return (count, *shape[len(ids) :])


_SPARSE_SEGMENTS = ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")


def _pair_up(call: Call) -> None:
    same_size(vector_length(call, 1), vector_length(call, 2), what="the numbers of indices and of ids")


@rules.register(*[op + form for op in _SPARSE_SEGMENTS for form in ("", "WithNumSegments")])
def _sparse_segments(call: Call) -> Outputs:
    _pair_up(call)
    count = scalar_size(call, 3) if call.has(3) else None
    _require_sorted(call, 2, count)
    call.require_indices(1, call.shape(0, min_rank=1)[0])
    return _rows(call, _segment_count(call, 2) if count is None else count)


@rules.register(*[f"{op}Grad" for op in _SPARSE_SEGMENTS])
def _sparse_segments_gradient(call: Call) -> Outputs:
    _pair_up(call)
    count = scalar_size(call, 3)
    call.require_indices(1, count)
    call.require_elements(2, 0, call.shape(0, min_rank=1)[0] - 1, _ID_IN_RANGE)
    may_fail_if_empty(call.shape(0))
    return _rows(call, count)


@rules.register(*[f"{op}GradV2" for op in _SPARSE_SEGMENTS], complete=False)
def _sparse_segments_sparse_gradient(call: Call) -> Outputs:
    distinct = unknown()
    return [Fact(None, None if call.rank(0) is None else _rows(call, distinct)), Fact(None, (distinct,))]
