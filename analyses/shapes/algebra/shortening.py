"""Leaving out what other conditions already say."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from analyses.shapes.algebra.conditions import Condition
from analyses.shapes.algebra.proofs import implies

T = TypeVar("T")


def fewest(items: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """The items without each that the rest can do without. Later ones are dropped first."""
    kept = list(items)
    for index in reversed(range(len(kept))):
        if suffice(others := kept[:index] + kept[index + 1 :]):
            kept = others
    return kept


def shortened(condition: Condition, premises: Sequence[Condition]) -> Condition:
    """A condition that says the same under the premises, with no alternative that it can do without."""
    given = [*premises, condition]
    relations = sorted(condition.relations, key=lambda relation: relation.size.weight)
    needed = fewest(relations, lambda rest: bool(rest) and implies(given, Condition(tuple(rest))))
    return Condition(tuple(relation for relation in condition.relations if relation in needed))
