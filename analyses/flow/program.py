"""The flat program, and the way back from its numbers to the model's names."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from analyses.flow.roles import Role
from graph import Graph, Operator
from lattice import Schedule

TOP = -1
"""In place of a holder: the top-level graph has none."""
SEPARATOR = " > "
_DEPTH_STEPS = {Role.ENTER: 1, Role.MERGE: 0, Role.EXIT: -1}


class Instance(NamedTuple):
    """One use of a graph. Its nodes and tensors are numbered on from `first_node` and `first_tensor`."""

    graph: Graph
    first_node: int = 0
    first_tensor: int = 0
    holder: int = TOP
    """The node that calls it or holds it as a region."""
    label: str = ""
    """Its part in the holder, such as `body` or `then_branch`."""


class Program:
    """Columns as in `Graph`. The top-level graph's nodes and tensors keep their numbers."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.operators: list[Operator] = list(graph.operators)
        self.operands: list[tuple[int, ...]] = list(graph.operands)
        self.starts: list[int] = list(graph.output_starts)
        self.instances: list[Instance] = [Instance(graph)]
        self.roles: dict[int, Role] = {}
        self.gates: dict[int, int] = {}
        """How many of a node's last operands carry no data: it is dead if one of them is."""
        self.heads: dict[int, int] = {}
        """For each loop head, how many entries it has. Its back edges follow, and last its own output."""
        self.helpers: dict[int, int] = {}
        """The nodes that expansion added, each with the model's node that it works for."""
        self.stand_ins: dict[int, int] = {}
        """Outputs of helpers, each with a tensor that it is handed on to."""
        self.malformed: dict[int, str] = {}
        """Nodes that could not be expanded, and why."""

    @cached_property
    def schedule(self) -> Schedule:
        carried = {self.starts[node] for node, role in self.roles.items() if role is Role.BACK}
        return Schedule(self.operands, self.starts, carried)

    @cached_property
    def depths(self) -> Sequence[int]:
        """How many loops lie around each node. An Exit lies outside the loop that it leaves."""
        depths = [0] * len(self.operators)
        if not self.heads:
            return depths
        producers, operands, heads = self.schedule.producers, self.operands, self.heads
        steps = {node: _DEPTH_STEPS[role] for node, role in self.roles.items() if role in _DEPTH_STEPS}
        for node in self.schedule.order:
            depth = 0
            for value in operands[node][: heads[node]] if node in heads else operands[node]:
                if value >= 0 and depths[producers[value]] > depth:
                    depth = depths[producers[value]]
            if node in steps:  # a head lies in a loop even if no Enter says so
                depth = max(depth + steps[node], int(node in heads))
            depths[node] = depth
        return depths

    @cached_property
    def held(self) -> dict[int, list[Instance]]:
        """The bodies of each node that has any."""
        held: dict[int, list[Instance]] = {}
        for instance in self.instances[1:]:
            held.setdefault(instance.holder, []).append(instance)
        return held

    def seniority(self, node: int) -> tuple[int, str]:
        """Puts nodes after those that they depend on, whatever their order in the file."""
        return self._levels[node], self.node_name(node)

    @cached_property
    def _levels(self) -> Sequence[int]:
        levels, producers = [0] * len(self.operators), self.schedule.producers
        for node in self.schedule.order:
            levels[node] = 1 + max([levels[producers[v]] for v in self.operands[node] if v >= 0], default=0)
        return levels

    def data(self, node: int) -> tuple[int, ...]:
        """A node's operands without those that only schedule it."""
        operands = self.operands[node]
        return operands[: len(operands) - self.gates.get(node, 0) - (node in self.heads)]

    def outputs(self, node: int) -> range:
        return range(self.starts[node], self.starts[node + 1])

    def producer(self, tensor: int) -> int:
        return bisect_right(self.starts, tensor) - 1

    def locate(self, node: int) -> tuple[Instance, int]:
        """The use of a graph that a node belongs to, and its number there. A helper counts as its holder."""
        node = self.helpers.get(node, node)
        instance = self.instances[bisect_right(self.instances, node, key=lambda i: i.first_node) - 1]
        return instance, node - instance.first_node

    def node_name(self, node: int) -> str:
        instance, number = self.locate(node)
        return instance.graph.node_names[number]

    def path(self, node: int) -> tuple[str, ...]:
        """Node names from the top-level graph down to this node."""
        names = []
        while node != TOP:
            instance, number = self.locate(node)
            names.append(instance.graph.node_names[number])
            node = instance.holder
        return tuple(reversed(names))

    def place(self, node: int) -> str:
        """The node's path as text."""
        return SEPARATOR.join(self.path(node))

    def model_tensor(self, tensor: int) -> int:
        """The tensor itself, or the model's tensor that a helper's output becomes, if there is one."""
        while tensor in self.stand_ins:
            tensor = self.stand_ins[tensor]
        return tensor

    def tensor_name(self, tensor: int) -> str:
        """Its name in its own graph. A tensor that the model does not have goes by the holder's name."""
        tensor = self.model_tensor(tensor)
        node = self.producer(tensor)
        if node in self.helpers:
            return self.node_name(node)
        instance, _ = self.locate(node)
        return instance.graph.tensor_names[tensor - instance.first_tensor]

    def model_operator(self, node: int) -> Operator:
        """The op that the model has there, whatever expansion made of it."""
        instance, number = self.locate(node)
        return instance.graph.operators[number]
