"""Cuts the weights out of an encoded model by stepping over them, so that they are never even paged in."""

from collections.abc import Mapping
from typing import Final

from graph.errors import GraphError
from graph.limits import MAX_NESTING
from graph.onnx.views import DAMAGED
from graph.wire import read_varint

HEAVY: Final = 1 << 16
"""Tensor data of more bytes than this is a weight. It leaves room for 4,096 elements of any dtype."""

# The fields through which each message can hold tensor data, by number.
_HOLDS: Final[Mapping[str, Mapping[int, str]]] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": dict.fromkeys((4, 5, 7, 9, 10, 11), "data"),
}
_VARINT, _DELIMITED = 0, 2
_FIXED_WIDTHS: Final = {1: 8, 5: 4}
_STORED_ELSEWHERE: Final = b"\x70\x01"  # data_location: EXTERNAL


def without_weights(encoded: memoryview, message: str) -> bytes:
    """The message with each weight marked as external data that has no location."""
    return b"".join(_pieces(encoded, message, 0, len(encoded), depth=0))


def _pieces(encoded: memoryview, message: str, start: int, end: int, depth: int) -> list[bytes]:
    holds = _HOLDS[message] if depth < MAX_NESTING + 5 else {}  # The reader refuses what lies deeper.
    pieces: list[bytes] = []
    kept = position = start
    while position < end:
        field = position
        tag, position = _read_varint(encoded, position, end)
        if tag & 7 == _DELIMITED:
            size, content = _read_varint(encoded, position, end)
            position = content + size
            if size > HEAVY and position <= end and (held := holds.get(tag >> 3)):
                pieces.append(bytes(encoded[kept:field]))
                kept = position
                if held == "data":
                    pieces.append(_STORED_ELSEWHERE)
                else:
                    inner = _pieces(encoded, held, content, position, depth + 1)
                    pieces += [_varint(tag), _varint(sum(map(len, inner))), *inner]
        elif tag & 7 == _VARINT:
            _, position = _read_varint(encoded, position, end)
        elif tag & 7 in _FIXED_WIDTHS:
            position += _FIXED_WIDTHS[tag & 7]
        else:
            raise GraphError(DAMAGED)
        if position > end or tag < 8:
            raise GraphError(DAMAGED)
    return [*pieces, bytes(encoded[kept:end])]


def _read_varint(encoded: memoryview, position: int, end: int) -> tuple[int, int]:
    if position < end and (first := encoded[position]) < 0x80:
        return first, position + 1
    value, position = read_varint(encoded, position)
    if value < 0 or position > end:
        raise GraphError(DAMAGED)
    return value, position


def _varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
