"""A list of facts as a mapping from tensor names. A name costs nothing until it is looked at."""

from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from itertools import compress
from typing import TypeVar

from graph import Graph

T = TypeVar("T")


class NamedFacts(Mapping[str, T]):
    """`facts` has one for each tensor. Outputs that were left out have no name, and are hidden."""

    def __init__(self, graph: Graph, facts: Sequence[T]) -> None:
        self._graph = graph
        self._facts = facts
        names = graph.tensor_names
        self._named = list(compress(facts, names)) if "" in names else facts

    def __getitem__(self, name: str) -> T:
        return self._facts[self._graph.tensor_numbers[name]]

    def __iter__(self) -> Iterator[str]:
        return filter(None, self._graph.tensor_names)

    def __len__(self) -> int:
        return len(self._named)

    def values(self) -> ValuesView[T]:
        return _Values(self)

    def items(self) -> ItemsView[str, T]:
        return _Items(self)

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class _Values(ValuesView[T]):
    _mapping: NamedFacts[T]

    def __iter__(self) -> Iterator[T]:
        return iter(self._mapping._named)


class _Items(ItemsView[str, T]):
    _mapping: NamedFacts[T]

    def __iter__(self) -> Iterator[tuple[str, T]]:
        return zip(self._mapping, self._mapping._named)
