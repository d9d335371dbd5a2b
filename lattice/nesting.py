"""Weak topological order (Bourdoncle 1993) in almost linear time, irreducible graphs included.

One depth-first search finds the loop-nesting forest (Havlak 1997). An edge across the search tree is put off
until the common ancestor of its ends (Ramalingam 1999), so no edge is walked twice however deep the nest.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

_NO_LOOP = -1


def weak_topological_order(
    successors: Sequence[Sequence[int]], roots: Iterable[int]
) -> tuple[list[int], list[tuple[int, int]]]:
    """Order the nodes that `roots` reach so that only an edge to the head of a loop around it points back.

    Returns the order, and the (start, stop) of each loop in it, outer before inner. A loop starts with its
    head, which is the first of its nodes that the search met.
    """
    postorder, enclosing, sizes, heads = _find_loops(successors, roots)
    order = [0] * len(postorder)
    loops = []
    free = {_NO_LOOP: 0}  # the next free place in each loop
    for node in reversed(postorder):
        loop = enclosing[node]
        start = free[loop]
        order[start] = node
        free[loop] = stop = start + sizes[node]
        if node in heads:
            free[node] = start + 1
            loops.append((start, stop))
    loops.sort()
    return order, loops


def _find_loops(
    successors: Sequence[Sequence[int]], roots: Iterable[int]
) -> tuple[list[int], list[int], list[int], set[int]]:
    """The postorder, the head around each node, the size of the loop that each node heads, and the heads."""
    count = len(successors)
    entered = [0] * count
    is_open = [False] * count
    followed = [0] * count  # a cursor for each node, since a deep stack of iterators keeps the collector busy
    parents = [0] * count
    enclosing = [_NO_LOOP] * count
    outermost = [_NO_LOOP] * count  # `enclosing`, with its paths compressed
    sizes = [1] * count
    latches: dict[int, list[int]] = {}
    crossings: dict[int, list[tuple[int, int]]] = {}
    side_entries: dict[int, list[int]] = {}
    postorder: list[int] = []

    def find(node: int) -> int:
        top = node
        while outermost[top] != _NO_LOOP:
            top = outermost[top]
        while node != top:
            outermost[node], node = top, outermost[node]
        return top

    def collapse(head: int) -> None:
        inside = latches[head]
        while inside:
            member = find(inside.pop())
            if member != head:
                enclosing[member] = outermost[member] = head
                sizes[head] += sizes[member]
                inside.append(parents[member])
                inside += side_entries.pop(member, ())

    clock = 0
    for root in roots:
        if entered[root]:
            continue
        entered[root] = clock = clock + 1
        is_open[root] = True
        path = [root]
        while path:
            node = path[-1]
            targets, cursor = successors[node], followed[node]
            if cursor < len(targets):
                followed[node] = cursor + 1
                target = targets[cursor]
                if not entered[target]:
                    entered[target] = clock = clock + 1
                    is_open[target] = True
                    parents[target] = node
                    path.append(target)
                elif is_open[target]:
                    latches.setdefault(target, []).append(node)
                elif entered[root] < entered[target] < entered[node]:
                    ancestor = path[bisect_right(path, entered[target], key=entered.__getitem__) - 1]
                    crossings.setdefault(ancestor, []).append((node, target))
                continue
            if node in crossings:
                for source, target in crossings.pop(node):
                    side_entries.setdefault(find(target), []).append(source)
            if node in latches:
                collapse(node)
            is_open[node] = False
            postorder.append(path.pop())
    return postorder, enclosing, sizes, set(latches)
