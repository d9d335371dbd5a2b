"""Arithmetic on single elements: numbers, symbolic sizes, and ratios of them.

Results are exact, or None. `dtypes.fit` then applies the dtype's own overflow and rounding.
"""

import math
import operator
from collections.abc import Callable
from typing import TypeAlias

from analyses.shapes import algebra
from analyses.shapes.algebra import Condition, Expr, Size
from analyses.shapes.facts import Element, Ratio
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES, fit
from analyses.shapes.values.ratios import exact_ratio, is_short, ratio, shifted

Unary: TypeAlias = Callable[[Element], Element]
Binary: TypeAlias = Callable[[Element, Element], Element]

_MAX_SYMBOLIC_POWER = 4


def binary(
    sizes: Callable[[Size, Size], Element] | None = None,
    floats: Callable[[float, float], Element] | None = None,
    ratios: Callable[[Ratio, Ratio], Element] | None = None,
) -> Binary:
    """An operation from its cases. One that is left out, or that raises as `1 // 0` does, is unknown."""

    def apply(a: Element, b: Element) -> Element:
        try:
            if isinstance(a, (int, Expr)) and isinstance(b, (int, Expr)):
                return sizes(a, b) if sizes else None
            if isinstance(a, float) and isinstance(b, float):
                return floats(a, b) if floats else None
        except (ArithmeticError, ValueError):
            return None
        left, right = exact_ratio(a), exact_ratio(b)
        return ratios(left, right) if ratios and left and right else None

    return apply


def _on_numerators(operation: Callable[[Size, Size], Size]) -> Callable[[Ratio, Ratio], Element]:
    return lambda a, b: ratio(
        operation(a.numerator * b.denominator, b.numerator * a.denominator), a.denominator * b.denominator
    )


def _multiply_ratios(a: Ratio, b: Ratio) -> Element:
    if not (is_short(a.numerator) and is_short(b.numerator)):
        return None
    return ratio(a.numerator * b.numerator, a.denominator * b.denominator)


def _divide_ratios(a: Ratio, b: Ratio) -> Ratio | None:
    return ratio(a.numerator * b.denominator, a.denominator * b.numerator)


def _power(base: Size, exponent: Size) -> Element:
    limit = 64 if isinstance(base, int) else _MAX_SYMBOLIC_POWER
    return math.prod([base] * exponent) if isinstance(exponent, int) and 0 <= exponent <= limit else None


def _ordered(pick: Callable[[float, float], float]) -> Callable[[float, float], Element]:
    """Runtimes differ on NaN and on the sign of zero."""
    return lambda a, b: pick(a, b) if a < b or b < a or (a == b != 0) else None


def _comparison(sizes: Callable[[Size, Size], Condition], floats: Callable[[float, float], bool]) -> Binary:
    return binary(
        lambda a, b: sizes(a, b).indicator(),
        floats,
        lambda a, b: sizes(a.numerator * b.denominator, b.numerator * a.denominator).indicator(),
    )


def add(a: Element, b: Element) -> Element:
    exact = _add(a, b)
    return shifted(a, b) or shifted(b, a) if exact is None else exact


def subtract(a: Element, b: Element) -> Element:
    exact = _subtract(a, b)
    return shifted(a, negate(b)) if exact is None and isinstance(b, float) else exact


_add = binary(operator.add, operator.add, _on_numerators(operator.add))
_subtract = binary(operator.sub, operator.sub, _on_numerators(operator.sub))
multiply = binary(operator.mul, operator.mul, _multiply_ratios)
divide = binary(algebra.truncate_divide, operator.truediv, _divide_ratios)
"""As in C: integers round towards zero."""
floor_divide = binary(operator.floordiv, None, lambda a, b: floor(_divide_ratios(a, b)))
floor_modulo = binary(
    operator.mod, None, _on_numerators(lambda a, b: a % b if b else algebra.unknown(-math.inf))
)
truncate_modulo = binary(lambda a, b: a - b * algebra.truncate_divide(a, b), math.fmod)
maximum = binary(algebra.maximum, _ordered(max), _on_numerators(algebra.maximum))
minimum = binary(algebra.minimum, _ordered(min), _on_numerators(algebra.minimum))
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
        return a._replace(numerator=-a.numerator)
    return -a if isinstance(a, (int, float, Expr)) else None


def absolute(a: Element) -> Element:
    return abs(a) if isinstance(a, (int, float)) else maximum(a, negate(a))


def sign(a: Element) -> Element:
    if isinstance(a, float):
        return math.copysign(1.0, a) if a > 0 or a < 0 else None
    return algebra.clamp(a, -1, 1) if isinstance(a, (int, Expr)) else None


def _rounding(floats: Callable[[float], int], ratios: Callable[[Size, Size], Size]) -> Unary:
    def apply(a: Element) -> Element:
        if isinstance(a, Ratio):
            return Ratio(ratios(a.numerator, a.denominator))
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
round_half_even = _rounding(round, _round_half_even)


def cast(a: Element, source: str | None, target: str | None) -> Element:
    if source == target:
        return a
    if target == "bool":
        return not_equal(a, 0.0 if isinstance(a, (float, Ratio)) else 0)
    if target in INTEGER_RANGES:
        whole = truncate(a)
        if isinstance(whole, float):  # out of range, the result depends on the processor
            low, high = INTEGER_RANGES[target]
            return int(whole) if low <= whole <= high else None
        return fit(whole.numerator if isinstance(whole, Ratio) else whole, target)
    if target not in FLOATS:
        return None
    if isinstance(a, (int, float)):
        return fit(float(a), target) if isinstance(a, float) or abs(a) <= 2**53 else None
    if target not in ("float32", "float64"):
        return None
    return Ratio(a) if isinstance(a, Expr) else exact_ratio(a)
