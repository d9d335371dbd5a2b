"""Takes `min` and `max` apart in a condition. That turns the indicator of a condition back into it."""

from collections.abc import Sequence
from functools import reduce
from math import prod

from analyses.shapes.algebra.conditions import FALSE, Condition, Relation, at_most, compare
from analyses.shapes.algebra.expression import Application, from_terms, terms_of
from analyses.shapes.algebra.terms import interval

_MAX_CLAUSES = 16


def clauses(condition: Condition) -> list[Condition]:
    """Conditions that all hold just where this one does."""
    if condition.holds:
        return []
    ways = list(map(_taken_apart, condition.relations))
    return either(*ways) if are_few(ways) else [condition]


def are_few(alternatives: Sequence[Sequence[Condition]]) -> bool:
    """Whether `either`, which multiplies their numbers, would give few conditions."""
    return prod(map(len, alternatives)) <= _MAX_CLAUSES


def either(*alternatives: Sequence[Condition]) -> list[Condition]:
    """Conditions that all hold just where all of one alternative do."""

    def join(firsts: list[Condition], seconds: Sequence[Condition]) -> list[Condition]:
        return list(dict.fromkeys(each for a in firsts for b in seconds if not (each := a | b).holds))

    return reduce(join, alternatives, [FALSE])


def _taken_apart(relation: Relation) -> list[Condition]:
    size, comparison = relation
    rest, terms = size.terms.get((), 0), [term for term in size.terms.items() if term[0]]
    if comparison == "==" and terms[1:] and 0 in (bounds := interval(size.terms)):
        # A sum is at the end of its range only if each term is.
        parts = [from_terms({monomial: factor if bounds[0] else -factor}) for monomial, factor in terms]
        return [
            clause for part in parts for clause in clauses(at_most(int(interval(terms_of(part))[1]), part))
        ]
    (monomial, sign), atom = terms[0], terms[0][0][0]
    is_alone = len(terms) == len(monomial) == 1 and comparison == ">="
    if not (is_alone and isinstance(atom, Application) and atom.function in ("min", "max")):
        return [Condition((relation,))]
    first, *more = atom.arguments
    if atom.function == "max" and more == [-first] and (sign, rest) in ((-1, 0), (1, -1)):
        return [compare(first, "==" if sign < 0 else "!=")]
    cases = [clauses(compare(rest + sign * argument, ">=")) for argument in atom.arguments]
    if (atom.function == "max") == (sign < 0):
        return [clause for case in cases for clause in case]
    return either(*cases) if are_few(cases) else [Condition((relation,))]
