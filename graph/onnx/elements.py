"""The elements of a constant of any dtype, as `onnx.numpy_helper.to_array` gives them."""

import struct
from collections.abc import Sequence
from typing import Final, NamedTuple

from graph.attributes import Scalar
from graph.onnx.dtypes import DTYPES
from graph.onnx.views import View


class _Encoding(NamedTuple):
    bits: int
    code: str = ""
    """The `struct` code of an element, or of half a complex one, if there is such a code."""
    field: str = "int32_data"
    """The typed list that is used when there is no `raw_data`."""


ENCODINGS: Final = {
    "float32": _Encoding(32, "f", "float_data"),
    "float64": _Encoding(64, "d", "double_data"),
    "complex64": _Encoding(64, "f", "float_data"),
    "complex128": _Encoding(128, "d", "double_data"),
    "int64": _Encoding(64, "q", "int64_data"),
    "uint64": _Encoding(64, "Q", "uint64_data"),
    "uint32": _Encoding(32, "I", "uint64_data"),
    "int32": _Encoding(32, "i"),
    **dict.fromkeys(("int16", "uint16", "float16", "bfloat16"), _Encoding(16, "H")),
    **dict.fromkeys(("bool", "int8", "uint8"), _Encoding(8, "B")),
    **{name: _Encoding(8, "B") for name in DTYPES.values() if name.startswith("float8")},
    **dict.fromkeys(("float6_e2m3fn", "float6_e3m2fn"), _Encoding(6)),
    **dict.fromkeys(("int4", "uint4", "float4_e2m1fn"), _Encoding(4)),
    **dict.fromkeys(("int2", "uint2"), _Encoding(2)),
}


def decode_elements(tensor: View, raw: bytes | None, dtype: str, count: int) -> Sequence[Scalar]:
    """From `raw`, or else from the tensor's typed list. Bad data gives another count, or a ValueError."""
    if dtype == "string":
        strings: list[bytes] = tensor.string_data[:]
        return strings
    bits, code, field = ENCODINGS[dtype]
    if raw is None:
        numbers = getattr(tensor, field)[:]
        if bits in (2, 4):  # Each listed number is a byte of packed elements.
            numbers = _unpacked(bytes(number & 0xFF for number in numbers), bits, count)
    elif not code:
        numbers = _unpacked(raw, bits, count)
    elif len(raw) * 8 == count * bits:
        numbers = struct.unpack(f"<{len(raw) // struct.calcsize(code)}{code}", raw)
    else:
        raise ValueError("the bytes are too few or too many")
    if dtype.startswith("complex"):
        return [complex(*pair) for pair in zip(numbers[::2], numbers[1::2], strict=True)]
    return numbers if bits >= 32 and dtype != "uint32" else _interpreted(numbers, dtype, bits)


def _unpacked(raw: bytes, bits: int, count: int) -> list[int]:
    """Elements follow each other from the lowest bit on. Each comes with some of the bits above it."""
    starts = range(0, min(count * bits, len(raw) * 8 - bits + 1), bits)
    return [int.from_bytes(raw[start // 8 : start // 8 + 2], "little") >> start % 8 for start in starts]


def _interpreted(numbers: Sequence[int], dtype: str, bits: int) -> Sequence[Scalar]:
    """Only the lowest bits of each number count."""
    span = 1 << bits
    if "float" in dtype:
        from graph.onnx.small_floats import SMALL_FLOATS  # Few models have any.

        return [SMALL_FLOATS[dtype].value(number % span) for number in numbers]
    if dtype == "bool":
        return [number % span != 0 for number in numbers]
    lowest = 0 if dtype.startswith("u") else -span // 2
    return [(number - lowest) % span + lowest for number in numbers]
