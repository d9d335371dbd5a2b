"""Ops that rearrange, repeat or pad one tensor."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, differs, equals, lowest, maximum, select
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    require,
    require_rank,
    same_shape,
    same_size,
)
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import distinct_axes
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.operands import (
    axes_if_known,
    constant_if_known,
    may_fail_above,
    may_fail_to_broadcast,
    require_flat,
    result_dtype,
    shape_of_rank,
    unknown_shape,
    vector_length,
    vector_sizes,
)
from analyses.shapes.values import elements, movement, tensors

rules = ShapeRules("tensorflow", complete=True)


def _reshaped(call: Call, shape: Shape | None) -> Fact:
    return dereferenced(call.input(0)).with_shape(shape)


@rules.register("Reshape")
def _reshape(call: Call) -> Outputs:
    require_flat(call, 1)
    shape = call.shape_if_ranked(0)
    try:
        target = call.integers(1)
    except UnknownShape:
        may_fail("the length of the new shape is not known")
        return _reshaped(call, None)
    result = functions.reshape(shape, target)
    if shape is not None:
        _require_room(shape, target)
    if shape is not None and result != target:
        axis = next(axis for axis, (size, wanted) in enumerate(zip(result, target)) if size != wanted)
        result = functions.with_axis(result, axis, _open_size(shape, target, axis, result[axis]))
    return _reshaped(call, result)


def _require_room(shape: Shape, target: Shape) -> None:
    """Beside a -1, the numbers of elements are not compared."""
    if any(lowest(size) < 0 for size in target):
        for size in target:
            if size not in shape:
                require(differs(size, 0) | is_empty(shape), "a size must not be 0", size)


def _open_size(shape: Shape, target: Shape, axis: int, usual: Size) -> Size:
    """Beside a size of 0, the kernel works out the -1 with the zeros left out of both shapes."""
    others = functions.with_axis(target, axis)
    zeros = [equals(size, 0).indicator() for size in others if lowest(size) < 1]
    if not zeros:
        return usual
    total, given = ([maximum(size, 1) for size in sizes] for sizes in (shape, others))
    for size in [*given]:
        if size in total:
            total.remove(size)
            given.remove(size)
    applies = maximum(*zeros) * equals(target[axis], -1).indicator()
    return select(applies, functions.product(total) // functions.product(given), usual)


@rules.register("ExpandDims")
def _expand_dims(call: Call) -> Outputs:
    if call.rank(0) is None:
        return call.unranked(0, added_axes=1)
    shape, axis = call.shape(0), constant_if_known(call, 1)
    if axis is None:
        return _reshaped(call, (1, *shape) if set(shape) <= {1} else unknown_shape(len(shape) + 1))
    return _reshaped(call, functions.unsqueeze(shape, (axis,)))


@rules.register("Squeeze")
def _squeeze(call: Call) -> Outputs:
    axes = call.attrs.integers("squeeze_dims", ())
    if call.rank(0) is None and len(axes) == 1:
        return call.unranked(0, -1)
    shape = functions.squeeze(call.shape(0), axes or None)
    if shape is None:
        call.result_rank = sum(differs(size, 1).indicator() for size in call.shape(0))
    return _reshaped(call, shape)


@rules.register("Transpose", "ConjugateTranspose")
def _transpose(call: Call) -> Outputs:
    fact, shape = call.input(0), shape_of_rank(call, vector_length(call, 1))
    order = axes_if_known(call, 1)
    if order is None:
        return shape if len(set(shape)) < 2 else unknown_shape(len(shape))
    result = movement.transpose(fact, shape, order)
    is_conjugated = call.operator.type != "Transpose" and (fact.dtype or "").startswith("complex")
    return result.shape if is_conjugated else result


@rules.register("InvertPermutation")
def _invert_permutation(call: Call) -> Outputs:
    length, order = vector_length(call, 0), axes_if_known(call, 0)
    if order is None:
        return (length,)
    places = range(len(order))
    require(sorted(order) == list(places), f"{list(order)} must be a permutation", code="bad-index")
    return tensors.vector(result_dtype(call), sorted(places, key=order.__getitem__))


@rules.register("Tile")
def _tile(call: Call) -> Outputs:
    shape = shape_of_rank(call, vector_length(call, 1))
    return movement.tile(call.input(0), shape, call.sizes(1, len(shape)))


@rules.register("TileGrad", complete=False)
def _tile_gradient(call: Call) -> Outputs:
    shape = shape_of_rank(call, vector_length(call, 1))
    repeats = call.sizes(1, len(shape))
    require(0 not in repeats, "a repeat count must be positive")
    return tuple([size // count for size, count in zip(shape, repeats)])


@rules.register("BroadcastTo")
def _broadcast_to(call: Call) -> Outputs:
    shape, target = call.shape_if_ranked(0), vector_sizes(call, 1)
    if shape is None:
        return target
    functions.broadcast_to(shape, target)
    may_fail_to_broadcast(shape, target)
    # Where the input cannot stretch, its size says more than an unknown element of the target.
    given = call.input(1).elements or (None,) * len(target)
    padded = (1,) * (len(target) - len(shape)) + shape
    result = [
        size if element is None and equals(size, 1).fails else wanted
        for size, wanted, element in zip(padded, target, given)
    ]
    return movement.stretch(call.input(0), tuple(result))


@rules.register("BroadcastArgs")
def _broadcast_args(call: Call) -> Outputs:
    length = maximum(vector_length(call, 0), vector_length(call, 1))
    if any(fact.static_shape is None for fact in call.inputs):
        may_fail("the lengths of the shapes are not known")
        return (length,)
    first, second = call.integers(0), call.integers(1)
    # The kernel lets negative numbers through, and the larger of two is then not the answer.
    are_sizes = all(lowest(size) >= 0 for size in first + second)
    sizes = [
        size if are_sizes or size in first + second else None for size in functions.broadcast(first, second)
    ]
    return tensors.vector(result_dtype(call), sizes)


def _padding(call: Call) -> tuple[Shape, Shape, Shape]:
    """The input's shape, and what is added before and after each axis."""
    rows, columns = call.shape(1, 2)
    same_size(2, columns, what="the length of a row of paddings and 2")
    shape = shape_of_rank(call, rows)
    amounts = call.sizes(1, 2 * len(shape))
    return shape, amounts[::2], amounts[1::2]


