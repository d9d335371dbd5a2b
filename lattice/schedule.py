"""The order of visits: components in dependency order, and inside each the heads where cycles are cut."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, MutableSequence, Sequence
from functools import cached_property
from itertools import chain, count, repeat
from operator import sub
from typing import TypeAlias

from lattice.components import strong_components
from lattice.nesting import LoopForest
from lattice.numbering import reverse

Readers: TypeAlias = Sequence[Sequence[int]] | Mapping[int, Sequence[int]]


class Schedule:
    """The order in which to visit a graph's nodes. One schedule serves any number of solutions.

    Node `n` reads the values `operands[n]` and defines those from `result_starts[n]` up to
    `result_starts[n + 1]`. Values past the last result have no node, and keep the fact they start with.
    `carried` names the loop-carried values: cycles are cut there, and not wherever a search closes them.

    Internal: `loop_stops`, `tours`, `cycle_at`, `heads_in`, `readers_in`.
    """

    def __init__(
        self, operands: Sequence[Sequence[int]], result_starts: Sequence[int], carried: Collection[int] = ()
    ) -> None:
        self.operands = operands
        self.result_starts = result_starts
        self.order: Sequence[int] = range(len(operands))
        self.cycles: Sequence[tuple[int, int]] = ()
        """The (start, stop) in `order` of each cyclic component."""
        self.loop_stops: Mapping[int, int] = {}
        """For the position of a head whose loop must settle before what follows, the end of that loop."""
        self.tours: Mapping[int, Sequence[int]] = {}
        """For the start of a cyclic component, nodes to visit before its first round."""
        self._may_be_heads: Collection[int] = range(len(operands))
        if any(self._early_reads()):
            self._sort(carried)

    def _early_reads(self) -> Iterator[tuple[int, int]]:
        """Each node that reads a value before it is defined, with that value."""
        defined = self.result_starts[-1]
        for node, values, start in zip(count(), self.operands, self.result_starts):
            for value in values:
                if value >= start and value < defined:
                    yield node, value

    def _sort(self, carried: Collection[int]) -> None:
        order, self.cycles = self._components(())
        if carried and self.cycles:
            stops, early_reads = self.result_starts, list(self._early_reads())
            is_sorted = all(value in carried or value < stops[node + 1] for node, value in early_reads)
            rank = None if is_sorted else _positions(self._components(carried)[0])
            for start, stop in self.cycles:
                order[start:stop] = sorted(order[start:stop], key=rank.__getitem__ if rank else None)
            if is_sorted:
                self._may_be_heads = {node for node, _ in early_reads}
        self.order = _packed(order)

    def _components(self, ignored: Collection[int]) -> tuple[list[int], list[tuple[int, int]]]:
        nobody, producers = len(self.operands), _packed(self.producers)
        least, greatest = (pick(chain.from_iterable(self.operands)) for pick in (min, max))
        # Values that no node defines lie past the end, and so do negative ones, by wrapping round.
        producers.extend([nobody] * (max(greatest + 1 - len(producers), 0) - min(least, 0)))
        for value in ignored:
            if 0 <= value < len(producers):
                producers[value] = nobody
        return strong_components(self.operands, producers)

    @cached_property
    def producers(self) -> Sequence[int]:
        """The node that defines each value."""
        starts = self.result_starts
        return _packed(chain.from_iterable(map(repeat, count(), map(sub, starts[1:], starts))))

    @cached_property
    def positions(self) -> Sequence[int]:
        """Each node's position in `order`."""
        return _positions(self.order)

    @cached_property
    def readers(self) -> Sequence[Sequence[int]]:
        """For each value, the positions in `order` of the nodes that read it."""
        defined = self.result_starts[-1]
        readers: list[list[int]] = [[] for _ in range(defined)]
        for position, values in zip(self.positions, self.operands):
            for value in values:
                if 0 <= value < defined:
                    readers[value].append(position)
        return list(map(tuple, readers))  # half the memory of lists

    @cached_property
    def heads(self) -> Collection[int]:
        """The nodes that read a value before it is defined. Every cycle passes through one."""
        operands, defined = self.operands, self.result_starts[-1]
        producers, positions, cycle_at = self.producers, self.positions, self.cycle_at
        return {
            node
            for node in self._may_be_heads
            if cycle_at[positions[node]]
            for value in operands[node]
            if 0 <= value < defined and positions[producers[value]] >= positions[node]
        }

    @cached_property
    def cycle_at(self) -> Sequence[tuple[int, int] | None]:
        """The cyclic component around each position in `order`, if it lies in one."""
        around: list[tuple[int, int] | None] = [None] * len(self.order)
        for cycle in self.cycles:
            around[cycle[0] : cycle[1]] = [cycle] * (cycle[1] - cycle[0])
        return around

    def heads_in(self, cycle: tuple[int, int]) -> list[int]:
        """The heads of one cyclic component, in order."""
        return list(filter(self.heads.__contains__, self.order[cycle[0] : cycle[1]]))

    def readers_in(self, cycle: tuple[int, int]) -> Readers:
        """`readers`, as far as they lie in one cyclic component. A large graph then needs no whole table."""
        readers = defaultdict[int, list[int]](list)
        operands, (start, stop) = self.operands, cycle
        for position, node in enumerate(self.order[start:stop], start):
            for value in operands[node]:
                readers[value].append(position)
        return readers


class NestedSchedule(Schedule):
    """A weak topological order of a graph in which node `n` defines value `n`.

    With `inner_first`, a loop settles before anything after it is visited, as widening needs. Otherwise a
    component starts with a tour that returns to each head on leaving its loop. That carries facts out of a
    nest of any depth and the first round carries them in, which is all that most gen/kill problems need.
    """

    def __init__(
        self, operands: Sequence[Sequence[int]], forest: LoopForest, backward: bool, inner_first: bool
    ) -> None:
        self.operands = operands
        self.result_starts = range(len(operands) + 1)
        self.order, loops = forest.order(backward)
        self.loop_stops = dict(loops) if inner_first else {}
        self._nests: dict[tuple[int, int], list[tuple[int, int]]] = {}
        stop = 0
        for loop in loops:
            if loop[0] >= stop:
                stop = loop[1]
                nest = self._nests[loop] = []
            nest.append(loop)
        self.cycles = list(self._nests)
        self.heads = {self.order[start] for start, _ in loops}
        toured = {} if inner_first else self._nests
        self.tours = {start: self._tour(start, nest) for (start, _), nest in toured.items()}

    def _tour(self, at: int, nest: Sequence[tuple[int, int]]) -> list[int]:
        order = self.order
        tour: list[int] = []
        for start, stop in sorted(nest, key=lambda loop: (loop[1], -loop[0])):
            tour += order[at:stop]
            tour.append(order[start])
            at = stop
        tour.pop()  # the first round starts with the outermost head
        return tour

    @cached_property
    def readers(self) -> Sequence[Sequence[int]]:
        return reverse([self.operands[node] for node in self.order])

    def heads_in(self, cycle: tuple[int, int]) -> list[int]:
        return [self.order[start] for start, _ in self._nests[cycle]]

    def readers_in(self, cycle: tuple[int, int]) -> Readers:
        return self.readers


def _positions(order: Sequence[int]) -> Sequence[int]:
    positions = [0] * len(order)
    for position, node in enumerate(order):
        positions[node] = position
    return _packed(positions)


def _packed(numbers: Iterable[int]) -> MutableSequence[int]:
    """A tenth of the memory that a list and its integers take."""
    return array("I", numbers)
