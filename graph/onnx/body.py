"""Reads one body: the top-level graph, a subgraph or a function."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Final, NamedTuple, TypeAlias

from frozendict import frozendict

from graph.attributes import FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import CORE, Graph, Operator
from graph.limits import MAX_NESTING, MAX_PORTS
from graph.onnx.declared import StoredTypes, declared_type
from graph.onnx.nodes import Ports, read_nodes
from graph.onnx.operators import Capture, Operation, read_operation
from graph.onnx.scope import OMITTED, Scope, imported_opsets
from graph.onnx.tensors import Source, dense_tensor, sparse_tensor
from graph.onnx.views import View, parse
from graph.onnx.wiring import Nodes, unique_names, wire

MAX_DEPTH: Final = MAX_NESTING // 3
"""Subgraphs within subgraphs. Each lies three messages deeper: node, attribute, graph."""

_MANY_NODES: Final = 100_000
_INPUT: Final = Operator("Input", CORE)
_PARAMETER: Final = Operator("Parameter", CORE)


Key: TypeAlias = bytes | View
"""An encoded Operation, or a copy of one."""

Operators: TypeAlias = dict[tuple[Key, int], Operator]
"""By operation and number of outputs, the operators that depend on nothing else."""


class Body(NamedTuple):
    """What graphs and functions have in common, with the names that the model gives."""

    name: str
    node_names: list[str]
    node_inputs: Ports
    node_outputs: Ports
    operations: Sequence[Key]
    inputs: Sequence[tuple[str, TensorType | None]]
    results: Sequence[str]
    constants: Mapping[str, TensorData]
    stored_types: Callable[[Mapping[str, int]], Mapping[int, TensorType]]


def read_graph(body: Body, scope: Scope, known: Operators) -> Graph:
    """The top-level graph. It uses the `known` operators, and adds to them."""
    return _assemble(body, scope, _INPUT, None, known)


def read_subgraph(graph: bytes | View, scope: Scope, capture: Capture) -> Graph:
    if scope.depth > MAX_DEPTH:
        raise GraphError(f"subgraphs are nested more than {MAX_DEPTH} deep")
    body = decoded(parse("Graph", graph), scope.source) if isinstance(graph, bytes) else graph.body()
    if scope.omitted:
        own = chain(body.constants, dict(body.inputs), body.node_outputs.names)
        scope = scope._replace(omitted=scope.omitted.difference(own))
    return _assemble(body, scope, _PARAMETER, capture, {})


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
        stored = partial(StoredTypes, view.value_info, (), source=scope.source)
        body = Body(callee.name, *read_nodes(view.node), inputs, view.output[:], {}, stored)
    else:
        body = encoded.body()._replace(name=callee.name, inputs=inputs)
    return _assemble(body, scope, _PARAMETER, None, {})


def constant_operator(data: TensorData) -> Operator:
    return Operator("Constant", CORE, frozendict(value=data))


def decoded(view: View, source: Source) -> Body:
    nodes = read_nodes(view.node)
    if len(view.node) > _MANY_NODES:  # Any part of a message that is kept holds the whole.
        view.ClearField("node")
        view = parse("Graph", view.SerializeToString())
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
    return Body(view.name, *nodes, inputs, [value.name for value in outputs], constants, stored)


def _assemble(body: Body, scope: Scope, entry: Operator, capture: Capture | None, known: Operators) -> Graph:
    """Inputs, captured values and constants become nodes, which stand before the body's own."""
    own = _own_nodes(body, scope, known)
    inputs = [name for name, _ in body.inputs]
    outer = _outer_values(body, own, inputs) if capture else []
    given = [*inputs, *outer, *body.constants]
    constants = map(constant_operator, body.constants.values())
    nodes = Nodes(
        unique_names(given, own.names, lambda _: "unnamed") + own.names,
        [*[entry] * (len(inputs) + len(outer)), *constants, *own.operators],
        Ports(own.inputs.names, [0] * len(given) + own.inputs.counts),
        Ports(given + own.outputs.names, [1] * len(given) + own.outputs.counts),
    )
    del own  # Numbering the tensors is the peak of memory.
    numbers, operands = wire(nodes)
    for result in body.results:
        if not result or result not in numbers:
            raise GraphError(f"nothing defines the output {result!r} of {body.name or 'the graph'!r}")
    return Graph(
        name=body.name,
        source=scope.source.file,
        node_names=nodes.names,
        operators=nodes.operators,
        operands=operands,
        output_starts=nodes.outputs.starts,
        tensor_names=nodes.outputs.names,
        inputs=frozendict({tensor: type for tensor, (_, type) in enumerate(body.inputs) if type is not None}),
        parameters=tuple(range(len(inputs))) if entry is _PARAMETER else (),
        captures=frozendict({numbers[name]: capture(name) for name in outer if capture}),
        results=tuple(numbers[name] for name in body.results),
        stored_types=body.stored_types(numbers),
        function_names=scope.function_names,
        function=scope.function_body,
    )


def _outer_values(body: Body, nodes: Nodes, inputs: Sequence[str]) -> list[str]:
    own = {"", *inputs, *body.constants, *nodes.outputs.names}
    return [name for name in dict.fromkeys(chain(nodes.inputs.names, body.results)) if name not in own]


def _own_nodes(body: Body, scope: Scope, known: Operators) -> Nodes:
    inputs, outputs = body.node_inputs, body.node_outputs
    if scope.omitted:
        inputs = Ports(["" if name in scope.omitted else name for name in inputs.names], inputs.counts)
    op_type = cache(lambda key: _operation(key).op_type)

    def invent_name(node: int) -> str:
        return "_".join(filter(None, [op_type(body.operations[node]), *outputs[node][:1]])) or "unnamed"

    names = unique_names(body.node_names, (), invent_name)
    for role, ports in (("inputs", inputs), ("outputs", outputs)):
        if (most := max(ports.counts, default=0)) > MAX_PORTS:
            raise GraphError(f"it has more than {MAX_PORTS} {role}", node=names[ports.counts.index(most)])
    return _with_operators(Nodes(names, [], inputs, outputs), body.operations, scope, known)


def _operation(key: Key) -> View:
    return parse("Operation", key) if isinstance(key, bytes) else key.view()


def _with_operators(nodes: Nodes, keys: Sequence[Key], scope: Scope, plain: Operators) -> Nodes:
    """Decodes each distinct operation once. Calls and holders of subgraphs also gain their extra inputs."""
    by_inputs: dict[tuple[tuple[Key, int], tuple[bool, ...]], Operation] = {}
    extra: dict[int, Sequence[str]] = {}

    def decode(node: int, key: tuple[Key, int]) -> Operator:
        name, inputs = nodes.names[node], nodes.inputs[node]
        full_key = key, tuple(map(bool, inputs))
        if full_key not in by_inputs:
            try:
                view = _operation(key[0])
                by_inputs[full_key] = read_operation(view, name, inputs, key[1], scope, read_subgraph)
            except GraphError as error:
                scope.source.blame(error, name)
                raise
        operator, extra_inputs = by_inputs[full_key]
        if extra_inputs is None:
            plain[key] = operator
        else:
            extra[node] = extra_inputs
        return operator

    numbered = enumerate(zip(keys, nodes.outputs.counts))
    operators = [plain.get(key) or decode(node, key) for node, key in numbered]
    return nodes._replace(operators=operators, inputs=nodes.inputs.extended(extra) if extra else nodes.inputs)
