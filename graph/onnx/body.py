"""Reads one body: the top-level graph, a subgraph or a function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Final, NamedTuple, TypeAlias, TypeGuard

from frozendict import frozendict

from graph.attributes import FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import CORE, Graph, Operator
from graph.limits import MAX_NESTING, MAX_PORTS
from graph.onnx.copies import BodyCopy, OperationCopy, constant_data
from graph.onnx.declared import StoredTypes, declared_type
from graph.onnx.operators import Capture, Operation, read_operation
from graph.onnx.scope import OMITTED, Scope, imported_opsets
from graph.onnx.tensors import Source, dense_tensor, sparse_tensor
from graph.onnx.views import View, graph_parts, operation_keys, parse
from graph.onnx.weights import without_weights
from graph.onnx.wiring import Nodes, unique_names, wire
from graph.weights import HEAVY

MAX_DEPTH: Final = MAX_NESTING // 3
"""Subgraphs within subgraphs. Each lies three messages deeper: node, attribute, graph."""

_INPUT: Final = Operator("Input", CORE)
_PARAMETER: Final = Operator("Parameter", CORE)


Operators: TypeAlias = dict[tuple[bytes | OperationCopy, int], Operator]
"""By operation and number of outputs, the operators that depend on nothing else."""


class _Body(NamedTuple):
    """What graphs and functions have in common."""

    name: str
    nodes: Nodes
    """With no operators yet, and with the names that the model gives."""
    keys: Sequence[bytes | OperationCopy]
    inputs: Sequence[tuple[str, TensorType | None]]
    results: Sequence[str]
    constants: Mapping[str, TensorData]
    stored_types: Callable[[Mapping[str, int]], Mapping[int, TensorType]]


def read_graph(
    graph: bytes | BodyCopy, scope: Scope, capture: Capture | None = None, known: Operators | None = None
) -> Graph:
    """The top-level graph or, with `capture`, a subgraph. It uses the `known` operators, and adds to them."""
    if scope.depth > MAX_DEPTH:
        raise GraphError(f"subgraphs are nested more than {MAX_DEPTH} deep")
    body = _decoded(graph, scope.source) if isinstance(graph, bytes) else _copied(graph)
    if scope.omitted:
        own = chain(body.constants, dict(body.inputs), *body.nodes.outputs)
        scope = scope._replace(omitted=scope.omitted.difference(own))
    return _assemble(body, scope, _PARAMETER if capture else _INPUT, capture, {} if known is None else known)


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
    if isinstance(encoded, bytes):
        keys, nodes = operation_keys("Function", encoded), Nodes([], [], [], [])
        _add_columns(nodes, view.node)
        stored = partial(StoredTypes, view.value_info, (), source=scope.source)
        body = _Body(callee.name, nodes, keys, inputs, view.output[:], {}, stored)
    else:
        body = _copied(encoded)._replace(name=callee.name, inputs=inputs)
    return _assemble(body, scope, _PARAMETER, None, {})


def constant_operator(data: TensorData) -> Operator:
    return Operator("Constant", CORE, frozendict(value=data))


def _decoded(encoded: bytes, source: Source) -> _Body:
    nodes, keys, shared = Nodes([], [], [], []), list[bytes](), dict[bytes, bytes]()
    for part in graph_parts(encoded):
        view = parse("Graph", part)
        _add_columns(nodes, view.node)
        keys += map(shared.setdefault, found := operation_keys("Graph", part), found)
    # Of two initializers with one name the later counts, as in onnxruntime.
    constants = {(name := tensor.name): dense_tensor(tensor, name, source) for tensor in view.initializer[:]}
    for sparse in view.sparse_initializer[:]:
        constants[sparse.values.name] = sparse_tensor(sparse, sparse.values.name, source)
    inputs = []
    for value in view.input[:]:
        if value.name not in constants:
            with source.blamed(value.name):
                inputs.append((value.name, declared_type(value.type)))
    outputs = view.output[:]
    stored = partial(StoredTypes, view.value_info, outputs, source=source)
    return _Body(view.name, nodes, keys, inputs, [value.name for value in outputs], constants, stored)


def _copied(copy: BodyCopy) -> _Body:
    constants = {name: constant_data(name, encoded) for name, encoded in copy.constants.items()}
    _add_columns(nodes := Nodes([], [], [], []), copy.nodes)
    return _Body(copy.name, nodes, copy.operations, copy.inputs, copy.results, constants, copy.numbered)


def _add_columns(nodes: Nodes, wirings: Iterable[View]) -> None:
    names, _, inputs, outputs = nodes
    for wiring in wirings:
        names.append(wiring.name)
        inputs.append(wiring.input[:])
        outputs.append(wiring.output[:])


def _assemble(body: _Body, scope: Scope, entry: Operator, capture: Capture | None, known: Operators) -> Graph:
    """Inputs, captured values and constants become nodes, which stand before the body's own."""
    nodes = _read_nodes(body, scope, known)
    inputs = [name for name, _ in body.inputs]
    outer = _outer_values(body, nodes, inputs) if capture else []
    given = [*inputs, *outer, *body.constants]
    constants = list(map(constant_operator, body.constants.values()))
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
        stored_types=body.stored_types(numbers),
        function_names=scope.function_names,
        function=scope.function_body,
    )


def _outer_values(body: _Body, nodes: Nodes, inputs: Sequence[str]) -> list[str]:
    own = {"", *inputs, *body.constants, *chain.from_iterable(nodes.outputs)}
    return [name for name in dict.fromkeys(chain(*nodes.inputs, body.results)) if name not in own]


def _read_nodes(body: _Body, scope: Scope, known: Operators) -> Nodes:
    (names, _, inputs, outputs), keys = body.nodes, body.keys
    if scope.omitted:
        inputs = [["" if name in scope.omitted else name for name in listed] for listed in inputs]
    if max(map(len, keys), default=0) > HEAVY:
        keys = [without_weights(key, "node") if _is_heavy(key) else key for key in keys]
    op_type = cache(lambda key: _operation(key).op_type)

    def invent_name(node: int) -> str:
        return "_".join(filter(None, [op_type(keys[node]), *outputs[node][:1]])) or "unnamed"

    nodes = Nodes(unique_names(names, (), invent_name), [], inputs, outputs)
    _refuse_crowded(nodes)
    _add_operators(nodes, keys, scope, known)
    return nodes


def _is_heavy(key: bytes | OperationCopy) -> TypeGuard[bytes]:
    return isinstance(key, bytes) and len(key) > HEAVY


def _operation(key: bytes | OperationCopy) -> View:
    return parse("Operation", key) if isinstance(key, bytes) else key.view()


def _refuse_crowded(nodes: Nodes) -> None:
    for role, column in (("inputs", nodes.inputs), ("outputs", nodes.outputs)):
        if len(longest := max(column, key=len, default=[])) > MAX_PORTS:
            raise GraphError(f"it has more than {MAX_PORTS} {role}", node=nodes.names[column.index(longest)])


def _add_operators(
    nodes: Nodes, keys: Sequence[bytes | OperationCopy], scope: Scope, plain: Operators
) -> None:
    """Decodes each distinct operation once. Calls and holders of subgraphs also gain their extra inputs."""
    by_inputs: dict[tuple[tuple[bytes | OperationCopy, int], tuple[bool, ...]], Operation] = {}

    def decode(node: int, key: tuple[bytes | OperationCopy, int]) -> Operator:
        name, inputs = nodes.names[node], nodes.inputs[node]
        full_key = key, tuple(map(bool, inputs))
        if full_key not in by_inputs:
            with scope.source.blamed(name):
                view = _operation(key[0])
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
