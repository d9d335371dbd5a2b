"""What TensorFlow demands of a graph's structure before it will import it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from graph.errors import GraphError
from graph.ir import Graph

_MERGES = ("Merge", "RefMerge")
_BACK_EDGE_SOURCES = ("NextIteration", "RefNextIteration")


def check_input_count(op: str, expected: int, found: int, node: str | None = None) -> None:
    if found != expected:
        fault = "few" if found < expected else "many"
        raise GraphError(f"too {fault} inputs: {op!r} takes {expected} here, but has {found}", node=node)


def check_input_counts(graph: Graph, unsigned_ops: Container[str]) -> None:
    expected = [len(operator.input_dtypes) for operator in graph.operators]
    found = list(map(len, graph.operands))
    if found != expected:
        for operator, takes, has, name in zip(graph.operators, expected, found, graph.node_names):
            if operator.type not in unsigned_ops:
                check_input_count(operator.type, takes, has, name)


def _predecessors(graph: Graph, node: int) -> Iterator[int]:
    """Without the back edges of loops, which lead from a NextIteration to a Merge."""
    producers = list(map(graph.producer, graph.operands[node]))
    if graph.operators[node].type in _MERGES:
        producers = [other for other in producers if graph.operators[other].type not in _BACK_EDGE_SOURCES]
    return iter((*producers, *graph.controls.get(node, ())))


def check_cycles(graph: Graph, suspects: Iterable[int]) -> None:
    """Every cycle must pass through one of the suspects. Searches depth first from them."""
    finished: set[int] = set()
    for root in dict.fromkeys(suspects):
        if root in finished or all(other < root for other in _predecessors(graph, root)):
            continue
        path = {root: _predecessors(graph, root)}
        stack = [root]
        while stack:
            other = next(path[stack[-1]], None)
            if other is None:
                finished.add(path.popitem()[0])
                stack.pop()
            elif other in path:
                length = len(stack) - stack.index(other)
                raise GraphError(
                    f"it is on a cycle of {length} node{'s' * (length != 1)} "
                    "with no edge from a NextIteration to a Merge",
                    node=graph.node_names[other],
                )
            elif other not in finished:
                path[other] = _predecessors(graph, other)
                stack.append(other)
