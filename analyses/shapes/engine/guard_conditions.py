"""Guards that sizes decide, as conditions. What a guarded node demands is required unless it is skipped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial

from analyses.framework.guards import Guard, Guards, Predicate
from analyses.shapes.algebra import Condition, Size, at_most, differs, equals
from analyses.shapes.algebra.clauses import are_few, clauses, either
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.substitution import defined_everywhere
from analyses.shapes.demands import Demand
from analyses.shapes.engine.counters import Counters
from analyses.shapes.engine.iterations import Iteration
from analyses.shapes.engine.passes import Pass
from analyses.shapes.engine.unification import Claim
from analyses.shapes.facts import Fact
from analyses.shapes.values.tensors import only_element


def skipping(guards: Guards, guard: Guard, fact: Callable[[int], Fact]) -> tuple[list[Condition], bool]:
    """Conditions that together make the guard fail, and whether it fails only then."""
    known = [found for each in sorted(guard) if (found := _missed(guards, each, fact)) is not None]
    return (either(*known), len(known) == len(guard)) if are_few(known) else ([FALSE], False)


def _missed(guards: Guards, predicate: Predicate, fact: Callable[[int], Fact]) -> list[Condition] | None:
    """When the selector takes another way, if its value is known."""
    if (tensor := guards.tensor_of(predicate)) is None or (selector := fact(tensor)).failed:
        return None
    if not isinstance(value := only_element(selector), Size):
        return None
    value = defined_everywhere(value)
    if selector.dtype == "bool" and predicate.ways == 2:
        return clauses(at_most(value, 0) if predicate.way else at_most(1, value))
    if predicate.way < predicate.ways - 1:
        return [differs(value, predicate.way)]
    return either(*([equals(value, way)] for way in range(predicate.way)))


class GuardedClaims:
    """What nodes in branches and loops demand of the input symbols, whenever their guards pass."""

    def __init__(self, latest: Pass, guards: Guards) -> None:
        self._latest, self._guards = latest, guards
        self._skipping = cache(partial(skipping, guards))

    def of(self, nodes: Iterable[int]) -> Iterator[Claim]:
        is_input = self._latest.domain.setting.symbols.is_input
        for node in nodes:
            for demand in dict.fromkeys(self._demands(node)):
                if not demand.condition.holds and all(map(is_input, demand.condition.symbols)):
                    yield Claim(node, demand)

    def _demands(self, node: int) -> Iterator[Demand]:
        """In a loop, those of the first iteration and the last."""
        latest = self._latest
        if not latest.program.depths[node]:
            yield from self._excused(node, latest.facts.__getitem__, latest.domain.demands(node))
        elif not latest.program.has_bare_cycles:
            yield from self._excused(node, self._first.fact, self._within(node, self._first))
            numbered = self._counters.numbered
            for condition, reason in self._excused(node, numbered.fact, self._within(node, numbered)):
                with suppress(ZeroDivisionError):
                    yield Demand(self._counters.in_last_iteration(condition), reason)

    def _excused(self, node: int, fact: Callable[[int], Fact], demands: Iterable[Demand]) -> Iterator[Demand]:
        if not (demands := list(demands)):
            return
        excuses, is_exact = self._skipping(self._guards.nodes[node], fact)
        for condition, reason in demands if is_exact and excuses else ():
            for clause in either(excuses, [condition.map_sizes(defined_everywhere)]):
                yield Demand(clause, reason)

    def _within(self, node: int, iteration: Iteration) -> Iterator[Demand]:
        outcome = iteration.outcome(node)
        if outcome.error and not self._latest.outcomes[node].error:
            yield Demand(FALSE, outcome.error.message)
        yield from outcome.demands

    @cached_property
    def _first(self) -> Iteration:
        return Iteration.first(self._latest)

    @cached_property
    def _counters(self) -> Counters:
        return Counters(self._latest, self._guards)
