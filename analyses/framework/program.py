"""A model as one flat network, and the way back from its numbers to the model's names."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from analyses.diagnostics import Diagnostic, Remark
from analyses.framework.dialect import Dialect
from analyses.framework.network import Network
from analyses.framework.roles import Role
from graph import Graph, Operator

TOP = -1
"""In place of a holder: the top-level graph has none."""
SEPARATOR = " > "
_first_node = attrgetter("first_node")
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


class Program(Network):
    """Columns as in `Graph`. The top-level graph's nodes and tensors keep their numbers."""

    def __init__(self, graph: Graph, dialect: Dialect) -> None:
        super().__init__(list(graph.operands), list(graph.output_starts))
        self.graph = graph
        self.dialect = dialect
        self.operators: list[Operator] = list(graph.operators)
        self.instances: list[Instance] = [Instance(graph)]
        self.distinct_operators: set[Operator] = set()
        """Those of the model, in any of its bodies."""
        self.helpers: dict[int, int] = {}
        """The nodes that expansion added, each with the model's node that it works for."""
        self.stand_ins: dict[int, int] = {}
        """Outputs of helpers, each with a tensor that it is handed on to."""
        self.trips: dict[int, int] = {}
        """For a vector with an entry for each earlier iteration of a loop, the one with an entry for each."""
        self.counted: dict[int, tuple[int, int]] = {}
        """For a counted loop's node, what has an entry for each trip, and how many values it carries."""
        self.malformed: dict[int, str] = {}
        """Nodes that could not be expanded, and why."""
        self.unexplained_cycles: set[int] = set()
        """Nodes that close a cycle, although no dialect calls them merges."""
        self.has_bare_cycles = False
        """Whether some cycle has no switch to say if its nodes run at all, as with phi nodes."""
        self.unexplained_regions: set[int] = set()
        """Nodes with regions, of which no dialect says when they run."""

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

    @property
    def unexplained_heads(self) -> list[int]:
        """The nodes that close an unexplained cycle, and have no bodies to tell what they give."""
        return [node for node in self.unexplained_cycles if node not in self.held]

    @cached_property
    def controls(self) -> Mapping[int, Sequence[int]]:
        """The nodes that must run before a node, for those that have any, in every body."""
        return {
            instance.first_node + node: [instance.first_node + source for source in sources]
            for instance in self.instances
            for node, sources in instance.graph.controls.items()
        }

    def dependency_order(self, node: int) -> tuple[int, str]:
        """A sort key that puts nodes after those that they depend on, whatever their order in the file."""
        return self._levels[node], self.node_name(node)

    @cached_property
    def _levels(self) -> Sequence[int]:
        levels, producers = [0] * len(self.operators), self.schedule.producers
        for node in self.schedule.order:
            levels[node] = 1 + max([levels[producers[v]] for v in self.operands[node] if v >= 0], default=0)
        return levels

    @cached_property
    def first_instances(self) -> dict[Graph, Instance]:
        return {instance.graph: instance for instance in reversed(self.instances)}

    @cached_property
    def reused_instances(self) -> set[Instance]:
        """The first uses of the bodies that some call leaves whole, and the bodies within these."""
        whole = [node for node, role in self.roles.items() if role in (Role.UNEXPANDED, Role.RECURSIVE)]
        bodies = {self.operators[node].attrs["body"] for node in whole}
        reused = {instance for graph, instance in self.first_instances.items() if graph in bodies}
        for instance in self.instances[1:] if reused else ():
            if self.locate(instance.holder)[0] in reused:
                reused.add(instance)
        return reused

    def unexplained(self) -> Iterator[tuple[int, Remark]]:
        """A warning for each node whose control flow no dialect explains."""
        for code, nodes, trouble in (
            (
                "unexplained-region",
                self.unexplained_regions,
                "holds a region, and no dialect says when it runs",
            ),
            ("unexplained-cycle", self.unexplained_cycles, "closes a cycle, and no dialect calls it a merge"),
        ):
            for node in sorted(nodes):
                yield node, Remark("warning", code, f"{self.model_operator(node).type} {trouble}")

    def diagnostic(self, node: int, remark: Remark) -> Diagnostic:
        return Diagnostic(remark.severity, remark.code, self.path(node), remark.message)

    def declared_dtype(self, tensor: int) -> str | None:
        node = self.producer(tensor)
        return self.operators[node].output_dtypes[tensor - self.starts[node]]

    def model_operator(self, node: int) -> Operator:
        """The op that the model has there, whatever expansion made of it."""
        instance, number = self.locate(node)
        return instance.graph.operators[number]

    def model_tensor(self, tensor: int) -> int:
        """The tensor itself, or the model's tensor that a helper's output becomes, if there is one."""
        while tensor in self.stand_ins:
            tensor = self.stand_ins[tensor]
        return tensor

    def locate(self, node: int) -> tuple[Instance, int]:
        """The use of a graph that a node belongs to, and its number there. A helper counts as its holder."""
        node = self.helpers.get(node, node)
        instance = self.instances[bisect_right(self.instances, node, key=_first_node) - 1]
        return instance, node - instance.first_node

    def node_name(self, node: int) -> str:
        instance, number = self.locate(node)
        return instance.graph.node_names[number]

    def tensor_name(self, tensor: int) -> str:
        """Its name in its own graph. A tensor that the model does not have goes by the holder's name."""
        tensor = self.model_tensor(tensor)
        node = self.producer(tensor)
        if node in self.helpers:
            return self.node_name(node)
        instance, _ = self.locate(node)
        return instance.graph.tensor_names[tensor - instance.first_tensor]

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

    def tensor_place(self, tensor: int) -> str:
        """A name such as `loop > body > add:0`. After a node with several bodies, it says which one."""
        instance, _ = self.locate(self.producer(self.model_tensor(tensor)))
        return self.prefix(instance) + self.tensor_name(tensor)

    def prefix(self, instance: Instance) -> str:
        """What stands before the names of this body's tensors."""
        parts = [""]
        while instance.holder != TOP:
            if len(self.held[instance.holder]) > 1:
                parts.append(instance.label)
            parts.append(self.node_name(instance.holder))
            instance, _ = self.locate(instance.holder)
        return SEPARATOR.join(reversed(parts))

    def find_body(self, place: str) -> tuple[Instance, str]:
        """The innermost body that a name leads to, and the rest of the name. A label may be left out."""
        instance = self.instances[0]
        while place not in instance.graph.tensor_numbers:
            holder, found, rest = place.partition(SEPARATOR)
            number = instance.graph.node_numbers.get(holder)
            bodies = self.held.get(instance.first_node + number) if found and number is not None else None
            if not bodies:
                break
            step, found, after = rest.partition(SEPARATOR)
            if labelled := [body for body in bodies if found and body.label == step]:
                instance, place = labelled[0], after
            else:
                named = (b for b in bodies if step in b.graph.node_numbers or step in b.graph.tensor_numbers)
                instance, place = next(named, bodies[0]), rest
        return instance, place
