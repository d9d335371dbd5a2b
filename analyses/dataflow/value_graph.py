"""A model reduced to two things: edges along which facts are joined, and applications of the transfer.

In that form a backward problem is the same graph reversed, and state and control are only more edges.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analyses.framework.network import Network
from analyses.framework.roles import Role
from graph import ABSENT


class Application(NamedTuple):
    """A node of the program, with the values that it reads and that it adds to. Any may be ABSENT."""

    node: int
    inputs: Sequence[int]
    outputs: Sequence[int]
    made: int | None = None
    """Set if it stands for no op, but for this tensor, which is fed or which control flow makes."""


class ValueGraph:
    """The first values are the program's tensors. Each value is the join of all that flows into it."""

    def __init__(self, tensors: int) -> None:
        self.size = tensors
        self.edges: list[tuple[int, int]] = []
        self.applications: list[Application] = []
        self.carried: set[int] = set()
        """Every cycle passes through one of these values. What they flow into is widened."""

    def new_value(self, is_carried: bool = False) -> int:
        if is_carried:
            self.carried.add(self.size)
        self.size += 1
        return self.size - 1

    def connect(self, sources: Iterable[int], targets: Iterable[int]) -> None:
        targets = [target for target in targets if target != ABSENT]
        self.edges += [(source, target) for source in sources if source != ABSENT for target in targets]

    def reverse(self) -> None:
        self.edges = [(target, source) for source, target in self.edges]
        self.applications = [
            each._replace(inputs=each.outputs, outputs=each.inputs) for each in self.applications
        ]

    def network(self, seeds: Sequence[int]) -> Network:
        """Node `v` is the merge of value `v`. The applications follow, and then a node for each seed."""
        incoming: list[list[int]] = [[] for _ in range(self.size)]
        for source, target in self.edges:
            incoming[target].append(source)
        starts = list(range(self.size + 1))
        for targets in (*(each.outputs for each in self.applications), *((seed,) for seed in seeds)):
            for result, target in enumerate(targets, starts[-1]):
                if target != ABSENT:
                    incoming[target].append(result)
            starts.append(starts[-1] + len(targets))
        operands = [*map(tuple, incoming), *(tuple(each.inputs) for each in self.applications)]
        network = Network(operands + [()] * len(seeds), starts)
        network.roles = dict.fromkeys(range(self.size), Role.MERGE) | dict.fromkeys(self.carried, Role.BACK)
        for head in {target for source, target in self.edges if source in self.carried} - self.carried:
            backs = [value for value in incoming[head] if value in self.carried]
            network.make_head(head, [value for value in incoming[head] if value not in self.carried], backs)
        return network
