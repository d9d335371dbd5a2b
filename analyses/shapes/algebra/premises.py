"""Simplifying under a premise about several symbols, such as `past + seq <= 1024`, which no range holds."""

from analyses.shapes.algebra.expression import Expr, Size, bare, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol, by_key


def assuming(size: Size, premise: Expr) -> Size:
    """The size, simplified where `premise >= 0`: the premise stands in for one of its symbols meanwhile."""
    if isinstance(size, int) or size.symbols.isdisjoint(premise.symbols) or is_polynomial(size):
        return size
    slack = unknown()
    assert isinstance(slack, Expr)
    for atom in sorted(premise.symbols, key=by_key):
        sign = premise.terms.get((atom,))
        if sign in (1, -1):
            there = substitute(size, {atom: bare(atom) + sign * (slack - premise)})
            back = substitute(there, dict.fromkeys(slack.symbols, premise))
            if isinstance(back, int) or (back.weight < size.weight and not back.anonymous):
                return back
    return size


def is_polynomial(size: Expr) -> bool:
    return all(isinstance(atom, Symbol) for monomial in size.terms for atom in monomial)
