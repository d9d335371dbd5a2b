"""What each dtype can hold, and how it overflows and rounds."""

import math
import struct
from typing import Final

from analyses.shapes.algebra import Expr
from analyses.shapes.facts import Element

INTEGER_RANGES: Final[dict[str, tuple[int, int]]] = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
SIGNIFICANT_BITS: Final = {"float16": 11, "bfloat16": 8, "float32": 24, "float64": 53}
FLOATS: Final = frozenset(SIGNIFICANT_BITS)
WIDE_FLOATS: Final = frozenset({"float32", "float64"})
_SIZE_HEADROOM = 2**11


def fit(element: Element, dtype: str | None) -> Element:
    """The element as this dtype stores it. Unknown for dtypes whose arithmetic is not modelled."""
    if dtype in INTEGER_RANGES:
        low, high = INTEGER_RANGES[dtype]
        if isinstance(element, int):
            return (element - low) % (high - low + 1) + low
        return element if isinstance(element, Expr) and _stays_within(element, low, high) else None
    if dtype in FLOATS and isinstance(element, float):
        # A runtime may pass 16-bit floats from op to op in float32, and so not round them.
        rounded = round_float(element, dtype)
        return rounded if dtype in WIDE_FLOATS or rounded == element or math.isnan(element) else None
    return element if dtype == "bool" or dtype in FLOATS else None


def capacity(dtype: str) -> int:
    """A float of this dtype holds every integer up to this one."""
    return 1 << SIGNIFICANT_BITS[dtype]


def round_float(number: float, dtype: str) -> float | None:
    """To nearest, ties to even. Subnormal results are unknown, since runtimes may flush them to zero."""
    if not math.isfinite(number) or not number:
        return number
    if abs(number) < {"float16": 2.0**-14, "float64": 2.0**-1022}.get(dtype, 2.0**-126):
        return None
    if dtype == "float64":
        return number
    try:
        single = struct.pack("<f", number)
        if dtype == "float16":
            return float(struct.unpack("<e", struct.pack("<e", *struct.unpack("<f", single)))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
    if dtype == "bfloat16":
        bits = int.from_bytes(single, "little")
        single = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).to_bytes(4, "little")
    return float(struct.unpack("<f", single)[0])


def _stays_within(size: Expr, low: int, high: int) -> bool:
    """Arithmetic on sizes is taken not to overflow 32 bits, unless its constants alone come close."""
    is_wide = high >= 2**31 - 1 and max(map(abs, size.terms.values())) <= high // _SIZE_HEADROOM
    if is_wide and low < 0:
        return True
    return low <= size.low and (is_wide or size.high <= high)
