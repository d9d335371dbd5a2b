"""Bounds for the sizes that data decide, or that change from one trip of a loop to the next."""

from analyses.shapes import Branch, Expr, Loop, ShapeResult, Size
from analyses.shapes.algebra import lowest, maximum_of, upper_bound

Within = tuple[Loop | Branch, ...]


def names_in(size: Size | None) -> frozenset[str]:
    return size.names if isinstance(size, Expr) else frozenset()


def varying_in(size: Size | None, within: Within) -> frozenset[str]:
    outermost = next((each for each in within if isinstance(each, Loop)), None)
    return names_in(size) & outermost.varying if outermost else frozenset()


class Bounds:
    def __init__(self, shapes: ShapeResult) -> None:
        self._shapes = shapes
        self._inputs = {name for name, origin in shapes.symbols.items() if origin.kind == "input"}
        self._over_trips: dict[tuple[Size, frozenset[str]], Size | None] = {}
        self._highs: dict[str, Size | None] = {}
        for name, origin in shapes.symbols.items():  # a symbol's bound uses those that were made before it
            if name not in self._inputs:
                self._highs[name] = None if origin.high is None else self.for_any_data(origin.high)

    def is_known(self, size: Size) -> bool:
        """Arithmetic that grows too long ends in an unknown, which is none of the model's symbols."""
        return self._shapes.symbols.keys() >= names_in(size)

    def for_any_data(self, size: Size) -> Size | None:
        """A bound over the input symbols alone."""
        return self._without(size, names_in(size) - self._inputs)

    def in_any_trip(self, size: Size, within: Within) -> Size | None:
        """A symbol that varies and has no bound stays, and then stands for the most that it ever is."""
        if not within:
            return size
        if (key := (size, varying_in(size, within))) not in self._over_trips:
            self._over_trips[key] = self._over(*key)
        return self._over_trips[key]

    def _over(self, size: Size, names: frozenset[str]) -> Size | None:
        if (bound := self._without(size, names)) is None:
            highs = {name: self._highs.get(name) or self._shapes.symbol(name) for name in names}
            bound = upper_bound(size, {name: (None, high) for name, high in highs.items()})
        # Where a size is not computed its formula may be negative, and must not lower a sum.
        return bound if bound is None or lowest(bound) >= 0 else maximum_of([bound, 0])

    def _without(self, size: Size, names: frozenset[str]) -> Size | None:
        return upper_bound(size, {name: (None, self._highs.get(name)) for name in names})
