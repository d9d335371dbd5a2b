"""ONNX's dtypes, and the writer for its files. `graph.load` reads them."""

import os
from collections.abc import Mapping
from pathlib import Path

from frozendict import frozendict

from graph.attributes import TensorType
from graph.onnx.dtypes import DTYPES
from graph.onnx.extra import require_onnx

__all__ = ["DTYPES", "annotate", "external_files"]


def annotate(
    path: str | os.PathLike[str],
    types: Mapping[str, TensorType],
    *,
    inputs: Mapping[str, TensorType] = frozendict(),
) -> bytes:
    """The model at `path`, with `types` in its top-level `value_info` and outputs, `inputs` redeclared."""
    require_onnx(os.fspath(path))
    from graph.onnx import writer

    return writer.annotate(Path(path), types, inputs)


def external_files(encoded: bytes) -> list[str]:
    """The files in which a model keeps its weights, relative to its own folder."""
    require_onnx(None)
    from graph.onnx import writer

    return writer.external_files(encoded)
