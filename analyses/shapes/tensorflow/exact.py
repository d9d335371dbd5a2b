"""Arithmetic on numbers that equals a kernel's to the last bit, whatever its order and the processor.

Each function raises `ArithmeticError` where that is not sure. TensorFlow approximates the transcendental
functions, so they are not here.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from analyses.shapes.facts import Element
from analyses.shapes.values.dtypes import FLOATS, INTEGER_RANGES, SIGNIFICANT_BITS, fit, round_float


def stored(element: Element, dtype: str) -> Element:
    """Unlike `fit`, this rounds 16-bit floats too, as each of TensorFlow's kernels does."""
    return (
        round_float(element, dtype) if isinstance(element, float) and dtype in FLOATS else fit(element, dtype)
    )


def _rounded(number: float, dtype: str) -> float:
    if not isinstance(result := stored(number, dtype), (int, float)):
        raise ArithmeticError
    return result


def total(terms: Sequence[float], dtype: str) -> float:
    """Raises unless no partial sum, in any order, is rounded."""
    if dtype not in FLOATS:
        return _rounded(sum(terms), dtype)
    fractions = list(map(Fraction, terms))
    unit = min((Fraction(f.numerator & -f.numerator, f.denominator) for f in fractions if f), default=1)
    largest = sum(map(abs, fractions))
    if largest >= unit * 2 ** SIGNIFICANT_BITS[dtype] or math.isinf(_rounded(float(largest), dtype)):
        raise ArithmeticError
    return float(sum(fractions))


