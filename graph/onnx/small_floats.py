"""The floats of 16 bits or fewer, as ONNX encodes them."""

from math import inf, ldexp, nan
from typing import Final, NamedTuple


class SmallFloat(NamedTuple):
    """Those that have infinities are as in IEEE 754."""

    exponent_bits: int
    fraction_bits: int
    bias: int
    nans: tuple[int, ...] = ()
    has_infinities: bool = False

    def value(self, pattern: int) -> float:
        upper, fraction = divmod(pattern, 1 << self.fraction_bits)
        is_negative, exponent = divmod(upper, 1 << self.exponent_bits)
        if pattern in self.nans:
            return nan
        if self.has_infinities and exponent + 1 == 1 << self.exponent_bits:
            size = nan if fraction else inf
        elif exponent or not self.fraction_bits:
            size = ldexp((1 << self.fraction_bits) + fraction, exponent - self.bias - self.fraction_bits)
        else:
            size = ldexp(fraction, 1 - self.bias - self.fraction_bits)
        return -size if is_negative else size


SMALL_FLOATS: Final = {
    "float16": SmallFloat(5, 10, 15, has_infinities=True),
    "bfloat16": SmallFloat(8, 7, 127, has_infinities=True),
    "float8_e4m3fn": SmallFloat(4, 3, 7, (0x7F, 0xFF)),
    "float8_e4m3fnuz": SmallFloat(4, 3, 8, (0x80,)),
    "float8_e5m2": SmallFloat(5, 2, 15, has_infinities=True),
    "float8_e5m2fnuz": SmallFloat(5, 2, 16, (0x80,)),
    "float8_e8m0fnu": SmallFloat(8, 0, 127, (0xFF,)),
    "float6_e2m3fn": SmallFloat(2, 3, 1),
    "float6_e3m2fn": SmallFloat(3, 2, 3),
    "float4_e2m1fn": SmallFloat(2, 1, 1),
}
