"""Loops whose trips may be known. What such a loop grows steadily ends with an exact size."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from analyses.framework.expansion_context import Expansion
from graph import Graph


class CountedLoop(NamedTuple):
    node: Expansion
    runs: int
    initial: Sequence[int]
    finals: Sequence[int]
    """The carried values at the end."""
    growth: Sequence[int]
    """For each of them, what one iteration adds to each axis. Dead if there was no iteration."""
    others: Sequence[int]
    """The body's remaining results, as one iteration gave them. Dead if there was no iteration."""
    # One iteration, as seen from inside:
    running: int
    arguments: Sequence[int]
    results: Sequence[int]

    def record(self, trips: int, skip: int = 0) -> None:
        """`trips` is a vector or a list with an entry for each. The first `skip` finals are no outputs."""
        self.node.program.counted[self.node.node] = trips, len(self.finals) - skip

    def finals_after(self, trips: int, skip: int = 0) -> list[int]:
        """`finals` but for the first `skip`, given a vector with an entry for each trip."""
        node = self.node
        can_run = node.helper("Possibly", [self.runs])
        return [
            node.choose(can_run, [first, node.refine("Grown", final, [first, added, trips])])
            for final, first, added in list(zip(self.finals, self.initial, self.growth))[skip:]
        ]


def counted_loop(
    node: Expansion,
    body: Graph,
    label: str,
    runs: int,
    initial: Sequence[int],
    arguments: Callable[[int, Sequence[int]], Sequence[int]],
    carries_predicate: bool = False,
) -> CountedLoop:
    """A loop that has a first iteration if `runs`. With `carries_predicate`, carried value 0 can stop it."""
    loop = node.open_loop(initial)
    selector = node.helper("Continues", [runs, loop.carried[0]]) if carries_predicate else runs
    _, running = node.switch(loop.pivot, selector)
    carried = [node.refine("Counted", x, [node.helper("Extents", evidence=[x])]) for x in loop.carried]
    given = arguments(running, carried)
    results = node.call(body, label, given, running)
    node.close_loop(loop, running, results[: len(initial)])
    last = [node.leave(result, running) for result in results]
    growth = [node.leave(node.helper("Growth", (), pair, running), running) for pair in zip(carried, results)]
    finals = [node.choose(runs, options) for options in zip(initial, last)]
    return CountedLoop(node, runs, initial, finals, growth, last[len(initial) :], running, given, results)
