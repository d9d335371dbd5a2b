"""The one fixpoint loop. Nodes and values are small integers, and facts live in a flat list.

Components are solved in dependency order, so an acyclic graph costs one visit a node. A cyclic component is
swept in rounds (Kam and Ullman 1976), each round visiting only the nodes whose operands changed. Within a
round every fact follows from that round's cycle heads, which lets a head compare what comes back with what
it sent.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

from lattice.components import strong_components
from lattice.errors import ConvergenceError

T = TypeVar("T")


class Schedule:
    """The order in which to visit a graph's nodes. One schedule serves any number of solutions.

    Node `n` reads the values `operands[n]` and defines those from `result_starts[n]` up to
    `result_starts[n + 1]`. Values past the last result have no node, and keep the fact they start with.
    `carried` names values that go round a loop: cycles are cut there, and not wherever a search closes them.
    """

    def __init__(
        self, operands: Sequence[Sequence[int]], result_starts: Sequence[int], carried: Collection[int] = ()
    ) -> None:
        self.operands = operands
        self.result_starts = result_starts
        self.order: Sequence[int] = range(len(operands))
        self.cycles: Sequence[tuple[int, int]] = ()
        """The (start, stop) in `order` of each cyclic component."""
        defined = result_starts[-1]
        late = {
            value
            for values, start in zip(operands, result_starts)
            for value in values
            if start <= value < defined
        }
        if late:
            self._sort(carried, is_sorted=late.issubset(carried))

    def _sort(self, carried: Collection[int], is_sorted: bool) -> None:
        order, self.cycles = strong_components(self._dependencies(()))
        if carried and self.cycles:
            rank = None if is_sorted else _positions(strong_components(self._dependencies(carried))[0])
            for start, stop in self.cycles:
                order[start:stop] = sorted(order[start:stop], key=rank.__getitem__ if rank else None)
        self.order = order

    def _dependencies(self, ignored: Collection[int]) -> list[list[int]]:
        producers, defined = self.producers, self.result_starts[-1]
        return [
            [producers[value] for value in values if 0 <= value < defined and value not in ignored]
            for values in self.operands
        ]

    @cached_property
    def producers(self) -> Sequence[int]:
        """The node that defines each value."""
        starts = self.result_starts
        return [node for node in range(len(self.operands)) for _ in range(starts[node + 1] - starts[node])]

    @cached_property
    def positions(self) -> Sequence[int]:
        """Each node's place in `order`."""
        return _positions(self.order)

    @cached_property
    def readers(self) -> Sequence[Sequence[int]]:
        """For each value, the places in `order` of the nodes that read it."""
        defined = self.result_starts[-1]
        readers: list[list[int]] = [[] for _ in range(defined)]
        for position, node in enumerate(self.order):
            for value in self.operands[node]:
                if 0 <= value < defined:
                    readers[value].append(position)
        return readers

    @cached_property
    def heads(self) -> Collection[int]:
        """The nodes that read a value before it is defined. Every cycle passes through one."""
        heads: set[int] = set()
        for start, stop in self.cycles:
            for position in range(start, stop):
                node = self.order[position]
                for value in range(self.result_starts[node], self.result_starts[node + 1]):
                    for reader in self.readers[value]:
                        if reader <= position:
                            heads.add(self.order[reader])
        return heads

    @cached_property
    def cycle_at(self) -> dict[int, tuple[int, int]]:
        """The cyclic component around each place in `order` that lies in one."""
        return {position: cycle for cycle in self.cycles for position in range(*cycle)}


def _positions(order: Sequence[int]) -> list[int]:
    positions = [0] * len(order)
    for position, node in enumerate(order):
        positions[node] = position
    return positions


