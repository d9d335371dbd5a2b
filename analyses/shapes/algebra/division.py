"""`//` and `%` as in Python. Division by zero fails at run time, so a divisor is taken not to be zero."""

from __future__ import annotations

from functools import lru_cache
from math import gcd, inf

from analyses.shapes.algebra import bounds, expression, extrema
from analyses.shapes.algebra.terms import (
    Monomial,
    Terms,
    add,
    floor_bound,
    multiply,
    precedence,
    scale,
    without,
)


@lru_cache(maxsize=4096)
def floor_divide(dividend: expression.Size, divisor: expression.Size) -> expression.Size:
    if isinstance(divisor, int):
        if isinstance(dividend, int):
            return dividend // divisor
        return _divide_by_number(dividend.terms, divisor)
    if (quotient := _exact_quotient(expression.terms_of(dividend), divisor.terms)) is not None:
        return expression.from_terms(quotient)
    top, bottom = _cancel(expression.terms_of(dividend), divisor.terms)
    if isinstance(bottom, int):
        return top // bottom
    if bounds.highest(top) < 0 <= bounds.lowest(top + bottom):
        return -1
    if bounds.lowest(top) < 0 or bottom.low < 0:
        return expression.apply("//", (top, bottom), -inf, inf)
    if bounds.lowest(bottom - top) > 0:
        return 0
    low = int(bounds.lowest(top - bottom) >= 0)
    return expression.apply("//", (top, bottom), low, floor_bound(bounds.highest(top), int(bottom.low) or 1))


def modulo(dividend: expression.Size, divisor: expression.Size) -> expression.Size:
    """By a number it is written with `//`, so that `2 * (n // 2) + n % 2` is `n` with no further rule."""
    quotient = floor_divide(dividend, divisor)
    remainder = dividend - divisor * quotient
    left = expression.application_in(quotient, "//")
    if isinstance(divisor, int) or remainder == 0 or not left or isinstance(left.arguments[1], int):
        return remainder
    low, high = (0, divisor.high - 1) if divisor.low >= 0 else (-inf, inf)
    return expression.apply("%", (dividend, divisor), low, high)


def ceil_divide(dividend: expression.Size, divisor: expression.Size) -> expression.Size:
    """The quotient rounded up."""
    if bounds.lowest(divisor) < 0:
        return -(-dividend // divisor)
    if isinstance(divisor, int):
        return (dividend + (divisor - 1)) // divisor
    return dividend // divisor if dividend % divisor == 0 else (dividend - 1) // divisor + 1


def truncate_divide(dividend: expression.Size, divisor: expression.Size) -> expression.Size:
    """The quotient rounded towards zero, as in C."""
    if bounds.highest(divisor) < 0:
        return -truncate_divide(dividend, -divisor)
    if bounds.lowest(divisor) < 0:
        return expression.unknown(-inf)
    if bounds.lowest(dividend) >= 0 or dividend % divisor == 0:
        return dividend // divisor
    return extrema.maximum(dividend, 0) // divisor - extrema.maximum(-dividend, 0) // divisor


@lru_cache(maxsize=4096)
def without_halves(size: expression.Size) -> expression.Size:
    """The same size with each `(x + d) // (2 * d)` written as `x // d - x // (2 * d)`.

    That is harder to read, but then `n - n // 2` and `(n + 1) // 2` are one expression.
    """
    total: expression.Size = 0
    for monomial, coefficient in expression.terms_of(size).items():
        product: expression.Size = coefficient
        for atom in monomial:
            factor = expression.from_terms({(atom,): 1})
            if quotient := expression.application_in(factor, "//"):
                dividend, divisor = quotient.arguments
                half = divisor // 2 if isinstance(divisor, int) and divisor % 2 == 0 else 0
                if 0 < half <= expression.terms_of(dividend).get((), 0):
                    factor = without_halves((dividend - half) // half) - (dividend - half) // divisor
            product *= factor
        total += product
    return total


def _divide_by_number(terms: Terms, divisor: int) -> expression.Size:
    if divisor < 0:
        terms, divisor = scale(terms, -1), -divisor
    carry, constant = divmod(terms.get((), 0), divisor)
    rest = {monomial: c for monomial, c in terms.items() if monomial and c % divisor}
    exact = {monomial: c // divisor for monomial, c in terms.items() if monomial and not c % divisor}
    whole = expression.from_terms(add(exact, expression.terms_of(carry)))
    if not rest:
        return whole
    common = gcd(divisor, *rest.values())
    rest = add({m: c // common for m, c in rest.items()}, expression.terms_of(constant // common))
    divisor //= common
    if inner := _inner_quotient(rest):
        # (x // a + y) // d is (x + a * y) // (a * d)
        monomial, dividend, inner_divisor = inner
        del rest[monomial]
        return whole + _divide_by_number(add(dividend, rest, inner_divisor), inner_divisor * divisor)
    if rest[min(rest, key=precedence)] < 0:
        return whole - _divide_by_number(add({(): divisor - 1}, rest, -1), divisor)
    top = expression.from_terms(rest)
    low, high = floor_bound(bounds.lowest(top), divisor), floor_bound(bounds.highest(top), divisor)
    return whole + expression.apply("//", (top, divisor), low, high)


def _inner_quotient(terms: Terms) -> tuple[Monomial, Terms, int] | None:
    for monomial in sorted(terms, key=precedence):
        if terms[monomial] == 1 and (quotient := expression.quotient_by_number(monomial)):
            return monomial, *quotient
    return None


def _exact_quotient(dividend: Terms, divisor: Terms) -> Terms | None:
    """Long division, if it leaves nothing."""
    lead = min(divisor, key=precedence)
    quotient: Terms = {}
    while dividend:
        top = min(dividend, key=precedence)
        monomial = without(top, lead)
        coefficient, left = divmod(dividend[top], divisor[lead])
        if monomial is None or left or monomial in quotient:
            return None
        quotient[monomial] = coefficient
        dividend = add(dividend, multiply({monomial: coefficient}, divisor), -1)
    return quotient


def _cancel(dividend: Terms, divisor: Terms) -> tuple[expression.Size, expression.Size]:
    """Both sides without the factors that they share."""
    content = gcd(*divisor.values())
    primitive = {monomial: coefficient // content for monomial, coefficient in divisor.items()}
    if (quotient := _exact_quotient(dividend, primitive)) is not None:
        return expression.from_terms(quotient), content
    factors: list[Terms] = [{(atom,): 1} for atom in next(iter(divisor))]
    factors.append({(): gcd(content, *dividend.values())})
    for factor in factors:
        top, bottom = _exact_quotient(dividend, factor), _exact_quotient(divisor, factor)
        if top is not None and bottom is not None:
            dividend, divisor = top, bottom
    return expression.from_terms(dividend), expression.from_terms(divisor)
