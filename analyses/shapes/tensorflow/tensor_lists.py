"""TensorLists. They are immutable, so what they hold travels with them."""

from analyses.shapes.algebra import Size, at_most, below, equals, lowest, maximum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.containers import ListContents
from analyses.shapes.demands import may_fail, require, same_size
from analyses.shapes.facts import DEAD, UNKNOWN, Axis, Fact
from analyses.shapes.lattice import join, join_shapes
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.element_shapes import (
    as_size,
    common_shape,
    element_shape_at,
    expect_fit,
    expect_readable,
    new_element_shape,
    spelled,
)
from analyses.shapes.tensorflow.handles import (
    narrowed,
    require_dtype,
    require_fit,
    require_lengths,
    require_one_container,
    require_row_indices,
    row,
    shape_attribute,
    stacked,
)
from analyses.shapes.tensorflow.operands import integer, require_single, scalar_size
from analyses.shapes.values.dtypes import fit

rules = ShapeRules("tensorflow")


def _list(call: Call, index: int = 0) -> ListContents:
    require_one_container(call, index)
    held = ListContents.of(call.input(index)) or ListContents()
    if _is_filled(held.length):
        require_dtype(call, "element_dtype", join(held.item, held.unset).dtype)
    return held


def _require_places(call: Call, held: ListContents) -> None:
    """Input 1 has indices into the list."""
    if held.length is None:
        may_fail("the length of the list is not known")
    last = None if held.length is None else held.length - 1
    call.require_elements(1, 0, last, "an index must lie within the list")


def _read(call: Call, held: ListContents, asked: int) -> Fact:
    if held.has_gaps:
        expect_readable(held, element_shape_at(call, asked))
    zeros = common_shape(held, element_shape_at(call, asked), reads_one=True)
    if held.item.dead:
        return Fact(None, zeros)
    return Fact(None, join_shapes(held.item.shape, zeros)) if held.has_gaps else held.item


def _with_item(call: Call, held: ListContents, index: int) -> ListContents:
    item, declared = dereferenced(call.input(index)), spelled(held.element_shape)
    require_fit(call, index, declared, "the sizes of an item and of the list's element_shape")
    expect_fit(item.shape, held.element_shape)
    if item.static_shape is None:
        item = item.with_shape(narrowed(item.shape, declared))
    return held._replace(item=join(held.item, item))


def _plus(a: Axis, b: Axis) -> Axis:
    return None if a is None or b is None else a + b


def _is_filled(count: Axis) -> bool:
    return count is not None and lowest(count) > 0


@rules.register("EmptyTensorList", complete=True)
def _empty(call: Call) -> Outputs:
    call.shape(1, 0)
    return ListContents(DEAD, 0, (), new_element_shape(call, 0), unset=DEAD).fact()


@rules.register("TensorListReserve", complete=True)
def _reserve(call: Call) -> Outputs:
    element_shape = new_element_shape(call, 0)
    zeros = Fact(call.attrs.text("element_dtype"), spelled(element_shape))
    return ListContents(DEAD, scalar_size(call, 1), (), element_shape, zeros).fact()


@rules.register("TensorListFromTensor", complete=True)
def _from_tensor(call: Call) -> Outputs:
    element_shape = new_element_shape(call, 1)
    declared, item = spelled(element_shape), row(call, 0)
    require_fit(call, 0, declared, "the sizes of a row and of element_shape", skip=1)
    expect_fit(item.shape, element_shape)
    length = call.shape(0)[0] if call.rank(0) or declared is not None else None
    shape = narrowed(declared, item.shape)
    return ListContents(Fact(item.dtype, shape), length, (), element_shape, unset=DEAD).fact()


@rules.register("TensorListScatter", "TensorListScatterV2", complete=True)
def _scatter(call: Call) -> Outputs:
    least: Size = -1
    if call.has(3):
        call.shape(3, 0)
        require(at_most(-1, least := integer(call, 3)), "num_elements must be -1 or more", least)
        call.require_indices(1, least, unless=equals(least, -1))
    empty = ListContents(DEAD, maximum(least, 0), (), new_element_shape(call, 2))
    return _scattered(call, empty, 0).fact()