class Worklist(Generic[T]):
    """Applies `transfer` until no fact changes.

    `transfer(node, operand facts)` returns one fact for each of the node's results, and these overwrite the
    old ones. A fact has changed when it is another object, so intern facts or return the old one.
    `bound(nodes, heads)` is the number of visits allowed to a cyclic component of that size. It is asked
    again before giving up, so it may grow with what the analysis has met.
    """

    def __init__(
        self,
        schedule: Schedule,
        facts: list[T],
        transfer: Callable[[int, tuple[T, ...]], Sequence[T]],
        bound: Callable[[int, int], int],
        describe: Callable[[int], object] = int,
    ) -> None:
        self.schedule = schedule
        self.facts = facts
        self.visits = 0
        self._transfer = transfer
        self._bound = bound
        self._describe = describe
        self._reached = 0  # places before this one have had their first visit
        self._woken: set[int] = set()
        self._revisits_allowed = 0
        self._settled: list[tuple[int, int]] = []

    @property
    def bound(self) -> int:
        """The visits that the work so far was allowed."""
        cycles = sum(self._bound(nodes, heads) for nodes, heads in self._settled)
        return len(self.schedule.order) + self._revisits_allowed + cycles

    def wake(self, nodes: Iterable[int]) -> None:
        """Have `solve` visit these nodes again: something that they read outside their operands changed."""
        self._woken.update(nodes)

    def solve(self) -> None:
        """Reach a fixpoint. After `wake`, the cost follows the part that changes."""
        schedule = self.schedule
        if not self._reached:
            for start, stop in schedule.cycles:
                self._sweep(stop)
                self._propagate([at for at in range(start, stop) if schedule.order[at] in schedule.heads])
            self._sweep(len(schedule.order))
        while self._woken:
            woken, self._woken = self._woken, set()
            self._propagate([schedule.positions[node] for node in woken])

    def _sweep(self, stop: int) -> None:
        """First visits. Every reader is still ahead or is a head, so nothing needs queueing."""
        facts, transfer = self.facts, self._transfer
        operands, starts = self.schedule.operands, self.schedule.result_starts
        for node in self.schedule.order[self._reached : stop]:
            values = operands[node]
            arity = len(values)
            if arity == 1:
                results = transfer(node, (facts[values[0]],))
            elif arity == 2:
                results = transfer(node, (facts[values[0]], facts[values[1]]))
            else:
                results = transfer(node, tuple([facts[value] for value in values]) if arity else ())
            value = starts[node]
            for fact in results:
                facts[value] = fact
                value += 1
        self.visits += stop - self._reached
        self._reached = stop

    def _propagate(self, pending: list[int]) -> None:
        """Visit these places in order, and all that their changes reach among those visited before."""
        queued = set(pending)
        heapify(pending)
        cycle_at = self.schedule.cycle_at
        while pending:
            cycle = cycle_at.get(pending[0])
            if cycle is None:
                self._revisits_allowed += 1
            self._settle(cycle or (pending[0], pending[0] + 1), pending, queued)

    def _settle(self, span: tuple[int, int], pending: list[int], queued: set[int]) -> None:
        schedule, facts, transfer, reached = self.schedule, self.facts, self._transfer, self._reached
        order, operands, starts = schedule.order, schedule.operands, schedule.result_starts
        readers = schedule.readers
        start, stop = span
        size = self._measure(span) if start in schedule.cycle_at else None
        visits, allowed = 0, self._bound(*size) if size else 1
        next_round: list[int] = []
        while True:
            while pending and pending[0] < stop:
                position = heappop(pending)
                queued.remove(position)
                node = order[position]
                visits += 1
                value = starts[node]
                for fact in transfer(node, tuple([facts[operand] for operand in operands[node]])):
                    if fact is not facts[value]:
                        if size and visits > allowed and visits > (allowed := self._bound(*size)):
                            raise ConvergenceError(self._describe(node), (facts[value], fact), allowed)
                        facts[value] = fact
                        for reader in readers[value]:
                            if reader < reached and reader not in queued:
                                queued.add(reader)
                                if reader > position:
                                    heappush(pending, reader)
                                else:
                                    next_round.append(reader)
                    value += 1
            if not next_round:
                break
            while next_round:
                heappush(pending, next_round.pop())
        self.visits += visits

    def _measure(self, span: tuple[int, int]) -> tuple[int, int]:
        members = self.schedule.order[span[0] : span[1]]
        size = len(members), sum(map(self.schedule.heads.__contains__, members))
        self._settled.append(size)
        return size
