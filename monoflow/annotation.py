"""Writes the results into a model in memory, as `monoflow annotate` does into a file."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from google.protobuf.message import Message

from analyses import infer_full_types
from analyses.framework.request import listed
from analyses.shapes import ShapeResult, ShapeRules, infer_shapes
from graph import Graph, GraphError, from_proto, tensorflow

if TYPE_CHECKING:
    import onnx
    import onnx_ir


def annotate(
    model: Message | onnx_ir.Model,
    *,
    may_be_zero: Iterable[str] = (),
    feeds: Iterable[str] = (),
    rules: ShapeRules | None = None,
) -> ShapeResult:
    """Analyses an `onnx_ir.Model`, or any message that `from_proto` reads, and writes the types into it.

    Runtimes trust what is written, so there are no options that hold only in some runs.

    may_be_zero: the input symbols that can be 0. Others count as at least 1.
    feeds, rules: as in `infer_shapes`.
    """
    return annotated(model, listed(may_be_zero), listed(feeds), rules)[0]


def annotated(
    model: Message | onnx_ir.Model, may_be_zero: list[str], feeds: list[str], rules: ShapeRules | None
) -> tuple[ShapeResult, bool]:
    """Also says whether the model may have changed."""

    def analysed(graph: Graph) -> ShapeResult:
        return infer_shapes(graph, assume=[f"{name} >= 0" for name in may_be_zero], feeds=feeds, rules=rules)

    if not isinstance(model, Message):
        if "onnx_ir" not in sys.modules:
            raise GraphError(f"expected an onnx_ir.Model or a model's proto, not a {type(model).__name__}")
        from graph.onnx.live import reader, writer

        result = analysed((copy := reader.Reader(model)).read())
        return result, writer.annotate(copy, result.annotations)
    result = analysed(graph := from_proto(model))
    if model.DESCRIPTOR.name == "ModelProto":
        from graph.onnx.writer import annotate_proto

        annotate_proto(cast("onnx.ModelProto", model), result.annotations, {})
    else:
        full_types = infer_full_types(graph, feeds=feeds).node_types()
        tensorflow.writer.annotate_proto(model, graph, result.annotations, full_types)
    return result, True
