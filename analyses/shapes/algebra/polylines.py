"""Sums of `min` and `max` over one symbol, such as the lengths of slices, as piecewise linear functions.

Splitting such a sum into cases doubles the work with each atom. Its corners give the exact range at once.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from itertools import pairwise
from math import inf
from operator import sub
from typing import NamedTuple

from analyses.shapes.algebra.terms import Atom, Bound, Operation, Terms


class Polyline(NamedTuple):
    """Straight between its points, and past the last as it is before it. Each slope is an integer."""

    xs: Sequence[int]
    ys: Sequence[int]

    def at(self, x: int) -> int:
        xs, ys = self
        end = bisect_right(xs, x, 1, len(xs) - 1)
        return ys[end] + (x - xs[end]) * (ys[end] - ys[end - 1]) // (xs[end] - xs[end - 1])

    def extent(self, first: Bound, last: Bound) -> tuple[Bound, Bound]:
        """Its least and greatest value between these places."""
        inner = slice(bisect_right(self.xs, first), bisect_right(self.xs, last))
        values: list[Bound] = [self.at(int(first)), *self.ys[inner]]
        if last < inf:
            values.append(self.at(int(last)))
        elif rise := self.ys[-1] - self.ys[-2]:
            values.append(inf if rise > 0 else -inf)
        return min(values), max(values)


def polyline(terms: Terms, start: int) -> Polyline | None:
    """A polynomial that has at most one symbol, from `start` on. None unless it is piecewise linear."""
    y, bends = terms.get((), 0), {start: 0, start + 1: 0}
    for monomial, coefficient in terms.items():
        if monomial:
            if len(monomial) > 1 or not (found := _bends(monomial[0], start)):
                return None
            y += coefficient * found[0]
            for x, change in found[1]:
                bends[x] = bends.get(x, 0) + coefficient * change
    xs, ys, slope = sorted(bends), [y], 0
    for x, next_x in pairwise(xs):
        slope += bends[x]
        ys.append(y := y + slope * (next_x - x))
    return Polyline(xs, ys)


@lru_cache(maxsize=4096)
def _bends(atom: Atom, start: int) -> tuple[int, Sequence[tuple[int, int]]] | None:
    """Its first value, and each of its points with the change of slope there. These simply add up."""
    if not (line := _of_atom(atom, start)):
        return None
    slopes = [(next_y - y) // (next_x - x) for (x, y), (next_x, next_y) in pairwise(zip(*line))]
    return line.ys[0], list(zip(line.xs, map(sub, [*slopes, slopes[-1]], [0, *slopes])))


def _of_atom(atom: Atom, start: int) -> Polyline | None:
    if not isinstance(atom, Operation):
        return Polyline([start, start + 1], [start, start + 1])
    if atom.function in ("//", "%"):
        return None
    lines = [line for operand in atom.operands if (line := polyline(operand, start))]
    if len(lines) < len(atom.operands):
        return None
    extremum = reduce(partial(_envelope, min if atom.function == "min" else max), lines)
    if atom.function != "broadcast":
        return extremum
    is_filled = reduce(partial(_envelope, min), lines, Polyline([start, start + 1], [1, 1]))
    if is_filled.extent(start, inf)[0] < 0:
        return None
    xs = sorted({*extremum.xs, *is_filled.xs})
    return Polyline(xs, [extremum.at(x) * is_filled.at(x) for x in xs])


def _envelope(pick: Callable[[int, int], int], a: Polyline, b: Polyline) -> Polyline:
    xs = sorted({*a.xs, *b.xs})
    corners = set(xs)
    for (x, gap), (next_x, next_gap) in pairwise((x, a.at(x) - b.at(x)) for x in xs):
        if gap != next_gap:
            crossing = x + gap * (next_x - x) // (gap - next_gap)
            if x <= crossing and (crossing < next_x or next_x == xs[-1]):
                corners.update((crossing, crossing + 1))
    xs = [*sorted(corners), max(corners) + 1]  # so that the last piece lies past each crossing
    return Polyline(xs, [pick(a.at(x), b.at(x)) for x in xs])
