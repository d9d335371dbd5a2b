"""Turns a user's graph into the integer arrays that the worklist runs on."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from lattice.protocol import Graph

N = TypeVar("N", bound=Hashable)


class Numbering(Generic[N]):
    """Nodes in the order given, followed by those that appear only as a neighbour."""

    def __init__(self, graph: Graph[N]) -> None:
        self.nodes = nodes = list(graph)
        self.numbers = numbers = _Numbers(zip(nodes, range(len(nodes))))
        number = numbers.__getitem__
        self.edges: list[Sequence[int]] = [tuple(map(number, graph[node])) for node in nodes]
        if len(numbers) > len(nodes):
            self.nodes = list(numbers)
            self.edges += [()] * (len(numbers) - len(nodes))

    def of_boundary(self, node: N) -> int:
        if node not in self.numbers:
            raise ValueError(f"the boundary names {node!r}, which is not in the graph")
        return self.numbers[node]


class _Numbers(dict[N, int]):
    def __missing__(self, node: N) -> int:
        number = self[node] = len(self)
        return number


def reverse(edges: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """The same edges, turned round."""
    # Most nodes have one source, and a tuple of integers, unlike a list, costs the collector nothing.
    sources: list[Sequence[int]] = [()] * len(edges)
    merges: dict[int, list[int]] = {}
    for source, targets in enumerate(edges):
        for target in targets:
            if not sources[target]:
                sources[target] = (source,)
            elif target in merges:
                merges[target].append(source)
            else:
                sources[target] = merges[target] = [*sources[target], source]
    return sources


def reachable(edges: Sequence[Sequence[int]], roots: Iterable[int]) -> set[int]:
    found = set(roots)
    frontier = list(found)
    for node in frontier:
        for target in edges[node]:
            if target not in found:
                found.add(target)
                frontier.append(target)
    return found
