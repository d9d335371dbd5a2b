"""The facts of single iterations of loops, where the solution has only what all iterations share."""

from collections.abc import Callable, Iterable

from analyses.framework.roles import Role
from analyses.shapes.engine.element_ranges import ElementChecker
from analyses.shapes.engine.evaluation import Outcome
from analyses.shapes.engine.passes import Pass
from analyses.shapes.facts import Fact
from analyses.shapes.state import sites_of

Start = Callable[[int, Fact], Fact | None]
"""From a loop's head and the fact that enters it, the fact that the iteration starts with, if it is known."""


class Iteration:
    """Only what is asked for is worked out. Elsewhere the solution's facts stand, which are true too."""

    def __init__(self, latest: Pass, start: Start) -> None:
        self._facts = list(latest.facts)
        self._latest, self._program, self._start = latest, latest.program, start
        self._outcomes = list(latest.outcomes)
        self._visited: set[int] = set()
        self._checker = ElementChecker(latest.domain, self._facts)

    @classmethod
    def first(cls, latest: Pass) -> "Iteration":
        iteration = cls(latest, lambda head, entry: entry)
        for earlier in latest.program.trips:
            iteration._facts[earlier] = Fact(None, (0,))
        return iteration

    def fact(self, tensor: int) -> Fact:
        self._compute(self._program.producer(tensor))
        return self._facts[tensor]

    def outcome(self, node: int) -> Outcome:
        self._compute(node)
        outcome = self._outcomes[node]
        return self._checker.checked(node, outcome) if outcome.element_ranges else outcome

    def _compute(self, wanted: int) -> None:
        program, pending = self._program, [(wanted, False)]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                self._adopt(node, self._results(node))
            elif program.depths[node] and node not in self._visited:
                self._visited.add(node)
                pending.append((node, True))
                pending += [(program.producer(x), False) for x in self._operands(node) if x >= 0]

    def _operands(self, node: int) -> tuple[int, ...]:
        program = self._program
        if node in program.heads:
            return program.data(node)[: program.heads[node]]
        return () if program.roles.get(node) is Role.EXIT else program.data(node)

    def _results(self, node: int) -> Iterable[Fact | None]:
        program, facts, operands = self._program, self._facts, self._operands(node)
        if node in program.heads:
            return [self._start(node, facts[operands[0]])] if len(operands) == 1 else ()
        if all(facts[tensor] is self._latest.facts[tensor] for tensor in operands):
            return ()
        if node in program.roles:
            sources = map(program.sources, program.outputs(node))
            return [facts[each[0]] if len(each) == 1 else None for each in sources]
        domain, operator = self._latest.domain, program.operators[node]
        evaluator, solved = domain.setting.evaluator, self._latest.solution.inputs(node)
        if (operator, solved) not in evaluator.memo or any(map(sites_of, solved)):
            return ()  # its rule may touch state
        inputs = tuple([facts[tensor] for tensor in operands])
        outcome = evaluator.memo.get((operator, inputs)) or evaluator.evaluate(operator, inputs, domain.state)
        if not set(outcome.assumptions) <= set(self._outcomes[node].assumptions):
            return ()
        self._outcomes[node] = outcome
        return outcome.facts

    def _adopt(self, node: int, results: Iterable[Fact | None]) -> None:
        """Equal calls share their unknowns, so a fact that has any is of no use."""
        feeds = self._latest.domain.setting.feeds
        for tensor, fact in zip(self._program.outputs(node), results):
            is_usable = fact is not None and not (fact.unnamed or fact.failed or fact.dead)
            if fact and is_usable and not self._facts[tensor].dead and tensor not in feeds:
                self._facts[tensor] = fact
