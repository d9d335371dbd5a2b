"""One solution of a program, and which nodes it shows to run."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from analyses.framework import driver
from analyses.framework.guards import Guards
from analyses.framework.must_execute import needed_nodes
from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.shapes.engine.domain import Setting, ShapeDomain
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference


class Pass:
    def __init__(self, domain: ShapeDomain, solution: driver.Solution[Fact]) -> None:
        self.domain = domain
        self.solution = solution
        self.program = domain.program
        self.facts = solution.facts
        self.outcomes = domain.outcomes


def solve_pass(program: Program, setting: Setting) -> Pass:
    domain = ShapeDomain(program, setting)
    solution = driver.solve(domain)
    domain.check_selectors(solution.facts)
    return Pass(domain, solution)


class Execution:
    """Which nodes run, given what is requested. `first` are the facts that follow from the inputs alone."""

    def __init__(self, program: Program, request: Request, first: Sequence[Fact]) -> None:
        self._program = program
        self._request = request
        self._first = first
        self.follow(first)

    def follow(self, facts: Sequence[Fact]) -> None:
        """From now on, a way that is dead in these facts is never taken."""
        self.guards = Guards(
            self._program,
            is_dead=lambda tensor: facts[tensor].dead,
            may_differ=self._request.feeds.__contains__,
            may_change=lambda tensor: is_reference(facts[tensor]),
        )

    def is_sure(self, node: int) -> bool:
        """Whether the node runs in every run that computes the requested outputs."""
        return not self.guards.is_conditional(node) and self._is_wanted(node)

    def is_replaced(self, node: int) -> bool:
        """Whether a feed stands in for the node."""
        feeds = self._request.feeds
        return bool(feeds) and any(tensor in feeds for tensor in self._program.outputs(node))

    def by_certainty(self, nodes: Iterable[int]) -> tuple[list[int], list[int]]:
        """Those that are sure to run, and those that run whenever their guard passes."""
        sure, guarded = list[int](), list[int]()
        for node in filter(self._is_wanted, nodes):
            (guarded if self.guards.is_conditional(node) else sure).append(node)
        if guarded and any(self.guards.tensors[tensor] for tensor in self._request.feeds):
            return sure, []  # what follows a fed tensor runs whatever its guard says
        return sure, [node for node in guarded if self.guards.is_exact(node)]

    def _is_wanted(self, node: int) -> bool:
        return not self.is_replaced(node) and (self._needed is None or node in self._needed)

    @cached_property
    def _needed(self) -> set[int] | None:
        facts = self._first
        foldable = {
            fact
            for fact in set(facts)
            if fact.dead or (fact.elements and not fact.symbols and None not in fact.elements)
        }
        return needed_nodes(self._program, self._request, lambda tensor: facts[tensor] in foldable)
