"""A finite lattice from its Hasse diagram. An element's code is the bit set of those above it."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Generic, TypeVar

from lattice.components import strong_components
from lattice.numbering import Numbering, reverse
from lattice.protocol import Graph

E = TypeVar("E", bound=Hashable)


class Finite(Generic[E]):
    """`above` gives the elements directly above each. A diagram that is not a lattice is a `ValueError`."""

    def __init__(self, above: Graph[E]) -> None:
        diagram = Numbering(above)
        self.elements: Sequence[E] = tuple(diagram.nodes)
        downwards, cycles = strong_components(diagram.edges)
        if cycles:
            raise ValueError(f"not an order: {self.elements[downwards[cycles[0][0]]]!r} is above itself")
        if not self.elements:
            raise ValueError("not a lattice: there are no elements")
        below = reverse(diagram.edges)
        self._above, self.height = self._closure(diagram.edges, downwards)
        self._below, _ = self._closure(below, downwards[::-1])
        self._with_above = {bits: element for element, bits in self._above.items()}
        self._with_below = {bits: element for element, bits in self._below.items()}
        self._top, self._bottom = self.elements[downwards[0]], self.elements[downwards[-1]]
        for a, b in combinations(self.elements, 2):
            if self._above[a] & self._above[b] not in self._with_above:
                raise ValueError(f"not a lattice: {a!r} and {b!r} have no least upper bound")
            if self._below[a] & self._below[b] not in self._with_below:
                raise ValueError(f"not a lattice: {a!r} and {b!r} have no greatest lower bound")

    def _closure(self, edges: Sequence[Sequence[int]], order: Sequence[int]) -> tuple[dict[E, int], int]:
        """What each element reaches, and the longest path."""
        reached = [1 << element for element in range(len(edges))]
        lengths = [0] * len(edges)
        for element in order:
            for other in edges[element]:
                reached[element] |= reached[other]
                lengths[element] = max(lengths[element], lengths[other] + 1)
        return dict(zip(self.elements, reached)), max(lengths)

    def bottom(self) -> E:
        return self._bottom

    def top(self) -> E:
        return self._top

    def leq(self, a: E, b: E, /) -> bool:
        return not self._above[b] & ~self._above[a]

    def join(self, a: E, b: E, /) -> E:
        return self._with_above[self._above[a] & self._above[b]]

    def meet(self, a: E, b: E, /) -> E:
        return self._with_below[self._below[a] & self._below[b]]
