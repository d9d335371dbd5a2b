"""Polynomials as plain dictionaries, over atoms that have a range."""

from __future__ import annotations

from math import inf
from operator import attrgetter
from typing import TypeAlias

Bound: TypeAlias = int | float
"""An integer, or an infinity."""


class Atom:
    """A factor that the polynomials do not look into. `key` orders atoms alike in every process."""

    __slots__ = ("__weakref__", "high", "key", "low", "weight")
    key: str
    low: Bound
    high: Bound
    weight: int

    @property
    def symbols(self) -> frozenset[Symbol]:
        raise NotImplementedError


class Symbol(Atom):
    """A named integer. When it is known to be a multiple of `step`, the atom stands for name // step."""

    __slots__ = ("anonymous", "name", "step")

    def __init__(self, name: str, low: Bound, high: Bound, step: int = 1, anonymous: bool = False) -> None:
        self.name = self.key = name
        self.low, self.high, self.step, self.anonymous = low, high, step, anonymous
        self.weight = 1

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset((self,))


Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = dict[Monomial, int]
"""Each product of atoms, sorted by key, with its coefficient, which is never 0. The constant is at ()."""

by_key = attrgetter("key")


def add(a: Terms, b: Terms, factor: int = 1) -> Terms:
    """a + factor * b"""
    total = a.copy()
    for monomial, coefficient in b.items():
        if value := total.get(monomial, 0) + factor * coefficient:
            total[monomial] = value
        else:
            total.pop(monomial, None)
    return total


def scale(terms: Terms, factor: int) -> Terms:
    return {monomial: coefficient * factor for monomial, coefficient in terms.items()} if factor else {}


def multiply(a: Terms, b: Terms) -> Terms:
    product: Terms = {}
    for left, first in a.items():
        for right, second in b.items():
            monomial = tuple(sorted(left + right, key=by_key)) if left and right else left or right
            if value := product.get(monomial, 0) + first * second:
                product[monomial] = value
            else:
                del product[monomial]
    return product


def without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    """The monomial divided by these factors, if it has them all."""
    rest = list(monomial)
    for atom in factors:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def precedence(monomial: Monomial) -> tuple[int, list[str]]:
    """Graded lexicographic order, highest degree first. Multiplication preserves it."""
    return -len(monomial), [atom.key for atom in monomial]


def interval(terms: Terms) -> tuple[Bound, Bound]:
    """The range of a polynomial, taking each occurrence of an atom as independent."""
    total_low: Bound = 0
    total_high: Bound = 0
    for monomial, coefficient in terms.items():
        low: Bound = 1
        high: Bound = 1
        for atom in monomial:
            if low >= 0 and atom.low >= 0:
                low, high = low * atom.low, high and atom.high and high * atom.high
            else:
                corners = [a and b and a * b for a in (low, high) for b in (atom.low, atom.high)]
                low, high = min(corners), max(corners)
        if coefficient < 0:
            low, high = high, low
        total_low += coefficient * low
        total_high += coefficient * high
    return total_low, total_high


def floor_bound(bound: Bound, divisor: int) -> Bound:
    return bound if bound in (inf, -inf) else bound // divisor


def ceil_bound(bound: Bound, divisor: int) -> Bound:
    return -floor_bound(-bound, divisor)
