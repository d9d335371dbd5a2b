"""Copies the graphs and functions of an `onnx_ir` model. Its values meet by identity, and copies by name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final, TypeAlias

import onnx_ir as ir

from graph.errors import GraphError
from graph.onnx.body import MAX_DEPTH
from graph.onnx.live.copies import (
    BodyCopy,
    HeaderCopy,
    OperationCopy,
    OpsetCopy,
    RegionsCopy,
    WiringCopy,
    attribute_view,
)
from graph.onnx.live.leaves import declared, encoded_attribute, tensor_proto
from graph.onnx.scope import Function, function_name
from graph.onnx.wiring import unique_names

Names: TypeAlias = Mapping[ir.Value, str]

_REGIONS: Final = (ir.AttributeType.GRAPH, ir.AttributeType.GRAPHS)
_TYPED_FUNCTIONS: Final = 10
"""The IR version from which a function stores the types of its values."""


class Copier:
    def __init__(self) -> None:
        self.names: dict[ir.Graph, Names] = {}
        """For each graph, the distinct names of its values and of the outer ones that it uses."""
        self.is_irregular = False
        """Whether a value that is used has no name, or is defined nowhere."""
        self._depth = 0

    def functions(self, model: ir.Model) -> dict[str, Function]:
        found: dict[str, Function] = {}
        for function in model.functions.values():
            body = self.body(function.graph, {})
            if model.ir_version < _TYPED_FUNCTIONS:
                body = body._replace(stored_types={})
            defaults = [
                self._attribute(each, {}) for each in function.attributes.values() if each.value is not None
            ]
            inputs = [name for name, _ in body.inputs]
            header = HeaderCopy(
                inputs, body.results, opsets(function.graph), list(map(attribute_view, defaults))
            )
            found[function_name(*function.identifier())] = body, header
        return found

    def body(self, graph: ir.Graph, outer: Names) -> BodyCopy:
        nodes, constants = list(graph), constants_of(graph)
        names = self.names[graph] = self._named(graph, nodes, constants, outer)
        made = [value for node in nodes for value in node.outputs if value in names]
        typed = [*constants.keys() - graph.inputs, *made, *graph.outputs]
        return BodyCopy(
            graph.name or "",
            [self._wiring(node, names) for node in nodes],
            [self.operation(node, names) for node in nodes],
            [(names[value], declared(value)) for value in graph.inputs if value not in constants],
            [self._name(value, names) for value in graph.outputs],
            {names[value]: tensor_proto(tensor).SerializeToString() for value, tensor in constants.items()},
            {self._name(value, names): declared(value) for value in typed if value.type is not None},
        )

    def operation(self, node: ir.Node, names: Names) -> OperationCopy:
        try:
            attributes = [self._attribute(each, names) for each in node.attributes.data.values()]
        except GraphError as error:
            raise GraphError(error.cause, node=error.node or node.name) from None
        return OperationCopy(node.op_type, node.domain, node.overload, tuple(attributes))

    def _attribute(self, attribute: ir.Attr, names: Names) -> bytes | RegionsCopy:
        if attribute.type not in _REGIONS or attribute.value is None:
            return encoded_attribute(attribute)
        self._depth += 1
        bodies = [self.body(graph, names) for graph in _graphs(attribute)]
        self._depth -= 1
        return RegionsCopy(attribute.name, int(attribute.type), bodies)

    def _wiring(self, node: ir.Node, names: Names) -> WiringCopy:
        inputs = [names.get(value) or self._name(value, names) if value else "" for value in node.inputs]
        outputs = [names.get(value, "") for value in node.outputs]
        while outputs and not outputs[-1]:
            outputs.pop()
        return WiringCopy(node.name or "", inputs, outputs)

    def _name(self, value: ir.Value, names: Names) -> str:
        """A value that nothing defines stands for the one of its name, as it would in a file."""
        if value in names:
            return names[value]
        self.is_irregular = True
        return "<no name>" if value.name is None else value.name

    def _named(
        self, graph: ir.Graph, nodes: Sequence[ir.Node], constants: Mapping[ir.Value, object], outer: Names
    ) -> Names:
        """Inputs and outputs have the first claim to a name. An unused output with none is left out."""
        made = [v for node in nodes for v in node.outputs if v.name or v.uses() or v.is_graph_output()]
        own = dict.fromkeys([*graph.inputs, *constants, *made])
        values = list(dict.fromkeys([*graph.inputs, *filter(own.__contains__, graph.outputs), *own]))
        used = _used(graph, self._depth) if self._depth else ()
        captured = {value: outer[value] for value in used if value in outer and value not in own}
        wanted = [value.name or "" for value in values]
        self.is_irregular |= "" in wanted
        return captured | dict(zip(values, unique_names(wanted, captured.values(), lambda _: "unnamed")))


def constants_of(graph: ir.Graph) -> dict[ir.Value, ir.TensorProtocol]:
    """The initializers that have data."""
    return {value: data for value in graph.initializers.values() if (data := value.const_value) is not None}


def opsets(graph: ir.Graph) -> list[OpsetCopy]:
    return [OpsetCopy(*opset) for opset in graph.opset_imports.items()]


def regions(node: ir.Node) -> Iterator[tuple[str, ir.Graph]]:
    """Its subgraphs, each with the label that an analysis gives it."""
    for attribute in node.attributes.data.values():
        if attribute.type in _REGIONS and attribute.value is not None:
            for index, graph in enumerate(_graphs(attribute)):
                yield attribute.name + ("" if graph is attribute.value else f"[{index}]"), graph


def _graphs(attribute: ir.Attr) -> Sequence[ir.Graph]:
    return [attribute.value] if attribute.type == ir.AttributeType.GRAPH else attribute.value


def _used(graph: ir.Graph, depth: int) -> Iterator[ir.Value]:
    """All that is read in a graph, or in any within it."""
    if depth > MAX_DEPTH:
        raise GraphError(f"subgraphs are nested more than {MAX_DEPTH} deep")
    yield from graph.outputs
    for node in graph:
        yield from filter(None, node.inputs)
        for _, inner in regions(node):
            yield from _used(inner, depth + 1)
