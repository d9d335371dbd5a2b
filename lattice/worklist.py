"""The worklist algorithm. Nodes and values are small integers, and facts live in a flat list.

Components are solved in dependency order, so an acyclic graph costs one visit a node. A cyclic component is
swept in rounds (Kam and Ullman 1976), each round visiting only the nodes whose operands changed. Within a
round every fact follows from that round's cycle heads, so a head can compare its fact with the one on its
back edge. Where the schedule nests its loops, a round ends with the innermost loop that has not settled,
which is Bourdoncle's recursive strategy without the recursion.
"""

from collections.abc import Callable, Iterable, Sequence
from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

from lattice.errors import ConvergenceError
from lattice.schedule import Readers, Schedule

T = TypeVar("T")


class Worklist(Generic[T]):
    """Applies `transfer` until no fact changes.

    `transfer(node, operand facts)` returns one fact for each of the node's results, and these overwrite the
    old ones. A fact has changed when it is another object, so intern facts or return the old one.
    `bound(nodes, heads)` is the number of visits allowed to a cyclic component of that size. It is asked
    again before giving up, so it may grow with what the analysis has seen.
    `refine(heads)` is called when a component has settled, before anything downstream is visited. The heads
    that it returns are visited again, which is how a narrowing phase starts.
    """

    def __init__(
        self,
        schedule: Schedule,
        facts: list[T],
        transfer: Callable[[int, tuple[T, ...]], Sequence[T]],
        bound: Callable[[int, int], int],
        describe: Callable[[int], object] = int,
        refine: Callable[[Sequence[int]], Iterable[int]] | None = None,
    ) -> None:
        self.schedule = schedule
        self.facts = facts
        self.visits = 0
        self._steps = [transfer] * len(schedule.operands)  # a subclass may give each node its own
        self._bound = bound
        self._describe = describe
        self._refine = refine
        self._reached = 0  # positions before this one have had their first visit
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
            for cycle in schedule.cycles:
                self._enter(cycle)
            self._sweep(len(schedule.order))
        while self._woken:
            woken, self._woken = self._woken, set()
            self._revisit(woken, schedule.readers)

    def _enter(self, cycle: tuple[int, int]) -> None:
        """Solve a cyclic component for the first time, and everything before it."""
        schedule = self.schedule
        start, stop = cycle
        heads, readers = schedule.heads_in(cycle), schedule.readers_in(cycle)
        if schedule.loop_stops:  # even first visits wait for inner loops, so they go through the queue
            self._sweep(start)
            self._reached = stop
            self._propagate(list(range(start, stop)), readers)
        else:
            if tour := schedule.tours.get(start):
                self._sweep(start)
                self._visit_each(tour)
                self.visits += len(tour)
                self._revisits_allowed += len(tour)
            self._sweep(stop)
            self._revisit(self._unsettled(heads), readers)
        if self._refine:
            self._revisit(self._refine(heads), readers)

    def _unsettled(self, heads: Sequence[int]) -> Iterable[int]:
        """The heads that a second round must visit."""
        return heads

    def _revisit(self, nodes: Iterable[int], readers: Readers) -> None:
        if positions := [self.schedule.positions[node] for node in nodes]:
            self._propagate(positions, readers)

    def _sweep(self, stop: int) -> None:
        """First visits. Every reader is still ahead or is a head, so nothing needs queueing."""
        self._visit_each(self.schedule.order[self._reached : stop])
        self.visits += stop - self._reached
        self._reached = stop

    def _visit_each(self, nodes: Iterable[int]) -> None:
        facts, steps = self.facts, self._steps
        operands, starts = self.schedule.operands, self.schedule.result_starts
        for node in nodes:
            values = operands[node]
            arity = len(values)
            if arity == 1:
                results = steps[node](node, (facts[values[0]],))
            elif arity == 2:
                results = steps[node](node, (facts[values[0]], facts[values[1]]))
            else:
                results = steps[node](node, tuple([facts[value] for value in values]) if arity else ())
            value = starts[node]
            for fact in results:
                facts[value] = fact
                value += 1

    def _propagate(self, pending: list[int], readers: Readers) -> None:
        """Visit these positions in order, and all that their changes reach among those visited before."""
        queued = set(pending)
        heapify(pending)
        cycle_at = self.schedule.cycle_at
        while pending:
            cycle = cycle_at[pending[0]]
            if cycle is None:
                self._revisits_allowed += 1
            self._settle(cycle or (pending[0], pending[0] + 1), pending, queued, readers)

    def _settle(self, span: tuple[int, int], pending: list[int], queued: set[int], readers: Readers) -> None:
        schedule, facts, steps, reached = self.schedule, self.facts, self._steps, self._reached
        order, operands, starts = schedule.order, schedule.operands, schedule.result_starts
        loop_stops, fetch = schedule.loop_stops, facts.__getitem__
        start, stop = span
        size = self._measure(span) if schedule.cycle_at[start] else None
        visits, allowed = 0, self._bound(*size) if size else 1
        next_round: list[int] = []
        inner_loops: list[tuple[int, int]] = []  # a heap of (stop, -head): the innermost comes first
        while True:
            while pending and pending[0] < (inner_loops[0][0] if inner_loops else stop):
                position = heappop(pending)
                queued.remove(position)
                node = order[position]
                visits += 1
                value, values = starts[node], operands[node]
                inputs = (facts[values[0]],) if len(values) == 1 else tuple(map(fetch, values))
                for fact in steps[node](node, inputs):
                    if fact is not facts[value]:
                        if size and visits > allowed and visits > (allowed := self._bound(*size)):
                            raise ConvergenceError(self._describe(node), (facts[value], fact), allowed)
                        facts[value] = fact
                        for reader in readers[value]:
                            if reader < reached and reader not in queued:
                                queued.add(reader)
                                if reader > position:
                                    heappush(pending, reader)
                                elif reader in loop_stops:
                                    heappush(inner_loops, (loop_stops[reader], -reader))
                                else:
                                    next_round.append(reader)
                    value += 1
            if inner_loops:
                heappush(pending, -heappop(inner_loops)[1])
            elif next_round:
                while next_round:
                    heappush(pending, next_round.pop())
            else:
                break
        self.visits += visits

    def _measure(self, span: tuple[int, int]) -> tuple[int, int]:
        size = span[1] - span[0], len(self.schedule.heads_in(span))
        self._settled.append(size)
        return size
