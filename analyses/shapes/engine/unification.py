"""Solves what the nodes that are sure to run demand, over the whole graph.

An equality eliminates a symbol, and a condition on one symbol narrows its range. Whatever takes part in a
contradiction is left as it was, so one contradiction erases nothing else.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from analyses.shapes.algebra import Condition, Expr, Size, at_most
from analyses.shapes.algebra.narrowing import EmptyRangeError, isolate, narrow
from analyses.shapes.algebra.premises import assuming, is_polynomial
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.demands import Demand
from analyses.shapes.engine.naming import Origin
from analyses.shapes.facts import Fact

_MAX_PREMISES = 8
_BOUNDED_SYMBOLS = 4
"""How many more symbols one claim may bound, after its first."""


class Claim(NamedTuple):
    """A demand of a node that is sure to run."""

    node: int
    demand: Demand


class Contradiction(NamedTuple):
    claim: Claim
    others: Sequence[Claim]


class Unifier:
    """`solved` maps symbols to what replaces them, in terms of symbols that are not replaced."""

    def __init__(self, origins: Mapping[str, Origin]) -> None:
        self.solved: dict[Symbol, Size] = {}
        self.premises: dict[Expr, Claim] = {}
        """Sums of several symbols that are not negative."""
        self.contradictions: list[Contradiction] = []
        self._origins = origins
        self._causes: dict[str, list[Claim]] = {}
        self._disputed: set[str] = set()

    def add(self, claims: Sequence[Claim], order: Callable[[int], tuple[int, str]]) -> set[Symbol]:
        """Returns the newly replaced symbols. A contradiction is laid at the last node in `order`."""
        solved, causes = self.solved, self._causes
        known, disputed = len(self.contradictions), self._disputed.copy()

        def solve_afresh(claims: Sequence[Claim]) -> None:
            self.solved, self._causes = solved.copy(), {name: found.copy() for name, found in causes.items()}
            self._solve(claims)
            try:
                self._flatten(list(self.solved))
            except ZeroDivisionError:  # no run succeeds, so nothing need be learned
                self.solved = solved

        solve_afresh(claims)
        if len(self.contradictions) > known:
            del self.contradictions[known:]
            self._disputed = disputed
            claims = sorted(claims, key=lambda claim: order(claim.node))
            solve_afresh(claims)  # to find the disputes
            solve_afresh(claims)  # without them
        for claim in claims:
            if len(self.premises) < _MAX_PREMISES and len(claim.demand.condition.symbols) > 1:
                self._add_premise(claim)
        return self.solved.keys() - solved.keys()

    def simplified(self, size: Expr) -> Size:
        """The size in the light of all that was learned."""
        result = substitute(size, self.solved)
        for premise in self.premises:
            if isinstance(current := substitute(premise, self.solved), Expr):
                result = assuming(result, current)
        return result

    def substituted(self, facts: list[Fact]) -> list[Fact]:
        if not self.solved and not self.premises:
            return facts
        affected = set(self.solved).union(*(premise.symbols for premise in self.premises))
        affected.update(*(size.symbols for size in self.solved.values() if isinstance(size, Expr)))

        @cache
        def replace(size: Expr) -> Size | None:
            try:
                return self.simplified(size)
            except ZeroDivisionError:
                return None

        changed = {
            fact: fact.map_sizes(replace) for fact in set(facts) if not affected.isdisjoint(fact.symbols)
        }
        return list(map(changed.get, facts, facts))

    def is_disputed(self, claim: Claim) -> bool:
        """Whether it is about a symbol that takes part in a contradiction."""
        return bool(self._disputed) and not self._disputed.isdisjoint(_names(claim))

    def causes(self, names: Iterable[str]) -> list[Claim]:
        """The claims from which anything was learned about these symbols."""
        pending = sorted(names)
        seen, found = set(pending), dict[Claim, None]()
        while pending:
            for claim in self._causes.get(pending.pop(), ()):
                found[claim] = None
                new = _names(claim) - seen
                seen |= new
                pending += sorted(new)
        return list(found)

    def _add_premise(self, claim: Claim) -> None:
        (size, comparison), *alternatives = claim.demand.condition.relations
        is_linear = is_polynomial(size) and all(len(monomial) < 2 for monomial in size.terms)
        if comparison == ">=" and is_linear and not alternatives and not self.is_disputed(claim):
            self.premises.setdefault(size, claim)

    def _solve(self, claims: Sequence[Claim]) -> None:
        """A claim that gives nothing yet waits until one of its symbols is replaced. Each gives once."""
        pending = deque(claims)
        waiting: set[Claim] = set()
        by_name: dict[str, list[Claim]] = {}
        while pending:
            claim, known = pending.popleft(), len(self.solved)
            if (rest := self._use(claim, claim.demand.condition)) is not None:
                waiting.add(claim)
                for atom in rest.symbols:
                    by_name.setdefault(atom.name, []).append(claim)
            for atom in islice(reversed(self.solved), len(self.solved) - known):
                for woken in filter(waiting.__contains__, by_name.pop(atom.name, ())):
                    waiting.remove(woken)
                    pending.append(woken)

    def _use(self, claim: Claim, condition: Condition, repeats: int = _BOUNDED_SYMBOLS) -> Condition | None:
        """Returns what is left of the condition, if it gave nothing and may yet."""
        if self.is_disputed(claim):
            return None
        try:
            self._flatten(condition.symbols)
            condition = condition.substitute(self.solved)
            if condition.fails:
                raise EmptyRangeError
            if any(atom.anonymous for atom in condition.symbols):  # it has grown too long
                return None
            found = None if condition.holds else self._eliminate(condition) or narrow(condition)
        except (EmptyRangeError, ZeroDivisionError):
            others = [other for other in self.causes(_names(claim)) if other != claim]
            self.contradictions.append(Contradiction(claim, others))
            self._disputed.update(*map(_names, [claim, *others]))
            return None
        if found:
            atom, size = found
            self.solved[atom] = size
            self._causes.setdefault(atom.name, []).append(claim)
            self._use(claim, at_most(int(atom.low), size))
            if repeats and len(condition.symbols) > 1:  # it may bound its other symbols too
                self._use(claim, condition, repeats - 1)
        return None if condition.holds or found else condition

    def _eliminate(self, condition: Condition) -> tuple[Symbol, Size] | None:
        """Solve an equality for one of its symbols. An input is only ever expressed in other inputs."""
        made = [atom for atom in condition.symbols if self._origins[atom.name].kind != "input"]
        return isolate(condition, sorted(made or condition.symbols, key=self._obscurity, reverse=True))

    def _obscurity(self, atom: Symbol) -> tuple[bool, int, str]:
        """The model's own names are kept, then short ones. The order of its nodes plays no part."""
        return not self._origins[atom.name].is_declared, len(atom.name), atom.name

    def _flatten(self, symbols: Iterable[Symbol]) -> None:
        """Bring these symbols' replacements up to date. As in union-find, that is left until it is needed."""
        solved = self.solved
        pending = [(atom, False) for atom in symbols if atom in solved]
        while pending:
            atom, is_ready = pending.pop()
            size = solved[atom]
            if is_ready:
                solved[atom] = substitute(size, solved)
            elif isinstance(size, Expr) and (stale := [inner for inner in size.symbols if inner in solved]):
                pending += [(atom, True), *((inner, False) for inner in stale)]


def _names(claim: Claim) -> set[str]:
    return {atom.name for atom in claim.demand.condition.symbols}
