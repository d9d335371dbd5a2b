"""Ops that search, sort and count. Most have a size that depends on the data."""

from collections import Counter

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, below, differs, highest, lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.tensorflow.operands import require_flat, scalar_size, unknown_shape, vector_length
from analyses.shapes.values import movement, tensors

rules = ShapeRules("tensorflow")


@rules.register("Where")
def _where(call: Call) -> Outputs:
    if (shape := call.shape_if_ranked(0)) is None:
        return (None, None)
    flags, sizes = call.input(0).elements, call.input(0).static_shape
    if flags is None or sizes is None or not all(isinstance(flag, Size) for flag in flags):
        return (unknown(0, highest(functions.product(shape))), len(shape))
    if (numbers := call.constants_if_known(0)) is None:
        return (sum(differs(flag, 0).indicator() for flag in call.integers(0)), len(shape))
    found = [place for place, flag in zip(movement.coordinates(sizes), numbers) if flag]
    return Fact("int64", (len(found), len(shape)), [index for place in found for index in place])


def _distinct(size: Size) -> Size:
    """How many of `size` things differ."""
    return unknown(min(max(lowest(size), 0), 1), highest(size))


@rules.register("Unique", "UniqueWithCounts", "UniqueV2", "UniqueWithCountsV2")
def _unique(call: Call) -> Outputs:
    axes = call.constants_if_known(1) if call.has(1) else ()
    shape = call.shape(0, 1) if axes == () else call.shape(0, min_rank=1)
    if axes is None and len(shape) > 1:
        count = unknown()
        return [unknown_shape(len(shape)), (unknown(),), (count,)][: call.output_count]
    axis = functions.normalize_axis(axes[0] if axes else 0, len(shape))
    outputs: list[Fact]
    if len(shape) == 1 and (numbers := call.constants_if_known(0)) is not None:
        counts = Counter(numbers)
        columns = [*counts], list(map([*counts].index, numbers)), [*counts.values()]
        outputs = list(map(tensors.vector, call.operator.output_dtypes, columns))
    else:
        count = _distinct(shape[axis])
        outputs = [Fact(None, s) for s in (functions.with_axis(shape, axis, count), (shape[axis],), (count,))]
    return outputs[: call.output_count]


@rules.register("ListDiff")
def _list_difference(call: Call) -> Outputs:
    length, removed = vector_length(call, 0), vector_length(call, 1)
    numbers, others = call.constants_if_known(0), call.constants_if_known(1)
    if numbers is None or others is None:
        return [Fact(None, (length if removed == 0 else unknown(0, highest(length)),))] * 2
    kept = {place: number for place, number in enumerate(numbers) if number not in others}
    return list(map(tensors.vector, call.operator.output_dtypes, ([*kept.values()], [*kept])))


def _top(call: Call, count: Size, axis: int) -> list[Shape]:
    shape = call.shape(0, min_rank=1)
    size = shape[functions.normalize_axis(axis, len(shape))]
    require(at_most(count, size), "the axis must have at least k elements", size, count)
    return [functions.with_axis(shape, axis, count)] * 2


@rules.register("TopK", "TopKV2", "TopKUnique", "TopKWithUnique")
def _top_k(call: Call) -> Outputs:
    return _top(call, scalar_size(call, 1) if call.has(1) else nonnegative(call.attrs.integer("k"), "k"), -1)


@rules.register("ApproxTopK")
def _approximate_top_k(call: Call) -> Outputs:
    axis = call.attrs.integer("reduction_dimension", -1)
    if call.attrs.flag("aggregate_to_topk", True):
        return _top(call, nonnegative(call.attrs.integer("k"), "k"), axis)
    return [functions.with_axis(call.shape(0), axis, unknown())] * 2


@rules.register("NthElement")
def _nth_element(call: Call) -> Outputs:
    shape, place = call.shape(0, min_rank=1), scalar_size(call, 1)
    require(below(place, shape[-1]), "n must lie within the last axis", place, shape[-1], code="bad-index")
    return shape[:-1]


@rules.register("LowerBound", "UpperBound")
def _search_sorted(call: Call) -> Outputs:
    (rows, _), (wanted_rows, count) = call.shape(0, 2), call.shape(1, 2)
    return (same_size(rows, wanted_rows, what="the numbers of rows"), count)


@rules.register("DenseBincount")
def _dense_bincount(call: Call) -> Outputs:
    bins = scalar_size(call, 1)
    return (*call.shape(0)[:-1], bins)


@rules.register("SparseBincount")
def _sparse_bincount(call: Call) -> Outputs:
    dense = call.integers(2)
    return (*(dense[:1] if len(dense) > 1 else ()), *call.sizes(3, 1))


@rules.register("UnravelIndex")
def _unravel_index(call: Call) -> Outputs:
    require_flat(call, 0)
    return (vector_length(call, 1), *call.shape(0))


rules.update(
    {
        "Bincount": lambda call: (scalar_size(call, 1),),
        "RaggedBincount": lambda call: (nonnegative(functions.product(call.shape(0)) - 1), *call.sizes(2, 1)),
        "HistogramFixedWidth": lambda call: (scalar_size(call, 2),),
        "IsotonicRegression": lambda call: [call.shape(0)] * 2,
    }
)
