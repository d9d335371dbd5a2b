"""Dtypes, shapes and constants as TensorFlow encodes them."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from graph.attributes import Scalar, TensorType
from graph.errors import GraphError
from graph.limits import MAX_RANK
from graph.wire import read_varint

_NAMES = """float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16
qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 float8_e5m2 float8_e4m3fn
float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2 float4_e2m1fn"""
_REFERENCE = 100

DTYPES: Final = {
    number + offset: name for number, name in enumerate(_NAMES.split(), 1) for offset in (0, _REFERENCE)
}
"""The name for each DataType number. A reference dtype has its base name."""


class _Encoding(NamedTuple):
    code: str
    """The `struct` code of a number in `tensor_content`."""
    field: str
    """The typed list that is used when there is no `tensor_content`."""


_ENCODINGS = {
    "bool": _Encoding("?", "bool_val"),
    "int8": _Encoding("b", "int_val"),
    "int16": _Encoding("h", "int_val"),
    "int32": _Encoding("i", "int_val"),
    "int64": _Encoding("q", "int64_val"),
    "uint8": _Encoding("B", "int_val"),
    "uint16": _Encoding("H", "int_val"),
    "uint32": _Encoding("I", "uint32_val"),
    "uint64": _Encoding("Q", "uint64_val"),
    "float16": _Encoding("H", "half_val"),
    "bfloat16": _Encoding("H", "half_val"),
    "float32": _Encoding("f", "float_val"),
    "float64": _Encoding("d", "double_val"),
    "complex64": _Encoding("f", "scomplex_val"),
    "complex128": _Encoding("d", "dcomplex_val"),
}
_ENCODINGS |= {"q" + name: _ENCODINGS[name] for name in ("int8", "int16", "int32", "uint8", "uint16")}


def decode_shape(shape: Any) -> TensorType:
    if shape.unknown_rank:
        return TensorType()
    return TensorType(
        None, tuple([axis.size if axis.size >= 0 else axis.name or None for axis in _axes(shape)])
    )


def _axes(shape: Any) -> list[Any]:
    axes: list[Any] = shape.dim[:]
    if len(axes) > MAX_RANK:
        raise GraphError(f"a shape has rank {len(axes)}, and the limit is {MAX_RANK}")
    return axes


def constant_shape(tensor: Any) -> tuple[int, ...]:
    shape = tensor.tensor_shape
    sizes = tuple([axis.size for axis in _axes(shape)])
    if shape.unknown_rank or (sizes and min(sizes) < 0):
        raise GraphError("a constant's shape has an unknown size")
    return sizes


def decode_elements(tensor: Any, count: int) -> tuple[Scalar, ...] | None:
    """A TensorProto's elements, or None for a dtype whose elements we do not read."""
    dtype, content = DTYPES.get(tensor.dtype), tensor.tensor_content
    if count == 0:
        return ()
    if dtype == "string":
        return _strings(content, count) if content else _padded(tensor.string_val[:count] or [b""], count)
    if dtype not in _ENCODINGS:
        return None
    code, field = _ENCODINGS[dtype]
    parts = 2 if dtype.startswith("complex") else 1
    if content:
        layout = struct.Struct(f"<{count * parts}{code}")
        if len(content) != layout.size:
            raise GraphError(f"a constant of {count} {dtype} has {len(content)} bytes, not {layout.size}")
        numbers: Sequence[Any] = layout.unpack(content)
    else:
        numbers = _narrowed(getattr(tensor, field)[: count * parts], code)
    if not numbers[parts - 1 :]:
        numbers = struct.unpack(f"<{parts}{code}", bytes(parts * struct.calcsize(code)))
    return _padded(_interpreted(numbers, dtype), count)


def _narrowed(numbers: Sequence[Any], code: str) -> Sequence[Any]:
    """Narrow integers are listed as int32, and wrap around as a C cast does."""
    if code not in "bBhH":
        return numbers
    span = 1 << 8 * struct.calcsize(code)
    lowest = -span // 2 if code.islower() else 0
    return [(number - lowest) % span + lowest for number in numbers]


def _interpreted(numbers: Sequence[Any], dtype: str) -> Sequence[Scalar]:
    if dtype == "float16":
        return [struct.unpack("<e", struct.pack("<H", bits))[0] for bits in numbers]
    if dtype == "bfloat16":
        return [struct.unpack("<f", struct.pack("<I", bits << 16))[0] for bits in numbers]
    if dtype.startswith("complex"):
        return list(map(complex, numbers[::2], numbers[1::2]))
    return numbers


def _padded(listed: Sequence[Scalar], count: int) -> tuple[Scalar, ...]:
    return (*listed, *[listed[-1]] * (count - len(listed)))


def _strings(content: bytes, count: int) -> tuple[bytes, ...]:
    """All the lengths come first, as varints, and then all the bytes."""
    lengths: list[int] = []
    position = 0
    while position < len(content) and len(lengths) < count:
        length, position = read_varint(content, position)
        lengths.append(length)
    if len(lengths) < count or min(lengths) < 0 or position + sum(lengths) != len(content):
        raise GraphError(f"a constant's bytes do not hold {count} strings")
    return tuple(content[position : (position := position + length)] for length in lengths)
