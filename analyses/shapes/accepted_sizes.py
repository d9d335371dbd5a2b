"""The sizes that meet a result's `requires` and `assumes`, and what can be proved of all of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from analyses.diagnostics import OptionError
from analyses.shapes.algebra import Condition, Expr, Size, at_most, evaluate, highest, lowest
from analyses.shapes.algebra.conditions import conjunction
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.statements import restated
from analyses.shapes.algebra.substitution import covering_symbol
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.algebra.witnesses import small_witness
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.stored import stale_types
from analyses.shapes.origins import ceilings, versions_in


class AcceptedSizes(NamedTuple):
    inputs: Mapping[str, Size]
    """What stands for each input symbol in the facts."""
    premises: Sequence[Condition]
    computed: Mapping[str, Size]
    """The other symbols, in the order in which they were made."""
    limits: Mapping[str, Sequence[Condition]]
    """What holds of each of those, in the runs that compute it."""
    atoms: frozenset[Symbol]
    """Every version of a symbol that the result hands out."""
    is_empty: bool
    """The model surely fails, whatever `requires` says."""

    @classmethod
    def of(cls, analysis: Analysis, requirements: Requirements) -> Self:
        inputs, versions = analysis.inputs.current(analysis.unifier), versions_in(analysis.facts)
        origins = {
            name: at
            for name, at in analysis.symbols.origins.items()
            if name in versions and name not in inputs
        }
        computed = {name: covering_symbol(versions[name]) for name in origins}
        premises: list[Condition] = []
        limits = {
            name: [at_most(computed[name], top) for top in ceilings(analysis, at, versions)]
            for name, at in origins.items()
        }
        for statement in (*requirements.assumptions, *requirements.conditions):
            for clause in statement.over({**inputs, **computed}):
                made = [atom.name for atom in clause.symbols if atom.name not in inputs]
                if len(made) < 2:
                    (limits.setdefault(made[0], []) if made else premises).append(clause)
        atoms = {atom for size in inputs.values() if isinstance(size, Expr) for atom in size.symbols}
        is_empty = bool(requirements.clash) or bool(sure_failures(analysis, requirements))
        return cls(inputs, premises, computed, limits, frozenset(atoms.union(*versions.values())), is_empty)

    def symbol(self, name: str) -> Size:
        if (size := self.inputs.get(name, self.computed.get(name))) is None:
            known = ", ".join([*self.inputs, *self.computed][:20]) or "none"
            raise OptionError(f"there is no symbol {name!r} (the model has: {known})")
        return size

    def read(self, condition: str | Condition) -> list[Condition]:
        """The clauses of a user's condition, over this result's symbols."""
        if not isinstance(condition, str | Condition):
            advice = ": `==` compares the forms of sizes, so write equals(a, b)" * isinstance(condition, bool)
            raise TypeError(f"expected a Condition or its text, not {condition!r}{advice}")
        if isinstance(condition, str):
            clauses = [clause for each in read_conditions(condition, "condition") for clause in each.clauses]
        else:
            clauses = list(condition.clauses)
        atoms = {atom for clause in clauses for atom in clause.symbols if not atom.anonymous}
        for atom in atoms - self.atoms:
            if atom.owner or _is_narrower(atom, self.symbol(atom.name)):
                raise OptionError(f"{atom.name} is another result's symbol: use this one's, or write text")
        try:
            sizes = {atom: self.symbol(atom.name) // atom.step for atom in atoms}
            return [clause.substitute(sizes) for clause in clauses]
        except ZeroDivisionError:
            raise OptionError(f"{condition} divides by zero") from None

    def under(self, conditions: Iterable[Condition]) -> Self:
        return self._replace(premises=[*self.premises, *conditions])

    def proves(self, clause: Condition) -> bool:
        return implies([*self.premises, *self._limits_in(clause)], clause)

    def counterexample(self, clause: Condition) -> dict[str, int] | None:
        """A size for each input symbol, at which the clause is false whatever the data are."""
        limits = self._limits_in(clause)
        found = None if self.is_empty else small_witness([*self.premises, *limits], clause)
        if found is None:
            return None
        free = {atom for size in self.inputs.values() if isinstance(size, Expr) for atom in size.symbols}
        sizes = {atom.name: found.get(atom.name, int(atom.low) * atom.step) for atom in free}
        known = [restated(limit, sizes) for limit in limits]
        if not all(implies(known, opposite) for opposite in restated(clause, sizes).negated()):
            return None
        return {name: evaluate(size, sizes) for name, size in self.inputs.items()}

    def _limits_in(self, clause: Condition) -> list[Condition]:
        """Only those of its own symbols: of a size that is not computed, a ceiling says nothing."""
        names = sorted(atom.name for atom in clause.symbols)
        return list(conjunction(each for name in names for each in self.limits.get(name, ())).clauses)


def sure_failures(analysis: Analysis, requirements: Requirements) -> dict[int, str]:
    """The nodes at which every run fails, each with the reason."""
    found = {
        node: outcome.error.message
        for node, outcome in enumerate(analysis.last.outcomes)
        if outcome.error and analysis.execution.is_sure(node)
    }
    disputes = (*analysis.unifier.contradictions, *requirements.contradictions)
    found |= {claim.node: claim.demand.reason for claim, _ in disputes}
    return found | {node: each.message for node, each in stale_types(analysis) if each.severity == "error"}


def _is_narrower(atom: Symbol, size: Size) -> bool:
    """A condition over such a symbol may have been simplified with a range that does not hold here."""
    is_covering = atom.low * atom.step <= max(lowest(size), 1) and highest(size) <= atom.high * atom.step
    return not (is_covering and size % atom.step == 0)
