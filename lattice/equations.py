"""Equations that are Python functions, solved on demand. What an equation reads is what it depends on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, Self, TypeVar, cast

from lattice.demand import DemandSolver, Table
from lattice.heads import DEFAULT_DELAY, Effort, Policy
from lattice.protocol import Lattice, require_callable, require_lattice

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Unknowns(Generic[K, T]):
    """One analysis in a system of `Equations`: an unknown fact for every key.

    Internal: `__init__`.
    """

    def __init__(self, solver: DemandSolver, table: Table) -> None:
        self._solver = solver
        self._table = table

    def __repr__(self) -> str:
        return self._table.name

    def __call__(self, key: K, /) -> T:
        """The solved fact. An equation in a cycle with it gets the fact so far, and is run again later."""
        return cast(T, self._solver.read(self._table, key))

    def define(self, equation: Callable[[K], T]) -> Self:
        """Give a declared analysis its equation."""
        require_callable("an equation", equation)
        if self._table.equation:
            raise ValueError(f"{self._table.name} is defined already")
        self._table.equation = cast(Callable[[Hashable], object], equation)
        return self

    def solved(self) -> Mapping[K, T]:
        """The facts of the keys that have been asked for so far, such as every context of a call."""
        facts = {key: unknown.fact for key, unknown in self._table.unknowns.items() if unknown.is_final}
        return cast(Mapping[K, T], facts)

    def invalidate(self, key: K) -> None:
        """The equation now gives something else for `key`: forget its fact, and all that came from it."""
        self._solver.invalidate(self._table, key)


class Equations:
    """Analyses that may read each other and themselves, each over a lattice of its own.

    An equation must be monotone in what it reads and free of side effects, since it may be interrupted and
    run again. `max_unknowns` stops an analysis that keeps making new keys; the other options are those of
    `solve_dense`. One system is for one thread at a time.
    """

    def __init__(
        self,
        *,
        widening_delay: int = DEFAULT_DELAY,
        narrowing: bool = True,
        max_visits: int | None = None,
        max_unknowns: int = 1_000_000,
    ) -> None:
        self._effort = Effort(widening_delay, narrowing, max_visits)
        self._solver = DemandSolver(max_unknowns)
        self._analyses: dict[Table, Unknowns[Hashable, object]] = {}

    def define(self, lattice: Lattice[T]) -> Callable[[Callable[[K], T]], Unknowns[K, T]]:
        """A decorator that turns a function from keys to facts into an analysis of this system."""
        require_lattice(lattice)

        def decorate(equation: Callable[[K], T]) -> Unknowns[K, T]:
            require_callable("an equation", equation)
            unknowns: Unknowns[K, T] = self.declare(getattr(equation, "__name__", repr(equation)), lattice)
            return unknowns.define(equation)

        return decorate

    def declare(self, name: str, lattice: Lattice[T]) -> Unknowns[K, T]:
        """An analysis that others need and that is defined later. Until then, reading it raises."""
        require_lattice(lattice)
        table = Table(name, Policy(cast(Lattice[object], lattice), self._effort))
        self._solver.tables.append(table)
        self._analyses[table] = Unknowns(self._solver, table)
        return cast(Unknowns[K, T], self._analyses[table])


def tables_of(solution: Equations | Unknowns[K, T]) -> Sequence[Table]:
    return solution._solver.tables if isinstance(solution, Equations) else [solution._table]
