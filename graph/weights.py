"""Steps over the weights in an encoded model, so that they are never decoded, and seldom even read."""

import mmap
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Final, TypeAlias, TypeVar

from graph.errors import GraphError
from graph.limits import MAX_NESTING
from graph.wire import DELIMITED, FIXED_WIDTHS, VARINT, read_varint, varint

HEAVY: Final = 1 << 16
"""Tensor data of more bytes than this is a weight. It leaves room for 4,096 elements of any dtype."""

LARGE_FILE: Final = 1 << 26
"""Bytes from which the memory saved is worth the time that it takes to step over each node."""

Layout: TypeAlias = Mapping[str, Mapping[int, str]]
"""For each message, the fields through which it can hold tensor data. Each way ends in "data"."""

_Piece = TypeVar("_Piece", bound=bytes | range)
_CHUNK: Final = 1 << 22
_DIGITS: Final = 16


class Weights:
    """The weights of a file, which stay there. In the model each has a stand-in that says where.

    A stand-in is a random mark and two numbers, all in hexadecimal. Such text is also a valid packed list of
    any kind of number, so protobuf reads it and writes it again unchanged.
    """

    def __init__(self, path: Path, layout: Layout) -> None:
        self._path = path.absolute()
        self._layout = layout
        self._version = _version(path.stat())
        self._mark = os.urandom(_DIGITS).hex().encode()
        self.stay = path.stat().st_size >= LARGE_FILE
        """A small file is read whole."""

    def light(self, message: str) -> bytes:
        """The file's message with stand-ins."""

        def stand_in(tag: int, span: range) -> list[bytes]:
            return _field(tag, [self._mark, b"%0*x" * 2 % (_DIGITS, span.start, _DIGITS, span.stop)])

        if not self.stay:
            return self._path.read_bytes()
        return replace_in_file(self._path, self._layout, message, stand_in)

    def restored(self, light: bytes, message: str) -> bytes:
        """Any message that came from `light`, changed or not, with its weights."""

        def weight(tag: int, span: range) -> list[bytes | range]:
            first, *others = light[span.start : span.stop].split(self._mark)
            pieces: list[bytes | range] = [first]
            for other in others:
                start, stop = int(other[:_DIGITS], 16), int(other[_DIGITS : 2 * _DIGITS], 16)
                pieces += [range(start, stop), other[2 * _DIGITS :]]
            return _field(tag, pieces)

        if self._mark not in light:
            return light
        pieces = _replaced(
            light, self._layout, message, weight, lambda *span: light.find(self._mark, *span) >= 0
        )
        whole = BytesIO()  # It gives up its buffer with no copy.
        try:
            with self._path.open("rb") as file:
                for piece in pieces:
                    whole.writelines(_chunks(file, piece) if isinstance(piece, range) else [piece])
                if _version(os.fstat(file.fileno())) == self._version:
                    return whole.getvalue()
        except OSError as error:
            raise GraphError(f"cannot be read: {error.strerror or error}") from None
        raise GraphError("the file has changed since it was read")


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _chunks(file: BinaryIO, span: range) -> Iterator[bytes]:
    file.seek(span.start)
    return (file.read(min(_CHUNK, span.stop - start)) for start in span[::_CHUNK])


def replace_weights(
    encoded: bytes | mmap.mmap, layout: Layout, message: str, field: Callable[[int, range], Sequence[bytes]]
) -> bytes:
    """`field` encodes what takes a weight's place, given its tag and where its bytes are."""
    return b"".join(_replaced(encoded, layout, message, field, lambda start, end: end - start > HEAVY))


def replace_in_file(
    path: Path, layout: Layout, message: str, field: Callable[[int, range], Sequence[bytes]]
) -> bytes:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:

        def unmapping(tag: int, span: range) -> Sequence[bytes]:
            if hasattr(mmap, "MADV_DONTNEED"):  # To read one byte, the system may map megabytes around it.
                mapped.madvise(mmap.MADV_DONTNEED)
            return field(tag, span)

        return replace_weights(mapped, layout, message, unmapping)


def _replaced(
    encoded: bytes | mmap.mmap,
    layout: Layout,
    message: str,
    field: Callable[[int, range], Sequence[_Piece]],
    may_hold: Callable[[int, int], bool],
) -> list[bytes | _Piece]:
    """From any damage on, a message is kept as it is, for protobuf to refuse."""

    def walk(message: str, position: int, end: int, depth: int) -> list[bytes | _Piece]:
        holds = layout[message] if depth < MAX_NESTING + 5 else {}  # The readers refuse what lies deeper.
        pieces: list[bytes | _Piece] = []
        kept = position
        while position < end:
            start = position
            tag, position = read_varint(encoded, position)
            if tag & 7 in FIXED_WIDTHS:
                position += FIXED_WIDTHS[tag & 7]
                continue
            size, position = read_varint(encoded, position)
            if tag >= 8 and tag & 7 == VARINT:
                continue
            if tag & 7 != DELIMITED or not 0 <= size <= end - position:
                break
            content, position = position, position + size
            if (held := holds.get(tag >> 3)) and may_hold(content, position):
                pieces.append(encoded[kept:start])
                if held == "data":
                    pieces += field(tag, range(content, position))
                else:
                    pieces += _field(tag, walk(held, content, position, depth + 1))
                kept = position
        return [*pieces, encoded[kept:end]]

    return walk(message, 0, len(encoded), 0)


def _field(tag: int, content: Sequence[_Piece]) -> list[bytes | _Piece]:
    return [varint(tag), varint(sum(map(len, content))), *content]
