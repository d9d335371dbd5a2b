"""TensorLists. They are immutable, so what they hold travels with them.

A list also has an `element_shape`, a tensor in which -1 leaves an axis (or, as a scalar, the rank) open. An
item that was never set reads as zeros of that shape if it is complete, and else takes the other items' shape.
"""

from analyses.shapes.algebra import Size, lowest, maximum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.containers import ListContents
from analyses.shapes.demands import same_size
from analyses.shapes.facts import DEAD, UNKNOWN, Axis, Element, Fact
from analyses.shapes.lattice import join, join_shapes
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.handles import (
    PartialShape,
    narrowed,
    require_fit,
    row,
    shape_attribute,
    stacked,
)
from analyses.shapes.values.dtypes import fit

rules = ShapeRules("tensorflow")


def _list(call: Call, index: int = 0) -> ListContents:
    return ListContents.of(call.input(index)) or ListContents()


def _element_shape(call: Call, index: int) -> Fact:
    """In one dtype, so that lists still agree on it at a merge."""
    fact = call.input(index)
    return Fact("int64", fact.shape, fact.elements)


def _size(element: Element) -> Axis:
    return element if isinstance(element, Size) and lowest(element) >= 0 else None


def _spelled(element_shape: Fact) -> PartialShape:
    if element_shape.rank != 1 or not element_shape.static_shape or element_shape.static_shape[0] > 254:
        return None
    return tuple(map(_size, element_shape.elements or (None,) * element_shape.static_shape[0]))


def _leaves_open(element_shape: Fact, axis: int) -> bool:
    elements = element_shape.elements or ()
    return element_shape.rank == 0 or elements[axis : axis + 1] == (-1,)


def _common_shape(held: ListContents, asked: Fact, reads_one: bool, skip: int = 0) -> PartialShape:
    """The shape that a kernel settles on for the items, set or not. It ignores the first `skip` axes."""
    declared = narrowed(_spelled(asked), _spelled(held.element_shape))
    if held.item.dead:
        return declared
    rank = held.item.rank if declared is None else len(declared)
    must_look = (asked.rank == held.element_shape.rank == 0) or any(
        _leaves_open(asked, axis) and _leaves_open(held.element_shape, axis)
        for axis in range(skip, rank or 0)
    )
    # Where an axis of `element_shape` is not known here, it may have been given, with no item to bear it out.
    return narrowed(held.item.shape, declared) if must_look or (reads_one and not held.has_gaps) else declared


def _read(call: Call, held: ListContents, asked: int) -> Fact:
    zeros = _common_shape(held, _element_shape(call, asked), reads_one=True)
    if held.item.dead:
        return Fact(None, zeros)
    return Fact(None, join_shapes(held.item.shape, zeros)) if held.has_gaps else held.item


def _with_item(call: Call, held: ListContents, index: int) -> ListContents:
    item, declared = dereferenced(call.input(index)), _spelled(held.element_shape)
    require_fit(call, index, declared, "the sizes of an item and of the list's element_shape")
    if item.static_shape is None:
        item = item.with_shape(narrowed(item.shape, declared))
    return held._replace(item=join(held.item, item))


def _plus(a: Axis, b: Axis) -> Axis:
    return None if a is None or b is None else a + b


def _is_filled(count: Axis) -> bool:
    return count is not None and lowest(count) > 0


@rules.register("EmptyTensorList")
def _empty(call: Call) -> Outputs:
    return ListContents(DEAD, 0, (), _element_shape(call, 0), unset=DEAD).fact()


@rules.register("TensorListReserve")
def _reserve(call: Call) -> Outputs:
    element_shape = _element_shape(call, 0)
    zeros = Fact(call.attrs.text("element_dtype"), _spelled(element_shape))
    return ListContents(DEAD, call.sizes(1, 1)[0], (), element_shape, zeros).fact()


@rules.register("TensorListFromTensor")
def _from_tensor(call: Call) -> Outputs:
    element_shape = _element_shape(call, 1)
    declared, item = _spelled(element_shape), row(call, 0)
    require_fit(call, 0, declared, "the sizes of a row and of element_shape", skip=1)
    length = call.shape(0)[0] if call.rank(0) or declared is not None else None
    shape = narrowed(declared, item.shape)
    return ListContents(Fact(item.dtype, shape), length, (), element_shape, unset=DEAD).fact()


@rules.register("TensorListScatter", "TensorListScatterV2")
def _scatter(call: Call) -> Outputs:
    least = call.integers(3, 1)[0] if call.has(3) else 0
    empty = ListContents(DEAD, maximum(least, 0), (), _element_shape(call, 2))
    return _scattered(call, empty, 0).fact()


