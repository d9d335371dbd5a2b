"""Facts at the program points of a control-flow graph (Kildall 1973)."""

from collections.abc import Callable, Hashable, Mapping
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

from lattice.heads import DEFAULT_DELAY, Effort, Heads, Policy
from lattice.numbering import Numbering, reachable, reverse
from lattice.protocol import Direction, Graph, Lattice, is_backward
from lattice.schedule import NestedSchedule

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


class DenseProblem(NamedTuple, Generic[N, T]):
    """The arguments of `solve_dense`, kept so that a solution can be verified and explained."""

    graph: Graph[N]
    lattice: Lattice[T]
    transfer: Callable[[N, T], T]
    boundary: Mapping[N, T]
    backward: bool
    reachable_only: bool
    edge_transfer: Callable[[N, N, T], T] | None
    effort: Effort

    def carry(self, sender: N, receiver: N, fact: T) -> T:
        """What becomes of a fact on its way to the next node in the direction of the analysis."""
        if self.edge_transfer is None:
            return fact
        source, target = (receiver, sender) if self.backward else (sender, receiver)
        return self.edge_transfer(source, target, fact)


class Flow(Generic[N, T]):
    """The fact before and after each node, in program order whatever the direction of the analysis."""

    __slots__ = ("_problem", "after", "before", "visits")

    def __init__(
        self, problem: DenseProblem[N, T], entering: Mapping[N, T], leaving: Mapping[N, T], visits: int
    ) -> None:
        self.before: Mapping[N, T] = leaving if problem.backward else entering
        self.after: Mapping[N, T] = entering if problem.backward else leaving
        self.visits = visits
        self._problem = problem

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.before)} nodes, {self.visits} visits>"

    def _sides(self) -> tuple[Mapping[N, T], Mapping[N, T]]:
        """What enters and what leaves each node's transfer."""
        return (self.after, self.before) if self._problem.backward else (self.before, self.after)


def solve_dense(
    graph: Graph[N],
    lattice: Lattice[T],
    transfer: Callable[[N, T], T],
    *,
    boundary: Mapping[N, T] | None = None,
    direction: Direction = "forward",
    reachable_only: bool = False,
    edge_transfer: Callable[[N, N, T], T] | None = None,
    widening_delay: int = DEFAULT_DELAY,
    narrowing: bool = True,
    max_visits: int | None = None,
) -> Flow[N, T]:
    """Solve a dataflow problem on `graph`, which gives each node's successors.

    `transfer(node, fact)` carries a fact across a node, and must not change it in place. `boundary` holds
    facts that enter from outside: before a node going forward, after it going backward. `reachable_only`
    leaves the nodes that no boundary node reaches at bottom. `edge_transfer(source, target, fact)` refines
    a fact along an edge, named in program order.

    The solution is the least one unless the lattice has `widen`. Then each loop head is widened after
    `widening_delay` rises, and narrowed afterwards if the lattice has `narrow`. `max_visits` replaces the
    bound on each cyclic component, past which `ConvergenceError` is raised.
    """
    effort = Effort(widening_delay, narrowing, max_visits)
    backward = is_backward(direction)
    return solve(
        DenseProblem(
            graph, lattice, transfer, boundary or {}, backward, reachable_only, edge_transfer, effort
        )
    )


def solve(problem: DenseProblem[N, T]) -> Flow[N, T]:
    lattice, transfer, carry = problem.lattice, problem.transfer, problem.carry
    bottom, join, leq = lattice.bottom(), lattice.join, lattice.leq
    policy = Policy(lattice, problem.effort)
    numbering = Numbering(problem.graph)
    nodes, receivers = numbering.nodes, numbering.edges
    seeds = {numbering.of_boundary(node): fact for node, fact in problem.boundary.items()}
    senders = reverse(receivers)
    if problem.backward:
        senders, receivers = receivers, senders
    skipped = set(range(len(nodes))) - reachable(receivers, seeds) if problem.reachable_only else set()
    if skipped:
        receivers = [() if node in skipped else targets for node, targets in enumerate(receivers)]
        senders = reverse(receivers)

    schedule = NestedSchedule(senders, receivers, seeds, inner_first=policy.widen is not None)
    heads, is_head = Heads(policy, schedule, nodes), schedule.heads
    entering, leaving = [bottom] * len(nodes), [bottom] * len(nodes)
    has_edge_transfer = problem.edge_transfer is not None
    visited_heads: set[int] = set()

    def visit(node: int, operands: tuple[T, ...]) -> tuple[T]:
        old = leaving[node]
        arrivals = operands
        if has_edge_transfer:
            arrivals = tuple([carry(nodes[n], nodes[node], f) for n, f in zip(senders[node], operands)])
        if node in seeds:
            fact = reduce(join, arrivals, seeds[node])
        elif arrivals:
            fact = arrivals[0] if len(arrivals) == 1 else reduce(join, arrivals)
        elif node in skipped:
            return (old,)
        else:
            fact = bottom
        if node in is_head:
            fact = heads.admit(node, operands, fact)
            if fact is entering[node] and node in visited_heads:
                return (old,)
            visited_heads.add(node)
        entering[node] = fact
        new = transfer(nodes[node], fact)
        return (old if leq(new, old) and leq(old, new) else new,)

    visits = heads.solve(leaving, visit) - len(skipped)
    return Flow(problem, dict(zip(nodes, entering)), dict(zip(nodes, leaving)), visits)
