"""Keeps a solution up to date while the program is edited.

Facts in a cycle support each other, so a component that an edit reaches is solved again from bottom (Marlowe
and Ryder 1990). Components are taken in dependency order, and the work stops where facts come out the same.
"""

from collections import ChainMap
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Self, TypeVar, overload

from typing_extensions import override

from lattice import dense, sparse
from lattice.dense import Flow
from lattice.editable import EditableGraph
from lattice.equations import Equations, Unknowns
from lattice.errors import brief
from lattice.numbering import Numbering
from lattice.protocol import checked_boundary, equivalent
from lattice.sparse import Facts, SparseProblem

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


class IncrementalFacts(Facts[N, T]):
    """A copy of sparse `Facts` that can follow edits, made by `Incremental(facts)`.

    Internal: `__init__`.
    """

    __slots__ = ("_boundary", "_definitions", "_graph", "_next_position", "_positions", "_undefined", "_uses")
    _facts: dict[N, T]

    def __init__(self, facts: Facts[N, T]) -> None:
        problem = facts._problem
        if problem.definitions is None:
            raise TypeError("only the Facts that solve_sparse returns can follow edits")
        super().__init__(problem, dict(facts), 0)
        # The graph's edges run from a user to its operands, which is against the flow of a forward problem.
        self._graph = EditableGraph(problem.definitions.operands, not problem.definitions.backward)
        if self._graph.successors.keys() != self._facts.keys():
            raise ValueError("the graph has gained or lost values since these facts were solved")
        if isinstance(facts, IncrementalFacts):
            self._graph.mark_stale(facts._graph.stale)
        self._undefined = set(problem.definitions.undefined)
        self._definitions = problem.definitions._replace(
            operands=self._graph.successors, undefined=self._undefined
        )
        self._boundary = dict(problem.boundary)
        # In program order, so that cycles are cut at phis.
        self._positions = {value: position for position, value in enumerate(self._facts)}
        self._next_position = len(self._positions)
        self._uses: dict[N, dict[N, list[int]]] = {}

    @property
    @override
    def _problem(self) -> SparseProblem[N, T]:
        """Numbered only when a tool asks for it, since that takes linear time."""
        first, numbering = self._solved_problem, Numbering(self._definitions.operands)
        return sparse.numbered_problem(
            numbering, self._definitions, first.lattice, self._boundary, first.effort
        )

    def update(
        self,
        changed: Iterable[N] = (),
        *,
        operands: Mapping[N, Iterable[N]] | None = None,
        removed: Iterable[N] = (),
        boundary: Mapping[N, T] | None = None,
    ) -> list[N]:
        """Follow an edit, and return the values whose facts changed. `visits` then counts this update's.

        `changed` are the values whose transfer now gives something else: going backward, the users.
        `operands` replaces the operands of some values, and adds the values that are new. `removed` values
        must have no user left. `boundary` replaces the whole boundary.
        """
        graph, changed, removed = self._graph, list(changed), dict.fromkeys(removed)
        edges = {value: tuple(used) for value, used in (operands or {}).items()}
        added = graph.check_edit(changed, edges, removed, checked_boundary(boundary))
        undefined = [value for value in added if value not in edges]
        self._check_definitions(undefined, edges, removed, boundary)

        graph.edit(edges, removed)
        for value in added:
            self._facts[value] = self._solved_problem.lattice.bottom()
            self._positions[value] = self._next_position
            self._next_position += 1
        self._undefined.update(undefined)
        for value in (*edges, *removed):
            self._undefined.discard(value)
            self._uses.pop(value, None)
        for value in removed:
            del self._facts[value], self._positions[value]
            self._boundary.pop(value, None)
        for value in changed:
            graph.mark_stale(graph.receivers.get(value, ()) if self._definitions.backward else [value])
        if boundary is not None:
            graph.mark_stale(_differing_keys(self._boundary, boundary))
            self._boundary = dict(boundary)
        updated: list[N] = []
        self.visits = 0
        graph.solve_stale(partial(self._solve_component, updated))
        return updated

    def _check_definitions(
        self,
        undefined: Sequence[N],
        edges: Collection[N],
        removed: Collection[N],
        boundary: Mapping[N, T] | None,
    ) -> None:
        """Refuse an edit that leaves an operand with nothing to give it a fact."""
        for value in removed:
            for user in self._graph.predecessors[value]:
                if user not in removed and user not in edges:
                    raise ValueError(f"the edit removes {value!r}, which is still an operand of {user!r}")
        if not self._definitions.backward:
            sparse.require_inputs(undefined, boundary or {})
            if boundary is not None:
                kept = (
                    v for v in self._boundary if v in self._undefined and v not in edges and v not in removed
                )
                sparse.require_inputs(kept, boundary)

    def _solve_component(self, updated: list[N], members: Mapping[N, None]) -> list[N]:
        facts, lattice = self._component_facts(members), self._solved_problem.lattice
        changed = [value for value in members if not equivalent(lattice, facts[value], self._facts[value])]
        self._facts.update(facts)
        updated += changed
        return changed

    def _component_facts(self, members: Mapping[N, None]) -> Mapping[N, T]:
        values, senders = sorted(members, key=self._positions.__getitem__), self._graph.senders
        if len(values) == 1 and values[0] not in self._graph.successors[values[0]]:
            self.visits += 1
            return {values[0]: self._evaluate(values[0], self._facts)}
        inside = {value: [sender for sender in senders[value] if sender in members] for value in values}

        def evaluate(number: int, facts: tuple[T, ...]) -> T:
            value = values[number]
            return self._evaluate(value, ChainMap(dict(zip(inside[value], facts)), self._facts))

        first = self._solved_problem
        solved = sparse.solve(
            SparseProblem(values, Numbering(inside).edges, first.lattice, evaluate, {}, first.effort)
        )
        self.visits += solved.visits
        return solved

    def _evaluate(self, value: N, facts: Mapping[N, T]) -> T:
        lattice, senders = self._solved_problem.lattice, self._graph.senders[value]
        _, undefined, transfer, backward = self._definitions
        if backward:
            parts = [
                transfer(user, index, facts[user])
                for user in dict.fromkeys(senders)
                for index in self._indices(user)[value]
            ]
        else:
            parts = [] if value in undefined else [transfer(value, tuple([facts[each] for each in senders]))]
        if value in self._boundary:
            parts.append(self._boundary[value])
        return reduce(lattice.join, parts) if parts else lattice.bottom()

    def _indices(self, user: N) -> Mapping[N, Sequence[int]]:
        """Where each operand stands. It is cached, or a user of many operands would cost quadratic time."""
        if user not in self._uses:
            self._uses[user] = {}
            for index, operand in enumerate(self._graph.successors[user]):
                self._uses[user].setdefault(operand, []).append(index)
        return self._uses[user]


