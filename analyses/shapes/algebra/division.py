"""Quotients that round otherwise than `//` does."""

from functools import lru_cache
from math import inf

from analyses.shapes.algebra.expression import (
    Size,
    application_in,
    from_terms,
    highest,
    lowest,
    terms_of,
    unknown,
)
from analyses.shapes.algebra.extrema import maximum


def ceil_divide(dividend: Size, divisor: Size) -> Size:
    """The quotient rounded up."""
    if lowest(divisor) < 0:
        return -(-dividend // divisor)
    if isinstance(divisor, int):
        return (dividend + (divisor - 1)) // divisor
    return dividend // divisor if dividend % divisor == 0 else (dividend - 1) // divisor + 1


def truncate_divide(dividend: Size, divisor: Size) -> Size:
    """The quotient rounded towards zero, as in C."""
    if highest(divisor) < 0:
        return -truncate_divide(dividend, -divisor)
    if lowest(divisor) < 0:
        return unknown(-inf)
    if lowest(dividend) >= 0 or dividend % divisor == 0:
        return dividend // divisor
    return maximum(dividend, 0) // divisor - maximum(-dividend, 0) // divisor


@lru_cache(maxsize=4096)
def without_halves(size: Size) -> Size:
    """The same size with each `(x + d) // (2 * d)` written as `x // d - x // (2 * d)`.

    That is harder to read, but then `n - n // 2` and `(n + 1) // 2` are one expression.
    """
    total: Size = 0
    for monomial, coefficient in terms_of(size).items():
        product: Size = coefficient
        for atom in monomial:
            factor = from_terms({(atom,): 1})
            if quotient := application_in(factor, "//"):
                dividend, divisor = quotient.arguments
                half = divisor // 2 if isinstance(divisor, int) and divisor % 2 == 0 else 0
                if 0 < half <= terms_of(dividend).get((), 0):
                    factor = without_halves((dividend - half) // half) - (dividend - half) // divisor
            product *= factor
        total += product
    return total
