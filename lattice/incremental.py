"""Keeps a dense solution up to date while the program is edited.

Facts in a cycle support each other, so a component that an edit reaches is solved again from bottom (Marlowe
and Ryder 1990). Components are taken in dependency order, and the work stops where facts come out the same.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

from lattice.dense import Flow, solve
from lattice.editable import EditableGraph, Rank
from lattice.protocol import equivalent

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


class Incremental(Flow[N, T]):
    """A copy of `flow` that can follow edits. It keeps its own copy of the graph."""

    __slots__ = ("_graph", "_stale", "_unreached")

    def __init__(self, flow: Flow[N, T]) -> None:
        problem = flow._problem
        self._graph = graph = EditableGraph(problem.graph, problem.backward)
        if graph.successors.keys() != flow.before.keys():
            raise ValueError("the graph has gained or lost nodes since this flow was solved")
        self._unreached = graph.successors.keys() - problem.solved_nodes()
        self._stale: dict[N, None] = {}
        problem = problem._replace(graph=graph.successors, boundary=dict(problem.boundary))
        super().__init__(problem, dict(flow._entering), dict(flow._leaving), 0)

    def update(
        self,
        changed: Iterable[N] = (),
        *,
        successors: Mapping[N, Iterable[N]] | None = None,
        removed: Iterable[N] = (),
        boundary: Mapping[N, T] | None = None,
    ) -> list[N]:
        """Follow an edit, and return the nodes whose facts changed. `visits` then counts this update's.

        `changed` are the nodes whose transfer, or that of an edge at them, now gives something else.
        `successors` replaces the edges out of some nodes, and adds the nodes that are new. `removed` nodes go
        with all their edges. `boundary` replaces the whole boundary.
        """
        changed, removed = list(changed), dict.fromkeys(removed)
        edges = {node: tuple(targets) for node, targets in (successors or {}).items()}
        named = dict.fromkeys(node for source, targets in edges.items() for node in (source, *targets))
        self._check(changed, named, removed, boundary or {})

        graph, stale = self._graph, self._stale
        for node in named:
            if node not in graph.successors:
                self._entering[node] = self._leaving[node] = self._problem.lattice.bottom()
        stale.update(dict.fromkeys(graph.edit(edges, removed)))
        for node in changed:
            if node not in removed:
                stale[node] = None
                if self._problem.edge_transfer:
                    stale.update(dict.fromkeys(graph.receivers[node]))
        if boundary is not None or not removed.keys().isdisjoint(self._problem.boundary.keys()):
            self._set_boundary(self._problem.boundary if boundary is None else boundary, removed)
        for node in removed:
            del self._entering[node], self._leaving[node]
            self._unreached.discard(node)
            stale.pop(node, None)
        return self._catch_up()

    def _check(
        self, changed: Sequence[N], named: Mapping[N, None], removed: Mapping[N, None], boundary: Iterable[N]
    ) -> None:
        """Refuse a wrong edit before any of it is made."""
        for node in (*changed, *removed, *boundary):
            if node not in self._graph.successors and node not in named:
                raise ValueError(f"the edit names {node!r}, which is not in the graph")
        for node in (*named, *boundary):
            if node in removed:
                raise ValueError(f"the edit both removes {node!r} and uses it")

    def _set_boundary(self, boundary: Mapping[N, T], removed: Mapping[N, None]) -> None:
        old, new = self._problem.boundary, {n: fact for n, fact in boundary.items() if n not in removed}
        for node in (*old, *new):
            if node not in old or node not in new or old[node] is not new[node]:
                self._stale[node] = None
        self._problem = self._problem._replace(boundary=new)

    def _catch_up(self) -> list[N]:
        """A node stays stale until it is solved, so the next update makes up for one that raised."""
        graph, stale, lattice = self._graph, self._stale, self._problem.lattice
        ticket = count()
        queue: list[tuple[Rank, int, N]] = sorted((graph.ranks[node], next(ticket), node) for node in stale)
        changed = []
        self.visits = 0
        while queue:
            node = heappop(queue)[2]
            if node not in stale:
                continue
            members = graph.component(node)
            is_reached, entering, leaving = self._solve(members)
            for member in members:
                sends_same = equivalent(lattice, leaving[member], self._leaving[member])
                if not (sends_same and equivalent(lattice, entering[member], self._entering[member])):
                    changed.append(member)
                if not sends_same or is_reached == (member in self._unreached):
                    for receiver in graph.receivers[member]:
                        if receiver not in stale and receiver not in members:
                            stale[receiver] = None
                            heappush(queue, (graph.ranks[receiver], next(ticket), receiver))
                self._entering[member], self._leaving[member] = entering[member], leaving[member]
                (self._unreached.discard if is_reached else self._unreached.add)(member)
                stale.pop(member, None)
        return changed

    def _solve(self, members: Mapping[N, None]) -> tuple[bool, Mapping[N, T], Mapping[N, T]]:
        """Whether one component is reached, and the facts that enter and leave its nodes."""
        problem, graph = self._problem, self._graph
        seeds = {}
        for node in members:
            arrivals = [
                problem.carry(sender, node, self._leaving[sender])
                for sender in graph.senders[node]
                if sender not in members and sender not in self._unreached
            ]
            if node in problem.boundary:
                arrivals.append(problem.boundary[node])
            if arrivals:
                seeds[node] = reduce(problem.lattice.join, arrivals)
        if problem.reachable_only and not seeds:
            blank = dict.fromkeys(members, problem.lattice.bottom())
            return False, blank, blank
        if len(members) == 1 and node not in graph.successors[node]:
            self.visits += 1
            fact = seeds[node] if seeds else problem.lattice.bottom()
            return True, {node: fact}, {node: problem.transfer(node, fact)}
        flow = solve(
            problem._replace(graph=graph.restricted_to(members), boundary=seeds, reachable_only=False)
        )
        self.visits += flow.visits
        return True, flow._entering, flow._leaving
