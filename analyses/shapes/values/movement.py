"""Ops that move elements without changing them. Each returns the result's fact, with its value if known."""

from collections.abc import Container, Iterable, Sequence
from itertools import chain, product
from math import prod
from typing import NamedTuple

from analyses.shapes import functions
from analyses.shapes.algebra import Size
from analyses.shapes.facts import MAX_ELEMENTS, Axis, Element, Fact, Shape


class Selection(NamedTuple):
    """A slice: on each axis the first index, the number of indices and the step."""

    starts: Sequence[Size]
    lengths: Sequence[Size]
    steps: Sequence[Size]


def small_shape(shape: Sequence[Axis] | None) -> tuple[int, ...] | None:
    """The shape, if a tensor that has it is small enough for its value to be tracked."""
    if shape is None:
        return None
    numbers, count = [], 1
    for axis in shape:
        if not isinstance(axis, int) or axis < 0 or (count := count * (axis or 1)) > MAX_ELEMENTS:
            return None
        numbers.append(axis)
    return tuple(numbers)


def offsets(shape: Sequence[int], indices: Sequence[Iterable[int]]) -> list[int]:
    """The row-major places of all combinations of these indices, one list of them for each axis."""
    places = [0]
    for size, chosen in zip(shape, indices):
        places = [place * size + index for place in places for index in chosen]
    return places


def coordinates(shape: Sequence[int]) -> list[tuple[int, ...]]:
    """The index of each element, in row-major order."""
    return list(product(*map(range, shape)))


def groups(shape: Sequence[int], axes: Container[int]) -> list[list[int]]:
    """For each index on the other axes, the row-major places of the elements along these."""
    starts = offsets(shape, [(0,) if axis in axes else range(size) for axis, size in enumerate(shape)])
    steps = offsets(shape, [range(size) if axis in axes else (0,) for axis, size in enumerate(shape)])
    return [[start + step for step in steps] for start in starts]


def take(fact: Fact, indices: Sequence[Sequence[Size]], shape: Shape) -> Fact:
    """A tensor of `shape` that holds the elements at all combinations of these indices."""
    sizes = fact.static_shape
    if fact.elements is None or sizes is None or prod(map(len, indices)) > MAX_ELEMENTS:
        return Fact(fact.dtype, shape)
    valid = [
        [i for i in chosen if isinstance(i, int) and 0 <= i < size] for size, chosen in zip(sizes, indices)
    ]
    if list(map(len, valid)) != list(map(len, indices)):
        return Fact(fact.dtype, shape)
    return Fact(fact.dtype, shape, [fact.elements[place] for place in offsets(sizes, valid)])


def strided(fact: Fact, selection: Selection, shape: Shape | None = None) -> Fact:
    """A slice of `fact`. A `shape` may drop or add axes of size 1."""
    starts, lengths, steps = selection
    shape = tuple(lengths) if shape is None else shape
    if fact.elements is None or (small := small_shape(lengths)) is None:
        return Fact(fact.dtype, shape)
    indices = [[start + i * step for i in range(length)] for start, length, step in zip(starts, small, steps)]
    return take(fact, indices, shape)


def stretched_elements(fact: Fact, shape: tuple[int, ...]) -> Sequence[Element]:
    """Its elements, broadcast to a small shape."""
    sizes = fact.static_shape
    if fact.elements is None or sizes is None:
        return (None,) * prod(shape)
    if sizes == shape:
        return fact.elements
    sizes = (1,) * (len(shape) - len(sizes)) + sizes
    indices = [range(size) if size == wanted else (0,) * wanted for size, wanted in zip(sizes, shape)]
    return [fact.elements[place] for place in offsets(sizes, indices)]


def stretch(fact: Fact, shape: Shape) -> Fact:
    """The fact broadcast to a shape that it is known to fit."""
    small = None if fact.elements is None else small_shape(shape)
    return Fact(fact.dtype, shape, None if small is None else stretched_elements(fact, small))


def tile(fact: Fact, shape: Shape, repeats: Sequence[Size]) -> Fact:
    result = functions.tile(shape, repeats)
    sizes, small = small_shape(shape), small_shape(result)
    if sizes is None or small is None:
        return Fact(fact.dtype, result)
    return take(fact, [[i % size for i in range(total)] for size, total in zip(sizes, small)], result)


def padded(fact: Fact, before: Sequence[Size], shape: Shape, filler: Element) -> Fact:
    """The fact set into a tensor of `shape`, with `before` fillers ahead of it on each axis."""
    sizes, small = fact.static_shape, small_shape(shape)
    shifts = [shift for shift in before if isinstance(shift, int)]
    if fact.elements is None or sizes is None or small is None or len(shifts) < len(before):
        return Fact(fact.dtype, shape)
    moved = product(*(range(shift, shift + size) for shift, size in zip(shifts, sizes)))
    placed = dict(zip(moved, fact.elements))
    return Fact(fact.dtype, shape, [placed.get(point, filler) for point in coordinates(small)])


def transpose(fact: Fact, shape: Shape, permutation: Sequence[int]) -> Fact:
    result = functions.transpose(shape, permutation)
    if fact.elements is None or (sizes := fact.static_shape) is None:
        return Fact(fact.dtype, result)
    places = [0]
    for axis in functions.normalize_axes(permutation, len(sizes)):
        stride = prod(sizes[axis + 1 :])
        places = [place + index * stride for place in places for index in range(sizes[axis])]
    return Fact(fact.dtype, result, [fact.elements[place] for place in places])


def concat(facts: Sequence[Fact], shapes: Sequence[Shape], axis: int) -> Fact:
    dtype = facts[0].dtype or next((fact.dtype for fact in facts if fact.dtype), None)
    result = functions.concat(shapes, axis)
    small = small_shape(result)
    if small is None or not any(fact.elements for fact in facts):
        return Fact(dtype, result)
    axis = functions.normalize_axis(axis, len(small))
    rows: list[list[Element]] = [[] for _ in range(prod(small[:axis]))]
    for fact, shape in zip(facts, shapes):
        if not isinstance(length := shape[axis], int):
            return Fact(dtype, result)
        width = length * prod(small[axis + 1 :])
        for index, row in enumerate(rows):
            row += fact.elements[index * width : (index + 1) * width] if fact.elements else [None] * width
    return Fact(dtype, result, list(chain.from_iterable(rows)))


def split(fact: Fact, axis: int, parts: Sequence[Shape]) -> list[Fact]:
    """The consecutive pieces along `axis` that have these shapes."""
    if fact.elements is None or not parts:
        return [Fact(fact.dtype, part) for part in parts]
    starts: list[Size] = [0] * len(parts[0])
    pieces = []
    for part in parts:
        pieces.append(strided(fact, Selection(starts, part, [1] * len(part))))
        starts[axis] += part[axis]
    return pieces


def gather(fact: Fact, shape: Shape, indices: Fact, index_shape: Shape, axis: int) -> Fact:
    """Negative indices count from the end of the axis."""
    result = functions.gather(shape, index_shape, axis)
    axis = functions.normalize_axis(axis, len(shape))
    size = shape[axis]
    known = [index for index in indices.elements or () if isinstance(index, Size)]
    sizes, all_known = fact.static_shape, indices.elements is not None and len(known) == len(indices.elements)
    if fact.elements is None or sizes is None or not all_known:
        return Fact(fact.dtype, result)
    chosen = [index + size if isinstance(index, int) and index < 0 else index for index in known]
    return take(fact, [chosen if at == axis else range(length) for at, length in enumerate(sizes)], result)
