"""Adds nodes and bodies to a program."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from frozendict import frozendict

from analyses.flow.program import Instance, Program
from analyses.flow.roles import FLOW, Role, flow_operator, role_of
from graph import ABSENT, Graph, Operator

_STEERING = frozenset({Role.SWITCH, Role.ENTER, Role.BACK})
_NEVER_GATED = frozenset({Role.MERGE, Role.TRIGGER})
_NEVER_GATING = frozenset({Role.TRIGGER, Role.BACK})


class Scope(NamedTuple):
    """Where a node stands."""

    graph: Graph
    outer: Scope | None
    conditional: bool
    """Whether a node here can be dead or in a loop. Only then do control edges matter."""


class Assembler:
    """`pending` holds the nodes, found by `needs_expansion`, whose bodies are still to be added."""

    def __init__(self, graph: Graph, needs_expansion: Callable[[Operator], bool]) -> None:
        self.program = Program(graph)
        self.pending: deque[tuple[int, Scope]] = deque()
        self._needs_expansion = needs_expansion
        self._surveys: dict[Graph, tuple[dict[int, Role], list[int]]] = {}
        self._unexpanded: dict[tuple[Role, Graph], Operator] = {}
        self._helper_outputs: set[int] = set()
        self.distinct_nodes = 0
        """The size of the model, counting each body once."""
        self._connect(self.program.instances[0], None, None)

    def has_used(self, body: Graph) -> bool:
        return body in self._surveys

    def add(self, holder: int, operator: Operator, operands: Sequence[int], gate: int | None = None) -> range:
        """A helper node. Returns its outputs."""
        program = self.program
        node = len(program.operators)
        program.operators.append(operator)
        program.operands.append(tuple(operands))
        program.starts.append(program.starts[-1] + len(operator.output_dtypes))
        program.helpers[node] = holder
        if role := role_of(operator):
            program.roles[node] = role
        if gate is not None:
            self.gate(node, (gate,))
        self._helper_outputs.update(outputs := program.outputs(node))
        return outputs

    def unexpanded(self, role: Role, body: Graph) -> Operator:
        """The operator of a body that is not expanded."""
        if (role, body) not in self._unexpanded:
            dtypes = (None,) * len(body.results)
            self._unexpanded[role, body] = Operator(role.name.title(), FLOW, frozendict(body=body), dtypes)
        return self._unexpanded[role, body]

    def hand_on(self, tensors: Iterable[int], successors: Iterable[int]) -> None:
        """Note what helpers' outputs become, so that they can be reported under the model's names."""
        program = self.program
        for tensor, successor in zip(tensors, successors):
            if tensor in self._helper_outputs:
                program.stand_ins[tensor] = successor

    def close_loop(self, head: int, entries: Sequence[int], backs: Sequence[int]) -> None:
        """A head reads its own output, so that it is visited again to check what came of it."""
        self.program.heads[head] = len(entries)
        self.program.operands[head] = (*entries, *backs, self.program.starts[head])

    def add_body(
        self, holder: int, scope: Scope, body: Graph, label: str, bound: dict[int, int], gate: int | None
    ) -> list[int]:
        """A copy of `body` whose Parameter tensors are `bound` to outer ones. Returns its results."""
        program = self.program
        instance = Instance(body, len(program.operators), program.starts[-1], holder, label)
        shift = instance.first_tensor
        program.instances.append(instance)
        program.operators += body.operators
        program.operands += [
            tuple([ABSENT if tensor == ABSENT else tensor + shift for tensor in operands])
            for operands in body.operands
        ]
        program.starts += [start + shift for start in body.output_starts[1:]]
        for parameter, argument in bound.items():
            program.operands[instance.first_node + body.producer(parameter)] = (argument,)
        self.hand_on(bound.values(), [parameter + shift for parameter in bound])
        self._connect(instance, scope, gate)
        return [ABSENT if tensor == ABSENT else tensor + shift for tensor in body.results]

    def _survey(self, graph: Graph) -> tuple[dict[int, Role], list[int]]:
        """The nodes that have a role, and those that need expansion."""
        if graph not in self._surveys:
            distinct = set(graph.operators)
            roles = {operator: role for operator in distinct if (role := role_of(operator))}
            holders = set(filter(self._needs_expansion, distinct))
            self._surveys[graph] = (
                {node: roles[op] for node, op in enumerate(graph.operators) if op in roles} if roles else {},
                [node for node, op in enumerate(graph.operators) if op in holders] if holders else [],
            )
            self.distinct_nodes += len(graph.operators)
        return self._surveys[graph]

    def _connect(self, instance: Instance, outer: Scope | None, gate: int | None) -> None:
        graph, first, program = instance.graph, instance.first_node, self.program
        roles, holders = self._survey(graph)
        program.roles.update({first + node: role for node, role in roles.items()} if first else roles)
        steers = not _STEERING.isdisjoint(roles.values())
        if gate is not None:
            for node, operands in enumerate(graph.operands):
                if max(operands, default=ABSENT) == ABSENT:
                    self.gate(first + node, (gate,))
        if steers:
            self._find_heads(instance, roles)
            self._gate_by_controls(instance, roles, set(holders))
        scope = Scope(graph, outer, steers or gate is not None)
        self.pending.extend((first + node, scope) for node in holders)

    def _find_heads(self, instance: Instance, roles: dict[int, Role]) -> None:
        program, first = self.program, instance.first_node
        returning = {program.starts[first + node] for node, role in roles.items() if role is Role.BACK}
        for node, role in roles.items():
            if role is Role.MERGE and not returning.isdisjoint(operands := program.operands[first + node]):
                backs = [tensor for tensor in operands if tensor in returning]
                entries = [tensor for tensor in operands if tensor not in returning]
                self.close_loop(first + node, entries, backs)

    def _gate_by_controls(self, instance: Instance, roles: dict[int, Role], holders: set[int]) -> None:
        """A control edge carries deadness. Its source's first output shows it, or else a token does."""
        program, first = self.program, instance.first_node
        tokens: dict[int, int] = {}

        @cache
        def liveness(source: int) -> int:
            outputs = program.outputs(first + source)
            if outputs and roles.get(source) is not Role.SWITCH and source not in holders:
                return outputs[0]
            (tokens[source],) = self.add(first + source, flow_operator(Role.TOKEN), ())
            return tokens[source]

        for node, sources in instance.graph.controls.items():
            if roles.get(node) not in _NEVER_GATED:
                gates = [liveness(source) for source in sources if roles.get(source) not in _NEVER_GATING]
                self.gate(first + node, gates)
        for source, token in tokens.items():
            program.operands[program.producer(token)] = program.operands[first + source]

    def gate(self, node: int, gates: Sequence[int]) -> None:
        """The node is dead if one of these tensors is."""
        if gates:
            self.program.operands[node] += tuple(gates)
            self.program.gates[node] = self.program.gates.get(node, 0) + len(gates)
