"""Which of a graph's nodes get a box, and in what order."""

from collections.abc import Iterable, Set

from graph import ABSENT, Graph

_STORED = frozenset({"Const", "Constant", "HashTableV2", "VarHandleOp", "Variable", "VariableV2"})
_READING = frozenset({"DequantizeLinear", "Enter", "Identity", "ReadVariableOp", "RefEnter"})
_BACK = frozenset({"NextIteration", "RefNextIteration"})


class Wiring:
    """Constants and weights are tucked into the boxes that read them, unless they are among `wanted`.

    `stored` are the parameters that are given such a thing. With `kept`, only those nodes count.
    """

    def __init__(self, graph: Graph, wanted: Set[int], stored: Set[int], kept: Set[int] | None) -> None:
        self._graph = graph
        nodes = range(len(graph.node_names))
        self.producers = [node for node in nodes for _ in graph.outputs(node)]
        self._suppliers = [
            [self.producers[tensor] for tensor in operands if tensor != ABSENT] for operands in graph.operands
        ]
        self._sources = [[*self._suppliers[node], *graph.controls.get(node, ())] for node in nodes]
        self._order = [node for node in self._sorted() if kept is None or node in kept]
        self.tucked = self._tucked(wanted, stored)
        """Each tucked node, with the constant or variable that it reads."""
        self.neighbours: dict[int, set[int]] = {n: set() for n in self._order if n not in self.tucked}
        """The boxes in order, each with those that it shares an edge with."""
        for node, neighbours in self.neighbours.items():
            for source in self._sources[node]:
                if source not in self.tucked:
                    neighbours.add(source)
                    self.neighbours[source].add(node)

    def around(self, centre: int, radius: int) -> list[int]:
        """The boxes that at most `radius` edges part from the centre, in order."""
        reached, rim = {centre}, {centre}
        while rim and radius:
            rim = {other for node in rim for other in self.neighbours[node]} - reached
            reached |= rim
            radius -= 1
        return [node for node in self.neighbours if node in reached]

    def tucked_into(self, boxes: Iterable[int]) -> list[int]:
        found: set[int] = set()
        pending = list(boxes)
        while pending:
            fresh = (self.tucked.keys() & self._suppliers[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return sorted(found)

    def _sorted(self) -> list[int]:
        """Depth first from the ends, so that a node stands right after what is computed for it alone."""
        back = {node for node, operator in enumerate(self._graph.operators) if operator.type in _BACK}
        used = {source for sources in self._sources for source in sources} - back
        order, seen = [], set()
        for end in sorted(range(len(self._sources)), key=used.__contains__):
            stack = [] if end in seen else [(end, iter(self._sources[end]))]
            seen.add(end)
            while stack:
                for source in stack[-1][1]:
                    if source not in seen and source not in back:
                        seen.add(source)
                        stack.append((source, iter(self._sources[source])))
                        break
                else:
                    order.append(stack.pop()[0])
        return order

    def _tucked(self, wanted: Set[int], stored: Set[int]) -> dict[int, int]:
        graph = self._graph
        candidates = {
            *stored,
            *(supplier for node in self._order for supplier in self._suppliers[node]),
        } - wanted
        candidates -= {self.producers[tensor] for tensor in graph.results if tensor != ABSENT}
        # Each function has a NoOp that waits for all its reads, which is no reason to draw them.
        waiting = (node for node in graph.controls if graph.operators[node].type != "NoOp")
        candidates -= {control for node in waiting for control in graph.controls[node]}
        tucked: dict[int, int] = {}
        for node in filter(candidates.__contains__, self._order):
            op, suppliers = graph.operators[node].type, self._suppliers[node]
            if node in stored or (op in _STORED and not suppliers):
                tucked[node] = node
            elif op in _READING and suppliers and all(source in tucked for source in self._sources[node]):
                tucked[node] = tucked[suppliers[0]]
        return tucked
