"""Polynomials as plain dictionaries, over atoms that have a range."""

from __future__ import annotations

from math import gcd, inf
from operator import attrgetter
from typing import Literal, TypeAlias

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

    __slots__ = ("anonymous", "ceiling", "name", "owner", "step")

    def __init__(
        self, name: str, low: Bound, high: Bound, step: int = 1, owner: str = "", anonymous: bool = False
    ) -> None:
        self.name = self.key = name
        self.low, self.high, self.step, self.anonymous = low, high, step, anonymous
        self.owner = owner
        """For a size that a graph computes, the graph's identity. In any other its name means nothing."""
        self.ceiling: Terms | None = None
        """A size that an anonymous one never exceeds. It is reported, and no simplification uses it."""
        self.weight = 1

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset((self,))


Function: TypeAlias = Literal["//", "%", "min", "max", "broadcast"]


class Operation(Atom):
    """A function of polynomials that is no polynomial itself."""

    __slots__ = ("divisor", "function", "has_negative_operand", "operands", "text")
    function: Function
    operands: tuple[Terms, ...]
    divisor: int
    """For a division by a number, that number, which is positive. Otherwise 0."""
    has_negative_operand: bool
    """For `//` and `%` by a polynomial, whether either side may be negative."""
    text: str
    """How it is printed, once it has been."""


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


def constant(number: int) -> Terms:
    return {(): number} if number else {}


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


def quotient_by_number(monomial: Monomial) -> tuple[Terms, int] | None:
    """The dividend and the divisor, if the monomial is one division by a number."""
    atom = monomial[0] if len(monomial) == 1 else None
    return (atom.operands[0], atom.divisor) if isinstance(atom, Operation) and atom.divisor else None


def exact_quotient(dividend: Terms, divisor: Terms) -> Terms | None:
    """Long division, if it leaves nothing."""
    lead = min(divisor, key=precedence)
    quotient: Terms = {}
    while dividend:
        top = min(dividend, key=precedence)
        monomial = without(top, lead)
        coefficient, left = divmod(dividend[top], divisor[lead])
        if monomial is None or left or monomial in quotient:
            return None
        quotient[monomial] = coefficient
        dividend = add(dividend, multiply({monomial: coefficient}, divisor), -1)
    return quotient


def cancel(dividend: Terms, divisor: Terms) -> tuple[Terms, Terms]:
    """Both sides without the factors that they share."""
    content = gcd(*divisor.values())
    primitive = {monomial: coefficient // content for monomial, coefficient in divisor.items()}
    if (quotient := exact_quotient(dividend, primitive)) is not None:
        return quotient, {(): content}
    factors: list[Terms] = [{(atom,): 1} for atom in next(iter(divisor))]
    factors.append({(): gcd(content, *dividend.values())})
    for factor in factors:
        top, bottom = exact_quotient(dividend, factor), exact_quotient(divisor, factor)
        if top is not None and bottom is not None:
            dividend, divisor = top, bottom
    return dividend, divisor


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
