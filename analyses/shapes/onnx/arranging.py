"""Ops that reorder, join, split, repeat and pad tensors."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from analyses.shapes import functions
from analyses.shapes.algebra import (
    Size,
    at_most,
    below,
    ceil_divide,
    equals,
    lowest,
    maximum,
    minimum,
    select,
    unknown,
)
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require, require_rank, same_size
from analyses.shapes.facts import Fact, Shape, format_shape
from analyses.shapes.onnx.operands import expect_scalar, may_fail_if_unknown, size_vector
from analyses.shapes.values import elements, movement, tensors

rules = ShapeRules("ai.onnx", complete=True)

_MAX_PAIRED = 16


@rules.register("Transpose")
def _transpose(call: Call) -> Fact:
    order = call.attrs.integers("perm", ())
    shape = call.shape(0, len(order) or None)
    if min(order, default=0) < 0:
        may_fail("onnxruntime takes no negative axis")
    return movement.transpose(call.input(0), shape, order or range(len(shape))[::-1])


@rules.register("Concat")
def _concat(call: Call) -> Fact:
    """No rank is demanded of an input that has none: it may be empty, and then onnxruntime takes any."""
    axis = call.attrs.integer("axis", 1 if call.operator.version < 4 else None)
    known = [call.shape_if_ranked(index) for index in range(max(len(call.inputs), 1))]
    filled = [shape for shape in known if shape is not None and all(lowest(size) > 0 for size in shape)]
    ranked = [shape for shape in known if shape is not None]
    if len(set(map(len, ranked))) > 1:
        _require_empty_unless_of_one_rank(call, ranked)
        known = [shape if filled and len(shape or ()) == len(filled[0]) else None for shape in known]
    if None in known and not filled:
        return Fact(call.input(0).dtype)
    shapes = [tuple([unknown() for _ in filled[0]]) if shape is None else shape for shape in known]
    return concatenated(call.inputs, shapes, axis)


def _require_empty_unless_of_one_rank(call: Call, shapes: Sequence[Shape]) -> None:
    for a, b in combinations(shapes, 2):
        if len(a) != len(b):
            reason = f"expected rank {len(a)}, found {format_shape(b)}"
            require(is_empty(a, b), reason, code="rank-mismatch")
    reason = "onnxruntime takes an empty input of another rank only if it cannot tell the ranks on loading"
    call.warn("rank-mismatch", reason)
    may_fail(reason)


def concatenated(facts: Sequence[Fact], shapes: Sequence[Shape], axis: int) -> Fact:
    """onnxruntime takes the other axes from the first input with elements, and lets empty inputs differ."""
    axis = functions.normalize_axis(axis, len(shapes[0]))
    if len(shapes[0]) == 1 or all(lowest(size) > 0 for shape in shapes for size in shape):
        return movement.concat(facts, shapes, axis)
    for shape in shapes:
        require_rank(shape, len(shapes[0]))
    common = tuple([0 if at == axis else _shared_size(shapes, at) for at in range(len(shapes[0]))])
    aligned = [functions.with_axis(common, axis, shape[axis]) for shape in shapes]
    # An empty input that takes up room moves the other inputs' elements.
    exact = all(ours == shape or shape[axis] == 0 for ours, shape in zip(aligned, shapes))
    return movement.concat(facts if exact else [Fact(fact.dtype) for fact in facts], aligned, axis)


def _shared_size(shapes: Sequence[Shape], axis: int) -> Size:
    sizes = [shape[axis] for shape in shapes]
    if len(set(sizes)) == 1:
        return sizes[0]
    emptiness = [equals(functions.product(s for s in shape if lowest(s) < 1), 0) for shape in shapes]
    if full := [size for size, empty in zip(sizes, emptiness) if empty.fails]:
        for size, empty in zip(sizes, emptiness):
            require(equals(full[0], size) | empty, f"sizes of axis {axis} must be equal", full[0], size)
        return full[0]
    parts = dict.fromkeys(zip(sizes, emptiness))
    if is_wide := len(parts) > _MAX_PAIRED:
        may_fail(f"sizes of axis {axis} must be equal, and only neighbouring inputs were compared")
    for (size, empty), (other, other_empty) in pairwise(parts) if is_wide else combinations(parts, 2):
        require(equals(size, other) | empty | other_empty, f"sizes of axis {axis} must be equal", size, other)
    if all(lowest(size) > 0 for shape in shapes for size in functions.with_axis(shape, axis)):
        return maximum(*sizes)
    shared = sizes[0]
    for size, empty in zip(reversed(sizes), reversed(emptiness)):
        shared = select(empty, shared, size)
    return shared


@rules.register("Split")
def _split(call: Call) -> Outputs:
    shape, count = call.shape(0), call.output_count
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    sizes: Sequence[Size] = call.attrs.integers("split", ())
    if call.has(1):
        if call.input(1).static_shape is None:
            may_fail_if_unknown(call, 1)
            return [functions.with_axis(shape, axis, unknown()) for _ in range(count)]
        sizes = size_vector(call, 1)
    if not sizes and (wanted := call.attrs.integer("num_outputs", -1)) != -1:
        require(
            wanted == count > 0, "num_outputs must count the outputs", wanted, count, code="bad-attribute"
        )
        chunk = ceil_divide(shape[axis], count)
        sizes = [*[chunk] * (count - 1), shape[axis] - chunk * (count - 1)]
    require(len(sizes) in (0, count), "there must be a size for each output", len(sizes), count)
    parts = functions.split(shape, axis, sizes) if sizes else functions.split_evenly(shape, axis, count)
    return movement.split(call.input(0), axis, parts)


@rules.register("Expand")
def _expand(call: Call) -> Fact:
    target, shape = call.sizes(1), call.shape(0)
    may_fail_if_unknown(call, 1)
    if (1, 0) in zip(shape[::-1], target[::-1]):
        call.depends_on_runtime("onnxruntime's optimiser may drop an Expand from 1 to 0")
    return movement.stretch(call.input(0), functions.broadcast(shape, target))


@rules.register("Tile", since=6)
def _tile(call: Call) -> Fact:
    repeats = size_vector(call, 1, call.rank(0))
    return movement.tile(call.input(0), call.shape(0, len(repeats)), repeats)


@rules.register("Pad", since=2)
def _pad(call: Call) -> Output:
    fact, mode = call.input(0), call.attrs.choice("mode", ("constant", "reflect", "edge", "wrap"), "constant")
    if call.has(3):
        shape, named = call.shape(0), call.constants_if_known(3)
        call.shape(3, 1)
        if named is None:
            may_fail("its axes are not known")
            return (None,) * len(shape)
        axes = functions.normalize_axes(named, len(shape))
        pads = call.integers(1, 2 * len(axes))
    else:
        count = None if fact.shape is None else 2 * len(fact.shape)
        pads = call.integers(1, count) if call.operator.version >= 11 else call.attrs.integers("pads")
        require(len(pads) % 2 == 0, "there must be two pads for each axis", len(pads))
        shape, axes = call.shape(0, len(pads) // 2), list(range(len(pads) // 2))
    before, after = list[Size]([0] * len(shape)), list[Size]([0] * len(shape))
    for axis, first, last in zip(axes, pads, pads[len(axes) :]):
        before[axis], after[axis] = first, last
    result = functions.pad(shape, before, after)
    if call.has(1) and call.rank(1) != 1:
        may_fail("its pads are no vector")
    if call.has(2) and call.rank(2) is not None:
        same_size(functions.product(call.shape(2)), 1, what="the number of fillers and 1")
    if mode != "constant":
        _require_sources(mode, shape, before, after, result)
    if mode != "constant" or fact.elements is None:
        return result
    if call.has(2):
        return movement.padded(fact, before, result, tensors.only_element(call.input(2)))
    filler = elements.cast(call.attrs.real("value", 0.0), None, fact.dtype)
    return movement.padded(fact, before, result, filler)


def _require_sources(
    mode: str, shape: Shape, before: Sequence[Size], after: Sequence[Size], result: Shape
) -> None:
    """Padding repeats what cropping leaves of an axis. A reflection does not repeat the edge."""
    may_fail_if_empty(shape)
    excuse = is_empty(result)
    for size, first, last in zip(shape, before, after):
        kept = size + minimum(first, 0) + minimum(last, 0)
        require(at_most(1, kept) | excuse, "an axis must keep an element to repeat", kept)
        may_fail("an axis may be cropped away", unless=at_most(1, kept))
        for pad in (first, last) if mode == "reflect" else ():
            fits = below(pad, kept) | at_most(pad, 0) | excuse
            require(fits, "a reflection must be shorter than its axis", pad, kept)


@rules.register("Trilu")
def _triangle(call: Call) -> Fact:
    fact, offset = call.input(0), tensors.only_element(call.input(1)) if call.has(1) else 0
    expect_scalar(call, 1)
    if call.rank(0) is not None:
        call.shape(0, min_rank=2)
    if not (call.aggressive and fact.elements and isinstance(offset, int)):
        return call.like(0)
    side, zero = 1 if call.attrs.flag("upper", True) else -1, elements.cast(0, None, fact.dtype)
    kept = [
        side * (column - row - offset) >= 0
        for *_, row, column in movement.coordinates(fact.static_shape or ())
    ]
    return Fact(fact.dtype, fact.shape, [e if keep else zero for e, keep in zip(fact.elements, kept)])
