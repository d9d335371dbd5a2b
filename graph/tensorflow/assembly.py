"""Puts a Graph together from decoded nodes, for the top level and for function bodies alike."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

from frozendict import frozendict

from graph.attributes import TensorType
from graph.ir import Graph, Operator
from graph.tensorflow.checks import check_cycles, check_input_counts
from graph.tensorflow.columns import Annotations, Deferred, TensorNames
from graph.tensorflow.nodes import Nodes
from graph.tensorflow.operators import DOMAIN, OperatorTable
from graph.tensorflow.values import Place
from graph.tensorflow.wiring import find_tensor, number_nodes, used_ports, wire

PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})


def declared_type(operator: Operator) -> TensorType:
    shape = operator.attrs.get("shape")
    return TensorType(operator.output_dtypes[0], shape.shape if isinstance(shape, TensorType) else None)


def assemble(
    nodes: Nodes,
    table: OperatorTable,
    file: str | None,
    results: Sequence[str] = (),
    fetched: Sequence[str] = (),
) -> Graph:
    """Inputs are named as in a GraphDef. `results` must exist; `fetched` only count as uses of a port."""
    names, operators = nodes.names, nodes.operators
    numbers = number_nodes(names)
    distinct = set(operators)
    ops = {operator.type for operator in distinct if operator.domain == DOMAIN}
    unsigned = {op for op in ops if table.signature(op) is None}
    if unsigned:
        open_ended = {name for name, operator in zip(names, operators) if operator.type in unsigned}
        for name, count in used_ports(chain(nodes.references, results, fetched), open_ended).items():
            operators[numbers[name]] = table.with_outputs(operators[numbers[name]], count)
    starts, operands, controls, early = wire(nodes, numbers)
    declared = {
        operator: declared_type(operator)
        for operator in distinct
        if operator.domain != DOMAIN or (operator.type in PLACEHOLDERS and not operator.callee)
    }
    annotations = Annotations(
        names, nodes.notes, nodes.full_types, table.bindings, Place(file, None, table.weights)
    )
    graph = Graph(
        source=file,
        node_names=names,
        operators=operators,
        operands=operands,
        output_starts=starts,
        tensor_names=TensorNames(names, starts),
        controls=frozendict(controls),
        inputs=frozendict(
            {start: declared[operator] for start, operator in zip(starts, operators) if operator in declared}
        ),
        results=tuple([find_tensor(reference, numbers, starts) for reference in results]),
        stored_types=Deferred(partial(annotations.stored_types, operators, starts)),
        stored_full_types=Deferred(annotations.full_types),
        notes=Deferred(annotations.notes),
    )
    check_input_counts(graph, unsigned)
    check_cycles(graph, early)
    return graph
