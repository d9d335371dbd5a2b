"""Why a fact holds. Nothing is recorded while solving: the problem is solved again, watching one property.

A node's cause is recorded when the property first holds there. So causes never form a cycle, as they would in
a walk over the final facts of a loop.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial, reduce
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar, cast, overload

from lattice import dense, sparse
from lattice.demand import Change, DemandSolver, Table, Unknown
from lattice.equations import Equations, Unknowns
from lattice.errors import brief
from lattice.protocol import Lattice, require_callable
from lattice.verification import require_solution

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")

Origin: TypeAlias = Literal["bottom", "boundary", "transfer", "edge", "join", "widening"]
_Property: TypeAlias = Callable[[object], object]

_OPENINGS: Mapping[Origin, str] = {
    "bottom": "holds of bottom, so also at",
    "boundary": "given as the boundary of",
    "transfer": "made by the transfer of",
    "edge": "made by an edge into",
    "join": "made by joining the facts that reach",
    "widening": "made by widening at",
}


class Explanation(NamedTuple, Generic[N, T]):
    """How a property arose at the first node of `path`, which carries it to the last, with their facts."""

    origin: Origin
    path: tuple[tuple[N, T], ...]

    def __str__(self) -> str:
        first, *rest = (f"{node!r}: {brief(fact)}" for node, fact in self.path)
        return "\n  reaches ".join([f"{_OPENINGS[self.origin]} {first}", *rest])


@overload
def explain(
    solution: dense.Flow[N, T] | sparse.Facts[N, T],
    node: N,
    holds: Callable[[T], object] | None = None,
    *,
    at: Literal["before", "after"] = "before",
) -> Explanation[N, T]: ...


@overload
def explain(
    solution: Unknowns[N, T], node: N, holds: Callable[[T], object] | None = None
) -> Explanation[N, T]: ...


@overload
def explain(
    solution: Equations, node: Hashable, holds: Callable[[T], object] | None = None
) -> Explanation[Hashable, object]: ...


def explain(
    solution: dense.Flow[N, T] | sparse.Facts[N, T] | Unknowns[N, T] | Equations,
    node: N,
    holds: Callable[[T], object] | None = None,
    *,
    at: Literal["before", "after"] = "before",
) -> Explanation[N, T] | Explanation[Hashable, object]:
    """Where the property `holds` of a node's fact comes from. By default it is being at least that fact.

    The property must stay true as a fact rises: "x is live", "x is no constant", "x may be unassigned".
    `at` chooses between the two facts that a node has in a dense solution.

    Given one analysis of some `Equations`, `node` is a key and the path stays in that analysis. Given the
    system, `node` is a pair (analysis, key), and the path of such pairs may cross from one to another.
    """
    require_solution("explain", solution)
    if holds is not None:
        require_callable("holds", holds)
    if at not in ("before", "after"):
        raise ValueError(f"at must be 'before' or 'after', not {at!r}")
    if isinstance(solution, Equations):
        return _explain_system(solution, node, cast(_Property | None, holds))
    if isinstance(solution, Unknowns):
        return _explain_analysis(solution, node, holds)
    lattice = solution._problem.lattice
    facts: Mapping[N, T]
    if isinstance(solution, sparse.Facts):
        facts = solution
    else:
        facts = solution.before if at == "before" else solution.after
    if node not in facts:
        raise ValueError(f"{brief(node)} is not in the solution")
    holds = _checked_property(lattice, node, facts[node], holds)
    if holds(lattice.bottom()):
        return Explanation("bottom", ((node, facts[node]),))
    if isinstance(solution, sparse.Facts):
        trails = _watch_sparse(solution, holds)
    else:
        entered, left = _watch_dense(solution, holds)
        trails = entered if facts is solution._entering else left
    path = []
    cause: _Trail[N, T] | Origin = trails.get(node) or _Trail(node, facts[node], "widening")
    while isinstance(cause, _Trail):
        path.append((cause.node, cause.fact))
        cause = cause.cause
    return Explanation(cause, tuple(reversed(path)))


def _checked_property(
    lattice: Lattice[T], node: object, fact: T, holds: Callable[[T], object] | None
) -> Callable[[T], object]:
    holds = holds or partial(lattice.leq, fact)
    if not holds(fact):
        raise ValueError(f"the property does not hold at {node!r}, whose fact is {brief(fact)}")
    return holds


class _Trail(Generic[N, T]):
    """A node with its final fact, and either where the property came from or how it arose there."""

    def __init__(self, node: N, fact: T, cause: "_Trail[N, T] | Origin") -> None:
        self.node, self.fact, self.cause = node, fact, cause


def _watch_dense(
    flow: dense.Flow[N, T], holds: Callable[[T], object]
) -> tuple[dict[N, _Trail[N, T]], dict[N, _Trail[N, T]]]:
    problem, lattice = flow._problem, flow._problem.lattice
    senders: dict[N, list[N]] = {}
    solved = problem.solved_nodes()
    for sender, receiver in problem.edges():
        if sender in solved:
            senders.setdefault(receiver, []).append(sender)
    sent: dict[N, T] = {}
    entered: dict[N, _Trail[N, T]] = {}
    left: dict[N, _Trail[N, T]] = {}

    def cause_of_entry(node: N) -> _Trail[N, T] | Origin:
        given = problem.boundary.get(node, lattice.bottom())
        if holds(given):
            return "boundary"
        arrivals = {s: problem.carry(s, node, sent.get(s, lattice.bottom())) for s in senders.get(node, ())}
        for sender, fact in arrivals.items():
            if holds(fact) and holds(problem.carry(sender, node, flow._leaving[sender])):
                return left.get(sender, "edge")
        return "join" if holds(reduce(lattice.join, arrivals.values(), given)) else "widening"

    def transfer(node: N, fact: T) -> T:
        if node not in entered and holds(fact) and holds(flow._entering[node]):
            entered[node] = _Trail(node, flow._entering[node], cause_of_entry(node))
        result = sent[node] = problem.transfer(node, fact)
        if node not in left and holds(result) and holds(flow._leaving[node]):
            passes_on = node in entered and not holds(problem.transfer(node, lattice.bottom()))
            left[node] = _Trail(node, flow._leaving[node], entered[node].cause if passes_on else "transfer")
        return result

    dense.solve(problem._replace(transfer=transfer))
    return entered, left


def _watch_sparse(facts: sparse.Facts[N, T], holds: Callable[[T], object]) -> dict[N, _Trail[N, T]]:
    problem = facts._problem
    lattice = problem.lattice
    trails: dict[N, _Trail[N, T]] = {}

    def cause_of(number: int, operands: tuple[T, ...]) -> _Trail[N, T] | Origin:
        """An operand that has the property, preferably one that alone gives it to the result."""
        sources = [problem.values[source] for source in problem.inputs[number]]
        suspects = [i for i, source in enumerate(sources) if holds(operands[i]) and holds(facts[source])]

        def suffices(kept: int | None) -> bool:
            rest = (lattice.bottom() if i != kept and i in suspects else f for i, f in enumerate(operands))
            return bool(holds(problem.evaluate(number, tuple(rest))))

        if suffices(None):
            return "transfer"
        source = sources[next(filter(suffices, suspects), suspects[0])]
        return trails.setdefault(source, _Trail(source, facts[source], "widening"))

    def evaluate(number: int, operands: tuple[T, ...]) -> T:
        value, result = problem.values[number], problem.evaluate(number, operands)
        if value not in trails and holds(facts[value]):
            given = problem.boundary.get(value, lattice.bottom())
            if holds(given):
                trails[value] = _Trail(value, facts[value], "boundary")
            elif holds(result):
                trails.setdefault(value, _Trail(value, facts[value], cause_of(number, operands)))
            elif holds(lattice.join(result, given)):
                trails[value] = _Trail(value, facts[value], "join")
        return result

    sparse.solve(problem._replace(evaluate=evaluate))
    return trails


def _explain_analysis(
    analysis: Unknowns[N, T], key: N, holds: Callable[[T], object] | None
) -> Explanation[N, T]:
    origin, path = _trace(
        analysis._solver, analysis._table, key, cast(_Property | None, holds), crosses=False
    )
    return cast(Explanation[N, T], Explanation(origin, tuple((each.key, fact) for each, fact in path)))


def _explain_system(
    system: Equations, node: Hashable, holds: _Property | None
) -> Explanation[Hashable, object]:
    """A bare key serves if just one analysis has solved it."""
    analyses = system._analyses
    if isinstance(node, tuple) and len(node) == 2 and isinstance(node[0], Unknowns):
        table, key = node[0]._table, node[1]
        if table not in analyses:
            raise ValueError(f"{table.name} is an analysis of another system")
    else:
        tables = [table for table in analyses if node in table.unknowns]
        if len(tables) != 1:
            names = " and ".join(table.name for table in tables)
            problem = f"is a key of {names}" if tables else "is not in the solution"
            raise ValueError(f"{brief(node)} {problem}: pass the pair (analysis, key)")
        table, key = tables[0], node
        if len(analyses) == 1:
            return _explain_analysis(analyses[table], key, holds)
    origin, path = _trace(system._solver, table, key, holds, crosses=True)
    return Explanation(origin, tuple(((analyses[each.table], each.key), fact) for each, fact in path))


def _trace(
    solver: DemandSolver, table: Table, key: Hashable, holds: _Property | None, crosses: bool
) -> tuple[Origin, list[tuple[Unknown, object]]]:
    """Walk back through a replay. Each step leads to an earlier change, so the walk ends."""
    lattice, fact = table.policy.lattice, solver.read(table, key)
    holds = _checked_property(lattice, table.unknowns[key], fact, holds)
    unknown, history = solver.replay(table, key)
    path = [(unknown, fact)]
    if holds(lattice.bottom()):
        return "bottom", path
    while True:
        change = next((each for each in history.get(unknown, ()) if holds(each.new)), None)
        if change is None:  # the system was first entered at another key, and was widened elsewhere
            return "widening", path[::-1]
        if not holds(change.result):
            is_joined = holds(unknown.table.policy.lattice.join(change.old, change.result))
            return "join" if is_joined else "widening", path[::-1]
        cause = _needed_read(solver, change, holds, crosses)
        if cause is None:
            return "transfer", path[::-1]
        read, holds = cause
        unknown = read.unknown
        path.append((unknown, unknown.table.unknowns.get(unknown.key, unknown).fact))


def _needed_read(
    solver: DemandSolver, change: Change, holds: _Property, crosses: bool
) -> tuple[Change, _Property] | None:
    """A fact that the equation read and could not do without, and the property to follow there."""
    table = change.unknown.table

    def has_property(read: Change) -> bool:
        source = read.unknown.table
        if source is not table and not (
            crosses and type(source.policy.lattice) is type(table.policy.lattice)
        ):
            return False
        facts = read.new, read.unknown.fact, source.policy.lattice.bottom()
        return [_attempt(partial(holds, fact)) for fact in facts] == [True, True, False]

    def holds_without(dropped: Sequence[Change]) -> bool:
        unknowns = {read.unknown for read in dropped}
        reads = (read for read in change.reads if read.unknown not in unknowns)
        return _attempt(lambda: holds(solver.evaluate_with(change.unknown, reads)))

    def needed(suspects: list[Change]) -> Change | None:
        """Bisect for the first suspect with which the property holds."""
        if not suspects or holds_without(suspects):
            return None
        return suspects[bisect_left(range(1, len(suspects)), True, key=lambda n: holds_without(suspects[n:]))]

    if read := needed(list(filter(has_property, change.reads))):
        return read, holds
    if crosses and (read := needed([each for each in change.reads if each.unknown.table is not table])):
        return read, partial(read.unknown.table.policy.lattice.leq, read.new)
    return None


def _attempt(test: Callable[[], object]) -> bool:
    """False if it raises. An equation outside a cycle need not accept bottom, nor a property any fact."""
    try:
        return bool(test())
    except Exception:
        return False
