"""Adds helper nodes and copies of bodies to a program."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from frozendict import frozendict

from analyses.framework.program import Instance, Program
from analyses.framework.roles import HELPER, Role
from graph import ABSENT, Attribute, Graph, Operator

_STEERING = frozenset({Role.SWITCH, Role.ENTER, Role.BACK})
_NEVER_GATED = frozenset({Role.MERGE, Role.TRIGGER})
_NEVER_GATING = frozenset({Role.TRIGGER, Role.BACK})

CycleCloser = Callable[["Assembler", Instance, int | None], dict[int, int]]


class Scope(NamedTuple):
    """Where a node stands."""

    graph: Graph
    outer: Scope | None
    conditional: bool
    """Whether a node here can be dead or in a loop. Only then do control edges matter."""


class Assembler:
    """`pending` holds the nodes, found by `has_bodies`, whose bodies are still to be added."""

    def __init__(
        self, program: Program, has_bodies: Callable[[Operator], bool], close_cycles: CycleCloser | None
    ) -> None:
        self.program = program
        self.pending: deque[tuple[int, Scope]] = deque()
        self.distinct_nodes = 0
        """The size of the model, counting each body once."""
        self._has_bodies = has_bodies
        self._close_cycles = close_cycles
        self._surveys: dict[Graph, tuple[dict[int, Role], list[int]]] = {}
        self._operators: dict[Hashable, Operator] = {}
        self._helper_outputs: set[int] = set()
        self._connect(program.instances[0], None, None)

    def has_used(self, body: Graph) -> bool:
        return body in self._surveys

    def add(
        self,
        holder: int,
        kind: Role | str,
        operands: Sequence[int],
        gate: int | None = None,
        outputs: int = 1,
        **attrs: Attribute,
    ) -> range:
        """A helper node: one that plays a role, or else an op of the domain `HELPER`. Returns its outputs."""
        program, key = self.program, (kind, outputs, *attrs.items())
        if (operator := self._operators.get(key)) is None:  # equal helpers share the memo of rules
            name = kind if isinstance(kind, str) else kind.name.title()
            operator = self._operators[key] = Operator(name, HELPER, frozendict(attrs), (None,) * outputs)
        node = len(program.operators)
        program.operators.append(operator)
        program.operands.append(tuple(operands))
        program.starts.append(program.starts[-1] + outputs)
        program.helpers[node] = holder
        if not isinstance(kind, str):
            program.roles[node] = kind
        if gate is not None:
            self.gate(node, (gate,))
        self._helper_outputs.update(tensors := program.outputs(node))
        return tensors

    def gate(self, node: int, gates: Sequence[int]) -> None:
        """The node is dead if one of these tensors is."""
        if gates:
            self.program.operands[node] += tuple(gates)
            self.program.gates[node] = self.program.gates.get(node, 0) + len(gates)

    def hand_on(self, tensors: Iterable[int], successors: Iterable[int]) -> None:
        """Note what helpers' outputs become, so that they can be reported under the model's names."""
        program = self.program
        for tensor, successor in zip(tensors, successors):
            if tensor in self._helper_outputs:
                program.stand_ins[tensor] = successor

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
        exits = self._connect(instance, scope, gate)
        results = [ABSENT if tensor == ABSENT else tensor + shift for tensor in body.results]
        return list(map(exits.get, results, results))

    def _survey(self, graph: Graph) -> tuple[dict[int, Role], list[int]]:
        """The nodes that have a role, and those that have bodies."""
        if graph not in self._surveys:
            distinct, find = set(graph.operators), self.program.dialect.find
            roles = {op: found.role for op in distinct if (found := find(op)) and found.role}
            holders = set(filter(self._has_bodies, distinct))
            self._surveys[graph] = (
                {node: roles[op] for node, op in enumerate(graph.operators) if op in roles} if roles else {},
                [node for node, op in enumerate(graph.operators) if op in holders] if holders else [],
            )
            self.distinct_nodes += len(graph.operators)
            self.program.distinct_operators |= distinct
        return self._surveys[graph]

    def _connect(self, instance: Instance, outer: Scope | None, gate: int | None) -> dict[int, int]:
        """Gives the nodes their roles and gates. Returns the exits of any cycles that it had to close."""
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
        exits = self._close_cycles(self, instance, gate) if self._close_cycles else None
        scope = Scope(graph, outer, steers or gate is not None or exits is not None)
        self.pending.extend((first + node, scope) for node in holders)
        return exits or {}

    def _find_heads(self, instance: Instance, roles: dict[int, Role]) -> None:
        program, first = self.program, instance.first_node
        returning = {program.starts[first + node] for node, role in roles.items() if role is Role.BACK}
        for node, role in roles.items():
            if role is Role.MERGE and not returning.isdisjoint(operands := program.operands[first + node]):
                backs = [tensor for tensor in operands if tensor in returning]
                entries = [tensor for tensor in operands if tensor not in returning]
                program.make_head(first + node, entries, backs)

    def _gate_by_controls(self, instance: Instance, roles: dict[int, Role], holders: set[int]) -> None:
        """A control edge carries deadness. Its source's first output shows it, or else a token does."""
        program, first = self.program, instance.first_node
        tokens: dict[int, int] = {}

        @cache
        def liveness(source: int) -> int:
            outputs = program.outputs(first + source)
            if outputs and roles.get(source) is not Role.SWITCH and source not in holders:
                return outputs[0]
            (tokens[source],) = self.add(first + source, Role.TOKEN, ())
            return tokens[source]

        for node, sources in instance.graph.controls.items():
            if roles.get(node) not in _NEVER_GATED:
                gates = [liveness(source) for source in sources if roles.get(source) not in _NEVER_GATING]
                self.gate(first + node, gates)
        for source, token in tokens.items():
            program.operands[program.producer(token)] = program.operands[first + source]
