"""The pass that writes shapes into a model."""

from collections.abc import Iterable

import onnx_ir as ir

from analyses.framework.request import listed
from analyses.shapes import ShapeRules
from monoflow.annotation import annotated


class AnnotatePass(ir.passes.InPlacePass):
    """`monoflow.annotate` as a pass: it sets the `type` and `shape` of the top-level graph's values."""

    def __init__(
        self, *, may_be_zero: Iterable[str] = (), feeds: Iterable[str] = (), rules: ShapeRules | None = None
    ) -> None:
        self._options = listed(may_be_zero), listed(feeds), rules

    def call(self, model: ir.Model) -> ir.passes.PassResult:
        _, is_modified = annotated(model, *self._options)
        return ir.passes.PassResult(model, is_modified)
