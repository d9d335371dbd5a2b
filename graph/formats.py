"""Finds out what a file or a message holds, and hands it to the reader for that format."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from google.protobuf.message import Message

from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import Graph
from graph.tensorflow.containers import CONTAINERS
from graph.tensorflow.reader import Model, lean_view, parse_model


def load(path: str | os.PathLike[str], *, tags: Collection[str] | None = None) -> Graph:
    """Reads a TensorFlow or ONNX model from a file, or from a SavedModel's folder.

    `tags` choose among a SavedModel's graphs; the default is the one for serving. Raises GraphError.
    """
    file = os.fspath(path)
    try:
        with paused_collector():
            return _read(model_file(Path(file)), tags, file)
    except OSError as error:
        raise GraphError(f"cannot be read: {error.strerror or error}", file=file) from None
    except GraphError as error:
        raise GraphError(error.cause, node=error.node, file=file) from None


def from_proto(message: Message, *, tags: Collection[str] | None = None) -> Graph:
    """Reads a GraphDef, MetaGraphDef, SavedModel or ONNX message, and leaves it unchanged."""
    package, _, name = message.DESCRIPTOR.full_name.rpartition(".")
    with paused_collector():
        if package == "tensorflow" and name in CONTAINERS:
            return Model(lean_view(message), tags, None).graph()
        from graph.onnx import read_proto

        return read_proto(message)


def model_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    files = {file.name.lower(): file for file in sorted(path.iterdir())}
    for name in ("saved_model.pb", "saved_model.pbtxt"):
        if name in files:
            return files[name]
    raise GraphError("the folder has no saved_model.pb or saved_model.pbtxt")


def _read(path: Path, tags: Collection[str] | None, file: str) -> Graph:
    if path.suffix.lower() == ".onnx":
        from graph.onnx import read_file

        return read_file(path)
    container = parse_model(path.read_bytes())
    if container is None:
        raise GraphError("this is not a model")
    model = Model(container, tags, file)
    del container
    return model.graph()
