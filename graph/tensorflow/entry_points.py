"""Gives a SavedModel with no signature an entry point for each of its concrete functions.

Each becomes what TensorFlow makes of a signature: placeholders, handles of captured variables, and a call.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from frozendict import frozendict

from graph.ir import Signature
from graph.tensorflow.functions import Library
from graph.tensorflow.schema import message_class, parse_whole
from graph.wire import peek_bytes

_NOT_IN_NAMES = re.compile(r"[^\w./-]")


class EntryPoints:
    """`nodes` are encoded NodeDefs to add to the top-level graph."""

    def __init__(self, object_graph: bytes, library: Library, present: Iterable[bytes]) -> None:
        self.nodes: list[bytes] = []
        self.signatures: dict[str, Signature] = {}
        saved = parse_whole("SavedObjectGraph", object_graph)
        self._objects = dict(enumerate(saved.nodes))
        self._paths = self._object_paths()
        self._present = {str(peek_bytes(node, 1), "utf-8", "replace") for node in present}
        self._taken = set(self._present)
        self._captures: dict[int, str] = {}
        bound = {entry.key: entry.value.bound_inputs for entry in saved.concrete_functions}
        for path, name in self._functions():
            if name in bound and name in library.definitions:
                self._add_call(path, parse_whole("FunctionDef", library.definitions[name]), bound.pop(name))

    def _object_paths(self) -> dict[int, str]:
        """The shortest path of attributes to each object. What a function or a resource holds is internal."""
        paths = {0: ""} if self._objects else {}
        for number in (reached := list(paths)):
            saved = self._objects[number]
            for child in () if saved.WhichOneof("kind") in ("function", "resource") else saved.children:
                if child.node_id in self._objects and child.node_id not in paths:
                    paths[child.node_id] = f"{paths[number]}.{child.local_name}".lstrip(".")
                    reached.append(child.node_id)
        return paths

    def _functions(self) -> Iterator[tuple[str, str]]:
        for number, path in self._paths.items():
            saved = self._objects[number]
            for name in (
                *saved.function.concrete_functions,
                saved.bare_concrete_function.concrete_function_name,
            ):
                yield path, name

    def _add_call(self, path: str, function: Any, bound: Sequence[int]) -> None:
        arguments = function.signature.input_arg
        count = len(arguments) - len(bound)
        if count < 0 or function.signature.attr:
            return
        name = self._unique(path or "function")
        recorded = [
            s for entry in function.attr if entry.key == "_input_shapes" for s in entry.value.list.shape
        ]
        inputs = {}
        for place, argument in enumerate(arguments[:count]):
            # A handle's recorded shape may be its variable's.
            shape = recorded[place] if place < len(recorded) and not argument.handle_data else None
            inputs[argument.name] = self._add(f"{name}/{argument.name}", "Placeholder", argument.type, shape)
        captured = [
            self._capture(number, argument.type) for number, argument in zip(bound, arguments[count:])
        ]
        call = _node(name=name, op=function.signature.name, input=[*inputs.values(), *captured])
        self.nodes.append(call.SerializeToString())
        outputs = {f"output_{port}": f"{name}:{port}" for port in range(len(function.signature.output_arg))}
        self.signatures[name] = Signature(frozendict(inputs), frozendict(outputs))

    def _capture(self, number: int, dtype: int) -> str:
        if number not in self._captures:
            saved, path = self._objects.get(number), self._paths.get(number) or "captured"
            if saved and saved.constant.operation in self._present:
                tensor = saved.constant.operation
            elif saved and saved.HasField("variable"):
                tensor = self._add(path, "VarHandleOp", saved.variable.dtype, saved.variable.shape)
            else:
                tensor = self._add(path, "Placeholder", dtype, None)
            self._captures[number] = tensor
        return self._captures[number]

    def _add(self, name: str, op: str, dtype: int, shape: Any | None) -> str:
        node = _node(name=self._unique(name), op=op)
        node.attr.add(key="dtype").value.type = dtype
        if shape is not None:
            node.attr.add(key="shape").value.shape.CopyFrom(shape)
        if op == "VarHandleOp":
            node.attr.add(key="shared_name").value.s = node.name.encode()
        self.nodes.append(node.SerializeToString())
        return f"{node.name}:0"

    def _unique(self, wanted: str) -> str:
        name = stem = _NOT_IN_NAMES.sub("_", wanted)
        copies = 0
        while name in self._taken:
            name = f"{stem}_{(copies := copies + 1)}"
        self._taken.add(name)
        return name


def _node(**fields: object) -> Any:
    return message_class("NodeDef")(**fields)
