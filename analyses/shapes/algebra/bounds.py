"""Lower bounds of polynomials. Unlike intervals, they show `n - n // 2` and `n - min(n, 5)` not negative."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import gcd, inf

from analyses.shapes.algebra.polylines import polyline
from analyses.shapes.algebra.terms import (
    Atom,
    Bound,
    Operation,
    Symbol,
    Terms,
    add,
    ceil_bound,
    constant,
    interval,
    multiply,
    scale,
    without,
)

_EFFORT = 48
"""How many operations one bound may expand, since `min` and `max` split into cases."""


def direct_range(terms: Terms) -> tuple[Bound, Bound] | None:
    """Both bounds of a polynomial in which nothing cancels, or which is piecewise linear in one symbol."""
    if len(terms) - (() in terms) < 2:
        return interval(terms)
    added: set[Symbol] = set()
    taken: set[Symbol] = set()
    is_signed = False
    for monomial, coefficient in terms.items():
        for atom in monomial:
            (added if coefficient > 0 else taken).update(atom.symbols)
            is_signed |= atom.low < 0 and not isinstance(atom, Symbol)
    if not is_signed and added.isdisjoint(taken):
        return interval(terms)
    only, *others = added | taken
    line = None if others or only.low == -inf else polyline(terms, int(only.low))
    return line and line.extent(only.low, only.high)


def lower_bound(terms: Terms, effort: Iterator[int] | None = None) -> Bound:
    """No value of the polynomial is below this. `effort` counts down the expansions that are left."""
    if direct := direct_range(terms):
        return direct[0]
    if (common := gcd(*(c for monomial, c in terms.items() if monomial))) > 1:  # so that rounding counts
        reduced = {monomial: c // common for monomial, c in terms.items() if monomial}
        return common * lower_bound(reduced, effort) + terms.get((), 0)
    plain, effort = interval(terms)[0], effort or iter(range(_EFFORT, 0, -1))
    if not next(effort, 0):
        return plain
    atoms = {atom for monomial in terms for atom in monomial}
    splits = [split for atom in atoms if (split := _split(terms, atom))]
    if not splits:
        return max(plain, _shifted_lower_bound(terms, atoms))
    # Case splits lose nothing, so they go first; then the outermost operation, which may hold the others.
    atom, rest, factor, rising = max(
        splits, key=lambda split: (_needs_every_case(split[0], split[3]), split[0].weight, split[0].key)
    )
    divisor, estimates = _estimates(atom, rising)
    rest = scale(rest, divisor)
    found = (ceil_bound(lower_bound(add(rest, multiply(factor, e)), effort), divisor) for e in estimates)
    if not _needs_every_case(atom, rising):
        return max([plain, *found])
    least = inf
    for bound in found:
        if bound <= plain:  # the other cases cannot raise it
            return plain
        least = min(least, bound)
    return least


def _split(terms: Terms, atom: Atom) -> tuple[Operation, Terms, Terms, bool] | None:
    """Write the polynomial as rest + factor * atom, if the factor's sign is known."""
    if not isinstance(atom, Operation):
        return None
    rest: Terms = {}
    factor: Terms = {}
    for monomial, coefficient in terms.items():
        if (others := without(monomial, (atom,))) is None:
            rest[monomial] = coefficient
        else:
            factor[others] = coefficient
    low, high = interval(factor)
    return (atom, rest, factor, low >= 0) if low >= 0 or high <= 0 else None


def _needs_every_case(atom: Operation, rising: bool) -> bool:
    return atom.function in ("broadcast", "min" if rising else "max")


def _estimates(atom: Operation, from_below: bool) -> tuple[int, Sequence[Terms]]:
    """A divisor, and polynomials that bound the atom when divided by it."""
    if atom.function not in ("//", "%"):
        return 1, atom.operands
    dividend, divisor = atom.operands
    if atom.divisor:
        return atom.divisor, [add(dividend, {(): 1 - atom.divisor}) if from_below else dividend]
    if atom.has_negative_operand:
        return 1, []
    if from_below:
        return 1, [constant(int(atom.low))]
    return 1, [dividend, add(divisor, {(): -1})] if atom.function == "%" else [dividend]


def _shifted_lower_bound(terms: Terms, atoms: set[Atom]) -> Bound:
    """Shift each atom to start at 0: `b * s - s` is then a sum of terms that are not negative."""
    if any(atom.low == -inf for atom in atoms) or sum(2 ** len(monomial) for monomial in terms) > 512:
        return -inf
    shifted: Terms = {}
    for monomial, coefficient in terms.items():
        product: Terms = {(): coefficient}
        for atom in monomial:
            product = multiply(product, add({(atom,): 1}, constant(int(atom.low))))
        shifted = add(shifted, product)
    low: Bound = shifted.pop((), 0)
    for monomial, coefficient in shifted.items():
        if coefficient < 0:
            span: Bound = coefficient
            for atom in monomial:
                span *= atom.high - atom.low
            low += span
    return low