@rules.register("Pad", "PadV2")
def _pad(call: Call) -> Outputs:
    fact, (shape, before, after) = call.input(0), _padding(call)
    may_fail_above(6, len(shape))
    filler = elements.cast(0, "int32", fact.dtype)
    if call.has(2):
        call.shape(2, 0)
        filler = tensors.only_element(call.input(2))
    return movement.padded(fact, before, functions.pad(shape, before, after), filler)


def _require_mirror(call: Call, shape: Shape, before: Shape, after: Shape) -> None:
    may_fail_above(5, len(shape))
    skipped = int(call.attrs.choice("mode", ("REFLECT", "SYMMETRIC")) == "REFLECT")
    for size, *amounts in zip(shape, before, after):
        for amount in amounts:
            require(at_most(amount + skipped, size), "the axis must be long enough to mirror", size, amount)


@rules.register("MirrorPad")
def _mirror_pad(call: Call) -> Outputs:
    shape, before, after = _padding(call)
    _require_mirror(call, shape, before, after)
    return functions.pad(shape, before, after)


@rules.register("MirrorPadGrad")
def _mirror_pad_gradient(call: Call) -> Outputs:
    padded, before, after = _padding(call)
    shape = tuple([size - first - last for size, first, last in zip(padded, before, after)])
    _require_mirror(call, shape, before, after)
    return shape


def _reversed(call: Call, axes: list[int]) -> Fact:
    fact = call.input(0)
    may_fail_above(8, fact.rank or 0)
    if fact.elements is None or (sizes := fact.static_shape) is None:
        return call.like(0)
    indices = [range(size)[:: -1 if axis in axes else 1] for axis, size in enumerate(sizes)]
    return movement.take(fact, indices, sizes)


@rules.register("ReverseV2")
def _reverse_v2(call: Call) -> Outputs:
    shape, axes = call.shape_if_ranked(0), axes_if_known(call, 1)
    if shape is None or axes is None:
        return call.like(0)
    vector_length(call, 1)
    return _reversed(call, distinct_axes(axes, len(shape)))


@rules.register("Reverse")
def _reverse(call: Call) -> Outputs:
    if call.rank(0):
        may_fail_if_empty(shape_of_rank(call, vector_length(call, 1)))
    flags = call.constants_if_known(1)
    if flags is None:
        may_fail_above(8, call.rank(0) or 0)
        return call.like(0)
    return _reversed(call, [axis for axis, flag in enumerate(flags) if flag])


@rules.register("ReverseSequence")
def _reverse_sequence(call: Call) -> Outputs:
    shape = call.shape(0, min_rank=2)
    axes = call.attrs.integer("batch_dim", 0), call.attrs.integer("seq_dim")
    require(min(axes) >= 0, "an axis must not be negative", min(axes), code="bad-axis")
    batch, sequence = distinct_axes(axes, len(shape))
    may_fail_above(5, len(shape))
    call.require_elements(1, 0, shape[sequence], "a length must lie within the axis")
    size = same_size(shape[batch], vector_length(call, 1), what="the batch and the number of lengths")
    return functions.with_axis(shape, batch, size)


@rules.register("Roll")
def _roll(call: Call) -> Outputs:
    fact, shifts, axes = call.input(0), call.constants_if_known(1), axes_if_known(call, 2)
    require_flat(call, 1)
    if None not in (call.rank(1), call.rank(2)):
        same_shape(call.shape(1), call.shape(2), what="the numbers of shifts and of axes")
    if fact.shape is None or axes is None:
        return call.like(0)
    require_rank(fact.shape, 1, or_more=True)
    rolled, sizes = functions.normalize_axes(axes, len(fact.shape)), fact.static_shape
    if fact.elements is None or shifts is None or sizes is None:
        return call.like(0)
    totals = [sum(shift for at, shift in zip(rolled, shifts) if at == axis) for axis in range(len(sizes))]
    return movement.take(fact, [[(i - by) % n for i in range(n)] for n, by in zip(sizes, totals)], sizes)
