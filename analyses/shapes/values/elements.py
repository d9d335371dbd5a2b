"""Arithmetic on single elements: numbers, symbolic sizes, and ratios of them.

Results are exact, a `Ratio` with its error bound, or None. `dtypes.fit` then applies the dtype's own overflow
and rounding.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from analyses.shapes import algebra
from analyses.shapes.algebra import Condition, Expr, Size
from analyses.shapes.facts import Element, ErrorBound, Ratio
from analyses.shapes.values import ratios
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES, WIDE_FLOATS, fit
from analyses.shapes.values.ratios import Operand
from analyses.shapes.values.rounding import Thresholds, assume_at_most, is_reliable, settled

Unary: TypeAlias = Callable[[Element], Element]
Binary: TypeAlias = Callable[[Element, Element], Element]

_MAX_SYMBOLIC_POWER = 4


def binary(
    sizes: Callable[[Size, Size], Element] | None = None,
    floats: Callable[[float, float], Element] | None = None,
    on_ratios: Callable[[Operand, Operand], Element] | None = None,
    *,
    regroups: bool = False,
) -> Binary:
    """An operation from its cases. One that is left out, or that raises as `1 // 0` does, is unknown.

    Unless an optimiser `regroups` it with the ops before it, a ratio that is a number counts as that number.
    """

    def apply(a: Element, b: Element) -> Element:
        try:
            if isinstance(a, (int, Expr)) and isinstance(b, (int, Expr)):
                return sizes(a, b) if sizes else None
            if not regroups:
                a, b = ratios.as_number(a), ratios.as_number(b)
            if isinstance(a, float) and isinstance(b, float):
                return floats(a, b) if floats else None
        except (ArithmeticError, ValueError):
            return None
        if on_ratios and isinstance(a, Operand) and isinstance(b, Operand):
            return on_ratios(a, b)
        return None

    return apply


def _subtract_ratios(a: Operand, b: Operand) -> Ratio | None:
    return ratios.add(a, ratios.negate(b) if isinstance(b, Ratio) else -b)


def _truncated_remainder(a: Size, b: Size) -> Size:
    return a - b * algebra.truncate_divide(a, b)


def _power(base: Size, exponent: Size) -> Element:
    limit = 64 if isinstance(base, int) else _MAX_SYMBOLIC_POWER
    return math.prod([base] * exponent) if isinstance(exponent, int) and 0 <= exponent <= limit else None


def _ordered(pick: Callable[[float, float], float]) -> Callable[[float, float], Element]:
    """Runtimes differ on NaN and on the sign of zero."""
    return lambda a, b: pick(a, b) if a < b or b < a or (a == b != 0) else None


def _comparison(sizes: Callable[[Size, Size], Condition], floats: Callable[[float, float], bool]) -> Binary:
    below, above = (floats(side, 0) != floats(0, 0) for side in (-1, 1))

    def on_ratios(a: Operand, b: Operand) -> Element:
        gap = _subtract_ratios(a, b)
        if gap and is_reliable(gap, "zero", below=below, above=above):
            return sizes(gap.numerator, 0).indicator()
        return None

    return binary(lambda a, b: sizes(a, b).indicator(), floats, on_ratios)


add = binary(operator.add, operator.add, ratios.add, regroups=True)
subtract = binary(operator.sub, operator.sub, _subtract_ratios, regroups=True)
multiply = binary(operator.mul, operator.mul, ratios.multiply, regroups=True)
divide = binary(algebra.truncate_divide, operator.truediv, ratios.divide, regroups=True)
"""As in C: integers round towards zero."""
divide_as_written = binary(algebra.truncate_divide, operator.truediv, partial(ratios.divide, as_written=True))
floor_divide = binary(operator.floordiv, None, lambda a, b: floor(divide_as_written(a, b)))
floor_modulo = binary(operator.mod, None, partial(ratios.remainder, operator.mod))
truncate_modulo = binary(_truncated_remainder, math.fmod, partial(ratios.remainder, _truncated_remainder))
maximum = binary(algebra.maximum, _ordered(max), partial(ratios.combine, algebra.maximum))
minimum = binary(algebra.minimum, _ordered(min), partial(ratios.combine, algebra.minimum))
power = binary(_power)

equal = _comparison(algebra.equals, operator.eq)
not_equal = _comparison(algebra.differs, operator.ne)
less = _comparison(algebra.below, operator.lt)
less_equal = _comparison(algebra.at_most, operator.le)
greater = _comparison(lambda a, b: algebra.below(b, a), operator.gt)
greater_equal = _comparison(lambda a, b: algebra.at_most(b, a), operator.ge)


def logical_and(a: Element, b: Element) -> Element:
    return False if a is False or b is False else minimum(a, b)


def logical_or(a: Element, b: Element) -> Element:
    return True if a is True or b is True else maximum(a, b)


def logical_not(a: Element) -> Element:
    return subtract(1, a)


def select(condition: Element, chosen: Element, otherwise: Element) -> Element:
    if isinstance(condition, int):
        return chosen if condition else otherwise
    if isinstance(chosen, (int, Expr)) and isinstance(otherwise, (int, Expr)):
        if isinstance(condition, Expr):
            return algebra.select(condition, chosen, otherwise)
        return chosen if chosen == otherwise else None
    return None


def negate(a: Element) -> Element:
    if isinstance(a, Ratio):
        return ratios.negate(a)
    return -a if isinstance(a, (int, float, Expr)) else None


def absolute(a: Element) -> Element:
    return abs(a) if isinstance(a := ratios.as_number(a), (int, float)) else maximum(a, negate(a))


def sign(a: Element) -> Element:
    if isinstance(a := ratios.as_number(a), float):
        return math.copysign(1.0, a) if a > 0 or a < 0 else None
    return algebra.clamp(a, -1, 1) if isinstance(a, (int, Expr)) else None


def _rounding(
    floats: Callable[[float], int], sizes: Callable[[Size, Size], Size], thresholds: Thresholds = "wholes"
) -> Unary:
    def apply(a: Element) -> Element:
        if isinstance(a := ratios.as_number(a), Ratio):
            # One value of each sign that it may have shows on which sides of a threshold the result changes.
            samples = [1] * (algebra.highest(a.numerator) >= 0) + [-1] * (algebra.lowest(a.numerator) < 0)
            below, above = (
                thresholds == "halves" or any(floats(at + side) != at for at in samples)
                for side in (-0.5, 0.5)
            )
            if not is_reliable(a, thresholds, below=below, above=above):
                return None
            return Ratio(sizes(a.numerator, a.denominator)).bounded(
                ErrorBound(a.error.dtype, a.error.rewritable)
            )
        if isinstance(a, float) and math.isfinite(a):
            return math.copysign(floats(a), a)
        return a

    return apply


def _round_half_even(numerator: Size, denominator: Size) -> Size:
    twice, period = 2 * numerator + denominator, 2 * denominator
    return twice // period - algebra.equals(twice % (2 * period), period).indicator()


floor: Unary = _rounding(math.floor, operator.floordiv)
ceil = _rounding(math.ceil, algebra.ceil_divide)
truncate = _rounding(math.trunc, algebra.truncate_divide)
round_half_even = _rounding(round, _round_half_even, "halves")


def _to_integer(whole: Element, dtype: str) -> Element:
    """What becomes of a float that is out of range depends on the processor."""
    low, high = INTEGER_RANGES[dtype]
    if isinstance(whole, Ratio) and isinstance(size := whole.numerator, Expr):
        # In 32 bits or fewer, `fit` holds it to the same limit as any other size.
        return (
            fit(size, dtype) if high < 2**32 or assume_at_most(algebra.maximum(size, -size), high) else None
        )
    if isinstance(whole := ratios.as_number(whole), float):
        return int(whole) if low <= whole <= high else None
    return None


def cast(a: Element, source: str | None, target: str | None, *, rewritable: bool = False) -> Element:
    """`rewritable` says that an optimiser may rewrite the arithmetic on a float made from a size."""
    if source == target:
        return a
    if target == "bool":
        return not_equal(a, 0.0 if isinstance(a, (float, Ratio)) else 0)
    if target in INTEGER_RANGES:
        return fit(a, target) if isinstance(a, (int, Expr)) else _to_integer(truncate(a), target)
    if target not in FLOATS:
        return None
    if isinstance(a := ratios.as_number(a), float) or (isinstance(a, int) and abs(a) <= 2**53):
        return fit(float(a), target)
    if target not in WIDE_FLOATS:
        return None
    if isinstance(a, Ratio):
        return (exact := settled(a)) and ratios.converted(exact, target)
    return ratios.from_size(a, target, rewritable=rewritable) if isinstance(a, Expr) else None
