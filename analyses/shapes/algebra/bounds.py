"""The range of a size. Beyond intervals, it sees that `n - n // 2` and `n - min(n, 5)` are not negative."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd, inf

from analyses.shapes.algebra import expression
from analyses.shapes.algebra.terms import (
    Atom,
    Bound,
    Symbol,
    Terms,
    add,
    ceil_bound,
    interval,
    multiply,
    scale,
    without,
)

_EFFORT = 48
"""How many applications one question may open, since `min` and `max` split into cases."""


def lowest(size: expression.Size) -> Bound:
    """No value of the size is below this integer, or -inf."""
    return size if isinstance(size, int) else size.low


def highest(size: expression.Size) -> Bound:
    """No value of the size is above this integer, or inf."""
    return size if isinstance(size, int) else size.high


def lower_bound(terms: Terms, effort: Iterator[int] | None = None) -> Bound:
    plain = interval(terms)[0]
    if len(terms) - (() in terms) < 2 or not _may_cancel(terms):
        return plain
    constant = terms.get((), 0)
    if (common := gcd(*(c for monomial, c in terms.items() if monomial))) > 1:  # so that rounding counts
        reduced = {monomial: c // common for monomial, c in terms.items() if monomial}
        return common * lower_bound(reduced, effort) + constant
    effort = effort or iter(range(_EFFORT, 0, -1))
    if not next(effort, 0):
        return plain
    atoms = {atom for monomial in terms for atom in monomial}
    splits = [split for atom in atoms if (split := _split(terms, atom))]
    if not splits:
        return max(plain, _shifted_lower_bound(terms, atoms))
    # Case splits lose nothing, so they go first; then the outermost application, which may hold the others.
    atom, rest, factor, rising = max(
        splits, key=lambda split: (_needs_every_case(split[0], split[3]), split[0].weight, split[0].key)
    )
    divisor, estimates = _estimates(atom, rising)
    found = [lower_bound(add(scale(rest, divisor), multiply(factor, e)), effort) for e in estimates]
    best = min(found) if _needs_every_case(atom, rising) else max(found, default=-inf)
    return max(plain, ceil_bound(best, divisor))


def _may_cancel(terms: Terms) -> bool:
    """Whether a symbol stands in both a positive and a negative term."""
    added: set[Symbol] = set()
    taken: set[Symbol] = set()
    for monomial, coefficient in terms.items():
        for atom in monomial:
            (added if coefficient > 0 else taken).update(atom.symbols)
            if not isinstance(atom, Symbol) and atom.low < 0:
                return True
    return not added.isdisjoint(taken)


def _split(terms: Terms, atom: Atom) -> tuple[expression.Application, Terms, Terms, bool] | None:
    """Write the polynomial as rest + factor * atom, if the factor's sign is known."""
    if not isinstance(atom, expression.Application):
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


def _needs_every_case(atom: expression.Application, rising: bool) -> bool:
    return atom.function in ("broadcast", "min" if rising else "max")


def _estimates(atom: expression.Application, from_below: bool) -> tuple[int, list[Terms]]:
    """A divisor, and polynomials that bound the atom when divided by it."""
    arguments = [expression.terms_of(argument) for argument in atom.arguments]
    if atom.function not in ("//", "%"):
        return 1, arguments
    dividend, divisor = atom.arguments
    if isinstance(divisor, int):
        return divisor, [add(arguments[0], {(): 1 - divisor}) if from_below else arguments[0]]
    if lowest(dividend) < 0 or lowest(divisor) < 0:
        return 1, []
    if from_below:
        return 1, [expression.terms_of(int(atom.low))]
    return 1, [arguments[0], add(arguments[1], {(): -1})] if atom.function == "%" else [arguments[0]]


def _shifted_lower_bound(terms: Terms, atoms: set[Atom]) -> Bound:
    """Count each atom from its lowest value: `b * s - s` is then a sum of terms that are not negative."""
    if any(atom.low == -inf for atom in atoms) or sum(2 ** len(monomial) for monomial in terms) > 512:
        return -inf
    shifted: Terms = {}
    for monomial, coefficient in terms.items():
        product: Terms = {(): coefficient}
        for atom in monomial:
            product = multiply(product, add({(atom,): 1}, expression.terms_of(int(atom.low))))
        shifted = add(shifted, product)
    low: Bound = shifted.pop((), 0)
    for monomial, coefficient in shifted.items():
        if coefficient < 0:
            span: Bound = coefficient
            for atom in monomial:
                span *= atom.high - atom.low
            low += span
    return low
