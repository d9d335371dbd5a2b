"""The extremes of ops that move elements without changing them."""

from collections.abc import Sequence

from analyses.shapes.algebra import Size, at_most, below, highest, lowest
from analyses.shapes.call import UnknownShape
from analyses.shapes.extremes.query import Extremes, Query, Span, Window, is_known, shape_of, whole
from analyses.shapes.facts import Shape
from analyses.shapes.functions import normalize_axis
from analyses.shapes.values.movement import Selection


def selected(query: Query) -> Extremes:
    """Some of the elements of input 0."""
    return query.taken_from(0).some()


def reordered(query: Query) -> Extremes:
    """All the elements of input 0, in any order."""
    return query.taken_from(0) if query.is_whole else selected(query)


def reshaped(query: Query) -> Extremes:
    if query.is_whole:
        return query.taken_from(0)
    window = _reshaped_window(query, query.call.shape(0))
    return selected(query) if window is None else query.taken_from(0, window)


def stretched(query: Query, index: int = 0) -> Extremes:
    """An input that is broadcast or tiled to the result's shape."""
    source = shape_of(query.call.input(index))
    if query.is_whole:
        return query.of_input(index, whole(source))
    window = []
    for size, wanted, span in zip(reversed(source), reversed(query.shape), reversed(query.window)):
        if size not in (1, wanted) and span != Span(0, wanted):
            return query.of_input(index, whole(source)).moved().some()
        window.append(span if size == wanted != 1 else Span(0, size))
    found = query.of_input(index, tuple(reversed(window)))
    return found if query.call.input(index).rank == len(source) else found.some()


def repeated(query: Query) -> Extremes:
    return stretched(query._replace(of_input=query.moved_from))


def transposed(query: Query, permutation: Sequence[int]) -> Extremes:
    if query.is_whole:
        return query.taken_from(0)
    spans = {normalize_axis(axis, len(permutation)): span for axis, span in zip(permutation, query.window)}
    return query.taken_from(0, [spans[axis] for axis in sorted(spans)])


def sliced(query: Query, selection: Selection, index: int = 0) -> Extremes:
    """The result may have more or fewer axes of size 1 than the selection."""
    starts, lengths, steps = selection
    inner = whole(tuple(lengths)) if query.is_whole else _reshaped_window(query, tuple(lengths))
    is_placed = all(map(is_known, (*starts, *lengths, *steps))) and min(map(lowest, starts), default=0) >= 0
    if inner is None or not is_placed:
        return query.taken_from(index).some()
    spans = [
        Span(at + span.start * by, span.length, span.step * by) for at, by, span in zip(starts, steps, inner)
    ]
    return query.taken_from(index, spans)


def split(query: Query, index: int, axis: int) -> Extremes:
    """The outputs are consecutive pieces of an input. Those of one row each may lack the axis."""
    shape = query.call.shape(index)
    axis = normalize_axis(axis, len(shape))
    if any(fact.shape is None for fact in query.results):
        raise UnknownShape
    pieces = map(shape_of, query.results[: query.port + 1])
    *before, length = [piece[axis] if len(piece) == len(shape) else 1 for piece in pieces]
    starts: list[Size] = [0] * len(shape)
    lengths = list(shape)
    starts[axis], lengths[axis] = sum(before), length
    return sliced(query, Selection(starts, lengths, [1] * len(shape)), index)


def joined(query: Query, operands: Sequence[int], axis: int) -> Extremes:
    """The operands lie side by side. Those that lack the axis are one row each."""
    axis = normalize_axis(axis, len(query.window))
    before, span, after = query.window[:axis], query.window[axis], query.window[axis + 1 :]
    parts = []
    offset: Size = 0
    for index in operands:
        shape = query.call.shape(index)
        has_axis = len(shape) == len(query.window)
        size = shape[axis] if has_axis else 1
        ends = span.start - offset, span.last - offset
        if all(at_most(0, end).holds and below(end, size).holds for end in ends):
            return query.taken_from(index, [*before, *[span._replace(start=ends[0])] * has_axis, *after])
        if size != 0:
            part = query.taken_from(index, [*before, *[Span(0, size)] * has_axis, *after])
            is_covered = span == Span(0, query.shape[axis]) and lowest(size) > 0
            parts.append(part if is_covered else part._replace(held=()))
        offset += size
    return Extremes.union(parts)


def gathered(query: Query, axis: int) -> Extremes:
    """Input 1 has indices into an axis of input 0. A negative one counts from the end."""
    shape, count = query.call.shape(0), len(query.call.shape(1))
    axis = normalize_axis(axis, len(shape))
    before, after = query.window[:axis], query.window[axis + count :]
    indices = query.taken_from(1, query.window[axis : axis + count])
    rows = [
        query.taken_from(0, [*before, Span(index + shape[axis] if highest(index) < 0 else index, 1), *after])
        for index in indices.held
        if not lowest(index) < 0 <= highest(index)
    ]
    if rows and indices.only_element is not None:
        return rows[0]
    every = query.taken_from(0, [*before, Span(0, shape[axis]), *after])
    return Extremes.of([element for row in rows for element in row.held], every.forms, every.is_fed)


def _reshaped_window(query: Query, source: Shape) -> Window | None:
    """The same elements under another shape, if the window is narrow only on last axes that both have."""
    spans = [(size, span) for size, span in zip(query.shape, query.window) if size != 1]
    window, is_aligned = [], True
    for size in reversed(source):
        is_aligned &= size == 1 or bool(spans and spans[-1][0] == size)
        window.append(spans.pop()[1] if is_aligned and size != 1 else Span(0, size))
    return tuple(reversed(window)) if all(span == Span(0, size) for size, span in spans) else None
