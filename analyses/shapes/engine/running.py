"""Which nodes run, given what is requested and what a solution shows to be dead."""

from collections.abc import Sequence
from functools import cached_property

from analyses.flow import Program
from analyses.flow.certainty import Goal, Guards, needed_nodes
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.engine.request import Request
from analyses.shapes.facts import Fact


class Running:
    def __init__(self, program: Program, request: Request) -> None:
        self._program = program
        self._request = request
        self.guards = Guards(program, lambda tensor: False)

    def follow(self, facts: Sequence[Fact]) -> None:
        """From now on, a way that is dead in these facts is never taken."""
        self.guards = Guards(self._program, lambda tensor: facts[tensor].dead)

    def is_sure(self, node: int) -> bool:
        """Whether the node runs in every run that computes the requested outputs."""
        return not self.guards.is_conditional(node) and self._is_wanted(node)

    def is_replaced(self, node: int) -> bool:
        """Whether a feed stands in for the node."""
        feeds = self._request.feeds
        return bool(feeds) and any(tensor in feeds for tensor in self._program.outputs(node))

    def asking(self, outcomes: Sequence[Outcome]) -> tuple[list[int], list[int]]:
        """The nodes that demand something: those sure to run, and those that run if a guard passes."""
        sure, guarded = list[int](), list[int]()
        for node, outcome in enumerate(outcomes):
            if (outcome.demands or outcome.ranks) and self._is_wanted(node):
                (guarded if self.guards.is_conditional(node) else sure).append(node)
        if guarded and any(self.guards.tensors[tensor] for tensor in self._request.feeds):
            return sure, []  # what follows a fed tensor runs whatever its guard says
        return sure, [node for node in guarded if self.guards.is_exact(node)]

    def _is_wanted(self, node: int) -> bool:
        return not self.is_replaced(node) and (self._needed is None or node in self._needed)

    @cached_property
    def _needed(self) -> set[int] | None:
        program, request = self._program, self._request
        if request.goal is None and len(program.instances) == 1:
            return None
        goal = request.goal or Goal((), range(len(program.graph.operators)), request.feeds)
        return needed_nodes(program, goal, request.alternatives)
