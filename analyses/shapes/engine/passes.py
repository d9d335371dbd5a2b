"""One solution of a program, and which nodes it shows to run."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count

from analyses.framework import driver
from analyses.framework.guards import Guard, Guards
from analyses.framework.must_execute import needed_nodes, reached_nodes
from analyses.framework.program import TOP, Program
from analyses.framework.request import Request
from analyses.shapes.engine.domain import Setting, ShapeDomain
from analyses.shapes.engine.element_ranges import ElementChecker
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference


class Pass:
    def __init__(self, domain: ShapeDomain, solution: driver.Solution[Fact]) -> None:
        self.domain = domain
        self.solution = solution
        self.program = domain.program
        self.facts = solution.facts
        self.outcomes = domain.outcomes
        demanding = set(filter(is_demanding, set(self.outcomes)))  # most nodes share theirs
        self.demanding = list(compress(count(), map(demanding.__contains__, self.outcomes)))
        """The nodes that demanded anything when the solution was first reached."""


def is_demanding(outcome: Outcome) -> bool:
    return bool(outcome.demands or outcome.ranks or outcome.element_ranges)


def solve_pass(program: Program, setting: Setting) -> Pass:
    domain = ShapeDomain(program, setting)
    solution = driver.solve(domain)
    domain.check_selectors(solution.facts)
    solved, checker = Pass(domain, solution), ElementChecker(domain, solution.facts)
    for node in solved.demanding:
        if (outcome := solved.outcomes[node]).element_ranges:
            domain.amend(node, checker.checked(node, outcome))
    return solved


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
        return not self.guards.is_conditional(node) and self.is_wanted(node)

    def may_run(self, node: int) -> bool:
        """Whether some run that is requested may come to the node, or to the one that holds its body."""
        while (holder := (found := self._program.locate(node))[0].holder) != TOP:
            node = holder
        return self._reached is None or found[1] in self._reached

    def is_replaced(self, node: int) -> bool:
        """Whether a feed stands in for the node."""
        feeds = self._request.feeds
        return bool(feeds) and any(tensor in feeds for tensor in self._program.outputs(node))

    def guard_of(self, node: int) -> Guard:
        """The node does not run unless this passes."""
        is_guarded = self.guards.is_conditional(node) and not self._is_fed_under_guard()
        return self.guards.nodes[node] if is_guarded else frozenset()

    def by_certainty(self, nodes: Iterable[int]) -> tuple[list[int], list[int]]:
        """Those that are sure to run, and those that run if their guard passes."""
        sure, guarded = list[int](), list[int]()
        for node in filter(self.is_wanted, nodes):
            (guarded if self.guards.is_conditional(node) else sure).append(node)
        return sure, [] if guarded and self._is_fed_under_guard() else guarded

    def _is_fed_under_guard(self) -> bool:
        """What follows a fed tensor runs whatever its guard says."""
        return any(self.guards.tensors[tensor] for tensor in self._request.feeds)

    @cached_property
    def _reached(self) -> set[int] | None:
        return reached_nodes(self._program.graph, self._request)

    def is_wanted(self, node: int) -> bool:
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
