"""Reads one body: the top-level graph, a subgraph or a function."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Final, NamedTuple

from frozendict import frozendict

from graph.attributes import FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import CORE, Graph, Operator
from graph.limits import MAX_NESTING, MAX_PORTS
from graph.onnx.declared import StoredTypes, declared_type
from graph.onnx.operators import Capture, Operation, read_operation
from graph.onnx.scope import OMITTED, Scope, imported_opsets
from graph.onnx.tensors import dense_tensor, sparse_tensor
from graph.onnx.views import View, operation_keys, parse
from graph.onnx.weights import HEAVY, without_weights
from graph.onnx.wiring import Nodes, unique_names, wire

MAX_DEPTH: Final = MAX_NESTING // 3
"""Subgraphs within subgraphs. Each lies three messages deeper: node, attribute, graph."""

_INPUT: Final = Operator("Input", CORE)
_PARAMETER: Final = Operator("Parameter", CORE)


class _Body(NamedTuple):
    """What graphs and functions have in common."""

    name: str
    view: View
    keys: list[bytes]
    inputs: Sequence[tuple[str, TensorType | None]]
    results: Sequence[str]
    typed_results: Sequence[View] = ()
    constants: Mapping[str, TensorData] = frozendict()


def read_graph(encoded: bytes, scope: Scope, capture: Capture | None = None) -> Graph:
    """The top-level graph or, with `capture`, a subgraph."""
    if scope.depth > MAX_DEPTH:
        raise GraphError(f"subgraphs are nested more than {MAX_DEPTH} deep")
    keys = operation_keys("Graph", encoded)
    view = parse("Graph", encoded)
    # Of two initializers with one name the later counts, as in onnxruntime.
    constants = {
        (name := tensor.name): dense_tensor(tensor, name, scope.source) for tensor in view.initializer[:]
    }
    for sparse in view.sparse_initializer[:]:
        constants[sparse.values.name] = sparse_tensor(sparse, sparse.values.name, scope.source)
    inputs = []
    for value in view.input[:]:
        if value.name not in constants:
            with scope.source.blamed(value.name):
                inputs.append((value.name, declared_type(value.type)))
    if scope.omitted:
        own = chain(constants, dict(inputs), *(node.output for node in view.node))
        scope = scope._replace(omitted=scope.omitted.difference(own))
    outputs = view.output[:]
    body = _Body(view.name, view, keys, inputs, [value.name for value in outputs], outputs, constants)
    return _assemble(body, scope, _PARAMETER if capture else _INPUT, capture)


def read_function(callee: FunctionRef, scope: Scope) -> Graph:
    """A function's body as one call sees it: attributes are bound, and omitted arguments are absent."""
    encoded, view = scope.functions[callee.name]
    places = callee.attrs.get(OMITTED)
    omitted = (name for place, name in enumerate(view.input) if isinstance(places, tuple) and place in places)
    scope = scope._replace(
        opsets={**scope.opsets, **imported_opsets(view.opset_import)},
        bindings=callee.attrs,
        defaults={attribute.name: attribute for attribute in view.attribute_proto},
        omitted=frozenset(omitted),
    )
    inputs = [(name, None) for name in view.input]
    body = _Body(callee.name, view, operation_keys("Function", encoded), inputs, view.output[:])
    return _assemble(body, scope, _PARAMETER, None)


def _assemble(body: _Body, scope: Scope, entry: Operator, capture: Capture | None) -> Graph:
    """Inputs, captured values and constants become nodes, which stand before the body's own."""
    nodes = _read_nodes(body, scope)
    inputs = [name for name, _ in body.inputs]
    outer = _outer_values(body, nodes, inputs) if capture else []
    given = [*inputs, *outer, *body.constants]
    constants = [Operator("Constant", CORE, frozendict(value=data)) for data in body.constants.values()]
    nodes.names[:0] = unique_names(given, nodes.names, lambda _: "unnamed")
    nodes.operators[:0] = [entry] * (len(inputs) + len(outer)) + constants
    nodes.inputs[:0] = [[]] * len(given)
    nodes.outputs[:0] = [[name] for name in given]
    numbers, tensor_names, output_starts, operands = wire(nodes)
    for result in body.results:
        if not result or result not in numbers:
            raise GraphError(f"nothing defines the output {result!r} of {body.name or 'the graph'!r}")
    return Graph(
        name=body.name,
        source=scope.source.file,
        node_names=nodes.names,
        operators=nodes.operators,
        operands=operands,
        output_starts=output_starts,
        tensor_names=tensor_names,
        inputs=frozendict({tensor: type for tensor, (_, type) in enumerate(body.inputs) if type is not None}),
        parameters=tuple(range(len(inputs))) if entry is _PARAMETER else (),
        captures=frozendict({numbers[name]: capture(name) for name in outer if capture}),
        results=tuple(numbers[name] for name in body.results),
        stored_types=StoredTypes(body.view.value_info, body.typed_results, numbers, scope.source),
        function_names=scope.function_names,
        function=scope.function_body,
    )


def _outer_values(body: _Body, nodes: Nodes, inputs: Sequence[str]) -> list[str]:
    own = {"", *inputs, *body.constants, *chain.from_iterable(nodes.outputs)}
    return [name for name in dict.fromkeys(chain(*nodes.inputs, body.results)) if name not in own]


def _read_nodes(body: _Body, scope: Scope) -> Nodes:
    views, keys = body.view.node[:], body.keys
    inputs = [view.input[:] for view in views]
    outputs = [view.output[:] for view in views]
    if scope.omitted:
        inputs = [["" if name in scope.omitted else name for name in listed] for listed in inputs]
    if max(map(len, keys), default=0) > HEAVY:
        keys = [without_weights(memoryview(key), "node") if len(key) > HEAVY else key for key in keys]
    op_type = cache(lambda key: parse("Operation", key).op_type)

    def invent_name(node: int) -> str:
        return "_".join(filter(None, [op_type(keys[node]), *outputs[node][:1]])) or "unnamed"

    nodes = Nodes(unique_names([view.name for view in views], (), invent_name), [], inputs, outputs)
    _refuse_crowded(nodes)
    _add_operators(nodes, keys, scope)
    return nodes


def _refuse_crowded(nodes: Nodes) -> None:
    for role, column in (("inputs", nodes.inputs), ("outputs", nodes.outputs)):
        if len(longest := max(column, key=len, default=[])) > MAX_PORTS:
            raise GraphError(f"it has more than {MAX_PORTS} {role}", node=nodes.names[column.index(longest)])


def _add_operators(nodes: Nodes, keys: Sequence[bytes], scope: Scope) -> None:
    """Decodes each distinct operation once. Calls and holders of subgraphs also gain their extra inputs."""
    plain: dict[tuple[bytes, int], Operator] = {}
    by_inputs: dict[tuple[tuple[bytes, int], tuple[bool, ...]], Operation] = {}

    def decode(node: int, key: tuple[bytes, int]) -> Operator:
        name, inputs = nodes.names[node], nodes.inputs[node]
        full_key = key, tuple(map(bool, inputs))
        if full_key not in by_inputs:
            with scope.source.blamed(name):
                view = parse("Operation", key[0])
                by_inputs[full_key] = read_operation(view, name, inputs, key[1], scope, read_graph)
        operator, extra_inputs = by_inputs[full_key]
        if extra_inputs is None:
            plain[key] = operator
        else:
            inputs += extra_inputs
        return operator

    nodes.operators.extend(
        [plain.get(key) or decode(node, key) for node, key in enumerate(zip(keys, map(len, nodes.outputs)))]
    )
