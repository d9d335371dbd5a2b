"""Why a fact holds. Nothing is recorded while solving: the problem is solved again, watching one property.

A point's cause is taken when the property first holds there, so it never leads in a circle, as a walk over
the final facts of a loop would.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import partial, reduce
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

from lattice import dense, sparse
from lattice.errors import brief

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")

Origin: TypeAlias = Literal["bottom", "boundary", "transfer", "edge", "join", "widening"]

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


def explain(
    solution: dense.Flow[N, T] | sparse.Facts[N, T],
    node: N,
    holds: Callable[[T], object] | None = None,
    *,
    at: Literal["before", "after"] = "before",
) -> Explanation[N, T]:
    """Where the property `holds` of a node's fact comes from. By default it is being at least that fact.

    The property must stay true as a fact rises: "x is live", "x is no constant", "x may be unassigned".
    `at` chooses between the two facts that a node has in a dense solution.
    """
    if at not in ("before", "after"):
        raise ValueError(f"at must be 'before' or 'after', not {at!r}")
    lattice = solution._problem.lattice
    facts: Mapping[N, T]
    if isinstance(solution, sparse.Facts):
        facts = solution
    else:
        facts = solution.before if at == "before" else solution.after
    holds = holds or partial(lattice.leq, facts[node])
    if not holds(facts[node]):
        raise ValueError(f"the property does not hold at {node!r}, whose fact is {brief(facts[node])}")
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
    problem, lattice = facts._problem, facts._problem.lattice
    trails: dict[N, _Trail[N, T]] = {}

    def cause_of(number: int, operands: tuple[T, ...]) -> _Trail[N, T] | Origin:
        """An operand that has the property, and for choice one that is enough to give it."""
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
