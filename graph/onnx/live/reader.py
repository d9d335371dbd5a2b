"""From an `onnx_ir.Model` to a graph."""

import onnx_ir as ir

from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import Graph
from graph.onnx.body import Operators, read_graph
from graph.onnx.live.copier import Copier, opsets
from graph.onnx.model import Library
from graph.onnx.scope import imported_opsets
from graph.onnx.tensors import Source


class Reader:
    """A copy of the model as it is now."""

    def __init__(self, model: ir.Model) -> None:
        if not isinstance(model, ir.Model):
            raise GraphError(f"expected an onnx_ir.Model, not a {type(model).__name__}")
        self.copier = Copier()
        with paused_collector():
            self.body = self.copier.body(model.graph, {})
            functions = self.copier.functions(model)
        self.scope = Library(Source(), imported_opsets(opsets(model.graph)), functions).scope

    @paused_collector()
    def read(self, known: Operators | None = None) -> Graph:
        return read_graph(self.body, self.scope, known=known)
