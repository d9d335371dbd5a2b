"""Arithmetic on floats that are computed from sizes, as in `int(float(h) * 0.5)`.

Each result is the exact rational value, with a bound on how far a run may be from it (`facts.ErrorBound`).
The bound holds in any order of evaluation, and if a division by a number multiplies by its reciprocal.
No limit on the sizes is assumed until a result is relied on, which `rounding` decides.

An operand is a `Ratio` or a literal, which is a plain float. One of the two must be a `Ratio`.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from analyses.shapes.algebra import Size, differs, highest, lowest, maximum
from analyses.shapes.algebra.expression import terms_of
from analyses.shapes.facts import Element, ErrorBound, Ratio
from analyses.shapes.values.dtypes import capacity, round_float
from analyses.shapes.values.rounding import MAX_ROUNDINGS, settled

Operand: TypeAlias = Ratio | float

_MAX_NUMERATOR = 127
"""A literal is read as a fraction with at most this numerator. More leaves no room for sizes of 2**16."""
_MAX_SCALE = 2**62
"""Scales stay within this factor of 1, so that no order of evaluation overflows or underflows."""


def from_size(size: Size, dtype: str, *, rewritable: bool = False) -> Ratio:
    """An integer cast to float32 or float64."""
    return _measured(Ratio(size).bounded(ErrorBound(dtype, rewritable)))


def from_literal(number: float, dtype: str, *, rewritable: bool = False) -> Ratio | None:
    if not math.isfinite(number):
        return None
    value, error = meant_by(number, dtype), ErrorBound(dtype, rewritable)
    if value == number:
        return _measured(Ratio(value.numerator, value.denominator).bounded(error))
    error = error._replace(magnitude=1, unit=abs(value), roundings=1, below=True, above=True)
    return Ratio(value.numerator, value.denominator, False).bounded(error)


@lru_cache(maxsize=1024)
def meant_by(number: float, dtype: str) -> Fraction:
    """A literal such as 0.8 stands for 4/5, rounded once. Any other is taken as it is stored."""
    stored = Fraction(number)
    inverse = (1 / stored).limit_denominator(_MAX_NUMERATOR) if stored else stored
    return 1 / inverse if abs(stored * inverse - 1) * capacity(dtype) <= 1 else stored


def converted(x: Ratio, dtype: str) -> Ratio:
    """A settled ratio in another dtype, which may need a lower limit."""
    return _measured(x.bounded(x.error._replace(dtype=dtype)))


def as_number(element: Element) -> Element:
    """A plain float in place of a ratio that is one."""
    return element.number if isinstance(element, Ratio) and element.number is not None else element


def observed_as(number: Element, ratio: Element) -> Element:
    """The result of one op on plain floats: `number` as it stands, and `ratio` in further arithmetic."""
    if not isinstance(number, float):
        return ratio
    if not math.isfinite(number):
        return number
    if not isinstance(ratio, Ratio):
        ratio = Ratio(*number.as_integer_ratio(), exact=False)
    return ratio.bounded(ratio.error._replace(observed=number))


def negate(x: Ratio) -> Ratio:
    error, observed = x.error, x.error.observed
    error = error._replace(
        below=error.above, above=error.below, observed=None if observed is None else -observed
    )
    return Ratio(-x.numerator, x.denominator, x.exact).bounded(error)


def add(a: Operand, b: Operand) -> Ratio | None:
    total = combine(lambda x, y: x + y, a, b)
    for term, literal in ((a, b), (b, a)):
        if total and isinstance(term, Ratio) and isinstance(literal, float) and (2 * literal).is_integer():
            # This takes wholes and halves to wholes and halves, with no new rounding there.
            return total.bounded(total.error._replace(below=term.error.below, above=term.error.above))
    return total


def combine(operation: Callable[[Size, Size], Size], a: Operand, b: Operand) -> Ratio | None:
    """An operation on the numerators over one denominator, whose error is at most the sum of theirs."""
    if not (operands := _operands(a, b)):
        return None
    x, y = operands
    x_units, y_units = (x.error.unit / y.error.unit).as_integer_ratio()
    magnitude = x.error.magnitude * x_units + y.error.magnitude * y_units
    # x + x becomes 2 * x, and a * x + b * x may become (a + b) * x.
    error = _joined(x, y, is_product=x[:2] == y[:2] or not (isinstance(a, float) or isinstance(b, float)))
    return _ratio(
        operation(x.numerator * y.denominator, y.numerator * x.denominator),
        x.denominator * y.denominator,
        x.exact and y.exact,
        error._replace(magnitude=magnitude, unit=y.error.unit / y_units),
    )


def remainder(operation: Callable[[Size, Size], Size], a: Operand, b: Operand) -> Ratio | None:
    """The least error can change a remainder by the whole divisor, and a float modulo 0 is NaN."""
    if not (operands := _operands(a, b)) or not differs(operands[1].numerator, 0).holds:
        return None
    result = combine(operation, a, b)
    return result and settled(result)


def multiply(a: Operand, b: Operand) -> Ratio | None:
    if isinstance(a, float):
        a, b = b, a
    if not (operands := _operands(a, b)):
        return None
    x, y = operands
    if isinstance(b, float) and b and (value := _value(y)):
        return _product(x, y, [Fraction(b) / value], is_shift=_is_power_of_two(Fraction(b)))
    return _product(x, y, ())


def divide(a: Operand, b: Operand, *, as_written: bool = False) -> Ratio | None:
    """`as_written` is for a division inside a kernel, which no optimiser turns into a product."""
    if not (operands := _operands(a, b)):
        return None
    x, y = operands
    if (value := _value(y)) is None:
        return _over_size(x, y)
    is_exact = y.exact and highest(y.error.magnitude) <= capacity(y.error.dtype)
    # After a cancellation, the divisor's error may be any share of it.
    if not value or (not is_exact and terms_of(y.error.magnitude) != {(): abs(value) / y.error.unit}):
        return None
    gains: list[Fraction] = []
    if isinstance(b, float) or (is_exact and not y.error.is_product):
        stored = b if isinstance(b, float) else float(value)
        gains.append(value / Fraction(stored))
        if (x.error.rewritable or y.error.rewritable) and not as_written:
            gains.append(value * Fraction(round_float(1 / stored, y.error.dtype) or 0))
    error = y.error._replace(magnitude=1, unit=1 / abs(value), roundings=y.error.roundings + 1)
    inverse = _ratio(value.denominator, value.numerator, is_exact and _is_power_of_two(value), error)
    return inverse and _product(x, inverse, gains, is_shift=inverse.exact and isinstance(b, float))


def _over_size(x: Ratio, y: Ratio) -> Ratio | None:
    """One correctly rounded division of exact operands. A symbolic denominator ends all arithmetic."""
    top, bottom = x.numerator * y.denominator, x.denominator * y.numerator
    if not (x.exact and y.exact) or x.error.is_product or y.error.is_product or lowest(bottom) < 1:
        return None
    magnitude = maximum(top, -top, x.error.magnitude, y.error.magnitude)
    error = _joined(x, y, is_product=True)._replace(magnitude=magnitude, below=False, above=False)
    if top % bottom == 0:
        return _bounded(top // bottom, 1, not error.rewritable, error)
    return Ratio(top, bottom, False).bounded(error)


def _product(x: Ratio, y: Ratio, gains: Sequence[Fraction], *, is_shift: bool = False) -> Ratio | None:
    """`gains` has, for each way to evaluate a product with a number, the factor that it uses over `y`."""
    numerator = x.numerator * y.numerator
    error = _joined(x, y, is_product=not is_shift)._replace(
        magnitude=x.error.magnitude * y.error.magnitude, unit=x.error.unit * y.error.unit
    )
    if gains and x.exact and not x.error.is_product:
        # There is one rounding, which restores a whole or a half that is missed by less than half a step.
        slack = Fraction(1, 2 * capacity(error.dtype))
        shrinks, grows = min(gains) < 1 - slack, max(gains) > 1 + slack
        positive, negative = highest(numerator) > 0, lowest(numerator) < 0
        error = error._replace(
            below=(shrinks and positive) or (grows and negative),
            above=(grows and positive) or (shrinks and negative),
        )
    return _ratio(numerator, x.denominator * y.denominator, x.exact and y.exact, error)


def _joined(x: Ratio, y: Ratio, *, is_product: bool) -> ErrorBound:
    """What one more operation on both leaves of their bounds, but for the magnitude and the unit."""
    rewritable, rounded = x.error.rewritable or y.error.rewritable, not (x.exact and y.exact)
    return ErrorBound(
        x.error.dtype,
        rewritable,
        is_product=rewritable and (is_product or x.error.is_product or y.error.is_product),
        roundings=x.error.roundings + y.error.roundings + 1,
        below=rounded,
        above=rounded,
    )


def _operands(a: Operand, b: Operand) -> tuple[Ratio, Ratio] | None:
    dtype = next(each.error.dtype for each in (a, b) if isinstance(each, Ratio))

    def operand(given: Operand) -> Ratio | None:
        if isinstance(given, float):
            return from_literal(given, dtype)
        if not isinstance(given.denominator, int):
            return None
        return given if given.error.magnitude else _measured(given) if given.exact else None

    x, y = operand(a), operand(b)
    return (x, y) if x and y else None


def _measured(x: Ratio) -> Ratio:
    """An exact float as the start of a computation. Its trailing zeros take up no precision."""
    assert isinstance(x.denominator, int)
    content = math.gcd(*terms_of(x.numerator).values()) or 1
    power = content & -content
    top = x.numerator // power
    return x.bounded(x.error._replace(magnitude=maximum(top, -top), unit=Fraction(power, x.denominator)))


def _ratio(numerator: Size, denominator: Size, exact: bool, error: ErrorBound) -> Ratio | None:
    """In lowest terms, over a positive number."""
    assert isinstance(denominator, int)
    largest = max(lowest(error.magnitude), 1) * error.unit
    if error.roundings > MAX_ROUNDINGS or error.unit * _MAX_SCALE < 1 or largest > _MAX_SCALE:
        return None
    common = math.gcd(denominator, *terms_of(numerator).values()) * (1 if denominator > 0 else -1)
    return _bounded(numerator // common, denominator // common, exact, error)


def _bounded(numerator: Size, denominator: Size, exact: bool, error: ErrorBound) -> Ratio:
    """An exact constant reads as its value, but large terms may have been rounded before they cancelled."""
    may_round = not isinstance(error.magnitude, int) or error.magnitude > capacity(error.dtype)
    is_doubtful = isinstance(numerator, int) and may_round
    return Ratio(numerator, denominator, exact and not is_doubtful).bounded(error)


def _value(x: Ratio) -> Fraction | None:
    top, bottom = x[:2]
    return Fraction(top, bottom) if isinstance(top, int) and isinstance(bottom, int) else None


def _is_power_of_two(number: Fraction) -> bool:
    return (number.numerator * number.denominator).bit_count() == 1
