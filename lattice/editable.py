"""A graph that keeps its strong components in dependency order while it is edited.

An edge against the order moves only what lies between its ends (Marchetti-Spaccamela, Nanni and Rohnert
1996). Ranks are fractions, so there is always room between two of them.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from typing import Generic, TypeAlias, TypeVar

from lattice.components import strong_components
from lattice.numbering import Numbering
from lattice.protocol import Graph

N = TypeVar("N", bound=Hashable)
Rank: TypeAlias = int | Fraction

_NEW = -1  # the rank of a node that has no edges yet


class EditableGraph(Generic[N]):
    """The nodes of a component share a rank, and between components facts flow to higher ranks only."""

    def __init__(self, graph: Graph[N], backward: bool) -> None:
        numbering = Numbering(graph)
        nodes = numbering.nodes
        self.successors = {node: [nodes[n] for n in edges] for node, edges in zip(nodes, numbering.edges)}
        self.predecessors: dict[N, list[N]] = {node: [] for node in nodes}
        for node, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(node)
        self._backward = backward
        self.senders = self.successors if backward else self.predecessors
        self.receivers = self.predecessors if backward else self.successors
        self._ranks: dict[N, Rank] = {}
        self.stale: dict[N, None] = {}
        """The nodes to solve again. One stays until it is solved, so an update that raised is made up for."""
        self._cycles: dict[N, Mapping[N, None]] = {}
        self._place(nodes, 0, None)

    def component(self, node: N) -> Mapping[N, None]:
        """The nodes of its strong component, as the keys of a mapping so that their order is fixed."""
        return self._cycles.get(node) or {node: None}

    def restricted_to(self, members: Mapping[N, None]) -> dict[N, list[N]]:
        """The graph of these nodes alone, listing first those at which the program enters it."""
        listing = sorted(members, key=lambda node: all(map(members.__contains__, self.predecessors[node])))
        return {node: [target for target in self.successors[node] if target in members] for node in listing}

    def check_edit(
        self,
        changed: Iterable[N],
        edges: Mapping[N, Sequence[N]],
        removed: Collection[N],
        boundary: Iterable[N],
    ) -> list[N]:
        """Refuse a wrong edit before any of it is made. Returns the nodes that it adds."""
        named = dict.fromkeys(node for source, targets in edges.items() for node in (source, *targets))
        for node in (*changed, *removed, *boundary):
            if node not in self.successors and node not in named:
                raise ValueError(f"the edit names {node!r}, which is not in the graph")
        for node in (*named, *boundary):
            if node in removed:
                raise ValueError(f"the edit both removes {node!r} and uses it")
        return [node for node in named if node not in self.successors]

    def mark_stale(self, nodes: Iterable[N]) -> None:
        self.stale.update(dict.fromkeys(filter(self.successors.__contains__, nodes)))

    def solve_stale(self, solve: Callable[[Mapping[N, None]], Iterable[N]]) -> None:
        """Solve the stale components in order. `solve` returns the members that now send something else."""
        stale, ranks, ticket = self.stale, self._ranks, count()
        queue: list[tuple[Rank, int, N]] = sorted((ranks[node], next(ticket), node) for node in stale)
        while queue:
            node = heappop(queue)[2]
            if node not in stale:
                continue
            members = self.component(node)
            for sender in solve(members):
                for receiver in self.receivers[sender]:
                    if receiver not in stale and receiver not in members:
                        stale[receiver] = None
                        heappush(queue, (ranks[receiver], next(ticket), receiver))
            for member in members:
                stale.pop(member, None)

    def edit(self, successors: Mapping[N, Sequence[N]], removed: Collection[N]) -> None:
        """Make the edit. Nodes that are new, whose senders changed or whose component broke become stale."""
        touched: list[N] = []
        unordered: list[N] = []  # senders whose edges may now run against the order
        for source, targets in successors.items():
            for node in (source, *targets):
                if node not in self._ranks:
                    self.successors[node], self.predecessors[node], self._ranks[node] = [], [], _NEW
                    touched.append(node)
            for target in set(self.successors[source]).difference(targets):
                unordered += self._break_cycle(source, target)
            for target in self.successors[source]:
                self.predecessors[target].remove(source)
            for target in targets:
                self.predecessors[target].append(source)
            touched += [source] if self._backward else [*self.successors[source], *targets]
            self.successors[source] = list(targets)
        for node in removed:
            unordered += self._break_cycle(node, node)
            touched += self.receivers[node]
            for target in self.successors.pop(node):
                self.predecessors[target].remove(node)
            for source in self.predecessors.pop(node):
                self.successors[source].remove(node)
            del self._ranks[node]
            self.stale.pop(node, None)
        touched += unordered
        for source, targets in successors.items():
            unordered += targets if self._backward else [source]
        self._reorder(filter(self._ranks.__contains__, unordered))
        self.mark_stale(touched)

    def _break_cycle(self, source: N, target: N) -> Iterable[N]:
        """Dissolve the component that holds both, if one does. Returns its nodes, to be ordered again."""
        members = self._cycles.get(source, {})
        if target not in members:
            return ()
        for member in members:
            del self._cycles[member]
        return members

    def _reorder(self, senders: Iterable[N]) -> None:
        """Raise the ranks of what these senders reach, where an edge runs against the order."""
        ranks = self._ranks
        groups: dict[Rank, list[N]] = {}
        for sender in senders:
            groups.setdefault(ranks[sender], []).append(sender)
        for group in groups.values():
            limit = max(ranks[sender] for sender in group)
            moved = dict.fromkeys(self._ranked_too_low(group))
            frontier = list(moved)
            above: list[Rank] = []
            for node in frontier:
                for receiver in self.receivers[node]:
                    if ranks[receiver] > limit:
                        above.append(ranks[receiver])
                    elif receiver not in moved:
                        moved[receiver] = None
                        frontier.append(receiver)
            below = (ranks[sender] for node in moved for sender in self.senders[node] if sender not in moved)
            floor = max((rank for rank in below if rank <= limit), default=limit)
            self._place(frontier, floor, min(above, default=None))

    def _ranked_too_low(self, senders: Iterable[N]) -> Iterator[N]:
        for sender in senders:
            for receiver in self.receivers[sender]:
                if self._ranks[receiver] <= self._ranks[sender] and receiver not in self.component(sender):
                    yield receiver

    def _place(self, nodes: Sequence[N], floor: Rank, ceiling: Rank | None) -> None:
        """Find the components among these nodes, and rank them strictly between the two limits."""
        numbers = dict(zip(nodes, range(len(nodes))))
        order, cycles = strong_components(
            [[numbers[sender] for sender in self.senders[node] if sender in numbers] for node in nodes]
        )
        step = 1 if ceiling is None else Fraction(ceiling - floor, len(nodes) + 1)
        for place, number in enumerate(order, 1):
            self._ranks[nodes[number]] = floor + step * place
        for start, stop in cycles:
            members = dict.fromkeys(nodes[number] for number in sorted(order[start:stop]))
            self._ranks.update(dict.fromkeys(members, floor + step * stop))
            self._cycles.update(dict.fromkeys(members, members))
