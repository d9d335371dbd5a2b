"""Ranges of integers (Cousot and Cousot 1977), with widening to thresholds (Blanchet et al. 2003)."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Literal, TypeAlias

Bound: TypeAlias = int | float  # the only floats are -inf and inf
Comparison: TypeAlias = Literal["<", "<=", ">", ">=", "==", "!="]

_LARGEST = 1 << 1000  # past it a bound is dropped: repeated squaring would otherwise fill the memory


@dataclass(frozen=True, slots=True, init=False, repr=False)
class Interval:
    """The integers from `low` to `high` inclusive. A bound that is left out is infinite.

    All empty intervals are equal, and false. Arithmetic covers every result that Python's `int` can give.
    """

    low: Bound
    high: Bound

    def __init__(self, low: Bound = -inf, high: Bound = inf) -> None:
        for bound in (low, high):
            if not isinstance(bound, int) and bound not in (-inf, inf):
                raise ValueError(f"the bound of an Interval is an integer or infinite, not {bound!r}")
        if low > high or low == inf or high == -inf:
            low, high = inf, -inf
        else:
            low = -inf if low < -_LARGEST else min(low, _LARGEST)
            high = inf if high > _LARGEST else max(high, -_LARGEST)
        object.__setattr__(self, "low", low)
        object.__setattr__(self, "high", high)

    @staticmethod
    def of(value: Interval | int) -> Interval:
        """The interval of one integer. An interval stays as it is."""
        return value if isinstance(value, Interval) else Interval(value, value)

    @property
    def constant(self) -> int | None:
        """Its member, if it has exactly one."""
        return int(self.low) if self.low == self.high else None

    def __repr__(self) -> str:
        return f"[{self.low}, {self.high}]" if self else "[]"

    def __bool__(self) -> bool:
        return self.low <= self.high

    def __contains__(self, value: int) -> bool:
        return self.low <= value <= self.high

    def __or__(self, other: Interval) -> Interval:
        """The smallest interval around both."""
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: Interval) -> Interval:
        """The integers in both."""
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low)

    def __abs__(self) -> Interval:
        return (self | -self) & Interval(max(0, self.low, -self.high))

    def __add__(self, other: Interval | int) -> Interval:
        other = Interval.of(other)
        return Interval(self.low + other.low, self.high + other.high) if self and other else _EMPTY

    def __sub__(self, other: Interval | int) -> Interval:
        return self + -other

    def __rsub__(self, other: int) -> Interval:
        return -self + other

    def __mul__(self, other: Interval | int) -> Interval:
        other = Interval.of(other)
        if not (self and other):
            return _EMPTY
        corners = [a * b if a and b else 0 for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    __radd__ = __add__
    __rmul__ = __mul__

    def __floordiv__(self, other: Interval | int) -> Interval:
        """Division by zero has no result, so it adds nothing."""
        other = Interval.of(other)
        return _quotient(self, other & _POSITIVE) | _quotient(-self, -other & _POSITIVE)

    def __mod__(self, other: Interval | int) -> Interval:
        other = Interval.of(other)
        return _remainder(self, other & _POSITIVE) | -_remainder(-self, -other & _POSITIVE)

    def where(self, comparison: Comparison, other: Interval | int) -> Interval:
        """The part of this interval for which the comparison with some member of `other` is true."""
        other = Interval.of(other)
        if not other:
            return _EMPTY
        match comparison:
            case "<" | "<=":
                return self & Interval(high=other.high - (comparison == "<"))
            case ">" | ">=":
                return self & Interval(low=other.low + (comparison == ">"))
            case "==":
                return self & other
            case "!=":
                return self.where("<", other) | self.where(">", other)
        raise ValueError(f"{comparison!r} is not a comparison")


_EMPTY = Interval(1, 0)
_POSITIVE = Interval(1)


def _quotient(dividend: Interval, positive: Interval) -> Interval:
    if not (dividend and positive):
        return _EMPTY
    corners = [
        a if abs(a) == inf else -(a < 0) if b == inf else a // b
        for a in (dividend.low, dividend.high)
        for b in (positive.low, positive.high)
    ]
    return Interval(min(corners), max(corners))


def _remainder(dividend: Interval, positive: Interval) -> Interval:
    quotient = _quotient(dividend, positive)
    if not quotient:
        return _EMPTY
    anywhere = Interval(0, positive.high - 1)
    if quotient.constant is not None:
        anywhere &= dividend - positive * quotient
    return anywhere & Interval(0, dividend.high) if dividend.low >= 0 else anywhere


class Intervals:
    """The lattice of `Interval`. A bound that keeps moving jumps to the next threshold, or to infinity."""

    def __init__(self, thresholds: Iterable[int] = ()) -> None:
        self._thresholds: list[Bound] = [-inf, *sorted(set(thresholds)), inf]
        self._guesses = frozenset(self._thresholds)

    def bottom(self) -> Interval:
        return _EMPTY

    def top(self) -> Interval:
        return Interval()

    def leq(self, a: Interval, b: Interval, /) -> bool:
        return b.low <= a.low and a.high <= b.high

    def join(self, a: Interval, b: Interval, /) -> Interval:
        return a if self.leq(b, a) else a | b

    def meet(self, a: Interval, b: Interval, /) -> Interval:
        return a & b

    def widen(self, old: Interval, new: Interval, /) -> Interval:
        if not old:
            return new
        stops = self._thresholds
        return Interval(
            old.low if old.low <= new.low else stops[bisect_right(stops, new.low) - 1],
            old.high if new.high <= old.high else stops[bisect_left(stops, new.high)],
        )

    def narrow(self, old: Interval, new: Interval, /) -> Interval:
        """Only a bound at a threshold or at infinity is tightened, so narrowing ends."""
        return Interval(
            new.low if old.low in self._guesses or not new else old.low,
            new.high if old.high in self._guesses else old.high,
        )
