"""Checks a finished solution against its problem, with none of the solver's machinery."""

from collections.abc import Hashable, Iterator
from typing import Generic, NamedTuple, Protocol, TypeVar, overload, runtime_checkable

from lattice.demand import Table
from lattice.dense import Flow
from lattice.equations import Equations, Unknowns, tables_of
from lattice.errors import brief
from lattice.protocol import Lattice
from lattice.sparse import Facts

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


class Violation(NamedTuple, Generic[N, T]):
    """At `node`, `cause` gives a fact that the solution does not cover."""

    node: N
    cause: str
    required: T
    found: T

    def __str__(self) -> str:
        required, found = brief(self.required), brief(self.found)
        return f"at {self.node!r}, {self.cause} gives {required}, which {found} does not cover"


@runtime_checkable
class Verifiable(Protocol[N, T]):
    """A solution that was not made by this package's entrances, and knows its own constraints."""

    def violations(self) -> list[Violation[N, T]]:
        """Those that it breaks."""


def require_solution(tool: str, solution: object) -> None:
    if isinstance(solution, Verifiable):
        raise TypeError(
            f"{tool} does not take a {type(solution).__name__}; to see why a fact holds, call its explain()"
        )
    if not isinstance(solution, (Flow, Facts, Equations, Unknowns)):
        raise TypeError(
            f"{tool} needs a solution (Flow, Facts, Equations or Unknowns), not {brief(solution)}"
        )


@overload
def verify(solution: Unknowns[N, T] | Verifiable[N, T]) -> list[Violation[N, T]]: ...


@overload
def verify(solution: Flow[N, T] | Facts[N, T]) -> list[Violation[N, T]]: ...


@overload
def verify(solution: Equations) -> list[Violation[Hashable, object]]: ...


def verify(
    solution: Flow[N, T] | Facts[N, T] | Unknowns[N, T] | Verifiable[N, T] | Equations,
) -> list[Violation[N, T]] | list[Violation[Hashable, object]]:
    """Every constraint that the solution breaks. With none it is sound, though perhaps not the least."""
    if isinstance(solution, Verifiable):
        return solution.violations()
    require_solution("verify", solution)
    if isinstance(solution, (Equations, Unknowns)):
        tables = tables_of(solution)
        return [broken for table in tables for broken in _broken(table.policy.lattice, _equations(table))]
    return _broken(
        solution._problem.lattice, _dense(solution) if isinstance(solution, Flow) else _sparse(solution)
    )


def _broken(lattice: Lattice[T], constraints: Iterator[Violation[N, T]]) -> list[Violation[N, T]]:
    return [each for each in constraints if not lattice.leq(each.required, each.found)]


def _dense(flow: Flow[N, T]) -> Iterator[Violation[N, T]]:
    problem, entering, leaving = flow._problem, flow._entering, flow._leaving
    solved, bottom = problem.solved_nodes(), problem.lattice.bottom()
    for node, fact in problem.boundary.items():
        yield Violation(node, "the boundary", fact, entering.get(node, bottom))
    for sender, receiver in problem.edges():
        if sender in solved:
            arrival = problem.carry(sender, receiver, leaving.get(sender, bottom))
            yield Violation(receiver, f"the edge with {sender!r}", arrival, entering.get(receiver, bottom))
    for node in solved:
        yield Violation(
            node,
            "the transfer",
            problem.transfer(node, entering.get(node, bottom)),
            leaving.get(node, bottom),
        )


def _sparse(facts: Facts[N, T]) -> Iterator[Violation[N, T]]:
    problem = facts._problem
    for value, fact in problem.boundary.items():
        yield Violation(value, "the boundary", fact, facts[value])
    for number, value in enumerate(problem.values):
        inputs = tuple(facts[problem.values[source]] for source in problem.inputs[number])
        yield Violation(value, "the transfer", problem.evaluate(number, inputs), facts[value])


def _equations(table: Table) -> Iterator[Violation[Hashable, object]]:
    for key, unknown in list(table.unknowns.items()):
        yield Violation(key, table.name, unknown.equation(key), unknown.fact)
