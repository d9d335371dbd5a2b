"""Facts made from constants, and elementwise arithmetic and reductions on their values."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce as fold
from math import prod

from analyses.shapes import functions
from analyses.shapes.algebra import Size
from analyses.shapes.call import completed
from analyses.shapes.facts import MAX_ELEMENTS, Element, Fact, Shape, tracked_elements
from analyses.shapes.values import elements
from analyses.shapes.values.dtypes import fit
from analyses.shapes.values.movement import groups, small_shape, stretched_elements
from graph import TensorData


def constant(data: TensorData) -> Fact:
    numbers: Sequence[Element] | None = data.elements(tracked_elements(data.dtype))
    if numbers and data.dtype in ("float32", "float64", "bfloat16"):
        # A runtime may read a subnormal number as zero.
        numbers = [fit(number, data.dtype) for number in numbers]
    return Fact(data.dtype, data.shape, numbers)


def scalar(dtype: str | None, element: Element) -> Fact:
    return Fact(dtype, (), (fit(element, dtype),))


def vector(dtype: str | None, items: Sequence[Element]) -> Fact:
    return Fact(dtype, (len(items),), [fit(item, dtype) for item in items])


def only_element(fact: Fact) -> Element:
    """The value of a tensor that has one element."""
    return fact.elements[0] if fact.elements and len(fact.elements) == 1 else None


def filled(dtype: str | None, shape: Shape | None, element: Element) -> Fact:
    small = small_shape(shape)
    return Fact(dtype, shape, None if small is None else (element,) * prod(small))


def elementwise(operation: Callable[..., Element] | None, facts: Sequence[Fact], dtype: str | None) -> Fact:
    """Broadcast the facts, and apply `operation` to their elements if any are known."""
    shapes, is_known = list[Shape](), False
    for fact in facts:
        if fact.shape is not None:
            shapes.append(completed(fact))
            is_known |= fact.elements is not None
    shape = functions.broadcast(*shapes)
    if len(shapes) < len(facts):
        return Fact(dtype)
    if not operation or not is_known or (small := small_shape(shape)) is None:
        return Fact(dtype, shape)
    columns = [stretched_elements(fact, small) for fact in facts]
    return Fact(dtype, shape, [fit(element, dtype) for element in map(operation, *columns)])


def cast(fact: Fact, dtype: str | None, *, rewritable: bool = False) -> Fact:
    if dtype == fact.dtype:
        return fact
    converted = fact.elements and [
        elements.cast(e, fact.dtype, dtype, rewritable=rewritable) for e in fact.elements
    ]
    return Fact(dtype, fact.shape, converted)


def reduce(
    fact: Fact,
    shape: Shape,
    axes: Iterable[int],
    keep: bool,
    operation: elements.Binary | None,
    empty: Element,
) -> Fact:
    """`fact`, of this shape, folded over `axes`. `empty` is the result over no elements."""
    axes = functions.normalize_axes(axes, len(shape))
    result = functions.reduce(shape, axes, keep)
    sizes = fact.static_shape
    if not operation or fact.elements is None or sizes is None:
        return Fact(fact.dtype, result)
    # Sums of floats depend on the order in which a runtime takes them.
    count = prod(sizes[axis] for axis in set(axes))
    if count > 2 and any(not isinstance(e, Size | None) for e in fact.elements):
        return Fact(fact.dtype, result)
    rows = [[fact.elements[place] for place in group] for group in groups(sizes, axes)]
    return Fact(fact.dtype, result, [fit(fold(operation, row) if row else empty, fact.dtype) for row in rows])


def accumulate(
    fact: Fact, axis: int, operation: elements.Binary, empty: Element, *, exclusive: bool, reverse: bool
) -> Fact:
    """The running totals along an axis of a tensor whose value is tracked."""
    given = fact.elements or ()
    totals = list(given)
    for line in groups(fact.static_shape or (), (axis,)):
        after = empty
        for place in reversed(line) if reverse else line:
            before, after = after, fit(operation(after, given[place]), fact.dtype)
            totals[place] = before if exclusive else after
    return Fact(fact.dtype, fact.shape, totals)


def arange(dtype: str | None, start: Size, length: Size, step: Size) -> Fact:
    if not isinstance(length, int) or length > MAX_ELEMENTS:
        return Fact(dtype, (length,))
    return vector(dtype, [start + index * step for index in range(length)])
