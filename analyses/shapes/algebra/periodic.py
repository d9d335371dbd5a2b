"""All solutions of conditions on one symbol.

Sums of `//`, `min` and `max` are eventually linear plus a periodic part. So past a threshold a condition's
truth is periodic too, and trying each value up to there and for one period more decides every value.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from math import floor, inf, lcm
from typing import NamedTuple

from analyses.shapes.algebra.conditions import Condition, Relation
from analyses.shapes.algebra.expression import Application, Expr, Size, unknown
from analyses.shapes.algebra.polylines import Polyline, polyline
from analyses.shapes.algebra.terms import Atom, Symbol

_MAX_TRIALS = 4096
_MAX_CASES = 16
_FEW_SIZES = 32


class Solutions(NamedTuple):
    """The `early` values, and from `start` on each whose remainder by `period` is among `remainders`."""

    early: Sequence[int]
    start: int
    period: int
    remainders: Sequence[int]

    def forms(self) -> list[Size]:
        """Sizes that between them take all these values."""
        firsts = [self.start + (remainder - self.start) % self.period for remainder in self.remainders]
        return [*(first + self.period * unknown() for first in firsts), *self.early]


class _Trend(NamedTuple):
    """From `start` on, f(x) - slope * x lies between `low` and `high`, and repeats with `period`."""

    slope: Fraction
    low: Fraction
    high: Fraction
    start: int = 0
    period: int = 1


class _IrregularError(Exception):
    """The size is not eventually linear."""


def solve(conditions: Sequence[Condition], atom: Symbol) -> Solutions | None:
    """The sizes of `atom`'s name that meet every condition. None if there are too many to try."""
    low, step = int(atom.low), atom.step
    try:
        trends = [_trend(relation.size) for condition in conditions for relation in condition.relations]
        start = max([low, *(max(trend.start, _last_crossing(trend, _constant(0))) for trend in trends)])
        period = lcm(*(trend.period for trend in trends))
    except _IrregularError:
        start, period = low + _MAX_TRIALS, 1
    is_finite = atom.high - low < _MAX_TRIALS
    if not is_finite and start + period - low > _MAX_TRIALS:
        return None
    stop = int(atom.high) + 1 if atom.high < start + period else start + period
    accepted = _accepted(conditions, atom, range(low, stop))
    if stop < start + period:
        return Solutions(accepted, stop * step, 1, ())
    start, period = start * step, period * step
    remainders = {size % period for size in accepted if size >= start}
    period = next(
        p
        for p in (1, *range(step, period + 1, step))
        if not period % p and all((r + p) % period in remainders for r in remainders)
    )
    remainders = {remainder % period for remainder in remainders}
    early = {size for size in accepted if size < start}
    while start > low * step and (start - step in early) == ((start - step) % period in remainders):
        start -= step
    start = max(low * step, start - step + 1)
    return Solutions(sorted(size for size in early if size < start), start, period, sorted(remainders))


def is_impossible(condition: Condition) -> bool:
    """Like `fails`, but it tries the values of a lone symbol, and of one more that has only a few."""
    if not 0 < len(condition.symbols) <= 2 or any(atom.low == -inf for atom in condition.symbols):
        return condition.fails
    atom, *others = sorted(condition.symbols, key=lambda atom: (atom.high - atom.low, atom.key))
    if others:
        return atom.high - atom.low < _MAX_CASES and all(
            is_impossible(condition.substitute({atom: value}))
            for value in range(int(atom.low), int(atom.high) + 1)
        )
    found = solve([condition], atom)
    return found is not None and not found.early and not found.remainders


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    groups = (
        [n for _, n in group] for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    )
    return [(group[0], group[-1]) for group in groups]


def _accepted(conditions: Sequence[Condition], atom: Symbol, counts: range) -> list[int]:
    """Halves the range, and each half drops what holds throughout it. So no size meets every condition."""
    if len(counts) <= _FEW_SIZES or not conditions:
        sizes = [count * atom.step for count in counts]
        for condition in conditions:
            sizes = [size for size in sizes if _holds(condition, atom.name, size)]
        return sizes
    undecided = []
    for condition in conditions:
        truths = {_truth_throughout(relation, counts) for relation in condition.relations}
        if not condition.holds and True not in truths:
            if None not in truths:
                return []
            undecided.append(condition)
    half = len(counts) // 2
    return _accepted(undecided, atom, counts[:half]) + _accepted(undecided, atom, counts[half:])


def _truth_throughout(relation: Relation, counts: range) -> bool | None:
    if line := _polyline(relation.size):
        low, high = line.extent(counts[0], counts[-1])
        if relation.comparison == ">=":
            return low >= 0 or (False if high < 0 else None)
        if low > 0 or high < 0 or low == high:
            return (low == 0) == (relation.comparison == "==")
    return None


@lru_cache(maxsize=4096)
def _polyline(size: Expr) -> Polyline | None:
    (atom,) = size.symbols
    return polyline(size.terms, int(atom.low))


def _holds(condition: Condition, name: str, size: int) -> bool:
    try:
        return condition.evaluate({name: size})
    except ZeroDivisionError:
        return True


def _constant(number: int) -> _Trend:
    return _Trend(Fraction(0), Fraction(number), Fraction(number))


@lru_cache(maxsize=4096)
def _trend(size: Size) -> _Trend:
    if isinstance(size, int):
        return _constant(size)
    total = _constant(size.terms.get((), 0))
    for monomial, factor in size.terms.items():
        if len(monomial) > 1:
            raise _IrregularError
        if monomial:
            part = _atom_trend(monomial[0])
            low, high = sorted((factor * part.low, factor * part.high))
            start, period = max(total.start, part.start), lcm(total.period, part.period)
            total = _Trend(
                total.slope + factor * part.slope, total.low + low, total.high + high, start, period
            )
    return total


def _atom_trend(atom: Atom) -> _Trend:
    if not isinstance(atom, Application):
        return _Trend(Fraction(1), Fraction(0), Fraction(0))
    trends = [_trend(argument) for argument in atom.arguments]
    if atom.function in ("//", "%"):
        (slope, low, high, start, period), divisor = trends[0], atom.arguments[1]
        if not isinstance(divisor, int):
            raise _IrregularError
        return _Trend(
            slope / divisor,
            low / divisor - 1,
            high / divisor,
            start,
            period * (slope * period / divisor).denominator,
        )
    if atom.function == "broadcast":  # it is the maximum once no argument can be 0
        if any(trend.slope <= 0 and trend.low < 1 for trend in trends):
            raise _IrregularError
        trends.append(_constant(0))
    pick = min if atom.function == "min" else max
    slope = pick(trend.slope for trend in trends)
    leaders = [trend for trend in trends if trend.slope == slope]
    start = max(max(a.start, _last_crossing(a, b)) for a in trends for b in trends)
    low, high = pick(trend.low for trend in leaders), pick(trend.high for trend in leaders)
    return _Trend(slope, low, high, start, lcm(*(trend.period for trend in leaders)))


def _last_crossing(a: _Trend, b: _Trend) -> int:
    """The point from which the steeper of two trends stays strictly above the other."""
    if a.slope == b.slope:
        return 0
    steep, flat = (a, b) if a.slope > b.slope else (b, a)
    return floor((flat.high - steep.low) / (steep.slope - flat.slope)) + 1
