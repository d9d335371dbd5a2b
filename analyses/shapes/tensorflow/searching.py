"""Ops that search, sort and count. Most have a size that depends on the data."""

from collections import Counter

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, below, differs, lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    nonnegative,
    require,
    same_size,
    same_unless,
)
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.tensorflow.operands import (
    axes_if_known,
    may_fail_above,
    require_flat,
    scalar_size,
    unknown_shape,
    vector_length,
)
from analyses.shapes.values import elements, movement, tensors

rules = ShapeRules("tensorflow", complete=True)


@rules.register("Where")
def _where(call: Call) -> Outputs:
    if (shape := call.shape_if_ranked(0)) is None:
        return (None, None)
    may_fail_above(5, len(shape))
    if not shape:
        may_fail("the kernel may refuse a scalar")
    flags, sizes = call.input(0).elements, call.input(0).static_shape
    if flags is None or sizes is None or not all(isinstance(flag, Size) for flag in flags):
        return (unknown(0, functions.product(shape)), len(shape))
    if (numbers := call.constants_if_known(0)) is None:
        return (sum(differs(flag, 0).indicator() for flag in call.integers(0)), len(shape))
    found = [place for place, flag in zip(movement.coordinates(sizes), numbers) if flag]
    return Fact("int64", (len(found), len(shape)), [index for place in found for index in place])


def _distinct(size: Size) -> Size:
    """How many of `size` things differ."""
    return unknown(min(max(lowest(size), 0), 1), size)


@rules.register("Unique", "UniqueWithCounts", "UniqueV2", "UniqueWithCountsV2")
def _unique(call: Call) -> Outputs:
    axes = axes_if_known(call, 1) if call.has(1) else ()
    if call.has(1):
        require(at_most(vector_length(call, 1), 1), "there must be at most one axis", code="bad-axis")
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
        return [Fact(None, (length if removed == 0 else unknown(0, length),))] * 2
    kept = {place: number for place, number in enumerate(numbers) if number not in others}
    return list(map(tensors.vector, call.operator.output_dtypes, ([*kept.values()], [*kept])))


def _top(call: Call, count: Size, axis: int) -> list[Shape]:
    shape = call.shape(0, min_rank=1)
    size = shape[functions.normalize_axis(axis, len(shape))]
    require(at_most(count, size), "the axis must have at least k elements", size, count)
    return [functions.with_axis(shape, axis, count)] * 2


@rules.register("TopK", "TopKV2")
@rules.register("TopKUnique", "TopKWithUnique", complete=False)
def _top_k(call: Call) -> Outputs:
    if call.operator.output_dtypes[1] == "int16":
        may_fail("an index may not fit in int16")
    return _top(call, scalar_size(call, 1) if call.has(1) else nonnegative(call.attrs.integer("k"), "k"), -1)


@rules.register("ApproxTopK", complete=False)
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


def _require_weights(call: Call) -> None:
    """There is a weight for each value, or none at all."""
    call.require_elements(0, 0, None, "a value must not be negative")
    values, weights = call.shape_if_ranked(0), call.shape_if_ranked(2)
    if values is not None and weights is not None:
        unweighted = is_empty(weights)
        if len(values) != len(weights):
            require(unweighted, "values and weights must have one rank", code="rank-mismatch")
        for size, other in zip(values, weights):
            same_unless(unweighted, size, other, "the sizes of values and weights")


@rules.register("Bincount")
def _bincount(call: Call) -> Outputs:
    _require_weights(call)
    return (scalar_size(call, 1),)


@rules.register("DenseBincount")
def _dense_bincount(call: Call) -> Outputs:
    bins, shape = scalar_size(call, 1), call.shape(0)
    require(len(shape) < 3, "the values must have rank 2 or less", len(shape), code="rank-mismatch")
    _require_weights(call)
    return (*shape[:-1], bins)


@rules.register("HistogramFixedWidth")
def _histogram(call: Call) -> Outputs:
    same_size(2, vector_length(call, 1), what="2 and the number of bounds")
    require(below(0, bins := scalar_size(call, 2)), "there must be a bin", bins)
    low, high = call.input(1).elements or (None, None)
    if elements.less(low, high) != 1:
        may_fail("the range may be empty")
    return (bins,)


@rules.register("SparseBincount", complete=False)
def _sparse_bincount(call: Call) -> Outputs:
    dense = call.integers(2)
    return (*(dense[:1] if len(dense) > 1 else ()), *call.sizes(3, 1))


@rules.register("UnravelIndex")
def _unravel_index(call: Call) -> Outputs:
    require_flat(call, 0)
    may_fail_if_empty(call.shape(0), call.shape(1, 1))
    call.require_elements(1, 1, None, "a size must be positive")
    if call.input(1).elements is None:
        may_fail("the sizes are not known")
    else:
        call.require_elements(0, 0, functions.product(call.integers(1)) - 1, "an index must be in range")
    return (vector_length(call, 1), *call.shape(0))


rules.update(
    {
        "RaggedBincount": lambda call: (
            nonnegative(functions.product(call.shape(0)) - 1),
            *call.sizes(2, 1),
        ),
        "IsotonicRegression": lambda call: [call.shape(0)] * 2,
    },
    complete=False,
)
