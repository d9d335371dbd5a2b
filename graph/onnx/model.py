"""From a file or a message to a model's top-level graph and its library of functions."""

from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Final

from google.protobuf.message import DecodeError, EncodeError, Message

from graph.attributes import FunctionRef
from graph.collector import paused_collector
from graph.errors import GraphError
from graph.ir import Graph
from graph.onnx.body import decoded, read_function, read_graph
from graph.onnx.scope import STANDARD, Function, Scope, function_name, imported_opsets
from graph.onnx.tensors import EXTERNAL, Source
from graph.onnx.views import View, parse
from graph.onnx.weights import without_weights
from graph.weights import HEAVY

_LARGE_FILE: Final = 1 << 24
"""Bytes from which stepping over the weights is quicker than letting protobuf copy them."""


def read_file(path: Path) -> Graph:
    source = Source(str(path), path.parent.resolve())
    with source.blamed():
        try:
            return _read(parse("Model", _contents(path)), source)
        except OSError as error:
            raise GraphError(error.strerror or str(error)) from None


def read_proto(message: Message) -> Graph:
    try:
        return _read(parse("Model", light_copy(message).SerializeToString()), Source())
    except (EncodeError, DecodeError) as error:
        raise GraphError(f"the model is too large or too deeply nested for protobuf: {error}") from None


def _contents(path: Path) -> bytes:
    if path.stat().st_size < _LARGE_FILE:
        if contents := path.read_bytes():
            return contents
        raise GraphError("the file is empty")
    return without_weights(path, "model")


def light_copy(model: View) -> View:
    """Of a ModelProto. Without its large initializers' data, even one past protobuf's 2 GB can be encoded."""
    light = type(model)(
        ir_version=model.ir_version, opset_import=model.opset_import, functions=model.functions
    )
    if model.HasField("graph"):
        light.graph.name = model.graph.name
        for field in ("node", "input", "output", "value_info", "sparse_initializer"):
            getattr(light.graph, field).extend(getattr(model.graph, field))
    for tensor in model.graph.initializer:
        if prod(tensor.dims) <= HEAVY:
            light.graph.initializer.append(tensor)
        else:
            light.graph.initializer.add(
                name=tensor.name, dims=tensor.dims, data_type=tensor.data_type, data_location=EXTERNAL
            )
    return light


def _read(model: View, source: Source) -> Graph:
    if not model.HasField("graph"):
        raise GraphError("not a whole ONNX model: it holds no graph")
    opsets = imported_opsets(model.opset_import)
    if not opsets:
        if model.ir_version not in (1, 2):  # These had no imports.
            raise GraphError("not a whole ONNX model: it imports no opset, so it may be cut off")
        opsets = {STANDARD: 1}
    library = Library(source, opsets, _functions(model))
    with paused_collector():
        body = decoded(model.graph, source)
        del model  # Of a large graph, this frees the encoded nodes.
        return read_graph(body, library.scope, {})


class Library:
    """A model's functions. Each body is read when it is first asked for."""

    def __init__(self, source: Source, opsets: Mapping[str, int], functions: Mapping[str, Function]) -> None:
        self.scope = Scope(source, opsets, functions, tuple(functions), self.body)
        self._bodies: dict[FunctionRef, Graph] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_bodies": dict(self._bodies)}  # Pickling a body may read more.

    def body(self, callee: FunctionRef) -> Graph:
        if callee not in self._bodies:
            file = self.scope.source.file
            if callee.name not in self.scope.functions:
                raise GraphError(f"there is no function {callee.name!r}", file=file)
            try:
                with paused_collector():
                    self._bodies.setdefault(callee, read_function(callee, self.scope))
            except GraphError as error:
                cause = f"{error.cause} (in the function {callee.name!r})"
                raise GraphError(cause, node=error.node, file=file) from None
        return self._bodies[callee]


def _functions(model: View) -> dict[str, Function]:
    functions: dict[str, Function] = {}
    for encoded in model.functions[:]:
        parse("FunctionNodes", encoded)  # Damage is found on loading, although a body is read later.
        view = parse("Function", encoded)
        name = function_name(view.domain, view.name, view.overload)
        if functions.setdefault(name, (encoded, view))[0] != encoded:
            raise GraphError(f"there are two different functions named {name!r}")
    return functions
