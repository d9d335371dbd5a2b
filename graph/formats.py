"""Finds out what a file or a message holds, and hands it to the reader for that format."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from google.protobuf.message import Message

from graph.collector import paused_collector
from graph.errors import GraphError
from graph.foreign import HEAD_BYTES, foreign_cause
from graph.ir import Graph
from graph.onnx.extra import require_onnx_ir
from graph.tensorflow import reader
from graph.tensorflow.containers import CONTAINERS, binary_container
from graph.tensorflow.source import model_file, naming_file
from graph.tensorflow.text import text_container
from graph.wire import peek, peek_file

if TYPE_CHECKING:
    import onnx_ir


def load(path: str | os.PathLike[str], *, tags: Collection[str] | None = None) -> Graph:
    """Reads a TensorFlow or ONNX model from a file, or from a SavedModel's folder.

    `tags` choose among a SavedModel's graphs; the default is the one for serving. Raises GraphError.
    """
    file = os.fspath(path)
    with naming_file(file), paused_collector():
        if format_of(file) == "tensorflow":
            return reader.read_file(file, tags)
        if tags is not None:
            raise GraphError("tags were given, but an ONNX model has none")
        from graph.onnx import model

        return model.read_file(Path(file))


def from_proto(message: Message, *, tags: Collection[str] | None = None) -> Graph:
    """Reads a GraphDef, MetaGraphDef, SavedModel or ONNX ModelProto, and leaves it unchanged."""
    name = message.DESCRIPTOR.full_name if isinstance(message, Message) else type(message).__name__
    with paused_collector():
        if name in [f"tensorflow.{container}" for container in CONTAINERS]:
            return reader.read_proto(message, tags)
        if name.startswith("onnx") and name.endswith(".ModelProto"):
            from graph.onnx import model

            return model.read_proto(message)
    raise GraphError(f"expected a GraphDef, MetaGraphDef, SavedModel or ONNX ModelProto, not a {name}")


def from_onnx_ir(model: onnx_ir.Model) -> Graph:
    """Reads a model as it is now, without its weights. Later edits to it do not change the graph."""
    require_onnx_ir()
    from graph.onnx.live.reader import Reader

    return Reader(model).read()


def format_of(path: str | os.PathLike[str]) -> Literal["tensorflow", "onnx"]:
    """Which reader a file is for. Its first bytes count for more than its name."""
    with naming_file(os.fspath(path)):
        file = model_file(Path(path))
        whole = peek_file(file)
        if binary_container(whole) or text_container(whole):
            return "tensorflow"
        # A ModelProto starts with its IR version, and has its graph in field 7.
        if isinstance(peek(whole, 1), int) and isinstance(peek(whole, 7), memoryview):
            return "onnx"
        if cause := foreign_cause(bytes(whole[:HEAD_BYTES])):
            raise GraphError(cause)
        return "onnx" if file.suffix.lower() == ".onnx" else "tensorflow"
