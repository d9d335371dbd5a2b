"""The order of visits: components in dependency order, and inside each the heads where cycles are cut."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain, count, repeat
from operator import sub

from lattice.components import strong_components
from lattice.nesting import LoopForest
from lattice.numbering import reverse


class Schedule:
    """The order in which to visit a graph's nodes. One schedule serves any number of solutions.

    Node `n` reads the values `operands[n]` and defines those from `result_starts[n]` up to
    `result_starts[n + 1]`. Values past the last result have no node, and keep the fact they start with.
    `carried` names the loop-carried values: cycles are cut there, and not wherever a search closes them.

    Internal: `loop_stops`, `tours`, `cycle_at`, `heads_in`.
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
        defined = result_starts[-1]
        early_reads = [
            (node, value)
            for node, values, start in zip(count(), operands, result_starts)
            for value in values
            if start <= value < defined
        ]
        if early_reads:
            self._sort(early_reads, carried)

    def _sort(self, early_reads: Sequence[tuple[int, int]], carried: Collection[int]) -> None:
        order, self.cycles = strong_components(self._dependencies(()))
        self.order = order
        if not carried or not self.cycles:
            return
        stops = self.result_starts
        is_sorted = all(value in carried or value < stops[node + 1] for node, value in early_reads)
        rank = None if is_sorted else _positions(strong_components(self._dependencies(carried))[0])
        for start, stop in self.cycles:
            order[start:stop] = sorted(order[start:stop], key=rank.__getitem__ if rank else None)
        if is_sorted:
            self._may_be_heads = {node for node, _ in early_reads}

    def _dependencies(self, ignored: Collection[int]) -> Sequence[Sequence[int]]:
        producers, defined = self.producers, self.result_starts[-1]
        read = list(chain.from_iterable(self.operands))
        if not ignored and min(read) >= 0 and max(read) < defined:
            return list(map(tuple, map(map, repeat(producers.__getitem__), self.operands)))
        return [
            [producers[value] for value in values if 0 <= value < defined and value not in ignored]
            for values in self.operands
        ]

    @cached_property
    def producers(self) -> Sequence[int]:
        """The node that defines each value."""
        starts = self.result_starts
        return list(chain.from_iterable(map(repeat, count(), map(sub, starts[1:], starts))))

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


def _positions(order: Sequence[int]) -> list[int]:
    positions = [0] * len(order)
    for position, node in enumerate(order):
        positions[node] = position
    return positions
