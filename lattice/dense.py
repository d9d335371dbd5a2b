"""Facts at the program points of a control-flow graph (Kildall 1973)."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, filterfalse
from typing import Generic, NamedTuple, TypeVar, cast

from lattice.heads import DEFAULT_DELAY, Effort, Heads, Policy
from lattice.nesting import LoopForest
from lattice.numbering import Numbering, reachable, reverse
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

N = TypeVar("N", bound=Hashable)
S = TypeVar("S")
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

    def __reduce__(self) -> tuple[object, ...]:
        return DenseProblem, tuple(
            self._replace(
                graph=optional_part(self.graph, "the graph"),
                lattice=optional_part(self.lattice, "the lattice"),
                transfer=optional_part(self.transfer, "the transfer"),
                edge_transfer=optional_part(self.edge_transfer, "the edge transfer"),
                boundary=dict(self.boundary),
            )
        )

    def carry(self, sender: N, receiver: N, fact: T) -> T:
        """What becomes of a fact on its way to the next node in the direction of the analysis."""
        if self.edge_transfer is None:
            return fact
        source, target = (receiver, sender) if self.backward else (sender, receiver)
        return self.edge_transfer(source, target, fact)

    def edges(self) -> Iterator[tuple[N, N]]:
        """Each (sender, receiver)."""
        for source in self.graph:
            for target in self.graph[source]:
                yield (target, source) if self.backward else (source, target)

    def solved_nodes(self) -> Collection[N]:
        """The nodes that are not left at bottom, in the order of the graph."""
        numbering = Numbering(self.graph)
        if not self.reachable_only:
            return dict.fromkeys(numbering.nodes)
        return dict.fromkeys(numbering.nodes[number] for number in sorted(_reached(self, numbering)))


def _reached(problem: DenseProblem[N, T], numbering: Numbering[N]) -> set[int]:
    receivers = reverse(numbering.edges) if problem.backward else numbering.edges
    return reachable(receivers, map(numbering.of_boundary, problem.boundary))


class Flow(Generic[N, T]):
    """The fact before and after each node, in program order whatever the direction of the analysis.

    Internal: `__init__`.
    """

    __slots__ = ("_entering", "_leaving", "_problem", "after", "before", "visits")

    def __init__(
        self, problem: DenseProblem[N, T], entering: dict[N, T], leaving: dict[N, T], visits: int
    ) -> None:
        self.before: Mapping[N, T] = leaving if problem.backward else entering
        self.after: Mapping[N, T] = entering if problem.backward else leaving
        self.visits = visits
        self._problem, self._entering, self._leaving = problem, entering, leaving

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.before)} nodes, {self.visits} visits>"


class _Converted(Mapping[N, T], Generic[N, S, T]):
    def __init__(self, facts: Mapping[N, S], convert: Callable[[S], T]) -> None:
        self._facts, self._convert = facts, convert
        self._done: dict[int, T] = {}  # by identity, since many nodes share a fact

    def __getitem__(self, node: N) -> T:
        if id(fact := self._facts[node]) not in self._done:
            self._done[id(fact)] = self._convert(fact)
        return self._done[id(fact)]

    def __iter__(self) -> Iterator[N]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        return repr(dict(self))


def converted(flow: Flow[N, S], lattice: Lattice[T], convert: Callable[[S], T]) -> Flow[N, T]:
    """The solution in an isomorphic lattice, whose facts the transfers take too. Each is made when read."""
    problem = cast(DenseProblem[N, T], flow._problem)
    problem = problem._replace(lattice=lattice, boundary=_Converted(flow._problem.boundary, convert))
    entering, leaving = (cast(dict[N, T], _Converted(f, convert)) for f in (flow._entering, flow._leaving))
    return Flow(problem, entering, leaving, flow.visits)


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
    require_lattice(lattice)
    require_callable("transfer", transfer)
    if edge_transfer is not None:
        require_callable("edge_transfer", edge_transfer)
    boundary = checked_boundary(boundary)
    effort = Effort(widening_delay, narrowing, max_visits)
    backward = is_backward(direction)
    return solve(
        DenseProblem(graph, lattice, transfer, boundary, backward, reachable_only, edge_transfer, effort)
    )


def solve(problem: DenseProblem[N, T]) -> Flow[N, T]:
    numbering = Numbering(problem.graph)
    nodes, edges = numbering.nodes, numbering.edges
    seeds = {numbering.of_boundary(node): fact for node, fact in problem.boundary.items()}
    if problem.reachable_only:
        reached = _reached(problem, numbering)
        if len(reached) < len(nodes):
            part = {nodes[n]: [nodes[m] for m in edges[n] if m in reached] for n in sorted(reached)}
            flow = solve(problem._replace(graph=part, reachable_only=False))
            blank = dict.fromkeys(nodes, problem.lattice.bottom())
            return Flow(problem, blank | flow._entering, blank | flow._leaving, flow.visits)
    worklist = _DenseWorklist(problem, nodes, edges, seeds)
    worklist.solve()
    if not problem.lattice.leq(worklist.bottom, problem.lattice.bottom()):
        raise ValueError("a transfer or `join` changed a fact in place; it must return a new one")
    return Flow(
        problem, dict(zip(nodes, worklist.entering)), dict(zip(nodes, worklist.facts)), worklist.visits
    )


class _DenseWorklist(Worklist[T], Generic[N, T]):
    """A node's one value is the fact that leaves it, and its operands are those that leave its senders."""

    def __init__(
        self,
        problem: DenseProblem[N, T],
        nodes: Sequence[N],
        successors: Sequence[Sequence[int]],
        seeds: Mapping[int, T],
    ) -> None:
        policy = Policy(problem.lattice, problem.effort)
        everything = range(len(nodes))
        if problem.backward:
            senders, forest = successors, LoopForest(successors, everything)
        else:
            senders = reverse(successors)
            entries = filterfalse(senders.__getitem__, everything)
            forest = LoopForest(successors, chain(seeds, entries, everything))
        schedule = NestedSchedule(senders, forest, problem.backward, inner_first=policy.widen is not None)
        self._problem, self._nodes, self._seeds = problem, nodes, seeds
        self.bottom = problem.lattice.bottom()
        self._heads = Heads(policy, schedule, nodes)
        self.entering = [self.bottom] * len(nodes)
        # Each node's senders if its fact is simply their join, and () if it needs `_gather`.
        self._joined: list[Sequence[int]] = [()] * len(nodes) if problem.edge_transfer else list(senders)
        for node in seeds:
            self._joined[node] = ()
        super().__init__(
            schedule, self.entering.copy(), self._visit, policy.bound, nodes.__getitem__, self._heads.refine
        )

    def _gather(self, node: int) -> T:
        problem, facts, nodes = self._problem, self.facts, self._nodes
        senders = self.schedule.operands[node]
        if problem.edge_transfer:
            arrivals = [problem.carry(nodes[sender], nodes[node], facts[sender]) for sender in senders]
        else:
            arrivals = [facts[sender] for sender in senders]
        if node in self._seeds:
            arrivals.append(self._seeds[node])
        return reduce(problem.lattice.join, arrivals) if arrivals else self.bottom

    def _visit(self, node: int, operands: tuple[T, ...]) -> tuple[T]:
        lattice, old = self._problem.lattice, self.facts[node]
        fact = reduce(lattice.join, operands) if self._joined[node] else self._gather(node)
        if node in self.schedule.heads:
            is_known = node in self._heads
            fact = self._heads.admit(node, operands, fact)
            if is_known and fact is self.entering[node]:
                return (old,)
        self.entering[node] = fact
        new = self._problem.transfer(self._nodes[node], fact)
        return (old if equivalent(lattice, new, old) else new,)

    def _visit_each(self, nodes: Iterable[int]) -> None:
        """The fast path for first visits, which compare and queue nothing."""
        facts, entering, joined, names = self.facts, self.entering, self._joined, self._nodes
        transfer, join = self._problem.transfer, self._problem.lattice.join
        for node in nodes:
            senders = joined[node]
            if len(senders) == 1:
                fact = facts[senders[0]]
            elif len(senders) == 2:
                fact = join(facts[senders[0]], facts[senders[1]])
            else:
                fact = self._gather(node)
            entering[node] = fact
            facts[node] = transfer(names[node], fact)

    def _unsettled(self, heads: Sequence[int]) -> Iterable[int]:
        facts, entering, joined = self.facts, self.entering, self._joined
        leq, join = self._problem.lattice.leq, self._problem.lattice.join
        for head in heads:
            senders = joined[head]
            fact = join(facts[senders[0]], facts[senders[1]]) if len(senders) == 2 else self._gather(head)
            if not (leq(fact, entering[head]) and leq(entering[head], fact)):
                yield head
