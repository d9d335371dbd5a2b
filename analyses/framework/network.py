"""What the driver runs on: numbered nodes that read and define numbered values."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from analyses.framework.roles import Role
from lattice import Schedule
from lattice.pickling import without_caches

_PORT_BY_PORT = frozenset({Role.COPY, Role.FORWARD, Role.ENTER, Role.EXIT, Role.BACK})


class Network:
    """Node `n` reads `operands[n]`, and defines the values from `starts[n]` up to `starts[n + 1]`."""

    def __init__(self, operands: list[tuple[int, ...]], starts: list[int]) -> None:
        self.operands = operands
        self.starts = starts
        self.roles: dict[int, Role] = {}
        """A node that has none is an ordinary op."""
        self.gates: dict[int, int] = {}
        """How many of a node's last operands carry no data: it is dead if one of them is."""
        self.heads: dict[int, int] = {}
        """For each loop head, how many entries it has. Its back edges follow, and last its own output."""

    def __getstate__(self) -> dict[str, object]:
        return without_caches(self)

    @cached_property
    def schedule(self) -> Schedule:
        carried = {self.starts[node] for node, role in self.roles.items() if role is Role.BACK}
        return Schedule(self.operands, self.starts, carried)

    def make_head(self, node: int, entries: Sequence[int], backs: Sequence[int]) -> None:
        """A head reads its own output, so that it is visited again to check what came of it."""
        self.heads[node] = len(entries)
        self.operands[node] = (*entries, *backs, self.starts[node])

    def data(self, node: int) -> tuple[int, ...]:
        """A node's operands without those that only schedule it."""
        operands = self.operands[node]
        return operands[: len(operands) - self.gates.get(node, 0) - (node in self.heads)]

    def outputs(self, node: int) -> range:
        return range(self.starts[node], self.starts[node + 1])

    def producer(self, value: int) -> int:
        return bisect_right(self.starts, value) - 1

    def sources(self, value: int) -> Sequence[int]:
        """The operands that a value is a copy of: one, at a merge any of several, and else none."""
        node = self.producer(value)
        if (role := self.roles.get(node)) is None:
            return ()
        data, port = self.data(node), value - self.starts[node]
        if role is Role.SWITCH:
            data = data[:1]
        elif role is Role.CHOOSE:
            data = data[1:]
        elif role in _PORT_BY_PORT:
            data = data[port : port + 1]
        elif role is not Role.MERGE or port:
            return ()
        return [source for source in data if source >= 0]
