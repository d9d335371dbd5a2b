"""`min`, `max` and the size of a broadcast: flat, sorted, and without arguments that cannot matter."""

from collections.abc import Iterable
from functools import lru_cache

from analyses.shapes.algebra.bounds import direct_range, lower_bound
from analyses.shapes.algebra.expression import (
    Expr,
    Size,
    application_in,
    apply,
    highest,
    key_of,
    lowest,
    unknown,
)
from analyses.shapes.algebra.terms import Function, add, scale

_MAX_RIVALS = 32
"""Comparing more takes quadratic time, for a size that would be too long to keep."""


def maximum(*sizes: Size) -> Size:
    return _extremum("max", sizes)


def minimum(*sizes: Size) -> Size:
    return _extremum("min", sizes)


def clamp(size: Size, low: Size, high: Size) -> Size:
    """min(max(size, low), high)"""
    return minimum(maximum(size, low), high)


def stretched(*sizes: Size) -> Size:
    """The size to which these broadcast: their maximum, but 0 where 0 meets 1."""
    flat = _flatten("broadcast", sizes)
    if flat and all(lowest(size) >= 0 and highest(size) <= 1 for size in flat):
        return minimum(*flat)
    arguments = [size for size in flat if lowest(size) < 1]
    positive = maximum(1, *(size for size in flat if size not in arguments))
    if not arguments or (positive != 1 and maximum(positive, *arguments) != maximum(1, *arguments)):
        arguments.append(positive)
    if 0 in arguments or len(arguments) == 1:
        return 0 if 0 in arguments else arguments[0]
    return apply("broadcast", tuple(arguments), 0, max(1, *map(highest, arguments)))


@lru_cache(maxsize=4096)
def _extremum(function: Function, sizes: tuple[Size, ...]) -> Size:
    sign, pick = (1, max) if function == "max" else (-1, min)

    def dominates(a: Size, b: Size) -> bool:
        if isinstance(a, int) or isinstance(b, int) or a.symbols.isdisjoint(b.symbols):
            return lowest(a) >= highest(b) if sign > 0 else highest(a) <= lowest(b)
        return lower_bound(scale(add(a.terms, b.terms, -1), sign)) >= 0

    # The commonest cases, which need no sorting.
    match sizes:
        case Expr() as a, int() as number if dominates(a, number):
            return a
        case Expr() as a, Expr() as b if gap := direct_range(add(a.terms, b.terms, -1)):
            if (gap[0] >= 0) != (gap[1] <= 0):
                return a if (gap[0] >= 0) == (sign > 0) else b
    kept: list[Size] = []
    for size in (flat := _flatten(function, sizes)):
        if len(kept) > _MAX_RIVALS:
            return unknown(pick(map(lowest, flat)), pick(map(highest, flat)))
        if not any(dominates(other, size) for other in kept):
            kept = [*(other for other in kept if not dominates(size, other)), size]
    if len(kept) == 1:
        return kept[0]
    low, high = pick(map(lowest, kept)), pick(map(highest, kept))
    return apply(function, tuple(kept), low, high)


def _flatten(function: Function, sizes: Iterable[Size]) -> list[Size]:
    flat: set[Size] = set()
    for size in sizes:
        inner = application_in(size, function)
        # True equals 1 in the caches, so it would turn up in later sizes.
        flat.update(inner.arguments if inner else (int(size) if isinstance(size, bool) else size,))
    return sorted(flat, key=key_of)
