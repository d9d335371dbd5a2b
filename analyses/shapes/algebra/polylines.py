"""Sums of `min` and `max` over one symbol, such as the lengths of slices, as piecewise linear functions.

Splitting such a sum into cases doubles the work with each atom. Its corners give the exact range at once.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from itertools import pairwise
from math import inf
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
        values: list[Bound] = [self.at(int(first)), *(y for x, y in zip(*self) if first < x <= last)]
        if last < inf:
            values.append(self.at(int(last)))
        elif rise := self.ys[-1] - self.ys[-2]:
            values.append(inf if rise > 0 else -inf)
        return min(values), max(values)


def polyline(terms: Terms, start: int) -> Polyline | None:
    """A polynomial that has at most one symbol, from `start` on. None unless it is piecewise linear."""
    parts = []
    for monomial, coefficient in terms.items():
        if monomial:
            if len(monomial) > 1 or not (line := _of_atom(monomial[0], start)):
                return None
            parts.append((coefficient, line))
    xs = sorted({start, start + 1}.union(*[line.xs for _, line in parts]))
    ys = [terms.get((), 0)] * len(xs)
    for coefficient, line in parts:
        ys = [y + coefficient * line.at(x) for x, y in zip(xs, ys)]
    return Polyline(xs, ys)


@lru_cache(maxsize=4096)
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
