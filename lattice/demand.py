"""Solves equations whose dependencies are found by running them (Le Charlier and Van Hentenryck 1992).

Reading an unknown evaluates it first, so only an equation in a cycle ever sees an unfinished fact. Cycles are
found on the way (Tarjan 1972), and each goes to the worklist as soon as it is closed.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from lattice.errors import ConvergenceError, MissingEquationError, brief
from lattice.heads import Head, Policy, start_narrowing
from lattice.pickling import optional_part
from lattice.protocol import equivalent
from lattice.schedule import Schedule
from lattice.worklist import Worklist

_MOST_NESTED = 24  # evaluations on Python's stack; deeper ones wait in `_path`


class Table:
    """The unknowns of one analysis."""

    def __init__(self, name: str, policy: Policy[object]) -> None:
        self.name = name
        self.policy = policy
        self.equation: Callable[[Hashable], object] | None = None
        self.unknowns: dict[Hashable, Unknown] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {
            "policy": optional_part(self.policy, f"the lattice of {self.name}"),
            "equation": optional_part(self.equation, f"the equation of {self.name}"),
        }


class Unknown:
    __slots__ = (
        "equation",
        "fact",
        "head",
        "index",
        "is_final",
        "is_stale",
        "key",
        "lowlink",
        "mark",
        "place",
        "readers",
        "reads",
        "table",
    )

    def __init__(
        self, table: Table, equation: Callable[[Hashable], object], key: Hashable, index: int, mark: int
    ) -> None:
        self.table, self.equation, self.key = table, equation, key
        self.fact = table.policy.lattice.bottom()
        self.reads: dict[Unknown, None] = {}
        self.readers: dict[Unknown, None] = {}
        self.head: Head[object] | None = None
        self.is_final, self.is_stale = False, True
        self.index = index  # in the order of discovery
        self.lowlink = index  # the index of the oldest open unknown that it depends on
        self.mark = mark  # how many unknowns were open when it was first read
        self.place: int | None = None  # among the open unknowns, once it has been evaluated

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """The solver restores what is left out, since pickle would recurse along each chain of reads."""
        blank: dict[str, object] = {"equation": None, "head": None, "reads": {}, "readers": {}}
        return None, {name: getattr(self, name) for name in self.__slots__} | blank

    def __repr__(self) -> str:
        return f"{self.table.name}({brief(self.key)})"


class Change(NamedTuple):
    """An evaluation that changed a fact. `reads` has the latest change of each unknown that it read."""

    unknown: Unknown
    old: object
    result: object
    new: object
    reads: "Sequence[Change]"


class _TooDeep(BaseException):
    """Unwinds Python's stack. The evaluations that it interrupts are restarted from the path."""


