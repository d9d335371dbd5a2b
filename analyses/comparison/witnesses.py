"""Input shapes at which the first model is sure to run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from analyses.comparison.ports import Port
from analyses.comparison.sides import Side
from analyses.shapes.algebra import Condition, Expr, at_most, equals, highest, lowest
from analyses.shapes.algebra.conditions import FALSE

_FLOORS = 0, 2, 8, 32
"""A kernel that may refuse small sizes is often sure of larger ones."""
_RANKS = 2, 1, 3, 4, 0
"""Those that an input of unknown rank is tried with."""
_MAX_PROBES = 24
_PROBED_NODES = 200_000
"""The number of probes times the size of the model."""


class Run(NamedTuple):
    sizes: Mapping[str, int]
    shapes: Mapping[int, tuple[int, ...]]


class Witnesses:
    def __init__(self, side: Side, inputs: Sequence[Port]) -> None:
        self._side = side
        self._names = {port.before: port.name for port in inputs if port.before is not None}
        self._free = [size for size in dict.fromkeys(side.accepted.inputs.values()) if isinstance(size, Expr)]
        self._fixed: dict[tuple[tuple[int, ...], ...], Side] = {}

    def named(self, run: Run) -> dict[str, tuple[int, ...]]:
        return {self._names[tensor]: shape for tensor, shape in run.shapes.items()}

    def against(self, clause: Condition, premises: Sequence[Condition]) -> Iterator[Run]:
        """Accepted sizes that meet the premises and not the clause, the smallest first."""
        for floor in _FLOORS:
            floors = [at_most(floor, size) for size in self._free if highest(size) >= floor]
            if (sizes := self._side.accepted.under([*premises, *floors]).counterexample(clause)) is not None:
                yield from self._runs(sizes)
            elif not floor:
                return

    def probes(self) -> Iterable[Run]:
        """Sizes at which mistakes tend to show: unequal ones, and each in turn at its least."""
        lows = {size: int(max(lowest(size), 0)) for size in self._free}
        apart = [at_most(low + 1 + n, size) for n, (size, low) in enumerate(lows.items())]
        apart = [each for each in apart if not each.fails]
        least = [equals(size, low) for size, low in lows.items()]
        wanted = [apart, [], *([low, *(c for c in apart if c.symbols != low.symbols)] for low in least)]
        wanted += [[at_most(floor, size) for size in self._free] for floor in _FLOORS[2:]]
        found = (self._side.accepted.under(premises).counterexample(FALSE) for premises in wanted)
        runs = (run for sizes in found if sizes is not None for run in self._runs(sizes))
        return islice(runs, min(_MAX_PROBES, 2 + _PROBED_NODES // (len(self._side.program.operators) + 1)))

    def is_sure(self, run: Run) -> bool:
        return not self._side.unchecked or self.fixed(run).always_runs

    def fixed(self, run: Run) -> Side:
        """The model analysed for just these shapes."""
        if (key := tuple(run.shapes.values())) not in self._fixed:
            self._fixed[key] = self._side.given(run.shapes)
        return self._fixed[key]

    def _runs(self, sizes: Mapping[str, int]) -> Iterator[Run]:
        shapes = {tensor: self._side.facts[tensor].shape_at(sizes) for tensor in self._names}
        for rank in _RANKS if None in shapes.values() else _RANKS[:1]:
            filled = {t: range(2, 2 + rank) if shape is None else shape for t, shape in shapes.items()}
            yield Run(
                sizes, {t: tuple([1 if n is None else n for n in shape]) for t, shape in filled.items()}
            )
