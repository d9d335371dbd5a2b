"""What an analysis gives the driver: a lattice, a transfer, and hooks for control flow that have defaults."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import reduce
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from analyses.framework.network import Network
from analyses.framework.program import Program
from graph import Operator
from lattice import Cells, Lattice
from lattice.heads import Effort, Head, Policy, start_narrowing

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Step: TypeAlias = Callable[[int, tuple[T, ...]], Sequence[T]]
"""From a node and the facts of its operands to a fact for each of its outputs."""

DEFAULT_EFFORT = Effort()


class _Place(NamedTuple):
    """A node's name, worked out only if it is printed."""

    name: Callable[[int], str]
    node: int

    def __repr__(self) -> str:
        return repr(self.name(self.node))

    def __reduce__(self) -> tuple[object, ...]:
        return str, (self.name(self.node),)


class Domain(ABC, Generic[T]):
    """One object serves one solution. By default all ways are taken, and paths meet in the lattice's join."""

    interns_facts = False
    """Whether equal facts are one object."""

    def __init__(
        self, network: Network, lattice: Lattice[T], omitted: T, effort: Effort = DEFAULT_EFFORT
    ) -> None:
        self.network = network
        self.lattice = lattice
        self.omitted = omitted
        """The fact of an optional operand that was left out."""
        self.overridden: Collection[int] = ()
        """The values that go through `override`, such as those that are fed."""
        self.woken: list[int] = []
        """The nodes that have read a cell which has risen since."""
        self._policy = Policy(lattice, effort)
        self._heads: dict[int, tuple[Head[T], T]] = {}

    @abstractmethod
    def transfer(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """The step of an ordinary op."""

    def copy(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return self.transfer(node, inputs)

    def unexpanded(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return self.transfer(node, inputs)

    def forward(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return inputs

    def exit(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return self.forward(node, inputs)

    def token(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return [self.omitted] * len(self.network.outputs(node))

    def switch(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return inputs[:1] * len(self.network.outputs(node))

    def merge(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return self.merged(node, self.join_all(inputs))

    def choose(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return self.merged(node, self.join_all(inputs[1:]))

    def head(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """What enters a loop is joined, and only what the loop adds is widened."""
        count = self.network.heads[node]
        entry = self.join_all(inputs[:count])
        arriving = self.join_all((entry, *inputs[count:-1]))
        if node not in self._heads:
            head = Head(self._policy, _Place(self.place, node), arriving)
        else:
            head, last_entry = self._heads[node]
            if arriving is not head.fact:
                head.cover(arriving, from_outside=not self.lattice.leq(entry, last_entry))
        self._heads[node] = head, entry
        return self.merged(node, head.fact)

    def merged(self, node: int, fact: T) -> Sequence[T]:
        """The outputs of a merge or a head, given the first."""
        return (fact,)

    def join_all(self, facts: Sequence[T]) -> T:
        join = self.lattice.join
        return reduce(lambda a, b: a if a is b else join(a, b), facts) if facts else self.lattice.bottom()

    def gated(self, step: Step[T], gates: int, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """A node whose last operands carry no data."""
        return step(node, inputs[:-gates])

    def specialize(self, steps: list[Step[T]]) -> None:
        """Replace or wrap the steps of single nodes."""

    def override(self, value: int, computed: T) -> T:
        return computed

    def narrow(self, heads: Sequence[int]) -> Iterable[int]:
        """A cyclic component has settled. Returns the heads to visit again."""
        if not self._policy.narrow:
            return ()
        return start_narrowing({node: self._heads[node][0] for node in heads if node in self._heads})

    def release_readers(self) -> bool:
        """Nothing is left to visit. Write to the cells that nodes still wait for. Says if there were any."""
        return False

    def bound(self, nodes: int, carried: int) -> int:
        """The visits allowed to a cyclic component."""
        return self._policy.bound(nodes, carried)

    def place(self, node: int) -> str:
        """The node's name in a `ConvergenceError`."""
        return str(node)

    def arriving(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """For verification: those of a head's operands that its fact must cover."""
        return inputs

    def covers(self, value: int, required: T, found: T) -> bool:
        """For verification: whether the fact `found` of a value accounts for `required`."""
        return self.lattice.leq(required, found)


class Outcome(Protocol[T_co]):
    """What a rule gave. It is plain if its facts serve any node as they are."""

    @property
    def facts(self) -> Sequence[T_co]: ...

    @property
    def is_plain(self) -> bool: ...


Recorded = TypeVar("Recorded", bound=Outcome[object])
Memo: TypeAlias = dict[tuple[Operator, tuple[T, ...]], Recorded]


class MeasuredCells(Cells[Hashable, T]):
    """Cells for a lattice that has no one height. `height` is the greatest among the facts recorded."""

    def __init__(
        self,
        lattice: Lattice[T],
        wake: Callable[[Iterable[int]], None],
        height_above: Callable[[T], int],
        writers: int,
    ) -> None:
        self._height_above = height_above
        self._greatest = greatest = [1]  # a list, so that the bound need not refer back to this object
        super().__init__(lattice, wake, lambda: greatest[0] * writers)

    @property
    def height(self) -> int:
        return self._greatest[0]

    def record_height(self, fact: T) -> None:
        self._greatest[0] = max(self._greatest[0], self._height_above(fact))

    def write(self, cell: Hashable, fact: T) -> None:
        if cell in self._readers:  # only then do its rises count
            self.record_height(self._facts.get(cell, fact))
        super().write(cell, fact)


class RuleDomain(Domain[T], Generic[T, Recorded]):
    """A domain whose transfer is a table of pure rules over interned facts, so equal layers share a memo.

    Its bound follows from the facts that reach heads and cells. `height_above` is how often one can rise.
    """

    interns_facts = True

    def __init__(
        self,
        program: Program,
        lattice: Lattice[T],
        omitted: T,
        height_above: Callable[[T], int],
        memo: Memo[T, Recorded],
        blank: Recorded,
    ) -> None:
        super().__init__(program, lattice, omitted, Effort(widening_delay=0))
        self.program = program
        self.outcomes = [blank] * len(program.operators)
        """What each node's rule gave last."""
        self.cells = MeasuredCells(lattice, self.woken.extend, height_above, len(program.operators))
        self._operators = program.operators
        self._recall = memo.get

    @abstractmethod
    def apply(self, node: int, inputs: tuple[T, ...], known: Recorded | None) -> Sequence[T]:
        """The step of an op whose outcome is not in the memo, or is not plain."""

    def transfer(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """The hot path: most nodes cost one look-up."""
        outcome = self._recall((self._operators[node], inputs))
        if outcome is None or not outcome.is_plain:
            return self.apply(node, inputs, outcome)
        self.outcomes[node] = outcome
        return outcome.facts  # type: ignore[return-value]  # the bound of `Recorded` cannot depend on T

    def bound(self, nodes: int, carried: int) -> int:
        return self.cells.height * nodes * max(1, carried) ** 2

    def place(self, node: int) -> str:
        return self.program.place(node)
