"""`min`, `max` and the size of a broadcast: flat, sorted, and without arguments that cannot matter."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from analyses.shapes.algebra import bounds, expression
from analyses.shapes.algebra.terms import add, scale


def maximum(*sizes: expression.Size) -> expression.Size:
    return _extremum("max", sizes)


def minimum(*sizes: expression.Size) -> expression.Size:
    return _extremum("min", sizes)


def clamp(size: expression.Size, low: expression.Size, high: expression.Size) -> expression.Size:
    """min(max(size, low), high)"""
    return minimum(maximum(size, low), high)


def stretched(*sizes: expression.Size) -> expression.Size:
    """The size to which these broadcast: their maximum, but 0 where 0 meets 1."""
    flat = _flatten("broadcast", sizes)
    arguments = [size for size in flat if bounds.lowest(size) < 1]
    positive = maximum(1, *(size for size in flat if size not in arguments))
    if not arguments or (positive != 1 and maximum(positive, *arguments) != maximum(1, *arguments)):
        arguments.append(positive)
    if 0 in arguments or len(arguments) == 1:
        return 0 if 0 in arguments else arguments[0]
    return expression.apply("broadcast", tuple(arguments), 0, max(1, *map(bounds.highest, arguments)))


@lru_cache(maxsize=4096)
def _extremum(function: expression.Function, sizes: tuple[expression.Size, ...]) -> expression.Size:
    sign, pick = (1, max) if function == "max" else (-1, min)

    def beats(a: expression.Size, b: expression.Size) -> bool:
        if isinstance(a, int) or isinstance(b, int) or a.symbols.isdisjoint(b.symbols):
            return (
                bounds.lowest(a) >= bounds.highest(b) if sign > 0 else bounds.highest(a) <= bounds.lowest(b)
            )
        return bounds.lower_bound(scale(add(a.terms, b.terms, -1), sign)) >= 0

    kept: list[expression.Size] = []
    for size in _flatten(function, sizes):
        if not any(beats(other, size) for other in kept):
            kept = [*(other for other in kept if not beats(size, other)), size]
    if len(kept) == 1:
        return kept[0]
    low, high = pick(map(bounds.lowest, kept)), pick(map(bounds.highest, kept))
    return expression.apply(function, tuple(kept), low, high)


def _flatten(function: expression.Function, sizes: Iterable[expression.Size]) -> list[expression.Size]:
    flat: set[expression.Size] = set()
    for size in sizes:
        inner = expression.application_in(size, function)
        flat.update(inner.arguments if inner else (size,))
    return sorted(flat, key=expression.key_of)
