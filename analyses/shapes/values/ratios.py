"""Floats computed from sizes, as in `int(float(h) * 0.5)`.

They are exact ratios as long as float arithmetic is exact. That takes sizes below 2**24, and constants with
few significant bits; most others give an unknown, since their rounding can move a floor by one.
"""

import math
from typing import NamedTuple

from analyses.shapes.algebra import Size, lowest
from analyses.shapes.facts import Element, Ratio
from analyses.shapes.values.dtypes import round_float

_MAX_SIGNIFICAND = 255
_MAX_SCALE = 2**24
_MAX_SHIFT = 2**12
_MAX_NUMERATOR = 127
"""Times a size below 2**16, this is below 2**23, so rounding cannot carry a product to the next integer."""
HALF_STEP = 2**-25
"""A number that misses an integer by a smaller share than this rounds to it in float32."""


class _Decimal(NamedTuple):
    numerator: int
    denominator: int
    excess: float
    """The share by which the stored number is too large."""


def exact_ratio(element: Element) -> Ratio | None:
    """The element as a ratio on which further arithmetic is exact."""
    if isinstance(element, Ratio):
        return element if element.exact else None
    if not isinstance(element, float) or not math.isfinite(element):
        return None
    numerator, denominator = element.as_integer_ratio()
    if max(abs(numerator), denominator) > _MAX_SCALE or (denominator > 1 and not is_short(numerator)):
        return None
    return Ratio(numerator, denominator)


def shifted(quotient: Element, offset: Element) -> Ratio | None:
    """A rounded quotient plus a small whole number, as in `ceil(n / stride + 1)`."""
    if not (isinstance(quotient, Ratio) and isinstance(offset, float) and offset.is_integer()):
        return None
    numerator, denominator, _ = quotient
    if not isinstance(denominator, int) or max(abs(offset), 1) * denominator > _MAX_SHIFT:
        return None
    return Ratio(numerator + int(offset) * denominator, denominator, exact=False)


def decimal_behind(number: float) -> _Decimal | None:
    """A short fraction that float32 stores as this positive number."""
    for numerator in range(1, _MAX_NUMERATOR + 1):
        denominator = max(round(numerator / number), 1)
        if round_float(numerator / denominator, "float32") == number:
            return _Decimal(numerator, denominator, number * denominator / numerator - 1)
    return None


def times_decimal(size: Element, factor: Element) -> Ratio | None:
    """`size * 0.8` in float32, if the factor is stored so closely that whole products come out whole."""
    if not (isinstance(size, Ratio) and size.exact and size.denominator == 1):
        return None
    found = decimal_behind(factor) if isinstance(factor, float) and 0 < factor < math.inf else None
    if not found or abs(found.excess) >= HALF_STEP:
        return None
    product = ratio(size.numerator * found.numerator, found.denominator)
    return product and product._replace(exact=product.denominator == 1)


def is_short(factor: Size) -> bool:
    """Whether multiplying by it leaves room for the size's own bits."""
    return not isinstance(factor, int) or not factor or abs(factor) // (factor & -factor) <= _MAX_SIGNIFICAND


def ratio(numerator: Size, denominator: Size) -> Ratio | None:
    """In lowest terms, and exact if the denominator is then a power of two."""
    if isinstance(denominator, int) and denominator < 0:
        numerator, denominator = -numerator, -denominator
    if lowest(denominator) < 1:
        return None
    if numerator % denominator == 0:
        return Ratio(numerator // denominator)
    if not isinstance(denominator, int):
        return Ratio(numerator, denominator, exact=False)
    common = math.gcd(denominator, *([numerator] if isinstance(numerator, int) else numerator.terms.values()))
    denominator //= common
    return Ratio(numerator // common, denominator, exact=denominator.bit_count() == 1)
