"""Finds the file that a path stands for, and what it holds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from graph.errors import GraphError
from graph.tensorflow.containers import binary_container
from graph.tensorflow.text import text_container
from graph.weights import Layout, Weights
from graph.wire import peek_file

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_TEXT_SUFFIXES = (".pbtxt", ".pbtext", ".prototxt", ".textproto", ".txtpb")
_CHUNKED = (
    "this is a chunked SavedModel (saved_model.cpb), which is not read; "
    "save it without experimental_image_format, with large constants as variables"
)

_LAYOUT: Layout = {
    "SavedModel": {2: "MetaGraphDef"},
    "MetaGraphDef": {2: "GraphDef"},
    "GraphDef": {1: "NodeDef", 2: "FunctionDefLibrary"},
    "FunctionDefLibrary": {1: "FunctionDef"},
    "FunctionDef": {3: "NodeDef"},
    "NodeDef": {5: "NodeDef_AttrEntry"},
    "NodeDef_AttrEntry": {2: "AttrValue"},
    "AttrValue": {8: "TensorProto"},
    # Not `bool_val`, in which protobuf would turn a stand-in into ones.
    "TensorProto": dict.fromkeys((4, 5, 6, 7, 8, 9, 10, 12, 13, 16, 17), "data"),
}


class Source(NamedTuple):
    container: str
    is_text: bool
    data: bytes
    weights: Weights | None = None
    """What is left out of a large binary file."""


@contextmanager
def naming_file(file: str) -> Iterator[None]:
    """Whatever goes wrong inside comes out as a GraphError with the file's name as the user gave it."""
    try:
        yield
    except OSError as error:
        raise GraphError(f"cannot be read: {error.strerror or error}", file=file) from None
    except GraphError as error:
        raise GraphError(error.cause, node=error.node, file=file) from None


def model_file(path: Path) -> Path:
    if not path.is_dir():
        if path.exists() and not path.is_file():
            raise GraphError("this is a pipe or a device; save the model to a file first")
        if path.suffix.lower() == ".cpb" and path.exists():
            raise GraphError(_CHUNKED)
        return path
    files = {file.name.lower(): file for file in sorted(path.iterdir())}
    for name in SAVED_MODEL_FILES:
        if name in files:
            return files[name]
    if "saved_model.cpb" in files:
        raise GraphError(_CHUNKED)
    raise GraphError("the folder has no saved_model.pb or saved_model.pbtxt")


def read_source(path: Path) -> Source:
    file = model_file(path)
    whole = peek_file(file)
    if container := text_container(whole):
        return Source(container, True, file.read_bytes())
    if container := binary_container(whole):
        weights = Weights(file, _LAYOUT)
        return Source(container, False, weights.light(container), weights if weights.stay else None)
    if file.suffix.lower() in _TEXT_SUFFIXES:
        # The text parser can say at which line it goes wrong.
        return Source("GraphDef", True, file.read_bytes())
    raise GraphError(
        "found no node of a GraphDef, MetaGraphDef, SavedModel or ONNX model: "
        "the file is cut off, damaged or of another format"
    )
