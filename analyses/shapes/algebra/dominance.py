"""Proves that one sum of tensors' sizes covers another, as where an image halves while its channels double.

The atoms over one symbol are put in a chain, such as `h`, `(h + 1) // 2`, `(h + 3) // 4`. Each is written as
a multiple of the next, plus a number, plus a gap that is never negative. If the difference of the sums then
has no negative coefficient, it is never negative.
"""

from fractions import Fraction
from functools import lru_cache

from analyses.shapes.algebra.bounds import lower_bound
from analyses.shapes.algebra.terms import Atom, Operation, Symbol, Terms, add, constant, interval, multiply

_MAX_EXPANDED = 2_000
_MAX_SEARCHED = 60


def is_nonnegative(terms: Terms) -> bool:
    """True only if that is proved."""
    if interval(terms)[0] >= 0 or _has_positive_gaps(terms):
        return True
    return (
        sum(atom.weight for monomial in terms for atom in monomial) <= _MAX_SEARCHED
        and lower_bound(terms) >= 0
    )


def _has_positive_gaps(terms: Terms) -> bool:
    """In the rewritten polynomial, an atom stands for its own gap."""
    atoms = {atom for monomial in terms for atom in monomial}
    if any(atom.low < 0 for atom in atoms):
        return False
    rewritten: dict[Atom, Terms] = {}
    chains: dict[frozenset[Symbol], Atom] = {}
    for atom in sorted(atoms, key=lambda atom: (_slope(atom), _offset(atom), atom.key)):
        base = constant(int(atom.low))
        if (smaller := chains.get(atom.symbols)) and (link := _link(atom, smaller)):
            base = add(constant(link[1]), rewritten[smaller], link[0])
        rewritten[atom], chains[atom.symbols] = add(base, {(atom,): 1}), atom
    total: Terms = {}
    for monomial, coefficient in terms.items():
        product: Terms = {(): coefficient}
        for atom in monomial:
            if len(product := multiply(product, rewritten[atom])) > _MAX_EXPANDED:
                return False
        for part, factor in product.items():
            total[part] = total.get(part, 0) + factor
    return all(coefficient >= 0 for coefficient in total.values())


@lru_cache(maxsize=4096)
def _link(atom: Atom, smaller: Atom) -> tuple[int, int] | None:
    """A factor and a number, such that `atom >= factor * smaller + number`."""
    factor = max(1, _slope(atom) // _slope(smaller)) if _slope(smaller) else 1
    number = lower_bound({(atom,): 1, (smaller,): -factor})
    return (factor, number) if isinstance(number, int) else None


@lru_cache(maxsize=4096)
def _slope(atom: Atom) -> Fraction:
    """Roughly how fast it grows."""
    if not isinstance(atom, Operation):
        return Fraction(1)
    slopes = [
        sum(c * _slope(monomial[0]) for monomial, c in each.items() if monomial) for each in atom.operands
    ]
    return (
        Fraction(slopes[0], atom.divisor)
        if atom.divisor
        else Fraction(min(slopes) if atom.function == "min" else max(slopes))
    )


def _offset(atom: Atom) -> int:
    return atom.operands[0].get((), 0) if isinstance(atom, Operation) else 0
