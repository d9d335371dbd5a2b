"""The sizes that data-dependent axes cannot exceed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from analyses.shapes.algebra import Condition, Expr, Size
from analyses.shapes.algebra.conditions import FALSE, TRUE, compare
from analyses.shapes.algebra.expression import bare, from_terms
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol, by_key
from analyses.shapes.demands import Demand
from analyses.shapes.engine.naming import Origin
from analyses.shapes.engine.passes import Execution, Pass
from analyses.shapes.engine.unification import Claim

_MAX_FILTERS = 4
"""In a row. Once two sizes are found equal, each may be the other's ceiling."""


def ceiling_of(latest: Pass, origin: Origin) -> Size | None:
    """The one that the axis's rule gave, if it gave one over named symbols."""
    outputs = latest.outcomes[origin.node].facts if origin.kind == "data" else ()
    with suppress(IndexError):
        size = (outputs[origin.tensor - latest.program.starts[origin.node]].shape or ())[origin.axis]
        if isinstance(size, Expr) and isinstance(atom := size.atom, Symbol) and atom.ceiling:
            ceiling = from_terms(atom.ceiling)
            return None if isinstance(ceiling, Expr) and ceiling.anonymous else ceiling
    return None


def claims_on_ceilings(latest: Pass, execution: Execution, claims: Iterable[Claim]) -> Iterator[Claim]:
    """A demand for enough of what a filter keeps is one for enough of what it is given."""
    origins = latest.domain.setting.symbols.origins

    def weakened(claim: Claim) -> Iterator[Claim]:
        condition, reason = claim.demand
        for atom in sorted(condition.symbols, key=by_key):
            ceiling = ceiling_of(latest, origin := origins[atom.name])
            if isinstance(ceiling, Expr) and execution.is_sure(origin.node):
                weaker = _at_ceiling(condition, atom, ceiling // atom.step)
                yield from [] if weaker.holds else [Claim(claim.node, Demand(weaker, reason))]

    for _ in range(_MAX_FILTERS):
        yield from (claims := [found for claim in claims for found in islice(weakened(claim), 1)])


def _at_ceiling(condition: Condition, atom: Symbol, ceiling: Size) -> Condition:
    """What follows from the condition if the atom is at most the ceiling, and no longer has the atom."""
    weaker = FALSE
    for size, comparison in condition.relations:
        factor = size.terms.get((atom,), 0)
        rest = size - factor * bare(atom)
        is_linear = isinstance(rest, int) or atom not in rest.symbols
        if atom not in size.symbols:
            weaker |= compare(size, comparison)
        elif is_linear and (comparison == "==" or (comparison == ">=" and factor > 0)):
            weaker |= compare(substitute(size if factor > 0 else -size, {atom: ceiling}), ">=")
        else:
            return TRUE
    return weaker
