"""Sequences and optionals."""

from collections.abc import Sequence

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import (
    Size,
    at_most,
    below,
    ceil_divide,
    differs,
    divides,
    highest,
    lowest,
    minimum,
    unknown,
)
from analyses.shapes.call import Call, Output, ShapeRules, complete
from analyses.shapes.containers import MAX_LISTED_ITEMS, ListContents, OptionalContents
from analyses.shapes.demands import ShapeError, may_fail, may_fail_if_empty, require
from analyses.shapes.facts import DEAD, UNKNOWN, Axis, Fact
from analyses.shapes.lattice import join
from analyses.shapes.onnx.arranging import concatenated
from analyses.shapes.onnx.operands import may_fail_if_unknown, may_fail_unless_scalar, note_difference
from analyses.shapes.values import movement, tensors

rules = ShapeRules("ai.onnx", complete=True)


def _listed(items: Sequence[Fact]) -> Fact:
    return ListContents.listing(items).fact()


def _sequence(call: Call) -> ListContents:
    return ListContents.of(call.input(0)) or ListContents()


def _position(call: Call, index: int, length: Size | None, spare: int = 0) -> Size | None:
    """A position counted from the front, by default the last. With `spare`, it may be just past the end."""
    position = tensors.only_element(call.input(index)) if call.has(index) else None
    may_fail_if_unknown(call, index)
    may_fail_unless_scalar(call, index)
    if length is None:
        if call.has(index) or not spare:
            may_fail("the length of the sequence is not known")
    else:
        require(below(0, length + spare), "the sequence must not be empty", code="bad-index")
        if not call.has(index):
            return length + spare - 1
    if not isinstance(position, Size):
        return None
    if length is not None:
        for fits in (at_most(-length, position), below(position, length + spare)):
            require(fits, "a position must lie within the sequence", position, length, code="bad-index")
        if highest(position) < 0:
            return position + length
    return position if lowest(position) >= 0 else None


rules.update(
    {
        "SequenceConstruct": lambda call: _listed([call.input(0), *call.inputs[1:]]),
        "SequenceLength": lambda call: tensors.scalar("int64", _sequence(call).length),
    }
)


@rules.register("SequenceEmpty")
def _empty(call: Call) -> Fact:
    """With no item to show it, the dtype is that of `unset`."""
    dtype = dtype_attribute(call.attrs, "dtype") if "dtype" in call.attrs else "float32"
    if dtype is None:
        may_fail("its dtype is not known")
    return ListContents(DEAD, 0, unset=Fact(dtype)).fact()


@rules.register("SequenceAt")
def _item(call: Call) -> Fact:
    element, length, items, *_ = _sequence(call)
    require(call.has(1), "the position must be given", code="missing-input")
    position = _position(call, 1, length)
    if isinstance(position, int) and position < len(items):
        return items[position]
    return UNKNOWN if element.dead else element


@rules.register("SequenceInsert")
def _insert(call: Call) -> Fact:
    (element, length, items, _, unset), item = _sequence(call), call.input(1)
    if (dtype := element.dtype or unset.dtype) and item.dtype and dtype != item.dtype:
        raise ShapeError(f"the item must be {dtype}, found {item.dtype}", "dtype-mismatch")
    position = _position(call, 2, length, spare=1)
    if isinstance(position, int) and position <= len(items):
        items = (*items[:position], item, *items[position:])
    elif position is None and call.has(2):
        items = ()
    elif position is not None and call.has(2):
        items = items[: int(lowest(position))] if lowest(position) >= 0 else ()
    return ListContents(join(element, item), None if length is None else length + 1, items).fact()


@rules.register("SequenceErase")
def _erase(call: Call) -> Fact:
    sequence = element, length, items, *_ = _sequence(call)
    position = _position(call, 1, length)
    if isinstance(position, int):
        items = (*items[:position], *items[position + 1 :])
        if sequence.is_listed:
            return _listed(items)
    else:
        items = () if call.has(1) else items[:-1]
    return ListContents(element, None if length is None else length - 1, items).fact()


