"""What a node does, whatever its operands. Nodes with one label give equal results for equal operands."""

import re
from collections.abc import Hashable
from functools import cached_property

from analyses.comparison.sides import Side
from analyses.framework.roles import HELPER, Role
from analyses.framework.state import Access
from analyses.shapes.state import is_reference, sites_of
from graph import FunctionRef, Graph, Operator, TensorData
from graph.identity import Digests
from graph.onnx.defaults import attribute_defaults
from graph.tensorflow.signatures import op_signature

_MAX_ELEMENTS = 2**22
"""A larger constant is not read, so it matches only itself."""
_CONSTANTS = ("Const", "Constant")
_STACKS = ("Stack", "EmptyStack")
"""After no trips, a loop's scan output has the sizes that the runtime could infer from the whole model."""
_RANDOM = re.compile(r"Random|Bernoulli|Multinomial|Dropout|Sampling|Fractional")


class _UnreadError(Exception):
    """A constant's elements are not at hand."""


class Labels(dict[int, Hashable]):
    """By node. `inputs` stands for the way in which the graph is fed."""

    def __init__(self, side: Side, inputs: Hashable) -> None:
        self._side, self._program = side, side.program
        self._inputs = inputs
        self._digests = Digests(side.program.graph, _content)

    def unique(self, node: int) -> Hashable:
        """A label that only the same node of an identical graph has."""
        return self._program.graph.identity, self._notes, self._inputs, node

    @cached_property
    def _notes(self) -> bytes:
        """They decide whether TensorFlow inlines a body, and so which of its variables are one."""
        notes = {
            f"{place} {node} {name}": value
            for place, graph in enumerate(self._program.first_instances)
            for node, own in graph.notes.items()
            for name, value in own.items()
            if name != "_output_shapes"
        }
        return self._digests.of_attributes(notes)

    def __missing__(self, node: int) -> Hashable:
        try:
            return self.setdefault(node, self._label(node))
        except _UnreadError:
            return self.setdefault(node, self.unique(node))

    def _label(self, node: int) -> Hashable:
        program, operator = self._program, self._program.operators[node]
        if (role := program.roles.get(node)) not in (None, Role.COPY, Role.UNEXPANDED, Role.RECURSIVE):
            return role, program.heads.get(node)
        if operator.type in _CONSTANTS and isinstance(data := operator.attrs.get("value"), TensorData):
            return self._digests.of_attributes({"value": data})
        op = operator.domain, operator.type, operator.version
        attributes = self._digests.of_attributes({**attribute_defaults(*op), **operator.attrs})
        return op, attributes, len(operator.output_dtypes), self._context(node, operator)

    def _context(self, node: int, operator: Operator) -> Hashable:
        """What else its results depend on."""
        program = self._program
        facts = [self._side.facts[tensor] for tensor in (*program.data(node), *program.outputs(node))]
        has_state = any(sites_of(fact) or is_reference(fact) for fact in facts) or _is_stateful(operator)
        if (has_state and self._writes_state) or (_has_body(operator) and program.graph.function_names):
            return self.unique(node)
        if operator.domain == HELPER and operator.type in _STACKS and not self._has_known_sizes(node):
            return self.unique(node)
        may_vary = has_state or _RANDOM.search(operator.type) or not self._side.has_built_in_rule(node)
        return program.path(node) if may_vary and operator.domain != HELPER else None

    def _has_known_sizes(self, node: int) -> bool:
        origins, fact = self._side.analysis.symbols.origins, self._side.facts[self._program.starts[node]]
        makers = [origins[atom.name].node for atom in fact.symbols if atom.name in origins]
        return fact.shape is not None and node not in makers

    @cached_property
    def _writes_state(self) -> bool:
        program, facts = self._program, self._side.facts
        for node, operator in enumerate(program.operators):
            has_handle = any(sites_of(facts[tensor]) for tensor in program.data(node))
            if isinstance(access := program.dialect.meaning(operator), Access):
                writes = access.writes and (has_handle or access.name is not None)
            else:
                writes = has_handle
            if writes and node not in program.roles and self._side.analysis.execution.may_run(node):
                return True
        return False


def _is_stateful(operator: Operator) -> bool:
    signature = op_signature(operator.type) if operator.domain == "tensorflow" else None
    return signature is not None and signature.is_stateful


def _has_body(operator: Operator) -> bool:
    values = [
        item for value in operator.attrs.values() for item in (value if type(value) is tuple else [value])
    ]
    return any(isinstance(value, FunctionRef | Graph) for value in (operator.callee, *values))


def _content(data: TensorData) -> object:
    if (elements := data.elements(_MAX_ELEMENTS)) is None:
        raise _UnreadError
    return elements
