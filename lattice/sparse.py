"""Facts on values, carried along use-def edges (Wegman and Zadeck 1991)."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import reduce
from itertools import chain
from typing import Generic, Literal, NamedTuple, TypeVar, overload

from lattice.heads import DEFAULT_DELAY, Effort, Heads, Policy
from lattice.nesting import LoopForest
from lattice.numbering import Numbering, reverse
from lattice.pickling import optional_part
from lattice.protocol import (
    Direction,
    Graph,
    Lattice,
    checked_boundary,
    equivalent,
    is_backward,
    require_callable,
    require_lattice,
)
from lattice.schedule import NestedSchedule
from lattice.worklist import Worklist

V = TypeVar("V", bound=Hashable)
T = TypeVar("T")


class Definitions(NamedTuple, Generic[V, T]):
    """A problem as `solve_sparse` got it. `undefined` are the values that appear only as operands."""

    operands: Graph[V]
    undefined: Set[V]
    transfer: Callable[..., T]
    backward: bool

    def __reduce__(self) -> tuple[object, ...]:
        operands, transfer = (
            optional_part(self.operands, "the graph"),
            optional_part(self.transfer, "the transfer"),
        )
        return Definitions, tuple(self._replace(operands=operands, transfer=transfer))


class SparseProblem(NamedTuple, Generic[V, T]):
    """Both directions in one form: value `n` has `evaluate(n, input facts)`, joined with `boundary`."""

    values: Sequence[V]
    inputs: Sequence[Sequence[int]]
    lattice: Lattice[T]
    evaluate: Callable[[int, tuple[T, ...]], T]
    boundary: Mapping[V, T]
    effort: Effort
    definitions: Definitions[V, T] | None = None  # only `Incremental` needs them

    def __reduce__(self) -> tuple[object, ...]:
        lattice, evaluate = (
            optional_part(self.lattice, "the lattice"),
            optional_part(self.evaluate, "the transfer"),
        )
        return SparseProblem, tuple(
            self._replace(lattice=lattice, evaluate=evaluate, boundary=dict(self.boundary))
        )


class Facts(Mapping[V, T]):
    """The fact of each value.

    Internal: `__init__`.
    """

    __slots__ = ("_facts", "_solved_problem", "visits")

    def __init__(self, problem: SparseProblem[V, T], facts: Mapping[V, T], visits: int) -> None:
        self.visits = visits
        self._solved_problem = problem
        self._facts = facts

    @property
    def _problem(self) -> SparseProblem[V, T]:
        return self._solved_problem

    def __getitem__(self, value: V) -> T:
        return self._facts[value]

    def __iter__(self) -> Iterator[V]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._facts!r})"


@overload
def solve_sparse(
    operands: Graph[V],
    lattice: Lattice[T],
    transfer: Callable[[V, tuple[T, ...]], T],
    *,
    boundary: Mapping[V, T] | None = None,
    direction: Literal["forward"] = "forward",
    widening_delay: int = DEFAULT_DELAY,
    narrowing: bool = True,
    max_visits: int | None = None,
) -> Facts[V, T]: ...


@overload
def solve_sparse(
    operands: Graph[V],
    lattice: Lattice[T],
    transfer: Callable[[V, int, T], T],
    *,
    boundary: Mapping[V, T] | None = None,
    direction: Literal["backward"],
    widening_delay: int = DEFAULT_DELAY,
    narrowing: bool = True,
    max_visits: int | None = None,
) -> Facts[V, T]: ...


def solve_sparse(
    operands: Graph[V],
    lattice: Lattice[T],
    transfer: Callable[..., T],
    *,
    boundary: Mapping[V, T] | None = None,
    direction: Direction = "forward",
    widening_delay: int = DEFAULT_DELAY,
    narrowing: bool = True,
    max_visits: int | None = None,
) -> Facts[V, T]:
    """Solve a dataflow problem on `operands`, which gives the values that each value is computed from.

    Going forward, `transfer(value, operand facts)` is the value's fact. A value that appears only as an
    operand is an input of the program, and must have a fact in `boundary`. Going backward,
    `transfer(user, operand index, user's fact)` is what one use asks of that operand, and a value's fact is
    the join over its uses. Either way `boundary` is joined in. The other options are those of `solve_dense`.
    """
    require_lattice(lattice)
    require_callable("transfer", transfer)
    boundary, backward = checked_boundary(boundary), is_backward(direction)
    numbering = Numbering(operands)
    for value in boundary:
        numbering.of_boundary(value)
    undefined = numbering.nodes[numbering.listed :]
    if not backward:
        require_inputs(undefined, boundary)
    definitions = Definitions(operands, frozenset(undefined), transfer, backward)
    effort = Effort(widening_delay, narrowing, max_visits)
    return solve(numbered_problem(numbering, definitions, lattice, boundary, effort))


def require_inputs(undefined: Iterable[V], boundary: Mapping[V, T]) -> None:
    for value in undefined:
        if value not in boundary:
            raise ValueError(f"{value!r} is an operand, but has no definition and no boundary fact")


def numbered_problem(
    numbering: Numbering[V],
    definitions: Definitions[V, T],
    lattice: Lattice[T],
    boundary: Mapping[V, T],
    effort: Effort,
) -> SparseProblem[V, T]:
    way = (_Backward if definitions.backward else _Forward)(numbering, definitions, lattice)
    return SparseProblem(numbering.nodes, way.inputs, lattice, way.evaluate, boundary, effort, definitions)


class _Forward(Generic[V, T]):
    def __init__(self, numbering: Numbering[V], definitions: Definitions[V, T], lattice: Lattice[T]) -> None:
        self.inputs: Sequence[Sequence[int]] = numbering.edges
        self._values, self._lattice = numbering.nodes, lattice
        self._undefined, self._transfer = definitions.undefined, definitions.transfer

    def evaluate(self, number: int, facts: tuple[T, ...]) -> T:
        value = self._values[number]
        return (
            self._transfer(value, facts) if facts or value not in self._undefined else self._lattice.bottom()
        )


class _Backward(_Forward[V, T]):
    def __init__(self, numbering: Numbering[V], definitions: Definitions[V, T], lattice: Lattice[T]) -> None:
        super().__init__(numbering, definitions, lattice)
        self.inputs = reverse(numbering.edges)
        self._indices: list[list[int]] = [[] for _ in self._values]
        for used in numbering.edges:
            for index, operand in enumerate(used):
                self._indices[operand].append(index)

    def evaluate(self, number: int, facts: tuple[T, ...]) -> T:
        users = map(self._values.__getitem__, self.inputs[number])
        demands = map(self._transfer, users, self._indices[number], facts)
        return reduce(self._lattice.join, demands, self._lattice.bottom())


def solve(problem: SparseProblem[V, T]) -> Facts[V, T]:
    values, inputs, lattice, evaluate, boundary, effort, _ = problem
    policy = Policy(lattice, effort)
    numbers = range(len(values))
    # In a listing in program order, a value that reads a later one is a phi: the best place to cut a cycle.
    phis = (value for value in numbers if inputs[value] and max(inputs[value]) >= value)
    forest = LoopForest(reverse(inputs), chain(phis, numbers))
    schedule = NestedSchedule(inputs, forest, backward=False, inner_first=policy.widen is not None)
    heads, is_head = Heads(policy, schedule, values), schedule.heads
    facts = [lattice.bottom()] * len(values)

    def visit(value: int, operands: tuple[T, ...]) -> tuple[T]:
        new = evaluate(value, operands)
        if boundary and values[value] in boundary:
            new = lattice.join(new, boundary[values[value]])
        if value in is_head:
            return (heads.admit(value, operands, new),)
        return (facts[value] if equivalent(lattice, new, facts[value]) else new,)

    worklist = Worklist(schedule, facts, visit, policy.bound, values.__getitem__, heads.refine)
    worklist.solve()
    return Facts(problem, dict(zip(values, facts)), worklist.visits)
