"""Reads and annotates ONNX models. The `onnx` package is imported only when one of these is called."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from frozendict import frozendict

from graph.attributes import TensorType
from graph.errors import GraphError
from graph.ir import Graph
from graph.onnx.dtypes import DTYPES

if TYPE_CHECKING:
    from google.protobuf.message import Message

__all__ = ["DTYPES", "annotate", "external_files", "read_file", "read_proto"]


def read_file(path: Path) -> Graph:
    """The graph of a binary ONNX model. Its weights may be absent."""
    _require_onnx(str(path))
    from graph.onnx import model

    return model.read_file(path)


def read_proto(message: Message) -> Graph:
    """The graph of an `onnx.ModelProto`. Later changes to the message do not reach it."""
    _require_onnx(None)
    from graph.onnx import model

    return model.read_proto(message)


def annotate(
    path: Path, types: Mapping[str, TensorType], *, inputs: Mapping[str, TensorType] = frozendict()
) -> bytes:
    """The model at `path`, with `types` in its top-level `value_info` and outputs, `inputs` redeclared."""
    _require_onnx(str(path))
    from graph.onnx import writer

    return writer.annotate(path, types, inputs)


def external_files(encoded: bytes) -> list[str]:
    """The files in which a model keeps its weights, relative to its own folder."""
    _require_onnx(None)
    from graph.onnx import writer

    return writer.external_files(encoded)


def _require_onnx(file: str | None) -> None:
    if find_spec("onnx") is None:
        raise GraphError("ONNX models need the onnx package: pip install 'monoflow[onnx]'", file=file)