@rules.register("TensorListScatterIntoExistingList", complete=True)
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
    require_row_indices(call, rows, rows + 1)
    call.require_elements(rows + 1, 0, None, "an index must not be negative")
    indices = call.constants_if_known(rows + 1)
    length = None
    if indices is not None and held.length is not None:
        length = maximum(held.length, max(indices, default=-1) + 1)
    return ListContents(join(held.item, row(call, rows)), length, (), held.element_shape)


@rules.register("TensorListSplit")
def _split(call: Call) -> Outputs:
    require_lengths(call, 0, 2)
    if declared := spelled(element_shape_at(call, 1)):
        require_fit(call, 0, declared[1:], "the sizes of a row and of element_shape", skip=1)
    lengths = set(call.input(2).elements or ())
    rest = row(call, 0)
    item = Fact(rest.dtype, stacked(as_size(lengths.pop()) if len(lengths) == 1 else None, rest.shape))
    return ListContents(item, call.shape(2, 1)[0], (), element_shape_at(call, 1), unset=DEAD).fact()


@rules.register("TensorListPushBack")
def _push(call: Call) -> Outputs:
    held = _with_item(call, _list(call), 1)
    return held._replace(length=_plus(held.length, 1)).fact()


@rules.register("TensorListPopBack", complete=True)
def _pop(call: Call) -> Outputs:
    held = _list(call)
    if held.length is None:
        may_fail("the list may be empty")
    else:
        require(below(0, held.length), "the list must not be empty", code="bad-index")
    shorter = None if held.length is None else maximum(held.length - 1, 0)
    return [held._replace(length=shorter).fact(), _read(call, held, 1)]


@rules.register("TensorListSetItem", complete=True)
def _set_item(call: Call) -> Outputs:
    held = _with_item(call, _list(call), 2)
    require_single(call, 1)
    if call.attrs.flag("resize_if_index_out_of_bounds", False):
        index = as_size((call.input(1).elements or (None,))[0])
        length = None if index is None or held.length is None else maximum(held.length, index + 1)
        held = held._replace(length=length, unset=UNKNOWN)
        call.require_elements(1, 0, None, "an index must not be negative")
    else:
        _require_places(call, held)
    return held.fact()


@rules.register("TensorListResize", complete=True)
def _resize(call: Call) -> Outputs:
    return _list(call)._replace(length=scalar_size(call, 1), unset=UNKNOWN).fact()


@rules.register("TensorListStack", complete=True)
def _stack(call: Call) -> Outputs:
    held, expected = _list(call), call.attrs.integer("num_elements", -1)
    length = held.length
    expect_readable(held, element_shape_at(call, 1))
    if expected >= 0:
        if length is None:
            may_fail("the length of the list is not known")
        length = (
            expected if length is None else same_size(expected, length, what="num_elements and the length")
        )
    return stacked(length, common_shape(held, element_shape_at(call, 1), _is_filled(length)))


@rules.register("TensorListGather", complete=True)
def _gather(call: Call) -> Outputs:
    held, asked = _list(call), element_shape_at(call, 2)
    count = call.shape(1)[0] if call.rank(1) == 1 else None
    _require_places(call, held)
    expect_readable(held, asked)
    may_fail("there may be no item to take the shape from", unless=below(0, count or 0))
    return stacked(count, common_shape(held, asked, _is_filled(count)))


@rules.register("TensorListGetItem", complete=True)
def _get_item(call: Call) -> Outputs:
    require_single(call, 1)
    _require_places(call, held := _list(call))
    return _read(call, held, 2)


@rules.register("TensorListConcat", "TensorListConcatV2")
def _concat(call: Call) -> Outputs:
    held = _list(call)
    if call.has(1):
        asked = element_shape_at(call, 1)
    elif (given := shape_attribute(call, "element_shape")) is None:
        asked = Fact("int64", ())
    else:
        asked = Fact("int64", (len(given),), [-1 if axis is None else axis for axis in given])
    shape = common_shape(held, asked, _is_filled(held.length), skip=1)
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


@rules.register("TensorListLength", complete=True)
def _length(call: Call) -> Outputs:
    length = _list(call).length
    return Fact("int32", (), (unknown() if length is None else length,))


@rules.register("TensorListElementShape", complete=True)
def _get_element_shape(call: Call) -> Outputs:
    fact, dtype = _list(call).element_shape, call.operator.output_dtypes[0]
    return Fact(dtype, fact.shape, fact.elements and tuple([fit(size, dtype) for size in fact.elements]))


rules.register("TensorListPushBackBatch")(like_first)
