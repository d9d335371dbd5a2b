"""Ranges of IEEE 754 floats, with the infinities and NaN.

Rounding to nearest is monotone, so computing the bounds in floats covers every rounded result.
"""

from __future__ import annotations

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import copysign, floor, frexp, inf, isinf, isnan, ldexp, nextafter
from numbers import Real
from sys import float_info
from typing import Literal

from lattice.domains.intervals import Comparison
from lattice.errors import brief

_FORMATS = {"float16": (11, 15), "bfloat16": (8, 127), "float32": (24, 127), "float64": (53, 1023)}
"""The bits of the significand, and the largest exponent."""


@dataclass(frozen=True, slots=True, init=False, repr=False)
class FloatInterval:
    """The floats from `low` to `high` inclusive, and NaN if `nan`. An infinite bound is a member too.

    0 stands for both 0.0 and -0.0. Arithmetic covers every result in float64, where division by zero gives
    an infinity or NaN. For a narrower type, apply `rounded` after each operation.
    """

    low: float
    high: float
    nan: bool

    def __init__(self, low: float = -inf, high: float = inf, *, nan: bool = False) -> None:
        low, high = _as_float(low, -inf), _as_float(high, inf)
        if low > high:
            low, high = inf, -inf
        object.__setattr__(self, "low", low + 0.0)  # turns -0.0 into 0.0
        object.__setattr__(self, "high", high + 0.0)
        object.__setattr__(self, "nan", bool(nan))

    @staticmethod
    def of(value: FloatInterval | float) -> FloatInterval:
        """The interval of one number, which may be NaN. An interval stays as it is."""
        if isinstance(value, FloatInterval):
            return value
        return _NAN if value != value else FloatInterval(value, value)

    @property
    def constant(self) -> float | None:
        """Its member, if it is one number and cannot be NaN. A zero may have either sign."""
        return self.low if self.low == self.high and not self.nan else None

    def __repr__(self) -> str:
        if self.low > self.high:
            return "nan" if self.nan else "[]"
        return f"[{self.low}, {self.high}]{' or nan' * self.nan}"

    def __bool__(self) -> bool:
        return self.nan or self.low <= self.high

    def __contains__(self, value: float) -> bool:
        # NumPy would round the bounds to the type of its own scalar before comparing.
        number = value if isinstance(value, int) else float(value)
        return self.nan if number != number else self.low <= number <= self.high

    def __or__(self, other: FloatInterval) -> FloatInterval:
        """The smallest interval around both."""
        return FloatInterval(min(self.low, other.low), max(self.high, other.high), nan=self.nan or other.nan)

    def __and__(self, other: FloatInterval) -> FloatInterval:
        """The floats in both."""
        return FloatInterval(max(self.low, other.low), min(self.high, other.high), nan=self.nan and other.nan)

    def __neg__(self) -> FloatInterval:
        return FloatInterval(-self.high, -self.low, nan=self.nan)

    def __abs__(self) -> FloatInterval:
        return FloatInterval(max(0.0, self.low, -self.high), max(-self.low, self.high), nan=self.nan)

    def __add__(self, other: FloatInterval | float) -> FloatInterval:
        return _combine(operator.add, self, other)

    def __sub__(self, other: FloatInterval | float) -> FloatInterval:
        return _combine(operator.sub, self, other)

    def __rsub__(self, other: float) -> FloatInterval:
        return _combine(operator.sub, other, self)

    def __mul__(self, other: FloatInterval | float) -> FloatInterval:
        return _combine(operator.mul, self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: FloatInterval | float) -> FloatInterval:
        return _combine(_divide, self, other)

    def __rtruediv__(self, other: float) -> FloatInterval:
        return _combine(_divide, other, self)

    def maximum(self, other: FloatInterval | float) -> FloatInterval:
        """The larger of two members. Runtimes differ on NaN, so it covers both NaN and the other operand."""
        other = FloatInterval.of(other)
        if not (self and other):
            return _EMPTY
        larger = FloatInterval(
            max(self.low, other.low), max(self.high, other.high), nan=self.nan or other.nan
        )
        return larger | (other if self.nan else _EMPTY) | (self if other.nan else _EMPTY)

    def minimum(self, other: FloatInterval | float) -> FloatInterval:
        """The smaller of two members, with NaN as in `maximum`."""
        return -(-self).maximum(-FloatInterval.of(other))

    def where(self, comparison: Comparison, other: FloatInterval | float) -> FloatInterval:
        """The part for which the comparison with some member of `other` is true. NaN passes only `!=`."""
        other = FloatInterval.of(other)
        match comparison:
            case "<":
                passing = FloatInterval(high=nextafter(other.high, -inf)) if other.high > -inf else _EMPTY
            case ">":
                passing = FloatInterval(low=nextafter(other.low, inf)) if other.low < inf else _EMPTY
            case "<=" | ">=" | "==" if other.low > other.high:
                passing = _EMPTY
            case "<=":
                passing = FloatInterval(high=other.high)
            case ">=":
                passing = FloatInterval(low=other.low)
            case "==":
                passing = FloatInterval(other.low, other.high)
            case "!=":
                unordered = self if other.nan else _NAN if other else _EMPTY
                passing = self.where("<", other) | self.where(">", other) | unordered
            case _:
                raise ValueError(f"{comparison!r} is not a comparison")
        return self & passing

    def rounded(self, dtype: Literal["float16", "bfloat16", "float32", "float64"]) -> FloatInterval:
        """Covers each member rounded up or down to this type, with overflow, and subnormals flushed to 0."""
        if dtype not in _FORMATS:
            raise ValueError(f"dtype must be one of {', '.join(_FORMATS)}, not {dtype!r}")
        low, high = _round_down(self.low, *_FORMATS[dtype]), -_round_down(-self.high, *_FORMATS[dtype])
        return FloatInterval(low, high, nan=self.nan) if self.low <= self.high else self


