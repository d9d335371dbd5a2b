"""The input sizes that a model accepts, solved and simplified from what its nodes demand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from analyses.shapes.algebra import Condition, Expr, equals
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.periodic import solve
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.shortening import fewest, shortened, tightest
from analyses.shapes.algebra.statements import Statement, unbounded
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import Range
from analyses.shapes.engine.demanders import Demanders
from analyses.shapes.engine.requirement_text import spell
from analyses.shapes.engine.unification import Claim, Contradiction

_MAX_COMPARED = 24
"""More conditions than this are not held against each other, which takes quadratic time."""


class Requirements:
    """`conditions` hold in every run that succeeds, and no size meets the claims of a contradiction."""

    def __init__(self, analysis: Analysis) -> None:
        self.contradictions: list[Contradiction] = []
        self.clash: list[Statement] = []
        """Conditions and assumptions that no size meets together."""
        self._analysis = analysis
        self._inputs = inputs = analysis.inputs
        self._sizes = inputs.current(analysis.unifier)
        """What stands for each input symbol in the last pass."""
        self._open: dict[Condition, Claim] = {}
        for condition, claim in self._open_claims():
            self._open.setdefault(condition, claim)
        self._open = {condition: self._open[condition] for condition in tightest(self._open)}
        self.conditions: list[Statement] = self._shortest(list(self._found()))

    @cached_property
    def claims(self) -> list[list[Claim]]:
        """For each of `conditions`, the claims that it comes from, in the order of their nodes."""
        return list(map(self._demanders.of, self.conditions))

    @cached_property
    def assumptions(self) -> list[Statement]:
        """What the user assumes, then the limits that rules do."""
        outcomes = {*self._analysis.first.outcomes, *self._analysis.last.outcomes}
        limits = tightest({each.condition for outcome in outcomes for each in outcome.assumptions})
        return [*self._inputs.assumptions(), *sorted(map(Statement.of, limits), key=str)]

    def proves(self, condition: Condition) -> bool:
        """Whether it holds at every accepted size. What was demanded of other symbols is not relied on."""
        solved = self._analysis.unifier.solved
        known = {
            atom: solved[atom] for atom in condition.symbols if atom in solved and atom.name in self._sizes
        }
        try:
            return implies(self._premises, condition.substitute(known))
        except ZeroDivisionError:
            return False

    @cached_property
    def _premises(self) -> dict[Condition, None]:
        assumed = [clause for each in self.assumptions for clause in each.over(self._sizes)]
        return dict.fromkeys([*self._open, *assumed])

    @cached_property
    def _demanders(self) -> Demanders:
        return Demanders(self._analysis)

    def _open_claims(self) -> Iterator[tuple[Condition, Claim]]:
        unifier = self._analysis.unifier
        for claim in self._analysis.claims:
            if not unifier.is_disputed(claim):
                condition = claim.demand.condition.substitute(unifier.solved)
                if claim not in unifier.premises.values():
                    condition = condition.map_sizes(unifier.simplified)
                if condition.fails and not claim.demand.condition.fails:
                    self.contradictions.append(Contradiction(claim, list(unifier.premises.values())))
                if condition.relations and all(atom.name in self._sizes for atom in condition.symbols):
                    yield condition, claim

    def _found(self) -> Iterator[Statement]:
        """What is required of each symbol alone, then the equalities, then the rest."""
        alone: dict[Symbol, dict[Condition, Claim]] = {}
        joint, equalities = [], []
        for condition, claim in self._open.items():
            first, *more = condition.symbols
            if more:
                joint.append(condition)
            else:
                alone.setdefault(first, {})[condition] = claim
        for name, size in sorted(self._sizes.items()):
            if isinstance(size, Expr) and size.names == {name}:
                (atom,) = size.symbols
                if atom in alone or size is not self._inputs.solved(name):
                    yield from self._constrain(atom, self._inputs.ranges[name], alone.get(atom, {}))
            elif size != self._inputs.solved(name):
                equalities.append(Statement(f"{name} == {size}", (equals(unbounded(name), size),)))
        yield from equalities
        joint.sort(key=str)
        for index, condition in enumerate(joint):
            if len(condition.relations) > 1 and len(self._open) <= _MAX_COMPARED:
                others = [*joint[:index], *joint[index + 1 :], *(c for own in alone.values() for c in own)]
                joint[index] = shortened(condition, others + self._inputs.premises(self._sizes))
        yield from map(Statement.of, joint)

    def _constrain(self, atom: Symbol, assumed: Range, claims: Mapping[Condition, Claim]) -> list[Statement]:
        """All that is required of one symbol, beyond its assumed range."""
        name, step, found = atom.name, atom.step, solve(list(claims), atom)
        if found is not None and not found.early and not found.remainders:
            *others, last = claims.values()
            self.contradictions.append(Contradiction(last, [*self._analysis.unifier.causes([name]), *others]))
            return []
        if found and (spelled := spell(name, found, atom.high * step, assumed)) is not None:
            return spelled
        return [
            *Range(int(atom.low) * step, atom.high * step, step).conditions(name),
            *map(Statement.of, claims),
        ]

    def _shortest(self, found: list[Statement]) -> list[Statement]:
        """Without those that follow from the assumptions and the others. The longest are dropped first."""
        kept = {statement: statement.over(self._inputs.sizes) for statement in found}
        assumed = self._inputs.premises(self._inputs.sizes)
        are_few = len(kept) <= _MAX_COMPARED
        if are_few and self._are_impossible([*kept, *self._inputs.others]):
            self._record_clash(fewest([*kept, *self._inputs.others], self._are_impossible))
            return list(kept)
        for statement in sorted(kept, key=lambda each: (len(each.text), each.text), reverse=True):
            # The others may have been written on the strength of a divisor, so that one stays.
            is_free = are_few and not (len(statement.names) == 1 and " % " in statement.text)
            others = [c for other in kept if other != statement for c in kept[other]] if is_free else []
            if all(implies([*assumed, *others], clause) for clause in kept[statement]):
                del kept[statement]
        return list(kept)

    def _are_impossible(self, statements: Iterable[Statement]) -> bool:
        return implies([clause for each in statements for clause in each.over(self._inputs.sizes)], FALSE)

    def _record_clash(self, statements: Sequence[Statement]) -> None:
        if any(statement in self._inputs.others for statement in statements):
            self.clash = list(statements)
        elif not self.contradictions:
            claims = {claim: None for each in statements for claim in self._demanders.of(each)[:1]}
            *others, last = sorted(
                claims, key=lambda claim: self._analysis.program.dependency_order(claim.node)
            )
            self.contradictions.append(Contradiction(last, others))