@rules.register("TensorListScatterIntoExistingList")
def _scatter_into(call: Call) -> Outputs:
    held, indices = _list(call), call.constants_if_known(2)
    least = 0 if held.length is None else lowest(held.length)
    added = {index for index in indices or () if index >= least}
    may_skip = indices is None or (added and max(added) >= least + len(added))
    if may_skip and call.input(1).dtype == "float32":
        # Where this kernel grows the list, the places that it skips hold an empty vector of floats.
        held = held._replace(item=join(held.item, Fact("float32", (0,))))
    return _scattered(call, held, 1).fact()


def _scattered(call: Call, held: ListContents, rows: int) -> ListContents:
    """The list grows to take the highest index."""
    indices = call.constants_if_known(rows + 1)
    length = None
    if indices is not None and held.length is not None:
        length = maximum(held.length, max(indices, default=-1) + 1)
    return ListContents(join(held.item, row(call, rows)), length, (), held.element_shape)


@rules.register("TensorListSplit")
def _split(call: Call) -> Outputs:
    lengths = set(call.input(2).elements or ())
    rest = row(call, 0)
    item = Fact(rest.dtype, stacked(_size(lengths.pop()) if len(lengths) == 1 else None, rest.shape))
    return ListContents(item, call.shape(2, 1)[0], (), _element_shape(call, 1), unset=DEAD).fact()


@rules.register("TensorListPushBack")
def _push(call: Call) -> Outputs:
    held = _with_item(call, _list(call), 1)
    return held._replace(length=_plus(held.length, 1)).fact()


@rules.register("TensorListPopBack")
def _pop(call: Call) -> Outputs:
    held = _list(call)
    shorter = None if held.length is None else maximum(held.length - 1, 0)
    return [held._replace(length=shorter).fact(), _read(call, held, 1)]


@rules.register("TensorListSetItem")
def _set_item(call: Call) -> Outputs:
    held = _with_item(call, _list(call), 2)
    if call.attrs.flag("resize_if_index_out_of_bounds", False):
        index = _size((call.input(1).elements or (None,))[0])
        length = None if index is None or held.length is None else maximum(held.length, index + 1)
        held = held._replace(length=length, unset=UNKNOWN)
    return held.fact()


@rules.register("TensorListResize")
def _resize(call: Call) -> Outputs:
    return _list(call)._replace(length=call.sizes(1, 1)[0], unset=UNKNOWN).fact()


@rules.register("TensorListStack")
def _stack(call: Call) -> Outputs:
    held, expected = _list(call), call.attrs.integer("num_elements", -1)
    length = held.length
    if expected >= 0:
        length = (
            expected if length is None else same_size(expected, length, what="num_elements and the length")
        )
    return stacked(length, _common_shape(held, _element_shape(call, 1), _is_filled(length)))


@rules.register("TensorListGather")
def _gather(call: Call) -> Outputs:
    count = call.shape(1)[0] if call.rank(1) == 1 else None
    return stacked(count, _common_shape(_list(call), _element_shape(call, 2), _is_filled(count)))


@rules.register("TensorListConcat", "TensorListConcatV2")
def _concat(call: Call) -> Outputs:
    held = _list(call)
    if call.has(1):
        asked = _element_shape(call, 1)
    elif (given := shape_attribute(call, "element_shape")) is None:
        asked = Fact("int64", ())
    else:
        asked = Fact("int64", (len(given),), [-1 if axis is None else axis for axis in given])
    shape = _common_shape(held, asked, _is_filled(held.length), skip=1)
    each = held.item.shape[0] if held.item.shape and not held.has_gaps else None
    rows = None if each is None or held.length is None else each * held.length
    return [Fact(None, (rows, *shape[1:]) if shape else None), Fact(None, (held.length,))]


@rules.register("TensorListConcatLists")
def _concat_lists(call: Call) -> Outputs:
    if call.rank(0) != 0:
        return call.like(0)
    a, b = _list(call), _list(call, 1)
    length = _plus(a.length, b.length)
    return ListContents(join(a.item, b.item), length, (), a.element_shape, join(a.unset, b.unset)).fact()


@rules.register("TensorListLength")
def _length(call: Call) -> Outputs:
    length = _list(call).length
    return Fact("int32", (), (unknown() if length is None else length,))


@rules.register("TensorListElementShape")
def _get_element_shape(call: Call) -> Outputs:
    fact, dtype = _list(call).element_shape, call.operator.output_dtypes[0]
    return Fact(dtype, fact.shape, fact.elements and tuple([fit(size, dtype) for size in fact.elements]))


rules.update(
    {
        "TensorListGetItem": lambda call: _read(call, _list(call), 2),
        "TensorListPushBackBatch": lambda call: call.like(0),
    }
)
