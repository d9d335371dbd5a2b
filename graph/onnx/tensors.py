"""Constant tensors: dense, sparse or in an external file, and decoded only on request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Final, NamedTuple

from graph.attributes import Scalar, TensorData
from graph.errors import GraphError
from graph.limits import MAX_RANK
from graph.onnx.dtypes import DTYPES
from graph.onnx.elements import ENCODINGS, decode_elements
from graph.onnx.views import View

EXTERNAL: Final = 1
"""The `data_location` of a tensor whose data is in another file."""

_ZEROS: Final[dict[str, Scalar]] = {"string": b"", "bool": False}
_LFS_POINTER: Final = b"version https://git-lfs"


class Source(NamedTuple):
    """Where a model came from: the file for messages, and the folder for its external data."""

    file: str | None = None
    folder: Path | None = None

    @contextmanager
    def blamed(self, node: str | None = None) -> Iterator[None]:
        try:
            yield
        except GraphError as error:
            self.blame(error, node)
            raise

    def blame(self, error: GraphError, node: str | None) -> None:
        """Completes the error's place."""
        error.file, error.node = self.file, error.node or node


def dense_tensor(tensor: View, node: str, source: Source) -> TensorData:
    shape = _shape(tensor, node)
    return TensorData(DTYPES.get(tensor.data_type), shape, partial(_dense_elements, tensor, node, source))


def sparse_tensor(sparse: View, node: str, source: Source) -> TensorData:
    dtype, shape = DTYPES.get(sparse.values.data_type), _shape(sparse, node)
    values, indices = dense_tensor(sparse.values, node, source), dense_tensor(sparse.indices, node, source)
    return TensorData(dtype, shape, partial(_sparse_elements, values, indices, shape, node, source))


def _shape(tensor: View, node: str) -> tuple[int, ...]:
    shape = tuple(tensor.dims[:])
    if shape and min(shape) < 0:
        raise GraphError(f"a constant has the negative size {min(shape)}", node=node)
    if len(shape) > MAX_RANK:
        raise GraphError(f"a constant has more than {MAX_RANK} axes", node=node)
    return shape


def _dense_elements(tensor: View, node: str, source: Source) -> tuple[Scalar, ...] | None:
    dtype, count = DTYPES.get(tensor.data_type), prod(tensor.dims[:])
    if dtype is None:
        return None
    try:
        if tensor.data_location != EXTERNAL:
            raw = tensor.raw_data if tensor.HasField("raw_data") else None
        elif (raw := external_bytes(tensor, count, source.folder)) is None:
            return None
        elements = decode_elements(tensor, raw, dtype, count)
        if len(elements) == count:
            return tuple(elements)
    except ValueError:
        pass
    cause = f"a constant's data does not match its type {dtype}{tensor.dims[:]}"
    raise GraphError(cause, node=node, file=source.file)


def external_bytes(tensor: View, count: int, folder: Path | None) -> bytes | None:
    """None unless the data is all there, in a plain file inside the model's folder."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    encoding = ENCODINGS.get(DTYPES.get(tensor.data_type, ""))
    if folder is None or encoding is None or "\0" in entries.get("location", "\0"):
        return None
    most = count * max(encoding.bits // 8, 1)
    offset, length = int(entries.get("offset") or 0), int(entries.get("length") or 0) or most
    if offset < 0 or not 0 <= length <= most:
        raise ValueError("the range of the external data does not fit the tensor")
    if not os.path.isfile(named := os.path.join(folder, entries["location"])):
        return None
    try:
        path = Path(named).resolve()
        if not (path.is_relative_to(folder) and offset + length <= path.stat().st_size):
            return None
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                return None
            file.seek(offset)
            return file.read(length)
    except OSError:
        return None


def _sparse_elements(
    values: TensorData, indices: TensorData, shape: tuple[int, ...], node: str, source: Source
) -> tuple[Scalar, ...] | None:
    with source.blamed(node):
        return _scattered(values, indices, shape)


def _scattered(values: TensorData, indices: TensorData, shape: tuple[int, ...]) -> tuple[Scalar, ...] | None:
    """An index is either a place in the flattened tensor or a row of coordinates."""
    size, count = prod(shape), prod(values.shape)
    bounds = shape if len(indices.shape) == 2 else (size,)
    if count > size or (count and (indices.dtype != "int64" or prod(indices.shape) != count * len(bounds))):
        raise GraphError("a sparse constant's indices do not match its values")
    if values.dtype is None:
        return None
    elements, coordinates = values.elements(count), indices.elements(count * len(bounds)) if count else ()
    if elements is None or coordinates is None:
        return None
    zero = 0.0 if "float" in values.dtype else 0j if "complex" in values.dtype else 0
    dense = [_ZEROS.get(values.dtype, zero)] * size
    remaining = iter(coordinates)
    for element in elements:
        place = 0
        for bound, coordinate in zip(bounds, remaining):
            if not (isinstance(coordinate, int) and 0 <= coordinate < bound):
                raise GraphError(f"a sparse constant's index {coordinate!r} is out of range")
            place = place * bound + coordinate
        dense[place] = element
    return tuple(dense)
