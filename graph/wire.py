"""A look at the fields of an encoded protobuf message that copies nothing and needs no schema."""

from collections.abc import Iterator
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

VARINT, DELIMITED = 0, 2
FIXED_WIDTHS = {1: 8, 5: 4}
_FIELDS_SEARCHED = 1000


def read_varint(encoded: bytes | memoryview | mmap, position: int) -> tuple[int, int]:
    """The number at a position, and the position after it. The number is -1 if it does not end."""
    if position < len(encoded) and (first := encoded[position]) < 0x80:
        return first, position + 1
    value = 0
    for index, byte in enumerate(encoded[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    return -1, len(encoded)


def varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def _fields(encoded: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    position = 0
    while position < len(encoded):
        tag, position = read_varint(encoded, position)
        if tag & 7 in FIXED_WIDTHS:
            position += FIXED_WIDTHS[tag & 7]
            yield tag >> 3, 0
            continue
        number, position = read_varint(encoded, position)
        if tag < 8 or number < 0 or tag & 7 not in (VARINT, DELIMITED):
            return
        yield tag >> 3, number if tag & 7 == VARINT else encoded[position : (position := position + number)]


def peek(encoded: bytes | memoryview, *path: int) -> int | memoryview | None:
    """The first value at a path of field numbers, as far as it is there. Looks only at the leading fields."""
    found: int | memoryview | None = memoryview(encoded)
    for wanted in path:
        if not isinstance(found, memoryview):
            return None
        leading = islice(_fields(found), _FIELDS_SEARCHED)
        found = next((value for number, value in leading if number == wanted), None)
    return found


def peek_file(path: Path) -> memoryview:
    """A file's bytes. Only the few pages that are looked at are read."""
    with path.open("rb") as file:
        return memoryview(mmap(file.fileno(), 0, access=ACCESS_READ) if path.stat().st_size else b"")


def peek_bytes(encoded: bytes | memoryview, *path: int) -> memoryview:
    found = peek(encoded, *path)
    return found if isinstance(found, memoryview) else memoryview(b"")
