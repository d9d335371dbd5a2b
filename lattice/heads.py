"""What happens at a loop head: widening, narrowing, and the bounds that stop a faulty analysis.

Widening is localised (Amato and Scozzari 2013): what enters a loop from outside is joined, and only what the
loop itself adds is widened. So an inner loop does not lose the range of an outer loop's counter.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import is_not
from typing import Generic, NamedTuple, TypeVar

from lattice.errors import ConvergenceError
from lattice.protocol import Lattice, height_of, operator_of
from lattice.schedule import Schedule

K = TypeVar("K")
T = TypeVar("T")

DEFAULT_DELAY = 1
_DEFAULT_HEIGHT = 10_000
_MOST_FALLS = 8  # a monotone transfer causes none, but some that are not settle all the same


class Effort(NamedTuple):
    """The options of every solver that trade time for precision."""

    widening_delay: int = DEFAULT_DELAY
    narrowing: bool = True
    max_visits: int | None = None


class Policy(Generic[T]):
    """One lattice's operators and limits."""

    def __init__(self, lattice: Lattice[T], effort: Effort) -> None:
        if effort.widening_delay < 0:
            raise ValueError(f"widening_delay must not be negative, and is {effort.widening_delay}")
        if effort.max_visits is not None and effort.max_visits < 1:
            raise ValueError(f"max_visits must be at least 1, and is {effort.max_visits}")
        self.lattice = lattice
        self.effort = effort
        self.height = height_of(lattice)
        self.widen = operator_of(lattice, "widen")
        self.narrow = operator_of(lattice, "narrow") if self.widen and effort.narrowing else None

    def bound(self, nodes: int, heads: int) -> int:
        """The visits allowed to a cyclic component."""
        if self.height is None or self.effort.max_visits:
            return self.bound_without_height(nodes, heads)
        return nodes * heads * (self.height + _MOST_FALLS + 2)  # every round but the last changes a head

    def bound_without_height(self, nodes: int, heads: int) -> int:
        return self.effort.max_visits or 1_000_000 + 20 * nodes


class Head(Generic[T]):
    """The fact at one loop head. It rises until its component settles, and may then be narrowed."""

    __slots__ = (
        "_changes",
        "_delay",
        "_falls",
        "_has_narrowed",
        "_narrow",
        "_node",
        "_policy",
        "fact",
        "is_widened",
    )

    def __init__(self, policy: Policy[T], node: object, fact: T) -> None:
        self.fact = fact
        self.is_widened = self._has_narrowed = False
        self._policy = policy
        self._node = node
        self._delay = policy.effort.widening_delay
        self._narrow: Callable[[T, T], T] | None = None
        self._changes = self._falls = 0

    def start_narrowing(self) -> bool:
        """Enter the narrowing phase, and say whether it did. A head has at most one."""
        if self._policy.narrow is None or self._has_narrowed:
            return False
        self._narrow, self._changes, self._has_narrowed = self._policy.narrow, 0, True
        return True

    def follow(self, new: T) -> None:
        """Take `new` as it is: without widening, that gives the least solution."""
        old, leq = self.fact, self._policy.lattice.leq
        if leq(old, new):
            if not leq(new, old):
                self._change(new)
            return
        self._falls += 1
        if self._falls > _MOST_FALLS and self._policy.effort.max_visits is None:
            raise ConvergenceError(self._node, (old, new), _MOST_FALLS, "falls", "a transfer is not monotone")
        self.fact = new

    def cover(self, new: T, from_outside: bool = False) -> None:
        """Join, widen or narrow, so that the fact covers `new`. What comes from outside is never widened."""
        old, lattice, widen = self.fact, self._policy.lattice, self._policy.widen
        if lattice.leq(new, old):
            if self._narrow and not lattice.leq(old, narrowed := self._narrow(old, new)):
                self._change(narrowed)
            return
        self._narrow = None  # a head that rises again stays up, or the phases could alternate for ever
        joined = lattice.join(old, new)
        if widen and not from_outside:
            if self._delay:
                self._delay -= 1
            else:
                joined, self.is_widened = widen(old, joined), True
        self._change(joined)

    def _change(self, new: T) -> None:
        self._changes += 1
        height = self._policy.height
        allowed = _DEFAULT_HEIGHT if height is None else (height + 1) * (self._falls + 1)
        if self._changes > allowed and self._policy.effort.max_visits is None:
            advice = (
                "give the lattice a `widen` that ends every chain or a `height`, or pass `max_visits`"
                if height is None
                else f"the lattice is taller than its `height` of {height}"
            )
            raise ConvergenceError(self._node, (self.fact, new), allowed, "changes", advice)
        self.fact = new


def start_narrowing(heads: Mapping[K, Head[T]]) -> list[K]:
    """Start narrowing a settled component if any head was widened. Returns the heads to visit again."""
    if not any(head.is_widened for head in heads.values()):
        return []
    return [node for node, head in heads.items() if head.start_narrowing()]


class Heads(Generic[T]):
    """The heads of a schedule in which node `n` defines value `n`."""

    def __init__(self, policy: Policy[T], schedule: Schedule, nodes: Sequence[object]) -> None:
        self._policy = policy
        self._schedule = schedule
        self._nodes = nodes
        self._heads: dict[int, Head[T]] = {}
        self._entries: dict[int, list[T]] = {}

    def __contains__(self, node: int) -> bool:
        """Whether this head has been given a fact yet."""
        return node in self._heads

    def admit(self, node: int, operands: Sequence[T], new: T) -> T:
        """The fact of a head whose operands now give `new`. It is the old object when nothing changes."""
        from_outside = self._policy.widen is not None and self._has_new_entry(node, operands)
        head = self._heads.get(node)
        if head is None:
            head = self._heads[node] = Head(self._policy, self._nodes[node], new)
        elif self._policy.widen:
            head.cover(new, from_outside)
        else:
            head.follow(new)
        return head.fact

    def refine(self, heads: Sequence[int]) -> list[int]:
        """Start the narrowing phase of a component that has settled."""
        if not self._policy.narrow:
            return []
        return start_narrowing({node: self._heads[node] for node in heads})

    def _has_new_entry(self, node: int, operands: Sequence[T]) -> bool:
        """Whether an operand from outside the loop has changed since the last visit."""
        positions, sources = self._schedule.positions, self._schedule.operands[node]
        entries = [fact for source, fact in zip(sources, operands) if positions[source] < positions[node]]
        previous, self._entries[node] = self._entries.get(node, entries), entries
        return any(map(is_not, previous, entries))