@rules.register("SplitToSequence")
def _split(call: Call) -> Fact:
    fact, shape = call.input(0), call.shape_if_ranked(0)
    if shape is None:
        return ListContents(Fact(fact.dtype)).fact()
    axis = functions.normalize_axis(call.attrs.integer("axis", 0), len(shape))
    keep = call.attrs.flag("keepdims", True)
    split = call.input(1) if call.has(1) else tensors.scalar("int64", 1)
    may_fail_if_unknown(call, 1)

    def piece(*sizes: Axis) -> Fact:
        return Fact(fact.dtype, (*shape[:axis], *sizes, *shape[axis + 1 :]))

    whole, chunk = shape[axis], tensors.only_element(split)
    if split.rank == 1 and (count := movement.small_shape(split.shape)) and count[0]:
        if split.elements is None or None in split.elements:
            return ListContents(piece(None), count[0]).fact()
        return _listed(movement.split(fact, axis, functions.split(shape, axis, call.sizes(1))))
    # Given a split, the standard ignores keepdims and onnxruntime does not. PyTorch's unbind relies on that.
    if not keep and (split.rank, chunk) != (0, 1):
        may_fail("onnxruntime may drop an axis that is longer than 1")
        return ListContents(Fact(fact.dtype)).fact()
    if not keep and call.has(1):
        note_difference(call, "onnxruntime obeys keepdims although a split is given")
    if split.rank != 0 or not isinstance(chunk, Size):
        may_fail("the pieces are not known")
        return ListContents(piece(None)).fact()
    require(at_most(1, chunk), "the size of the pieces must be positive", chunk)
    length = ceil_divide(whole, chunk)
    if not isinstance(length, int) or not 0 < length <= MAX_LISTED_ITEMS:
        element = piece(chunk if divides(chunk, whole).holds else None) if keep else piece()
        firsts = (piece(minimum(chunk, whole)),) if keep and lowest(length) > 0 else ()
        return ListContents(element, length, firsts).fact()
    sizes = [*[chunk] * (length - 1), whole - chunk * (length - 1)]
    items = movement.split(fact, axis, functions.split(shape, axis, sizes))
    return _listed(items if keep else [item.with_shape(piece().shape) for item in items])


@rules.register("ConcatFromSequence")
def _concat(call: Call) -> Output:
    sequence = element, length, items, *_ = _sequence(call)
    axis, stacks = call.attrs.integer("axis"), call.attrs.flag("new_axis", False)
    require(differs(unknown() if length is None else length, 0), "the sequence must not be empty")
    listed = sequence.is_listed and all(item.shape is not None for item in items)
    if not listed and element.shape is None:
        may_fail("the ranks of the items are not known")
        return Fact(element.dtype)
    shapes = [complete(item.shape or ()) for item in (items if listed else (element,))]
    if stacks:
        shapes = [functions.unsqueeze(shape, (axis,)) for shape in shapes]
    may_fail_if_empty(*shapes)
    if listed:
        return concatenated(items, shapes, axis)
    size = shapes[0][functions.normalize_axis(axis, len(shapes[0]))]
    differ = not stacks and (element.shape or ())[axis] is None
    if (element.shape or ()).count(None) > differ:
        may_fail("the items may differ in shape")
    total = unknown() if length is None or differ else size * length
    return Fact(element.dtype, functions.with_axis(shapes[0], axis, total))


@rules.register("Optional")
def _optional(call: Call) -> Fact:
    return OptionalContents(call.input(0) if call.has(0) else DEAD, call.has(0)).fact()


def _opened(fact: Fact) -> OptionalContents:
    """A tensor or a sequence stands for an optional that holds it."""
    is_value = fact.dtype not in (None, "variant") or ListContents.of(fact)
    return OptionalContents.of(fact) or (OptionalContents(fact, True) if is_value else OptionalContents())


@rules.register("OptionalHasElement")
def _has_element(call: Call) -> Fact:
    return tensors.scalar("bool", call.has(0) and _opened(call.input(0)).is_present)


@rules.register("OptionalGetElement")
def _element(call: Call) -> Fact:
    element, is_present = _opened(call.input(0))
    require(is_present is not False, "the optional must hold a value", code="missing-input")
    if is_present is not True:
        may_fail("the optional may hold no value")
    return UNKNOWN if element.dead else element
