"""A function's body names its tensors by argument and output name. This gives it a GraphDef's flat ports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from graph.attributes import FunctionRef
from graph.batches import END
from graph.errors import GraphError
from graph.ir import CORE, Operator
from graph.tensorflow.nodes import Nodes
from graph.tensorflow.operators import OperatorTable
from graph.tensorflow.signatures import OpSignature, flat_dtypes
from graph.tensorflow.values import entry_name
from graph.tensorflow.wiring import split_reference


def parameter_nodes(
    definition: Any, signature: OpSignature, function: FunctionRef, taken: set[str]
) -> tuple[Nodes, dict[str, list[str]]]:
    """A node for each tensor that a function takes, and the names of those nodes for each argument."""
    dtypes = flat_dtypes(signature.inputs, function.attrs)
    operators = {dtype: Operator("Parameter", CORE, output_dtypes=(dtype,)) for dtype in set(dtypes)}
    nodes = Nodes([], [END] * len(dtypes), [operators[dtype] for dtype in dtypes], [], [b""] * len(dtypes))
    noted = {entry.key: tuple(entry.value.attr[:]) for entry in definition.arg_attr[:]}
    arguments = {}
    for position, argument in enumerate(signature.inputs):
        name = argument.name
        while name in taken:
            name += "_"
        if argument.is_list:
            names = [f"{name}[{index}]" for index in range(len(argument.dtypes(function.attrs)))]
            nodes.notes.extend(() for _ in names)
        else:
            names = [name]
            nodes.notes.append(noted.get(position, ()))
        nodes.names.extend(names)
        arguments[argument.name] = names
    return nodes, arguments


class FlatPorts:
    """Translates a body's references (`argument`, `node:output` and `node:output:index`) to `node:port`."""

    def __init__(self, arguments: Mapping[str, list[str]], nodes: Nodes, table: OperatorTable) -> None:
        self._arguments = arguments
        self._nodes = nodes
        self._operators = dict(zip(nodes.names, nodes.operators))
        self._table = table
        self._layouts: dict[Operator, dict[str, range] | None] = {}
        self._unsigned_uses: dict[str, dict[str, int]] = {}

    def of_nodes(self) -> list[str]:
        flat = []
        node = 0
        for reference in self._nodes.references:
            if reference == END or reference[:1] == "^":
                flat.append(reference)
                node += reference == END
            else:
                tensors = self.flatten(reference, self._nodes.names[node])
                self._table.spend(len(tensors) - 1)
                flat += tensors
        return flat

    def flatten(self, reference: str, node: str | None) -> list[str]:
        if reference in self._arguments:
            return self._arguments[reference]
        whole, index = split_reference(reference)
        is_indexed = whole != reference
        name, _, output = whole.rpartition(":")
        if whole in self._arguments:
            found = self._arguments[whole][index : index + 1]
        elif name not in self._operators:
            raise GraphError(f"input {reference!r} is missing: there is no such node or argument", node=node)
        elif (layout := self._layout(self._operators[name])) is None:
            found = [f"{name}:{self._unsigned_port(name, output, index)}"]
        elif output not in layout:
            raise GraphError(f"input {reference!r} is missing: {name!r} has no output {output!r}", node=node)
        else:
            ports = layout[output][index : index + 1] if is_indexed else layout[output]
            found = [f"{name}:{port}" for port in ports]
        if is_indexed and not found:
            raise GraphError(f"the port of input {reference!r} is out of range", node=node)
        return found

    def _layout(self, operator: Operator) -> dict[str, range] | None:
        if operator not in self._layouts:
            signature = self._table.signature(operator.type)
            layout, end = {}, 0
            for output in signature.outputs if signature else ():
                layout[output.name] = range(end, end := end + len(output.dtypes(operator.attrs)))
            self._layouts[operator] = layout if signature else None
        return self._layouts[operator]

    def _unsigned_port(self, name: str, output: str, index: int) -> int:
        """The file does not say in which order such an op has its outputs, so they count as they are met."""
        uses = self._unsigned_uses.setdefault(name, {})
        return uses.setdefault(f"{output}:{index}", len(uses))

    def trusted_notes(self) -> list[tuple[bytes, ...]]:
        """The notes, less the stored shapes that cannot be matched with ports."""
        return [
            tuple(entry for entry in notes if entry_name(entry) != "_output_shapes")
            if name in self._unsigned_uses
            else notes
            for name, notes in zip(self._nodes.names, self._nodes.notes)
        ]
