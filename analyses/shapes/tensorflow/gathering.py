"""Gathers, and scatters into new tensors."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, below, equals, minimum
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    require,
    require_rank,
    same_shape,
)
from analyses.shapes.facts import Element, Fact, Shape
from analyses.shapes.tensorflow.operands import (
    scalar_if_known,
    unknown_shape,
    vector_sizes,
)
from analyses.shapes.values import movement

rules = ShapeRules("tensorflow", complete=True)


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


def _require_within(call: Call, indices: int, depth: Size, shape: Shape) -> None:
    """The last axis of the indices holds `depth` coordinates in a tensor of this shape."""
    may_fail("the kernel takes at most 7 coordinates", unless=at_most(minimum(depth, len(shape)), 7))
    if call.attrs.text("bad_indices_policy", "") != "IGNORE":
        for axis, size in enumerate(shape):
            call.require_indices(indices, size, column=axis, unless=at_most(depth, axis))


def _require_elements(shape: Shape, places: Shape) -> None:
    for size in shape:
        require(below(0, size) | is_empty(places), "an empty tensor must not be indexed", code="bad-index")


def gathered_at(call: Call, shape: Shape) -> Shape | None:
    """The result of reading a tensor of this shape at the coordinates in input 1."""
    require_rank(shape, 1, or_more=True)
    *places, depth = indices = call.shape(1, min_rank=1)
    result = functions.gather_nd(shape, indices)
    _require_elements(shape, tuple(places))
    _require_within(call, 1, depth, shape)
    if result is None:
        call.result_rank = len(places) + len(shape) - depth
    return result


@rules.register("GatherNd")
def _gather_nd(call: Call) -> Outputs:
    fact, indices, result = call.input(0), call.shape(1), gathered_at(call, call.shape(0))
    sizes, coordinates, depth = fact.static_shape, call.constants_if_known(1), indices[-1]
    if not (fact.elements and sizes and coordinates and isinstance(depth, int)):
        return result
    gathered: list[Element] = []
    for first in range(0, len(coordinates), depth):
        chosen = [[index] for index in coordinates[first : first + depth]]
        gathered += movement.take(fact, [*chosen, *map(range, sizes[depth:])], sizes[depth:]).elements or ()
    return Fact(fact.dtype, result, gathered)


def require_scatter(call: Call, shape: Shape, indices: int = 1) -> None:
    """The updates follow the indices, and have the shape that a gather there would give.

    A vector of indices has one coordinate for each update.
    """
    require_rank(shape, 1, or_more=True)
    if None in (call.rank(indices), call.rank(indices + 1)):
        return
    coordinates = call.shape(indices, min_rank=1)
    places, depth = (coordinates, 1) if len(coordinates) == 1 else (coordinates[:-1], coordinates[-1])
    updates = call.shape(indices + 1, min_rank=len(places))
    indexed = len(shape) + len(places) - len(updates)
    require(equals(depth, indexed), "the length of an index must fit the ranks", depth, code="rank-mismatch")
    require(indexed > 0, "an index must not be empty", code="rank-mismatch")
    same_shape(places + shape[indexed:], updates, what="the updates and their places")
    _require_elements(shape, coordinates)
    if len(coordinates) > 1:
        _require_within(call, indices, indexed, shape)
    elif call.attrs.text("bad_indices_policy", "") != "IGNORE":
        call.require_indices(indices, shape[0])


def _scattered(call: Call, shape: Shape, indices: int = 1) -> Shape:
    """These kernels also read a vector of indices as a single index. Only no rows at all fit both ways."""
    require_scatter(call, shape, indices)
    if call.rank(indices) == 1:
        require(equals(shape[0], 0), "the indices must have rank 2 or more", code="rank-mismatch")
    return shape


@rules.register("ScatterNdNonAliasingAdd")
def _scatter_add(call: Call) -> Outputs:
    if (shape := call.shape_if_ranked(0)) is not None:
        require_scatter(call, shape)
    return call.like(0)


@rules.register("TensorScatterUpdate")
def _scatter_update(call: Call) -> Outputs:
    """This is how one size of a shape is replaced. Which of two updates to one place wins is left open."""
    shape = _scattered(call, call.shape(0))
    fact, places, updates = call.input(0), call.constants_if_known(1), call.input(2).elements
    if len(shape) != 1 or not (fact.elements and places and updates) or len(set(places)) != len(updates):
        return shape
    changes = dict(zip(places, updates))
    return Fact(fact.dtype, shape, [changes.get(at, old) for at, old in enumerate(fact.elements)])


rules.update(
    {
        "ScatterNd": lambda call: _scattered(call, vector_sizes(call, 2), 0),
        "TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax": (
            lambda call: _scattered(call, call.shape(0))
        ),
    }
)
