"""A model's function library, whose bodies become graphs with flat ports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import Any

from frozendict import frozendict

from graph.attributes import FunctionRef
from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import CORE, Graph, Operator
from graph.tensorflow import nodes as node_columns
from graph.tensorflow.assembly import assemble
from graph.tensorflow.nodes import Nodes
from graph.tensorflow.operators import OperatorTable
from graph.tensorflow.schema import parse
from graph.tensorflow.signatures import (
    OpSignature,
    decode_signature,
    flat_dtypes,
    index_by_name,
    op_signature,
)
from graph.tensorflow.values import Value, entry_name
from graph.tensorflow.wiring import split_reference


class Library:
    """Everything that a node's op can name: the model's functions, TensorFlow's ops, then the model's ops."""

    def __init__(
        self, functions: Iterable[bytes], custom_ops: Iterable[bytes], version: int, file: str | None
    ) -> None:
        self._definitions: dict[str, Any] = {}
        for encoded in functions:
            definition = parse("FunctionDef", encoded)
            name = entry_name(definition.signature)
            # Merged graphs repeat a function, and TensorFlow accepts that.
            self._definitions.setdefault(name, definition)
        self.names = tuple(self._definitions)
        self._custom_ops = index_by_name(custom_ops)
        self._version = version
        self._file = file
        self._signatures: dict[str, OpSignature | None] = {}
        self._bodies: dict[FunctionRef, Graph] = {}
        self._lock = Lock()
        self.table = OperatorTable(self.signature, self._definitions, version)

    def signature(self, op: str) -> OpSignature | None:
        if op not in self._signatures:
            if op in self._definitions:
                found: OpSignature | None = decode_signature(self._definitions[op].signature)
            else:
                found = op_signature(op)
                if found is None and op in self._custom_ops:
                    found = decode_signature(self._custom_ops[op])
            self._signatures[op] = found and found._replace(name=op)
        return self._signatures[op]

    def check_called(self) -> None:
        """Builds each function that the model can reach once, so that its faults are found on loading."""
        checked = set()
        for function in self.table.called:  # It grows as bodies are built.
            if function.name not in checked:
                checked.add(function.name)
                self.body(function)

    def body(self, function: FunctionRef) -> Graph:
        if function in self._bodies:
            return self._bodies[function]
        if function.name not in self._definitions:
            raise GraphError(f"there is no function {function.name!r}", file=self._file)
        try:
            with self._lock, paused_collector():
                signature = self.signature(function.name)
                assert signature is not None
                attrs = signature.with_defaults(function.attrs)
                bound = FunctionRef(
                    function.name, frozendict({key: attrs[key] for key in signature.attr_kinds})
                )
                if bound not in self._bodies:
                    self._bodies[bound] = self._build(signature, bound)
                return self._bodies.setdefault(function, self._bodies[bound])
        except GraphError as error:
            cause = f"{error.cause} (in function {function.name!r})"
            raise GraphError(cause, node=error.node, file=self._file) from None

    def _build(self, signature: OpSignature, function: FunctionRef) -> Graph:
        definition = self._definitions[function.name]
        table = self.table
        if function.attrs:
            bindings = {key: Value(signature.attr_kinds[key], value) for key, value in function.attrs.items()}
            table = OperatorTable(self.signature, self._definitions, self._version, bindings)
        own = node_columns.decode(node_columns.scan(definition.node_def), table, self._file)
        if table is not self.table:
            self.table.called += table.called
        parameters, arguments = _parameters(definition, signature, function, set(own.names))
        ports = _FlatPorts(arguments, own, table)
        inputs = [ports.flatten(references, name) for name, references in zip(own.names, own.inputs)]
        returned = {entry.key: entry.value for entry in definition.ret}
        results = []
        for output in signature.outputs:
            found = ports.flatten([returned[output.name]], None) if output.name in returned else []
            if len(found) != len(output.dtypes(function.attrs)):
                raise GraphError(f"result {output.name!r} is given {len(found)} tensors")
            results += found
        count = len(parameters.names)
        nodes = Nodes(
            parameters.names + own.names,
            parameters.inputs + inputs,
            parameters.operators + own.operators,
            parameters.notes + ports.trusted_notes(),
            {node + count: encoded for node, encoded in own.full_types.items()},
        )
        return replace(
            assemble(nodes, table, self._file, results),
            name=function.name,
            parameters=tuple(range(count)),
            function_names=self.names,
            function=self.body,
        )


def _parameters(
    definition: Any, signature: OpSignature, function: FunctionRef, taken: set[str]
) -> tuple[Nodes, dict[str, list[str]]]:
    """A node for each tensor that a function takes, and the names of those nodes for each argument."""
    dtypes = flat_dtypes(signature.inputs, function.attrs)
    operators = {dtype: Operator("Parameter", CORE, output_dtypes=(dtype,)) for dtype in set(dtypes)}
    nodes = Nodes([], [[] for _ in dtypes], [operators[dtype] for dtype in dtypes], [], {})
    noted = {entry.key: tuple(entry.value.attr[:]) for entry in definition.arg_attr[:]}
    arguments = {}
    for position, argument in enumerate(signature.inputs):
        name = argument.name
        while name in taken:
            name += "_"
        if argument.number_attr or argument.type_list_attr:
            names = [f"{name}[{index}]" for index in range(len(argument.dtypes(function.attrs)))]
            nodes.notes.extend(() for _ in names)
        else:
            names = [name]
            nodes.notes.append(noted.get(position, ()))
        nodes.names.extend(names)
        arguments[argument.name] = names
    return nodes, arguments


class _FlatPorts:
    """Translates a body's references (`argument`, `node:output` and `node:output:index`) to `node:port`."""

    def __init__(self, arguments: Mapping[str, list[str]], nodes: Nodes, table: OperatorTable) -> None:
        self._arguments = arguments
        self._nodes = nodes
        self._operators = dict(zip(nodes.names, nodes.operators))
        self._table = table
        self._layouts: dict[Operator, dict[str, range] | None] = {}
        self._unsigned_uses: dict[str, dict[str, int]] = {}

    def flatten(self, references: Sequence[str], node: str | None) -> list[str]:
        flat = []
        for reference in references:
            if reference[:1] == "^":
                flat.append(reference)
            elif reference in self._arguments:
                flat += self._arguments[reference]
            else:
                flat += self._tensors(reference, node)
        return flat

    def _tensors(self, reference: str, node: str | None) -> list[str]:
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