class _IncrementalFlow(Flow[N, T]):
    """The body of `Incremental`. mypy ignores a `__new__` in the same class as an `__init__`."""

    __slots__ = ("_graph", "_unreached")

    def __init__(self, flow: Flow[N, T]) -> None:
        if isinstance(flow, (Equations, Unknowns)):
            raise TypeError("Equations are incremental already: call invalidate(key) on an analysis")
        if not isinstance(flow, Flow):
            raise TypeError(f"Incremental needs what solve_dense or solve_sparse returns, not {brief(flow)}")
        problem = flow._problem
        self._graph: EditableGraph[N] = EditableGraph(problem.graph, problem.backward)
        successors = self._graph.successors
        if successors.keys() != flow.before.keys():
            raise ValueError("the graph has gained or lost nodes since this flow was solved")
        self._unreached: set[N] = successors.keys() - problem.solved_nodes()
        if isinstance(flow, _IncrementalFlow):
            self._graph.mark_stale(flow._graph.stale)
            self._unreached = set(flow._unreached)
        problem = problem._replace(graph=successors, boundary=dict(problem.boundary))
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
        graph, changed, removed = self._graph, list(changed), dict.fromkeys(removed)
        edges = {node: tuple(targets) for node, targets in (successors or {}).items()}
        for node in graph.check_edit(changed, edges, removed, checked_boundary(boundary)):
            self._entering[node] = self._leaving[node] = self._problem.lattice.bottom()
        graph.edit(edges, removed)
        for node in changed:
            graph.mark_stale(
                [node, *graph.receivers.get(node, ())] if self._problem.edge_transfer else [node]
            )
        old = self._problem.boundary
        if boundary is not None or not removed.keys().isdisjoint(old.keys()):
            new = {n: fact for n, fact in (old if boundary is None else boundary).items() if n not in removed}
            graph.mark_stale(_differing_keys(old, new))
            self._problem = self._problem._replace(boundary=new)
        for node in removed:
            del self._entering[node], self._leaving[node]
            self._unreached.discard(node)
        updated: list[N] = []
        self.visits = 0
        graph.solve_stale(partial(self._solve_component, updated))
        return updated

    def _solve_component(self, updated: list[N], members: Mapping[N, None]) -> list[N]:
        is_reached, entering, leaving = self._component_facts(members)
        lattice, senders = self._problem.lattice, []
        for member in members:
            sends_same = equivalent(lattice, leaving[member], self._leaving[member])
            if not (sends_same and equivalent(lattice, entering[member], self._entering[member])):
                updated.append(member)
            if not sends_same or is_reached == (member in self._unreached):
                senders.append(member)
            self._entering[member], self._leaving[member] = entering[member], leaving[member]
            (self._unreached.discard if is_reached else self._unreached.add)(member)
        return senders

    def _component_facts(self, members: Mapping[N, None]) -> tuple[bool, Mapping[N, T], Mapping[N, T]]:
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
        flow = dense.solve(
            problem._replace(graph=graph.restricted_to(members), boundary=seeds, reachable_only=False)
        )
        self.visits += flow.visits
        return True, flow._entering, flow._leaving


class Incremental(_IncrementalFlow[N, T], Flow[N, T]):
    """A copy of a solution that can follow edits. It keeps its own copy of the graph.

    Given a `Flow` it is a `Flow`. Given sparse `Facts` it returns `IncrementalFacts`.
    """

    __slots__ = ()

    @overload
    def __new__(cls, flow: Flow[N, T]) -> Self: ...

    @overload
    def __new__(cls, flow: Facts[N, T]) -> IncrementalFacts[N, T]: ...  # type: ignore[misc]

    def __new__(cls, flow: object = None, *args: object, **kwargs: object) -> object:  # type: ignore[misc]
        # A subclass may take other arguments, and `copy` passes none.
        return (
            IncrementalFacts(flow) if cls is Incremental and isinstance(flow, Facts) else super().__new__(cls)
        )


def _differing_keys(old: Mapping[N, T], new: Mapping[N, T]) -> list[N]:
    return [key for key in (*old, *new) if key not in old or key not in new or old[key] is not new[key]]