def _as_float(bound: float, outwards: float) -> float:
    """An integer that no float equals is rounded towards `outwards`."""
    if not isinstance(bound, (float, int, Real)):
        raise TypeError(f"the bound of a FloatInterval is a number, not {brief(bound)}")
    if isinstance(bound, int):
        near = float(max(-float_info.max, min(bound, float_info.max)))
        return nextafter(near, outwards) if (near < bound if outwards > 0 else near > bound) else near
    if isnan(bound):
        raise ValueError("NaN is no bound: use FloatInterval.of(nan), or pass nan=True")
    return float(bound)


_EMPTY = FloatInterval(inf, -inf)
_NAN = FloatInterval(inf, -inf, nan=True)


def _combine(
    operation: Callable[[float, float], float], left: FloatInterval | float, right: FloatInterval | float
) -> FloatInterval:
    """Each operation is monotone while its operands keep their signs, so its extremes are at the corners."""
    a, b = FloatInterval.of(left), FloatInterval.of(right)
    if not (a and b):
        return _EMPTY
    results = [operation(x, y) for x in _corners(a) for y in _corners(b)]
    numbers = [result for result in results if not isnan(result)]
    nan = a.nan or b.nan or len(numbers) < len(results)
    return FloatInterval(min(numbers, default=inf), max(numbers, default=-inf), nan=nan)


def _corners(interval: FloatInterval) -> tuple[float, ...]:
    low, high = interval.low, interval.high
    return () if low > high else (low, high, 0.0, -0.0) if low <= 0 <= high else (low, high)


def _divide(a: float, b: float) -> float:
    """As in IEEE 754, where Python would raise."""
    return a / b if b else a * copysign(inf, b)


def _round_down(number: float, precision: int, max_exponent: int) -> float:
    largest, smallest_normal = ldexp(2 - 2.0 ** (1 - precision), max_exponent), 2.0 ** (1 - max_exponent)
    if isinf(number) or number < -largest:
        return copysign(inf, number)
    if 0 <= number < smallest_normal:
        return 0.0
    exponent = max(frexp(number)[1], 2 - max_exponent) - precision  # of the last bit
    return min(ldexp(floor(ldexp(number, -exponent)), exponent), largest)


class FloatIntervals:
    """The lattice of `FloatInterval`. A bound that keeps moving jumps to the next threshold or infinity."""

    def __init__(self, thresholds: Iterable[float] = ()) -> None:
        self._guesses = frozenset([-inf, inf, *(_as_float(threshold, inf) for threshold in thresholds)])
        self._thresholds = sorted(self._guesses)

    def bottom(self) -> FloatInterval:
        return _EMPTY

    def top(self) -> FloatInterval:
        return FloatInterval(nan=True)

    def leq(self, a: FloatInterval, b: FloatInterval, /) -> bool:
        return b.low <= a.low and a.high <= b.high and a.nan <= b.nan

    def join(self, a: FloatInterval, b: FloatInterval, /) -> FloatInterval:
        return a if self.leq(b, a) else a | b

    def meet(self, a: FloatInterval, b: FloatInterval, /) -> FloatInterval:
        return a & b

    def widen(self, old: FloatInterval, new: FloatInterval, /) -> FloatInterval:
        if old.low > old.high:
            return old | new
        stops = self._thresholds
        return FloatInterval(
            old.low if old.low <= new.low else stops[bisect_right(stops, new.low) - 1],
            old.high if new.high <= old.high else stops[bisect_left(stops, new.high)],
            nan=old.nan or new.nan,
        )

    def narrow(self, old: FloatInterval, new: FloatInterval, /) -> FloatInterval:
        """Only a bound at a threshold or at infinity is tightened, so narrowing ends."""
        if new.low > new.high:
            return new
        return FloatInterval(
            new.low if old.low in self._guesses else old.low,
            new.high if old.high in self._guesses else old.high,
            nan=new.nan,
        )
