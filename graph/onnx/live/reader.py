"""From an `onnx_ir.Model` to a graph."""

from typing import TypeAlias

import onnx_ir as ir

from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import Graph, Operator
from graph.onnx.body import Operators, constant_operator, read_graph, read_subgraph
from graph.onnx.live.copier import Copier, constants_of, opsets
from graph.onnx.live.copies import constant_data
from graph.onnx.live.leaves import tensor_proto
from graph.onnx.model import Library
from graph.onnx.operators import read_operation
from graph.onnx.scope import imported_opsets
from graph.onnx.tensors import Source

Maker: TypeAlias = ir.Node | ir.Value
"""What becomes a node of a graph: a node, an initializer or an input."""


class Reader:
    """Copies the model as it is now. Equal nodes get the operators that an `earlier` reader gave them."""

    def __init__(self, model: ir.Model, earlier: "Reader | None" = None) -> None:
        if not isinstance(model, ir.Model):
            raise GraphError(f"expected an onnx_ir.Model, not a {type(model).__name__}")
        self.model, self.copier = model, Copier()
        with paused_collector():
            self.body = self.copier.body(model.graph, {})
            self.functions = self.copier.functions(model)
        self._scope = Library(Source(), imported_opsets(opsets(model.graph)), self.functions).scope
        self._setting: object = self._scope.opsets, self._scope.function_names
        self._known: Operators = dict(earlier._known) if earlier and earlier._setting == self._setting else {}

    @paused_collector()
    def read(self) -> Graph:
        graph = read_graph(self.body.body(), self._scope, self._known)
        used = set(graph.operators)
        self._known = {key: operator for key, operator in self._known.items() if operator in used}
        return graph

    def makers(self) -> list[Maker]:
        """For each node of the graph, as long as the model has not been edited."""
        graph = self.model.graph
        constants = constants_of(graph)
        return [*(value for value in graph.inputs if value not in constants), *constants, *graph]

    def read_one(self, maker: Maker) -> tuple[Operator, list[ir.Value | None]]:
        """A node or initializer that was added to the top-level graph. An output with no name is left out."""
        if isinstance(maker, ir.Value):
            assert maker.const_value is not None
            encoded = tensor_proto(maker.const_value).SerializeToString()
            return constant_operator(constant_data(maker.name or "", encoded)), [maker]
        outputs = [value if value.name else None for value in maker.outputs]
        while outputs and outputs[-1] is None:
            outputs.pop()
        key = Copier().operation(maker, {}), len(outputs)
        if key in self._known:
            return self._known[key], outputs
        inputs = [value.name or "" if value else "" for value in maker.inputs]
        operator, extra = read_operation(
            key[0].view(), maker.name or "", inputs, key[1], self._scope, read_subgraph
        )
        return self._known.setdefault(key, operator) if extra is None else operator, outputs
