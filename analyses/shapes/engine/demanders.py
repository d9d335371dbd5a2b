"""The way back from a requirement, which is solved and simplified, to the nodes that demand it."""

from collections.abc import Sequence

from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.shortening import fewest
from analyses.shapes.algebra.statements import Statement, restated
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.unification import Claim

_MAX_WEIGHED = 48
"""Of more distinct conditions than this, only the first are tried as the source of a requirement."""


class Demanders:
    def __init__(self, analysis: Analysis) -> None:
        self._inputs = inputs = analysis.inputs
        self._assumed = inputs.premises(inputs.sizes)
        self._order = analysis.program.dependency_order
        self._claims: dict[Condition, dict[int, Claim]] = {}
        """The learner keeps one node for each condition, and this has them all."""
        self._by_name: dict[str, list[Condition]] = {}
        for claim in analysis.claims:
            self._claims.setdefault(claim.demand.condition, {}).setdefault(claim.node, claim)
        for solved in dict.fromkeys((analysis.first, analysis.last)):
            for node in (node for node, outcome in enumerate(solved.outcomes) if outcome.demands):
                for demand in solved.domain.demands(node):
                    if demand.condition in self._claims and analysis.execution.is_sure(node):
                        self._claims[demand.condition].setdefault(node, Claim(node, demand))
        for condition in self._claims:
            for atom in condition.symbols:
                self._by_name.setdefault(atom.name, []).append(condition)

    def of(self, requirement: Statement) -> list[Claim]:
        """Each claim that is enough for it alone. If there is none, some that are enough together."""
        goal, names = requirement.over(self._inputs.sizes), requirement.names

        def suffice(conditions: Sequence[Condition]) -> bool:
            premises = [*self._assumed, *(restated(each, self._inputs.sizes) for each in conditions)]
            return all(implies(premises, clause) for clause in goal)

        is_crowded = len(self._claims) > _MAX_WEIGHED and self._claims.keys() >= set(goal)
        near = goal if goal and is_crowded else self._near(names)
        own = [each for each in near if any(atom.name in names for atom in each.symbols)]
        sources = [each for each in own or near if len(near) == 1 or suffice([each])]
        sources = sources or (fewest(near, suffice) if suffice(near) else own or near)
        claims = {node: claim for each in sources for node, claim in self._claims[each].items()}
        return [claims[node] for node in sorted(claims, key=self._order)]

    def _near(self, names: Sequence[str]) -> list[Condition]:
        """The conditions on these symbols, then those that share a symbol with them, and so on."""
        pending = sorted(names, key=lambda name: len(self._by_name.get(name, ())))
        found: dict[Condition, None] = {}
        for name in pending:  # it grows on the way
            pending += sorted(self._inputs.tied_to(name).difference(pending))
            for condition in self._by_name.get(name, ()):
                if len(found) == _MAX_WEIGHED:
                    return list(found)
                found[condition] = None
                pending += sorted({atom.name for atom in condition.symbols}.difference(pending))
        return list(found)
