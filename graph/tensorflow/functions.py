"""A model's function library, whose bodies become graphs with flat ports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from threading import Lock

from frozendict import frozendict

from graph.attributes import FunctionRef
from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import Graph
from graph.tensorflow.assembly import assemble
from graph.tensorflow.nodes import Nodes, read_nodes
from graph.tensorflow.operators import OperatorTable
from graph.tensorflow.ports import FlatPorts, parameter_nodes
from graph.tensorflow.schema import parse
from graph.tensorflow.signatures import (
    OpSignature,
    decode_signature,
    index_by_name,
    op_signature,
)
from graph.tensorflow.values import Value, entry_name
from graph.weights import Weights
from graph.wire import peek_bytes


class Library:
    """Everything that a node's op can name: the model's functions, TensorFlow's ops, then the model's ops."""

    def __init__(
        self,
        functions: Iterable[bytes],
        custom_ops: Iterable[bytes],
        version: int,
        file: str | None,
        weights: Weights | None,
    ) -> None:
        self.definitions = {entry_name(_encoded_signature(encoded)): encoded for encoded in functions}
        self.names = tuple(self.definitions)
        self._custom_ops = index_by_name(custom_ops)
        self._version = version
        self._file = file
        self._signatures: dict[str, OpSignature | None] = {}
        self._bodies: dict[FunctionRef, Graph] = {}
        self._lock = Lock()
        self.table = OperatorTable(self.signature, self.definitions, version, weights)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lock": None, "_bodies": dict(self._bodies)}  # Pickling a body may build more.

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=Lock())

    def signature(self, op: str) -> OpSignature | None:
        if op not in self._signatures:
            if op in self.definitions:
                found: OpSignature | None = decode_signature(_encoded_signature(self.definitions[op]))
            else:
                found = op_signature(op)
                if found is None and op in self._custom_ops:
                    found = decode_signature(self._custom_ops[op])
            self._signatures[op] = found and found._replace(name=op)
        return self._signatures[op]

    def check_called(self) -> None:
        """Builds each function that the model can reach once, so that its faults are found on loading."""
        called, checked = self.table.called, 0
        while checked < len(called):  # It grows as bodies are built.
            newest = list(islice(reversed(called.values()), len(called) - checked))
            checked = len(called)
            for function in reversed(newest):
                self.body(function)

    def body(self, function: FunctionRef) -> Graph:
        if function in self._bodies:
            return self._bodies[function]
        if function.name not in self.definitions:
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
        definition = parse("FunctionDef", self.definitions[function.name])
        table = self.table.bound(
            {key: Value(signature.attr_kinds[key], value) for key, value in function.attrs.items()}
        )
        own = read_nodes(definition.node_def, table, self._file)
        parameters, arguments = parameter_nodes(definition, signature, function, set(own.names))
        table.spend(len(parameters.names))
        ports = FlatPorts(arguments, own, table)
        references = ports.of_nodes()
        returned = {entry.key: entry.value for entry in definition.ret}
        results = []
        for output in signature.outputs:
            found = ports.flatten(returned[output.name], None) if output.name in returned else []
            if len(found) != len(output.dtypes(function.attrs)):
                raise GraphError(f"result {output.name!r} is given {len(found)} tensors")
            results += found
        count = len(parameters.names)
        nodes = Nodes(
            parameters.names + own.names,
            parameters.references + references,
            parameters.operators + own.operators,
            parameters.notes + ports.trusted_notes(),
            parameters.full_types + own.full_types,
        )
        awaited = {entry.value for entry in definition.control_ret}
        return replace(
            assemble(nodes, table, self._file, results),
            effects=tuple([node for node, name in enumerate(own.names, count) if name in awaited]),
            name=function.name,
            parameters=tuple(range(count)),
            function_names=self.names,
            function=self.body,
        )


def _encoded_signature(definition: bytes) -> bytes:
    return bytes(peek_bytes(definition, 1))
