"""The input sizes that a model accepts, solved and simplified from what its nodes demand."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod

from analyses.shapes.algebra import Condition, Expr, Size, highest, symbol
from analyses.shapes.algebra.conditions import Relation
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.periodic import solve
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Bound, Symbol
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import Range
from analyses.shapes.engine.requirement_text import spell
from analyses.shapes.engine.unification import Claim, Contradiction

_MAX_CASES = 64


class Requirements:
    """`conditions` are Python, and `contradictions` the claims that no size of some symbol meets together."""

    def __init__(self, analysis: Analysis) -> None:
        self.conditions: list[str] = []
        self.contradictions: list[Contradiction] = []
        self._analysis = analysis
        self._cases: dict[Symbol, list[Size]] = {}
        """Forms that between them cover every accepted value of a symbol."""
        alone: dict[str, dict[Condition, Claim]] = {}
        joint: dict[Condition, Claim] = {}
        for condition, claim in self._open_claims():
            first, *others = condition.symbols
            (joint if others else alone.setdefault(first.name, {})).setdefault(condition, claim)
        self._premises = [*joint, *(condition for own in alone.values() for condition in own)]
        equalities = []
        for name, assumed in sorted(analysis.inputs.ranges.items()):
            size = symbol(name, assumed.least, assumed.high, assumed.multiple_of)
            size = substitute(size, analysis.unifier.solved)
            if isinstance(size, Expr) and size.names == {name}:
                self.conditions += self._constrain(next(iter(size.symbols)), assumed, alone.get(name, {}))
            elif assumed.least != assumed.high:
                equalities.append(f"{name} == {size}")
        self.conditions += equalities
        certain = {condition.relations[0] for condition in joint if len(condition.relations) == 1}
        for condition in sorted(joint, key=str):
            is_weaker = len(condition.relations) > 1 and not certain.isdisjoint(condition.relations)
            if not is_weaker and not any(map(self._follows, condition.relations)):
                self.conditions.append(str(condition))

    def proves(self, condition: Condition) -> bool:
        """Whether it holds at every accepted size. What was demanded of other symbols is not relied on."""
        solved, inputs = self._analysis.unifier.solved, self._analysis.inputs.ranges
        try:
            known = {
                atom: solved[atom] for atom in condition.symbols if atom in solved and atom.name in inputs
            }
            return implies(self._premises, condition.substitute(known))
        except ZeroDivisionError:
            return False

    def _follows(self, relation: Relation) -> bool:
        """Whether what is required of each symbol alone implies it, as `h % 8` does in a pyramid."""
        atoms = [atom for atom in relation.size.symbols if atom in self._cases]
        cases = [self._cases[atom] for atom in atoms]
        if not atoms or prod(map(len, cases)) > _MAX_CASES:
            return False
        condition = Condition((relation,))
        try:
            return all(condition.substitute(dict(zip(atoms, case))).holds for case in product(*cases))
        except ZeroDivisionError:
            return False

    def _open_claims(self) -> Iterator[tuple[Condition, Claim]]:
        analysis = self._analysis
        unifier, inputs = analysis.unifier, analysis.inputs.ranges
        for claim in analysis.claims:
            if not unifier.is_disputed(claim):
                condition = claim.demand.condition.substitute(unifier.solved)
                if claim not in unifier.premises.values():
                    condition = condition.map_sizes(unifier.simplified)
                if condition.fails:
                    self.contradictions.append(Contradiction(claim, list(unifier.premises.values())))
                if condition.relations and all(atom.name in inputs for atom in condition.symbols):
                    yield condition, claim

    def _constrain(self, atom: Symbol, assumed: Range, claims: Mapping[Condition, Claim]) -> list[str]:
        """All that is required of one symbol, beyond what is assumed."""
        name, step = atom.name, atom.step
        assumed = assumed._replace(high=min([assumed.high, *self._highs_by_premises(atom)]))
        high, found = atom.high, solve(list(claims), atom)
        if found is not None and not found.early and not found.remainders:
            *others, last = claims.values()
            self.contradictions.append(Contradiction(last, [*self._analysis.unifier.causes([name]), *others]))
            return []
        if found and found.period > step:
            self._cases[atom] = [size // step for size in found.forms()]
        if found and (spelled := spell(name, found, high * step, assumed)) is not None:
            return spelled
        hull = Range(int(atom.low) * step, high * step, step).conditions(name)
        return [*(text for text in hull if text not in assumed.conditions(name)), *map(str, claims)]

    def _highs_by_premises(self, atom: Symbol) -> Iterator[Bound]:
        """`past + seq <= 48` is listed, so `seq <= 47` need not be."""
        unifier = self._analysis.unifier
        for premise in unifier.premises:
            current = substitute(premise, unifier.solved)
            if isinstance(current, Expr) and current.terms.get((atom,)) == -1 and len(current.symbols) > 1:
                yield highest(current + bare(atom)) * atom.step
