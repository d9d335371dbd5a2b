"""Constant tensors from Python's own values."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from functools import partial
from math import inf, prod
from typing import TypeAlias

from graph.attributes import Formula, Scalar, Symbolic, TensorData, repeated
from graph.errors import GraphError
from graph.limits import MAX_RANK

ConstantValue: TypeAlias = "Scalar | str | Sequence[ConstantValue]"
"""A scalar, or lists of them nested to a rectangular shape."""

_ROUNDING_CODES = {"float16": "e", "float32": "f", "float64": "d"}
_INTEGER = re.compile(r"q?(u?)int(\d+)")


def checked_shape(shape: Sequence[int | str | None]) -> tuple[int | str | None, ...]:
    """A size of -1 is unknown, as it is in a model file."""
    if isinstance(shape, str) or len(shape) > MAX_RANK:
        raise GraphError(f"a shape is a list of at most {MAX_RANK} axes")
    for axis in shape:
        if not (axis is None or isinstance(axis, str) or (type(axis) is int and axis >= -1)):
            raise GraphError(f"an axis is a size, a name or None, not {axis!r}")
    return tuple(None if axis in (-1, "") else axis for axis in shape)


def input_shape(shape: Sequence[int | str | Symbolic | None]) -> tuple[int | str | None, ...]:
    return checked_shape(shape if isinstance(shape, str) else list(map(_input_axis, shape)))


def _input_axis(axis: int | str | Symbolic | None) -> int | str | None:
    if isinstance(axis, str):
        return Formula(axis)
    if isinstance(axis, int | None) or not hasattr(axis, "names"):
        return axis  # type: ignore[return-value]  # `checked_shape` refuses what is no axis
    formula = Formula(axis)
    formula.size = axis
    return formula


def tensor_data(
    value: ConstantValue, dtype: str | None, shape: Sequence[int] | None, integers: str
) -> TensorData:
    """With `shape`, a scalar fills it and a list is laid out in it. `integers` is the dtype of plain ints."""
    own_shape, leaves = _flatten(value)
    dtype = dtype or _natural_dtype(leaves, integers)
    sizes = own_shape if shape is None else known_sizes(shape)
    if own_shape and len(leaves) != prod(sizes):
        raise GraphError(f"{len(leaves)} elements do not fill the shape {list(sizes)}")
    converted = [_convert(leaf, dtype) for leaf in leaves]
    elements = tuple(element for element in converted if element is not None)
    known = elements if len(elements) == len(converted) else None
    return TensorData(dtype, sizes, partial(repeated, known, 1 if own_shape else prod(sizes)))


def known_sizes(shape: Sequence[int]) -> tuple[int, ...]:
    if not all(isinstance(axis, int) for axis in checked_shape(shape)):
        raise GraphError(f"a constant's shape has an unknown size: {list(shape)}")
    return tuple(shape)


def _flatten(value: ConstantValue) -> tuple[tuple[int, ...], list[Scalar | str]]:
    shape: list[int] = []
    level = [value]
    while rows := [row for row in level if isinstance(row, Sequence) and not isinstance(row, str | bytes)]:
        if len(rows) < len(level) or any(len(row) != len(rows[0]) for row in rows):
            raise GraphError("a constant's lists differ in length or depth")
        if len(shape) == MAX_RANK:
            raise GraphError(f"a constant has more than {MAX_RANK} axes")
        shape.append(len(rows[0]))
        level = [item for row in rows for item in row]
    leaves = [leaf for leaf in level if isinstance(leaf, Scalar | str)]
    if len(leaves) < len(level):
        raise GraphError("a constant is made of numbers, booleans or strings, in nested lists")
    return tuple(shape), leaves


def _natural_dtype(leaves: Sequence[Scalar | str], integers: str) -> str:
    for kind, dtype in ((str | bytes, "string"), (complex, "complex64"), (float, "float32")):
        if any(isinstance(leaf, kind) for leaf in leaves):
            return dtype
    if leaves and all(isinstance(leaf, bool) for leaf in leaves):
        return "bool"
    return (
        "int64"
        if any(isinstance(leaf, int) and not -(2**31) <= leaf < 2**31 for leaf in leaves)
        else integers
    )


def _convert(leaf: Scalar | str, dtype: str) -> Scalar | None:
    """None for a dtype whose rounding we do not know, so that no value is claimed."""
    if isinstance(leaf, str | bytes):
        if dtype == "string":
            return leaf.encode(errors="surrogateescape") if isinstance(leaf, str) else leaf
    elif dtype == "bool":
        if isinstance(leaf, bool):
            return leaf
    elif integer := _INTEGER.fullmatch(dtype):
        span = 1 << int(integer[2])
        lowest = 0 if integer[1] else -span // 2
        if isinstance(leaf, int) and lowest <= leaf < lowest + span:
            return int(leaf)
    elif dtype in ("complex64", "complex128"):
        code = "f" if dtype == "complex64" else "d"
        return complex(_rounded(leaf.real, code), _rounded(leaf.imag, code))
    elif dtype != "string" and not isinstance(leaf, complex):
        return _rounded(leaf, _ROUNDING_CODES[dtype]) if dtype in _ROUNDING_CODES else None
    raise GraphError(f"{leaf!r} is not a value of {dtype}")


def _rounded(number: float, code: str) -> float:
    try:
        return float(struct.unpack("<" + code, struct.pack("<" + code, number))[0])
    except (OverflowError, struct.error):
        return inf if number > 0 else -inf
