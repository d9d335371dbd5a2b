"""Turns a user's graph into the integer arrays that the worklist runs on."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Generic, TypeVar, cast

from lattice.errors import brief
from lattice.protocol import Graph

N = TypeVar("N", bound=Hashable)


class Numbering(Generic[N]):
    """Nodes in the order given, followed by those that appear only as a neighbour."""

    def __init__(self, graph: Graph[N]) -> None:
        if not hasattr(graph, "__getitem__") or (isinstance(graph, (list, tuple, str)) and graph):
            raise TypeError(f"expected a graph that maps each node to its neighbours, not {brief(graph)}")
        self.nodes = nodes = list(graph)
        self.listed = len(nodes)
        neighbours = list(graph.values() if isinstance(graph, dict) else map(graph.__getitem__, nodes))
        self._is_numbered = _is_numbered(nodes, neighbours)
        if self._is_numbered:
            self.edges = cast(list[Sequence[int]], neighbours)
            return
        number = self._numbers.__getitem__
        self.edges = [tuple(map(number, others)) for others in neighbours]
        if len(self._numbers) > len(nodes):
            self.nodes = list(self._numbers)
            self.edges += [()] * (len(self.nodes) - len(nodes))

    @cached_property
    def _numbers(self) -> dict[N, int]:
        return _Numbers(zip(self.nodes, range(len(self.nodes))))

    def of_boundary(self, node: N) -> int:
        if self._is_numbered and type(node) is int and node in range(len(self.nodes)):
            return cast(int, node)
        if node not in self._numbers:
            raise ValueError(f"the boundary names {node!r}, which is not in the graph")
        return self._numbers[node]


class _Numbers(dict[N, int]):
    def __missing__(self, node: N) -> int:
        number = self[node] = len(self)
        return number


def _is_numbered(nodes: list[N], neighbours: Sequence[Iterable[N]]) -> bool:
    """Whether the nodes are 0, 1, 2 and so on, as the blocks of a compiler often are."""
    if not nodes or type(nodes[0]) is not int or nodes != list(range(len(nodes))):
        return False
    if not set(map(type, neighbours)) <= {list, tuple}:
        return False
    try:
        return max(array("Q", cast(list[int], list(chain.from_iterable(neighbours)))), default=0) < len(nodes)
    except (TypeError, OverflowError):  # a neighbour is no integer, or is negative
        return False


def reverse(edges: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """The same edges, reversed."""
    # Most nodes have one source, and a tuple of integers, unlike a list, costs the garbage collector nothing.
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
