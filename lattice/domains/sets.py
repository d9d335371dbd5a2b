"""Sets, for what may hold on some path and for what must hold on all."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Generic, TypeVar, overload

from lattice.domains.parts import Of, Parts_co, Unlimited, _MayHaveTop

E = TypeVar("E", bound=Hashable)


class MaySet(_MayHaveTop[frozenset[E], Parts_co], Generic[E, Parts_co]):
    """Frozensets under union. Given a `universe`, it has a `height` and a `top` too."""

    @overload
    def __init__(self: "MaySet[E, Of[Unlimited]]", universe: None = None) -> None: ...

    @overload
    def __init__(self, universe: Iterable[E] | None = None) -> None: ...

    def __init__(self, universe: Iterable[E] | None = None) -> None:
        self.height: int | None = None
        if universe is None:
            self._absent = {"top": "it was given no `universe`"}
        else:
            everything = frozenset(universe)
            self.height = len(everything)
            self.top = partial(frozenset, everything)

    def bottom(self) -> frozenset[E]:
        return frozenset()

    def leq(self, a: frozenset[E], b: frozenset[E], /) -> bool:
        return a <= b

    def join(self, a: frozenset[E], b: frozenset[E], /) -> frozenset[E]:
        return a | b

    def meet(self, a: frozenset[E], b: frozenset[E], /) -> frozenset[E]:
        return a & b


class MustSet(Generic[E]):
    """Frozensets under intersection. Bottom is the whole `universe`: where no path leads, all holds."""

    def __init__(self, universe: Iterable[E]) -> None:
        self._universe = frozenset(universe)
        self.height = len(self._universe)

    def bottom(self) -> frozenset[E]:
        return self._universe

    def top(self) -> frozenset[E]:
        return frozenset()

    def leq(self, a: frozenset[E], b: frozenset[E], /) -> bool:
        return a >= b

    def join(self, a: frozenset[E], b: frozenset[E], /) -> frozenset[E]:
        return a & b

    def meet(self, a: frozenset[E], b: frozenset[E], /) -> frozenset[E]:
        return a | b


class BitSet(Generic[E]):
    """Subsets of `universe` as the bits of an `int`, under union. `Dual(BitSet(...))` is for must."""

    def __init__(self, universe: Iterable[E]) -> None:
        self._elements = list(dict.fromkeys(universe))
        self._places = {element: place for place, element in enumerate(self._elements)}
        self.height = len(self._elements)

    def encode(self, elements: Iterable[E]) -> int:
        """The bits of these elements."""
        bits = 0
        for element in elements:
            if element not in self._places:
                raise ValueError(f"{element!r} is not in the universe of this BitSet")
            bits |= 1 << self._places[element]
        return bits

    def decode(self, bits: int) -> list[E]:
        """The elements that these bits stand for, in the order of the universe."""
        digits = reversed(f"{bits & self.top():b}")
        return [element for element, digit in zip(self._elements, digits) if digit == "1"]

    def bottom(self) -> int:
        return 0

    def top(self) -> int:
        return (1 << self.height) - 1

    def leq(self, a: int, b: int, /) -> bool:
        return a | b == b

    def join(self, a: int, b: int, /) -> int:
        return a | b

    def meet(self, a: int, b: int, /) -> int:
        return a & b