class _Failed(BaseException):
    """Carries an error past the equations that wait for the one at fault, so that none of them catches it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class DemandSolver:
    """The state of the search, which is empty between two queries from outside."""

    def __init__(self, max_unknowns: int) -> None:
        self._max_unknowns = max_unknowns
        self._clock = 0
        self._path: list[Unknown] = []  # each was demanded while the one before it was being solved
        self._base = 0  # the part of the path that is not on Python's stack
        self._open: list[Unknown] = []  # evaluated, and waiting for their cycle to close
        self._reader: Unknown | None = None
        self._history: dict[Unknown, list[Change]] | None = None  # only during `replay`
        self._given: Mapping[tuple[Table, Hashable], object] | None = None  # only during `evaluate_with`
        self.tables: list[Table] = []

    def __getstate__(self) -> tuple[object, ...]:
        return vars(self), {
            each: list(each.reads) for table in self.tables for each in table.unknowns.values()
        }

    def __setstate__(self, state: tuple[Mapping[str, object], Mapping[Unknown, Sequence[Unknown]]]) -> None:
        vars(self).update(state[0])
        for reader, sources in state[1].items():
            reader.equation = reader.table.equation or reader.equation
            for source in sources:
                reader.reads[source] = source.readers[reader] = None

    def read(self, table: Table, key: Hashable) -> object:
        if self._given is not None:
            return self._given.get((table, key), table.policy.lattice.bottom())
        unknown = table.unknowns.get(key) or self._demand(table, key)
        if reader := self._reader:
            reader.reads[unknown] = unknown.readers[reader] = None
            if not unknown.is_final:
                self._path[-1].lowlink = min(self._path[-1].lowlink, unknown.index)
                closes_cycle = unknown.place is None or (
                    reader.place is not None and reader.place <= unknown.place
                )
                if closes_cycle and unknown.head is None:
                    unknown.head = Head(table.policy, unknown, unknown.fact)
        return unknown.fact

    def invalidate(self, table: Table, key: Hashable) -> None:
        if self._path:
            raise RuntimeError("an equation cannot invalidate a fact")
        if key in table.unknowns:
            _forget([table.unknowns[key]])

    def replay(self, table: Table, key: Hashable) -> tuple[Unknown, Mapping[Unknown, Sequence[Change]]]:
        """Solve one unknown from scratch, recording each change. The system keeps the facts that it had."""
        if self._path:
            raise RuntimeError("an equation cannot ask for an explanation")
        kept = {each: each.unknowns for each in self.tables}
        for each in kept:
            each.unknowns = {}
        self._history = {}
        try:
            return self._demand(table, key), self._history
        finally:
            self._history = None
            for each, unknowns in kept.items():
                each.unknowns = unknowns

    def evaluate_with(self, unknown: Unknown, reads: Iterable[Change]) -> object:
        """What its equation gives when it reads these facts, and bottom for every other unknown."""
        self._given = {(read.unknown.table, read.unknown.key): read.new for read in reads}
        try:
            return unknown.equation(unknown.key)
        finally:
            self._given = None

    def _demand(self, table: Table, key: Hashable) -> Unknown:
        if table.equation is None:
            needed_by = f", and {self._reader!r} needs it" if self._reader else ""
            raise MissingEquationError(f"{table.name} is declared but not defined{needed_by}")
        if not self._path:
            self._clock = 0
        self._clock += 1
        if self._clock > self._max_unknowns:
            keys = [unknown.key for unknown in self._path[-2:]]
            advice = "bound its keys, or raise `max_unknowns`"
            raise ConvergenceError(table.name, [*keys, key], self._max_unknowns, "unknowns", advice)
        unknown = table.unknowns[key] = Unknown(table, table.equation, key, self._clock, len(self._open))
        self._path.append(unknown)
        if len(self._path) == 1:
            self._drive()
        elif len(self._path) > self._base + _MOST_NESTED:
            raise _TooDeep
        else:
            self._advance(unknown)
        return unknown

    def _drive(self) -> None:
        try:
            while self._path:
                self._base = len(self._path)
                with suppress(_TooDeep):
                    self._advance(self._path[-1])
        except _Failed as failure:
            raise failure.error from failure.error.__cause__
        finally:  # after an error, nothing unfinished may pass for an answer
            _forget([*self._path, *self._open])
            self._path, self._open = [], []

    def _advance(self, unknown: Unknown) -> None:
        """Evaluate the last unknown of the path, and solve its component if it is the root of one."""
        try:
            if unknown.place is None:
                self._evaluate(unknown)
                unknown.place = len(self._open)
                self._open.append(unknown)
            if unknown.head and unknown.lowlink == unknown.index:
                self._settle(unknown)
        except Exception as error:
            raise _Failed(error) from None
        self._path.pop()
        if unknown.lowlink < unknown.index:
            self._path[-1].lowlink = min(self._path[-1].lowlink, unknown.lowlink)
            return
        for member in self._open[unknown.mark :]:
            member.is_final, member.head = True, None
        del self._open[unknown.mark :]

    def _evaluate(self, unknown: Unknown) -> bool:
        """Run its equation, and say whether its fact changed."""
        outer, self._reader = self._reader, unknown
        try:
            new = unknown.equation(unknown.key)
        finally:
            self._reader = outer
        unknown.is_stale, old = False, unknown.fact
        if unknown.head:
            unknown.head.cover(new, from_outside=unknown.place is None)
            unknown.fact = unknown.head.fact
        elif not equivalent(unknown.table.policy.lattice, new, old):
            unknown.fact = new
        if unknown.fact is old:
            return False
        if (history := self._history) is not None:
            reads = [history[source][-1] for source in unknown.reads if source in history]
            history.setdefault(unknown, []).append(Change(unknown, old, new, unknown.fact, reads))
        for reader in unknown.readers:
            reader.is_stale = True
        return True

    def _settle(self, root: Unknown) -> None:
        self._iterate(root)
        if root.lowlink == root.index:
            heads = {member: member.head for member in self._open[root.mark :] if member.head}
            for member in start_narrowing(heads):
                member.is_stale = True
            self._iterate(root)

    def _iterate(self, root: Unknown) -> None:
        """Iterate a cycle to a fixpoint. It may gain members, so each worklist has room for twice as many."""
        while any(member.is_stale for member in self._open[root.mark :]):
            self._run_worklist(root.mark, root.table.policy)

    def _run_worklist(self, mark: int, policy: Policy[object]) -> None:
        members = self._open[mark:]
        size = 2 * len(members)

        def slots(unknowns: Iterable[Unknown]) -> list[int]:
            places = (unknown.place for unknown in unknowns if not unknown.is_final)
            return [place - mark for place in places if place is not None and mark <= place < mark + size]

        def visit(slot: int, operands: tuple[object, ...]) -> Sequence[object]:
            if mark + slot >= len(self._open):
                return ()
            member = self._open[mark + slot]
            if member.is_stale and self._evaluate(member):
                worklist.wake(slots(member.readers))  # for those that began to read it after scheduling
            return (member.fact,)

        def describe(slot: int) -> Unknown:
            return self._open[mark + slot]

        operands = [slots(member.reads) for member in members] + [[]] * len(members)
        schedule, facts = Schedule(operands, range(size + 1)), [member.fact for member in members] * 2
        worklist = Worklist(schedule, facts, visit, policy.bound_without_height, describe)
        worklist.solve()


def _forget(unknowns: list[Unknown]) -> None:
    """Drop these unknowns, and all that read them."""
    for unknown in unknowns:
        if unknown.table.unknowns.pop(unknown.key, None):
            unknowns += unknown.readers
            for source in unknown.reads:
                del source.readers[unknown]
