"""Inequalities that contradict each other, found by Fourier-Motzkin elimination.

Each monomial counts as an integer variable of its own, tied to the others by what its definition says.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import gcd, inf

from analyses.shapes.algebra.terms import (
    Monomial,
    Operation,
    Terms,
    add,
    constant,
    interval,
    multiply,
    precedence,
    scale,
)

_MAX_ROWS = 200


def cannot_all_be_nonnegative(polynomials: Iterable[Terms]) -> bool:
    rows, defined = list(polynomials), set[Monomial]()
    for row in rows:  # it grows on the way
        for monomial in row:
            if monomial and monomial not in defined:
                defined.add(monomial)
                rows += _definition(monomial)
    while len(rows := _strongest(rows)) <= _MAX_ROWS:
        if any(interval(row)[1] < 0 for row in rows):
            return True
        signs = Counter((monomial, c > 0) for row in rows for monomial, c in row.items() if monomial)
        if not signs:
            break
        variable = min({m for m, _ in signs}, key=lambda m: (signs[m, True] * signs[m, False], precedence(m)))
        floors = [row for row in rows if row.get(variable, 0) > 0]
        ceilings = [row for row in rows if row.get(variable, 0) < 0]
        rows = [row for row in rows if variable not in row]
        rows += [add(scale(a, -b[variable]), b, a[variable]) for a in floors for b in ceilings]
    return False


def _strongest(rows: Iterable[Terms]) -> list[Terms]:
    """In lowest terms, rounded as integers allow. Of rows that differ only in the constant, one is kept."""
    least: dict[frozenset[tuple[Monomial, int]], int] = {}
    for row in rows:
        common = gcd(*(c for monomial, c in row.items() if monomial)) or 1
        key = frozenset((monomial, c // common) for monomial, c in row.items() if monomial)
        room = row.get((), 0) // common
        least[key] = min(room, least.get(key, room))
    return [dict(key) | constant(room) for key, room in least.items()]


def _definition(monomial: Monomial) -> Iterator[Terms]:
    """Polynomials in the monomial that are never negative."""
    own: Terms = {monomial: 1}
    yield from _margins(monomial)
    if len(monomial) > 1:
        for index, atom in enumerate(monomial):
            others = monomial[:index] + monomial[index + 1 :]
            yield from (multiply(a, b) for a in _margins((atom,)) for b in _margins(others))
    elif isinstance(atom := monomial[0], Operation):
        if atom.divisor:
            remainder = add(atom.operands[0], own, -atom.divisor)
            yield from (remainder, add(constant(atom.divisor - 1), remainder, -1))
        elif atom.function in ("min", "max"):
            yield from (
                scale(add(own, each, -1), 1 if atom.function == "max" else -1) for each in atom.operands
            )
        elif atom.function != "broadcast" and not atom.has_negative_operand:
            yield add(atom.operands[0], own, -1)


def _margins(monomial: Monomial) -> Iterator[Terms]:
    """How far it is from each end of its range."""
    low, high = interval({monomial: 1})
    if low > -inf:
        yield add({monomial: 1}, constant(int(low)), -1)
    if high < inf:
        yield add({monomial: -1}, constant(int(high)))
