"""The memory that a run occupies at each node, and the nodes at which that can peak."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from analyses.cost.bounds import Bounds, varying_in
from analyses.cost.result import Caveat, Peak
from analyses.cost.sizes import bytes_of
from analyses.shapes import Loop, Operation, Size
from analyses.shapes.algebra import product_of, sum_of, undominated

Path = tuple[str, ...]


@dataclass
class _Life:
    """A tensor occupies `size` bytes from step `first` to step `last`. With a `doubt`, that is a bound."""

    size: Size
    first: int
    last: int
    doubt: Caveat | None


class Memory:
    """`steps` are the operations that run, and `inputs` what they are given."""

    def __init__(
        self, inputs: Sequence[Operation], steps: Sequence[Operation], weights: Container[str], bounds: Bounds
    ) -> None:
        self.caveats: list[Caveat] = []
        self._steps, self._weights, self._bounds = steps, weights, bounds
        self._bytes_of = cache(bytes_of)
        self._lives: dict[str, _Life] = {}
        first_node = list(takewhile(lambda step: step.path[0] == steps[0].path[0], steps))
        for operation in inputs if steps else ():  # even one that nothing reads is there at first
            self._begin_lives(operation, 0, len(first_node) - 1)
        for place, operation in enumerate(steps):
            self._begin_lives(operation, place, place)
            if operation.kind == "unfollowed":
                self.caveats.append(
                    Caveat("peak_bytes", "omitted", operation.path, "its body is not followed")
                )
        self._extend_lives()
        self._born, self._freed = (list[list[str]]([] for _ in steps) for _ in range(2))
        for name, life in self._lives.items():
            self._born[life.first].append(name)
            self._freed[life.last].append(name)
        self.live_bytes: list[Size] = []
        """At each step."""
        self.peaks = self._peaks(self._sweep())

    def _begin_lives(self, operation: Operation, first: int, last: int) -> None:
        path, within = operation.path, operation.within
        for name, fact in zip(operation.defines, operation.outputs):
            if name is None or name in self._weights:
                continue
            size, reason = self._bytes_of(fact)
            if fact.dtype == "resource" and _allocates(operation):
                size, reason = None, "what a queue, table or array holds is not counted"
            elif size is not None and not self._bounds.is_known(size):
                size, reason = None, "a size is too long to compute with"
            elif size is not None and within:
                reason = "its sizes may change from trip to trip" if varying_in(size, within) else reason
                reason = reason or _uncertain(operation)
                size = self._bounds.in_any_trip(size, within)
            if size is None:
                self.caveats.append(Caveat("peak_bytes", "omitted", path, reason))
            elif size:
                doubt = Caveat("peak_bytes", "bound", path, reason) if reason else None
                self._lives[name] = _Life(size, first, last, doubt)

    def _extend_lives(self) -> None:
        """To the last reader. What a loop reads from outside, or from its last trip, lives all through it."""
        loops = [[each.path for each in step.within if isinstance(each, Loop)] for step in self._steps]
        spans: dict[Path, tuple[int, int]] = {}
        for place, around in enumerate(loops):
            for loop in around:
                spans[loop] = spans.get(loop, (place,))[0], place
        makers = {name: place for place, step in enumerate(self._steps) for name in step.defines}
        for place, step in enumerate(self._steps):
            for name in step.reads:
                if name is None or (life := self._lives.get(name)) is None:
                    continue
                life.last = max(life.last, place)
                shared = set(loops[makers[name]] if name in makers else ())
                if outside := next((loop for loop in loops[place] if loop not in shared), None):
                    life.first = min(life.first, spans[outside][0])
                    life.last = max(life.last, spans[outside][1])
                elif loops[place] and makers[name] > place:
                    life.last = max(life.last, spans[loops[place][-1]][1])

    def _sweep(self) -> dict[Size, int]:
        """Fills `live_bytes`. Returns each total that stands between a rise and a fall, with its step."""
        lives, change = self._lives, cache(_change)
        total: Size = 0
        gone: list[_Life] = []
        candidates: dict[Size, int] = {}
        exact: set[Size] = set()
        doubts, rise = 0, 0
        for place, (born, freed) in enumerate(zip(self._born, self._freed)):
            new = [lives[name] for name in born]
            if step := change(tuple([life.size for life in new]), tuple([life.size for life in gone])):
                total = sum_of([total, step])
            doubts += sum([bool(life.doubt) for life in new]) - sum([bool(life.doubt) for life in gone])
            gone, rise = [lives[name] for name in freed], place if born else rise
            self.live_bytes.append(total)
            if rise >= 0 and freed:
                if total not in exact and (total not in candidates or not doubts):
                    candidates[total] = rise
                    exact.update(() if doubts else [total])
                rise = -1
        return candidates

    def _peaks(self, candidates: dict[Size, int]) -> tuple[Peak, ...]:
        places = {candidates[total] for total in undominated(candidates)}
        live: dict[str, Size] = {}
        peaks = []
        for place, step in enumerate(self._steps):
            live.update({name: self._lives[name].size for name in self._born[place]})
            if place in places:
                peaks.append(Peak(step.path, self.live_bytes[place], dict(live)))
                self.caveats += filter(None, [self._lives[name].doubt for name in live])
            for name in self._freed[place]:
                del live[name]
        return tuple(peaks)


def _change(added: tuple[Size, ...], removed: tuple[Size, ...]) -> Size:
    return sum_of([*added, product_of([-1, sum_of(removed)])])


def _uncertain(operation: Operation) -> str:
    if isinstance(operation.within[-1], Loop):
        return "a loop is counted as if it ran, with all that it collects there from the start"
    return "the peak may lie in a branch that is not taken"


def _allocates(operation: Operation) -> bool:
    is_given_handle = any(fact and fact.dtype == "resource" for fact in operation.inputs)
    return operation.kind != "control" and not is_given_handle
