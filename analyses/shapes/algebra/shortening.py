"""Leaving out what other conditions already say."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from analyses.shapes.algebra.conditions import Condition, equals
from analyses.shapes.algebra.expression import Application, Size, from_terms
from analyses.shapes.algebra.extrema import maximum, minimum
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.algebra.substitution import applications_in, replace_application

T = TypeVar("T")
_MAX_DECIDED = 64
"""Each takes a proof or two."""


def fewest(items: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """The items without each that the rest can do without. Later ones are dropped first."""
    kept = list(items)
    for index in reversed(range(len(kept))):
        if suffice(others := kept[:index] + kept[index + 1 :]):
            kept = others
    return kept


def tightest(conditions: Iterable[Condition]) -> list[Condition]:
    """Of inequalities that differ only in a number, the one that implies the others."""
    kept: dict[object, tuple[int, Condition]] = {}
    for condition in conditions:
        (size, comparison), *alternatives = condition.relations
        room = size.terms.get((), 0)
        subject = size - room if comparison == ">=" and not alternatives else condition
        if subject not in kept or room < kept[subject][0]:
            kept[subject] = room, condition
    return [condition for _, condition in kept.values()]


def shortened(condition: Condition, premises: Sequence[Condition]) -> Condition:
    """A condition that says the same under the premises, with no alternative that it can do without."""
    given = [*premises, condition]
    relations = sorted(condition.relations, key=lambda relation: relation.size.weight)
    needed = fewest(relations, lambda rest: bool(rest) and implies(given, Condition(tuple(rest))))
    return Condition(tuple(relation for relation in condition.relations if relation in needed))


class Shortener:
    """Takes out of sizes each `min`, `max` and broadcast that the premises decide."""

    def __init__(self, premises: Sequence[Condition]) -> None:
        self.symbols = {atom for premise in premises for atom in premise.symbols}
        self._premises = premises
        self._decided: dict[Application, Size | None] = {}

    def shorten(self, size: Size) -> Size:
        for atom in applications_in(size):
            if atom.function not in ("//", "%") and not self.symbols.isdisjoint(atom.symbols):
                if atom not in self._decided and len(self._decided) < _MAX_DECIDED:
                    self._decided[atom] = self._decide(atom)
                if (simpler := self._decided.get(atom)) is not None:
                    with suppress(ZeroDivisionError):
                        return self.shorten(replace_application(size, atom, simpler))
        return size

    def _decide(self, atom: Application) -> Size | None:
        whole, largest = from_terms({(atom,): 1}), maximum(*atom.arguments)
        for size in dict.fromkeys([*atom.arguments, *[largest] * (atom.function == "broadcast")]):
            if implies(self._premises, equals(whole, size)):
                return size
        is_ordered = atom.function == "broadcast" and largest in atom.arguments
        return largest * minimum(*atom.arguments, 1) if is_ordered else None