def product(factors: Sequence[float], dtype: str) -> float:
    """Raises unless no partial product, in any order, is rounded."""
    if dtype in FLOATS:
        numerators = [abs(Fraction(factor).numerator) for factor in factors if factor]
        extremes = (math.prod(pick(abs(f) or 1.0, 1.0) for f in factors) for pick in (min, max))
        significand = math.prod(n // (n & -n) for n in numerators)
        in_range = (0 < _rounded(float(extreme), dtype) < math.inf for extreme in extremes)
        if significand >> SIGNIFICANT_BITS[dtype] or not all(in_range):
            raise ArithmeticError
        return float(math.prod(factors))
    return math.prod(factors)


def mean(terms: Sequence[float], dtype: str) -> float:
    if dtype in FLOATS:
        return total(terms, dtype) / len(terms)
    if total(terms, dtype) != sum(terms):  # kernels add narrow integers in a wider type
        raise ArithmeticError
    return int(Fraction(int(sum(terms)), len(terms)))


def agreed_quotient(dtype: str, a: float, b: float) -> Element:
    """Grappler multiplies by the reciprocal of a constant divisor, unless it also knows the dividend."""
    quotient = _rounded(a / b, dtype)
    return (
        quotient if quotient == _rounded(a * _rounded(1 / b, dtype), dtype) or math.isnan(quotient) else None
    )


def _floor_modulo(dtype: str, a: float, b: float) -> float:
    remainder = math.fmod(a, b)
    return remainder + b if remainder and (b < 0) != (remainder < 0) else remainder


def _power(dtype: str, base: float, exponent: float) -> Element:
    """Even the square of a whole float may be off by a bit."""
    return pow(int(base), int(exponent), 2**64) if dtype in INTEGER_RANGES and exponent >= 0 else None


def _shift(dtype: str, amount: float) -> int:
    """Kernels clamp the amount to the width."""
    low, high = INTEGER_RANGES[dtype]
    return min(max(int(amount), 0), (high - low).bit_length() - 1)


def _unsigned(dtype: str, number: int) -> int:
    low, high = INTEGER_RANGES[dtype]
    return number % (high - low + 1)


def _rounded_quotient(rounding: Callable[[float], int], dtype: str, a: float, b: float) -> Element:
    return math.copysign(rounding(_rounded(a / b, dtype)), a / b) if dtype in FLOATS else None


def _plain(operation: Callable[..., Element]) -> Callable[..., Element]:
    return lambda dtype, *numbers: operation(*numbers)


def _bitwise(operation: Callable[..., Element]) -> Callable[..., Element]:
    return lambda dtype, *numbers: operation(*numbers) if dtype in INTEGER_RANGES else None


ELEMENTWISE: dict[str, Callable[..., Element]] = {
    "Sqrt": _plain(math.sqrt),
    "Reciprocal Inv": lambda dtype, a: 1 / a if dtype == "float64" else None,  # else it is approximated
    "Sign": lambda dtype, a: type(a)((a > 0) - (a < 0)) if a == a else None,
    "Relu": lambda dtype, a: max(a, type(a)(0)) if a == a else None,
    "Relu6": lambda dtype, a: min(max(a, type(a)(0)), type(a)(6)) if a == a else None,
    "Maximum": lambda dtype, a, b: max(a, b) if a <= b or b <= a else None,
    "Minimum": lambda dtype, a, b: min(a, b) if a <= b or b <= a else None,
    "IsFinite": _plain(math.isfinite),
    "IsInf": _plain(math.isinf),
    "IsNan": _plain(math.isnan),
    "FloorDiv": partial(_rounded_quotient, math.floor),
    "TruncateDiv": partial(_rounded_quotient, math.trunc),
    "FloorMod": lambda dtype, a, b: _floor_modulo(dtype, a, b) if dtype in FLOATS else None,
    "Pow": _power,
    "SquaredDifference": lambda dtype, a, b: _rounded(a - b, dtype) * _rounded(a - b, dtype),
    "DivNoNan": lambda dtype, a, b: a / b if b else 0.0,
    "MulNoNan": lambda dtype, a, b: a * b if b else 0.0,
    "Xdivy": lambda dtype, a, b: agreed_quotient(dtype, a, b) if a else 0.0,
    "AddN AccumulateNV2": lambda dtype, *terms: total(terms, dtype),
    "Invert": _bitwise(operator.invert),
    "BitwiseAnd": _bitwise(operator.and_),
    "BitwiseOr": _bitwise(operator.or_),
    "BitwiseXor": _bitwise(operator.xor),
    "LeftShift": lambda dtype, a, b: int(a) << _shift(dtype, b),
    "RightShift": lambda dtype, a, b: int(a) >> _shift(dtype, b),
    "PopulationCount": lambda dtype, a: _unsigned(dtype, a).bit_count(),
}


class Quantized(NamedTuple):
    """Integer codes, and the numbers for which the least and the greatest code stand."""

    codes: Sequence[int]
    low: float
    high: float

    @property
    def width(self) -> float:
        return _single(self.high - self.low)


def _single(number: float) -> float:
    return _rounded(number, "float32")


def _nearest(number: float) -> int:
    """C's `round`: halves go away from zero."""
    return int(math.copysign(math.floor(abs(number) + 0.5), number))


def _code(number: float, side: Quantized, bits: int) -> int:
    """How many steps above the least code a number lies."""
    scale = 2**bits / (side.width * (2**bits / (2**bits - 1)))
    return _nearest(number * scale) - _nearest(side.low * scale)


def quantized_product(x: Quantized, y: Quantized) -> Quantized:
    """Of 8-bit codes, as 32-bit codes."""
    x_zero, y_zero = _code(0, x, 8), _code(0, y, 8)
    step = _single(_single(x.width / 255) * _single(y.width / 255))
    codes = [(a - x_zero) * (b - y_zero) for a, b in zip(x.codes, y.codes)]
    return Quantized(codes, -step * 2**31, step * 2**31)


def quantized_sum(x: Quantized, y: Quantized) -> Quantized:
    """Of 8-bit codes, as 32-bit codes."""
    limit = max(abs(max(x.high, y.high)), abs(min(x.low, y.low))) * 2**14
    wide = Quantized((), -limit, limit)

    def widened(side: Quantized) -> list[int]:
        step = side.width * (256 / 255) / 256
        least = _single(_nearest(_single(side.low / _single(step))) * _single(step))
        first, second = (_code(_single(number), wide, 32) - 2**31 for number in (least, least + step))
        return [first + code * (second - first) for code in side.codes]

    return wide._replace(codes=[a + b for a, b in zip(widened(x), widened(y))])
