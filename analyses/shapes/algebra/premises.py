"""Simplifying under a premise that relates several symbols, such as `past + seq <= 1024`."""

from analyses.shapes.algebra.expression import Expr, Size, bare, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol, by_key


def assuming(size: Size, premise: Expr) -> Size:
    """The size, simplified under `premise >= 0`.

    One symbol is rewritten in terms of a slack variable that equals the premise and is not negative. The size
    simplifies with that range, and the premise is then put back.
    """
    if isinstance(size, int) or size.symbols.isdisjoint(premise.symbols) or is_polynomial(size):
        return size
    slack = unknown()
    assert isinstance(slack, Expr)
    for atom in sorted(premise.symbols, key=by_key):
        sign = premise.terms.get((atom,))
        if sign in (1, -1):
            with_slack = substitute(size, {atom: bare(atom) + sign * (slack - premise)})
            simpler = substitute(with_slack, dict.fromkeys(slack.symbols, premise))
            if isinstance(simpler, int) or (simpler.weight < size.weight and not simpler.anonymous):
                return simpler
    return size


def is_polynomial(size: Expr) -> bool:
    return all(isinstance(atom, Symbol) for monomial in size.terms for atom in monomial)
