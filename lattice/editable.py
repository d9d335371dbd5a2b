"""A graph that keeps its strong components in dependency order while it is edited.

An edge against the order moves only what lies between its ends (Marchetti-Spaccamela, Nanni and Rohnert
1996). Ranks are fractions, so there is always room between two of them.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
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
        self._predecessors: dict[N, list[N]] = {node: [] for node in nodes}
        for node, targets in self.successors.items():
            for target in targets:
                self._predecessors[target].append(node)
        self._backward = backward
        self.senders = self.successors if backward else self._predecessors
        self.receivers = self._predecessors if backward else self.successors
        self.ranks: dict[N, Rank] = {}
        self._cycles: dict[N, Mapping[N, None]] = {}
        self._place(nodes, 0, None)

    def component(self, node: N) -> Mapping[N, None]:
        """The nodes of its strong component, as the keys of a mapping so that their order is fixed."""
        return self._cycles.get(node) or {node: None}

    def restricted_to(self, members: Mapping[N, None]) -> dict[N, list[N]]:
        """The graph of these nodes alone, listing first those at which the program enters it."""
        listing = sorted(members, key=lambda node: all(map(members.__contains__, self._predecessors[node])))
        return {node: [target for target in self.successors[node] if target in members] for node in listing}

    def edit(self, successors: Mapping[N, Sequence[N]], removed: Collection[N]) -> list[N]:
        """Make the edit. Returns the nodes that are new, whose senders changed, or whose component broke."""
        touched: list[N] = []
        unordered: list[N] = []  # senders whose edges may now run against the order
        for source, targets in successors.items():
            for node in (source, *targets):
                if node not in self.ranks:
                    self.successors[node], self._predecessors[node], self.ranks[node] = [], [], _NEW
                    touched.append(node)
            for target in set(self.successors[source]).difference(targets):
                unordered += self._break_cycle(source, target)
            for target in self.successors[source]:
                self._predecessors[target].remove(source)
            for target in targets:
                self._predecessors[target].append(source)
            touched += [source] if self._backward else [*self.successors[source], *targets]
            self.successors[source] = list(targets)
        for node in removed:
            unordered += self._break_cycle(node, node)
            touched += self.receivers[node]
            for target in self.successors.pop(node):
                self._predecessors[target].remove(node)
            for source in self._predecessors.pop(node):
                self.successors[source].remove(node)
            del self.ranks[node]
        touched += unordered
        for source, targets in successors.items():
            unordered += targets if self._backward else [source]
        self._reorder(filter(self.ranks.__contains__, unordered))
        return list(filter(self.ranks.__contains__, touched))

    def _break_cycle(self, source: N, target: N) -> Iterable[N]:
        """The nodes of the component that holds both, which are left to be ordered again."""
        members = self._cycles.get(source, {})
        if target not in members:
            return ()
        for member in members:
            del self._cycles[member]
        return members

    def _reorder(self, senders: Iterable[N]) -> None:
        ranks = self.ranks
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
                if self.ranks[receiver] <= self.ranks[sender] and receiver not in self.component(sender):
                    yield receiver

    def _place(self, nodes: Sequence[N], floor: Rank, ceiling: Rank | None) -> None:
        """Find the components among these nodes, and rank them strictly between the two limits."""
        numbers = dict(zip(nodes, range(len(nodes))))
        order, cycles = strong_components(
            [[numbers[sender] for sender in self.senders[node] if sender in numbers] for node in nodes]
        )
        step = 1 if ceiling is None else Fraction(ceiling - floor, len(nodes) + 1)
        for place, number in enumerate(order, 1):
            self.ranks[nodes[number]] = floor + step * place
        for start, stop in cycles:
            members = dict.fromkeys(nodes[number] for number in sorted(order[start:stop]))
            self.ranks.update(dict.fromkeys(members, floor + step * stop))
            self._cycles.update(dict.fromkeys(members, members))
