"""The `element_shape` of a TensorList: a tensor in which -1 leaves an axis (or, as a scalar, the rank) open.

An item that was never set reads as zeros of that shape if it is complete, and else takes the other items'.
"""

from analyses.shapes.algebra import Size, below, equals, lowest
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.call import Call
from analyses.shapes.containers import ListContents
from analyses.shapes.demands import may_fail
from analyses.shapes.facts import Axis, Element, Fact
from analyses.shapes.tensorflow.handles import (
    PartialShape,
    is_complete,
    narrowed,
)
from analyses.shapes.tensorflow.operands import require_flat

_NO_ITEM = "the list may have no item to take the shape from"
VOID_AFTER = {_NO_ITEM: ("TensorListSetItem", "TensorListPushBack")}


def element_shape_at(call: Call, index: int) -> Fact:
    """In one dtype, so that lists still agree on it at a merge."""
    fact = call.input(index)
    return Fact("int64", fact.shape, fact.elements)


def new_element_shape(call: Call, index: int) -> Fact:
    require_flat(call, index)
    most = -1 if call.rank(index) == 0 else None
    call.require_elements(index, -1, most, "element_shape must hold sizes or -1")
    return element_shape_at(call, index)


def as_size(element: Element) -> Axis:
    return element if isinstance(element, Size) and lowest(element) >= 0 else None


def spelled(element_shape: Fact) -> PartialShape:
    if element_shape.rank != 1 or not element_shape.static_shape or element_shape.static_shape[0] > 254:
        return None
    return tuple(map(as_size, element_shape.elements or (None,) * element_shape.static_shape[0]))


def _leaves_open(element_shape: Fact, axis: int) -> bool:
    elements = element_shape.elements or ()
    return element_shape.rank == 0 or elements[axis : axis + 1] == (-1,)


def _is_plain(element_shape: Fact) -> bool:
    """Whether `spelled` leaves open only what the kernel does."""
    given = element_shape.elements or ((None,) if element_shape.shape != (0,) else ())
    return all(size == -1 or as_size(size) is not None for size in given)


def expect_fit(shape: PartialShape, element_shape: Fact) -> None:
    """The kernel may compare the two."""
    reason, wanted = "an item may not fit element_shape", spelled(element_shape)
    if not _is_plain(element_shape) or (wanted is not None and (shape is None or len(shape) != len(wanted))):
        may_fail(reason)
    for size, other in zip(shape or (), wanted or ()):
        if other is not None:
            may_fail(reason, unless=FALSE if size is None else equals(size, other))


def expect_readable(held: ListContents, asked: Fact) -> None:
    """All items, set or not, have one shape, which is the one asked for."""
    declared = narrowed(spelled(asked), spelled(held.element_shape))
    shape = declared if held.item.dead else held.item.shape
    expect_fit(shape, asked)
    expect_fit(shape, held.element_shape)
    if not is_complete(shape):
        may_fail("the items may differ in shape")
    elif not is_complete(declared):
        some_are_set = FALSE if held.has_gaps or held.length is None else below(0, held.length)
        may_fail(_NO_ITEM, unless=some_are_set)


def common_shape(held: ListContents, asked: Fact, reads_one: bool, skip: int = 0) -> PartialShape:
    """The shape that a kernel settles on for the items, set or not. It ignores the first `skip` axes."""
    declared = narrowed(spelled(asked), spelled(held.element_shape))
    if held.item.dead:
        return declared
    rank = held.item.rank if declared is None else len(declared)
    must_look = (asked.rank == held.element_shape.rank == 0) or any(
        _leaves_open(asked, axis) and _leaves_open(held.element_shape, axis)
        for axis in range(skip, rank or 0)
    )
    # Where an axis of `element_shape` is not known here, it may have been given, with no item to bear it out.
    return narrowed(held.item.shape, declared) if must_look or (reads_one and not held.has_gaps) else declared
