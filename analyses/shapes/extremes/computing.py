"""The extremes of ops that make elements."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, prod

from analyses.shapes.algebra import Expr, Size, highest, lowest, maximum, minimum, unknown
from analyses.shapes.algebra.substitution import defined_everywhere
from analyses.shapes.call import OMITTED, UnknownShape
from analyses.shapes.demands import ShapeError
from analyses.shapes.extremes.moving import stretched
from analyses.shapes.extremes.query import MAX_FORMS, Extremes, Query, Span, Window, whole
from analyses.shapes.facts import Element, Fact
from analyses.shapes.functions import normalize_axis
from analyses.shapes.values.dtypes import INTEGER_RANGES
from analyses.shapes.values.movement import offsets
from analyses.shapes.values.tensors import only_element

_MAX_READ = 2**20


def is_integral(fact: Fact) -> bool:
    return fact.dtype == "bool" or fact.dtype in INTEGER_RANGES


def listed(elements: Sequence[Element] | None, shape: Sequence[int], window: Window) -> Extremes | None:
    """From all the elements of a tensor, if they are known."""
    sizes = [element for element in elements or () if isinstance(element, Size)]
    if not sizes or len(sizes) < prod(shape):
        return None
    ranges = [_numbers(span, size) for span, size in zip(window, shape)]
    if None in ranges and (strides := _strides(sizes, shape)) is not None:
        return progression(sizes[0], strides, window)
    if window != whole(tuple(shape)):
        places = offsets(shape, [chosen or range(size) for chosen, size in zip(ranges, shape)])
        sizes = [sizes[place] for place in places]
    symbolic = list(dict.fromkeys(size for size in sizes if isinstance(size, Expr)))
    numbers = [int(size) for size in set(sizes) if isinstance(size, int)]
    ends = [min(numbers), max(numbers)] if numbers else []
    found = Extremes.of([*ends, *symbolic[:MAX_FORMS]], [*([unknown(*ends)] if ends else []), *symbolic])
    return found.some() if None in ranges else found


def constant(query: Query) -> Extremes | None:
    data = query.call.attrs.tensor("value")
    return listed(data.elements(_MAX_READ), data.shape, query.window)


def progression(first: Size, strides: Sequence[Size], window: Window) -> Extremes:
    """Of a tensor that starts with `first`, and whose elements grow by a stride along each axis."""
    least = greatest = form = first
    for stride, span in zip(strides, window):
        ends = stride * span.start, stride * span.last
        least, greatest = least + minimum(*ends), greatest + maximum(*ends)
        form += stride * span.at(minimum(unknown(), maximum(span.length - 1, 0)))
    return Extremes.of([least, greatest], [form])


def counted(query: Query) -> Extremes:
    """A range from input 0, by steps of input 2."""
    if len(query.window) != 1:
        raise UnknownShape
    return progression(query.call.integers(0, 1)[0], query.call.integers(2, 1), query.window)


def accumulated(query: Query) -> Extremes | None:
    """The running totals of input 0, along the axis in input 1."""
    call, shape = query.call, query.call.shape(0)
    axis, terms = normalize_axis(call.constant(1), len(shape)), query.taken_from(0)
    skipped = call.attrs.flag("exclusive", False)
    if (term := terms.only_element) is not None:
        count, step = (shape[axis], -term) if call.attrs.flag("reverse", False) else (1, term)
        return progression((count - skipped) * term, [step], query.window[axis : axis + 1])
    if min(map(lowest, terms.forms)) < 0 or (most := max(map(highest, terms.forms))) == inf:
        return None
    return Extremes((), (minimum(unknown(), int(most) * (shape[axis] - skipped)),))


def places(*sizes: Size) -> Extremes:
    """Indices that depend on data, each into an axis of one of these sizes."""
    return Extremes.of((), [minimum(unknown(), size - 1) for size in sizes])


def coordinates(query: Query, axis: int) -> Extremes:
    """Along this axis of the result lie the coordinates of an element of input 0."""
    shape = query.call.shape(0)
    return places(*[shape[at] for at in _numbers(query.window[axis], len(shape)) or range(len(shape))])


def elementwise(query: Query) -> Extremes | None:
    """The op's own shape rule computes each element, from scalars."""
    call = query.call
    given = [index for index in range(len(call.inputs)) if call.has(index)]
    if not all(is_integral(call.input(index)) for index in given):
        return None
    operands = {index: stretched(query, index) for index in given}

    def computed(options: Sequence[Sequence[Size]]) -> Iterator[Size]:
        for elements in product(*options):
            scalars = {i: Fact(call.input(i).dtype, (), (element,)) for i, element in zip(given, elements)}
            try:
                results = call.delegate(None, [scalars.get(i, OMITTED) for i in range(len(call.inputs))])
            except ShapeError:  # such as a division by zero
                results = [Fact()]
            element = only_element(results[0])
            yield defined_everywhere(element + 0) if isinstance(element, Size) else unknown(-inf)

    if prod(len(operand.forms) for operand in operands.values()) > 2 * MAX_FORMS:
        return None
    held: list[Size] = []
    if _vary_apart(query, [index for index in given if operands[index].only_element is None]):
        held += computed([operand.held for operand in operands.values()])
    else:  # where each has its extremes is not known, so only the ends of the window are
        for ends in zip(*((span.start, span.last) for span in query.window)):
            held += query.of_result(tuple([Span(end, 1) for end in ends])).held
    forms = computed([operand.forms for operand in operands.values()])
    return Extremes.of(held, forms, all(operand.is_fed for operand in operands.values()))


def _vary_apart(query: Query, indices: Sequence[int]) -> bool:
    """Whether each element of one of these inputs meets each of the others in the window."""
    if len(indices) < 2:
        return True
    if len(query.window) != query.results[query.port].rank:
        return False
    unranked = (None,) * len(query.window)
    shapes = [unranked if (shape := query.call.input(i).shape) is None else shape for i in indices]
    return all(
        span.length == 1 or sum(axis <= len(shape) and shape[-axis] != 1 for shape in shapes) < 2
        for axis, span in enumerate(reversed(query.window), 1)
    )


def _numbers(span: Span, size: int) -> range | None:
    """The span's indices, if they are known and lie within the size."""
    start, length, step = span
    if not (isinstance(start, int) and isinstance(length, int) and isinstance(step, int) and step):
        return None
    indices = range(start, start + length * step, step)
    return indices if indices and 0 <= indices[0] < size and 0 <= indices[-1] < size else None


def _strides(elements: Sequence[Size], shape: Sequence[int]) -> list[Size] | None:
    """What a step along each axis adds, if that is the same everywhere."""
    strides: list[Size] = []
    expected = [elements[0]]
    for axis, size in enumerate(shape):
        strides.append(elements[prod(shape[axis + 1 :])] - elements[0] if size > 1 else 0)
        expected = [element + place * strides[-1] for element in expected for place in range(size)]
    return strides if expected == list(elements) else None
