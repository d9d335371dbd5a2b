"""Ops that make one tensor of several, or several of one."""

from itertools import accumulate
from math import prod

from analyses.shapes import functions
from analyses.shapes.algebra import Size, equals, lowest, select, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, require, require_rank, same_shape, same_size
from analyses.shapes.facts import Element, Fact, Shape
from analyses.shapes.tensorflow.operands import (
    common_rank,
    constant_if_known,
    require_flat,
    result_dtype,
    scalar_if_known,
    unknown_shape,
    vector_length,
)
from analyses.shapes.values import movement, tensors
from graph.limits import MAX_RANK

rules = ShapeRules("tensorflow", complete=True)


@rules.register("Pack")
def _pack(call: Call) -> Outputs:
    inputs = range(len(call.inputs))
    if (rank := common_rank(call, inputs)) is None:
        return call.unranked(0, 1)
    axis = call.attrs.integer("axis", 0)
    shape = functions.unsqueeze(same_shape(*[call.shape(index, rank) for index in inputs]), (axis,))
    return movement.concat(call.inputs, [shape] * len(inputs), axis)


@rules.register("Unpack")
def _unpack(call: Call) -> Outputs:
    if call.rank(0) is None:
        return [call.unranked(0, -1)] * call.output_count
    shape, count = call.shape(0), call.output_count
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    same_size(count, shape[axis], what="the number of outputs and the axis")
    pieces = movement.split(call.input(0), axis, [functions.with_axis(shape, axis, 1)] * count)
    return [piece.with_shape(functions.with_axis(shape, axis)) for piece in pieces]


def _concat(call: Call, inputs: range, axis: int | None) -> Outputs:
    if (rank := common_rank(call, inputs)) is None:
        return call.like(inputs[0])
    shapes = [call.shape(index, rank) for index in inputs]
    if axis is None and rank > 1:
        return unknown_shape(rank)
    return movement.concat([call.inputs[index] for index in inputs], shapes, axis or 0)


def _concat_axis(call: Call, index: int) -> int | None:
    require_flat(call, index)
    return constant_if_known(call, index)


rules.update(
    {
        "Concat": lambda call: _concat(call, range(1, len(call.inputs)), _concat_axis(call, 0)),
        "ConcatV2": lambda call: _concat(call, range(len(call.inputs) - 1), _concat_axis(call, -1)),
    }
)
rules.register("ParallelConcat", complete=False)(lambda call: _concat(call, range(len(call.inputs)), 0))


@rules.register("ConcatOffset")
def _concat_offset(call: Call) -> Outputs:
    inputs, axis = range(1, len(call.inputs)), scalar_if_known(call, 0)
    rank = same_size(*[vector_length(call, index) for index in inputs], what="the lengths of the shapes")
    if axis is None or not isinstance(rank, int) or rank > MAX_RANK:
        may_fail("the shapes may not match")
        return [Fact(None, (rank,))] * len(inputs)
    axis = functions.normalize_axis(axis, rank)
    shapes = [call.integers(index, rank) for index in inputs]
    same_shape(*[functions.with_axis(shape, axis) for shape in shapes], what="the sizes of the other axes")
    starts = accumulate([shape[axis] for shape in shapes[:-1]], initial=0)
    return [tensors.vector(result_dtype(call), functions.with_axis((0,) * rank, axis, at)) for at in starts]


def _split_axis(call: Call, index: int, shape: Shape) -> int | None:
    axis = constant_if_known(call, index)
    if axis is None:
        return 0 if len(shape) == 1 else None
    return functions.normalize_axis(axis, len(shape))


@rules.register("Split")
def _split(call: Call) -> Outputs:
    call.shape(0, 0)
    if call.rank(1) is None:
        return [call.like(1)] * call.output_count
    shape, count = call.shape(1, min_rank=1), call.output_count
    if (axis := _split_axis(call, 0, shape)) is None:
        return [shape if count == 1 else unknown_shape(len(shape))] * count
    return movement.split(call.input(1), axis, functions.split_evenly(shape, axis, count))


@rules.register("SplitV")
def _split_v(call: Call) -> Outputs:
    """One size may be -1, and takes what is left."""
    vector_length(call, 1)
    if call.rank(0) is None:
        return [call.like(0)] * call.output_count
    shape, given = call.shape(0, min_rank=1), call.integers(1, call.output_count)
    if (axis := _split_axis(call, 2, shape)) is None:
        return [unknown_shape(len(shape)) for _ in given]
    require(given.count(-1) < 2, "at most one size may be -1")
    whole, sizes = shape[axis], list(given)
    if len(given) == 1:
        same_size(whole, given[0], what="the axis and its only part")
    candidates = [at for at, size in enumerate(given) if not isinstance(size, int) and lowest(size) < 0]
    if -1 in given or len(candidates) == 1:
        at = given.index(-1) if -1 in given else candidates[0]
        sizes[at] = whole - (sum(given) - given[at])
        require(equals(given[at], -1) | equals(given[at], sizes[at]), "the parts must add up to the axis")
    else:
        for at in candidates:
            sizes[at] = select(equals(given[at], -1), whole - sum(given) - 1, given[at])
    return movement.split(call.input(0), axis, functions.split(shape, axis, sizes))


@rules.register("DynamicStitch", "ParallelDynamicStitch")
def _dynamic_stitch(call: Call) -> Outputs:
    count = len(call.inputs) // 2
    row_shapes = []
    for index in range(count):
        call.require_elements(index, 0, None, "an index must not be negative")
        places, data = call.shape_if_ranked(index), call.shape_if_ranked(count + index)
        if places is not None and data is not None:
            require_rank(data, len(places), or_more=True)
            same_shape(places, data[: len(places)], what="the shapes of indices and their data")
            row_shapes.append(data[len(places) :])
    if not row_shapes:
        return None
    row = same_shape(*row_shapes, what="the shapes of the rows")
    indices = [call.constants_if_known(index) for index in range(count)]
    known = [places for places in indices if places is not None]
    if len(known) < count:
        return (None, *row)
    shape = (max([place for places in known for place in places], default=-1) + 1, *row)
    if (small := movement.small_shape(shape)) is None:
        return shape
    width, in_order = prod(small[1:]), call.operator.type == "DynamicStitch"
    stitched: dict[int, Element] = {}
    for places, fact in zip(known, call.inputs[count:]):
        targets = [place * width + column for place in places for column in range(width)]
        for target, element in zip(targets, fact.elements or [None] * len(targets)):
            stitched[target] = element if in_order or target not in stitched else None
    return Fact(call.input(count).dtype, shape, [stitched.get(place) for place in range(small[0] * width)])


@rules.register("DynamicPartition")
def _dynamic_partition(call: Call) -> Outputs:
    shape, labelled = call.shape(0), call.shape(1)
    require_rank(shape, len(labelled), or_more=True)
    total = functions.product(same_shape(labelled, shape[: len(labelled)], what="data and partitions"))
    call.require_elements(1, 0, call.output_count - 1, "a partition must exist")
    row, labels = shape[len(labelled) :], call.constants_if_known(1)
    if labels is None:
        lengths: list[Size] = [unknown(0, total) for _ in range(call.output_count)]
        return [(total if len(lengths) == 1 else length, *row) for length in lengths]
    rows = call.input(0).with_shape((total, *row))
    columns = [range(size) for size in movement.small_shape(row) or ()]
    chosen = [[at for at, label in enumerate(labels) if label == part] for part in range(call.output_count)]
    return [movement.take(rows, [places, *columns], (len(places), *row)) for places in chosen]
