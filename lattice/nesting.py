"""Weak topological order (Bourdoncle 1993) in almost linear time, irreducible graphs included.

One depth-first search finds the loop-nesting forest (Havlak 1997). An edge across the search tree is put off
until the common ancestor of its ends (Ramalingam 1999), so no edge is walked twice however deep the nest.
"""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

_NONE = -1  # as an index it names the spare last element, which stands for the whole graph


class LoopForest:
    """The loops of a graph. A loop's head is the first of its nodes that a search from `roots` meets."""

    def __init__(self, successors: Sequence[Sequence[int]], roots: Iterable[int]) -> None:
        count = len(successors)
        self._postorder: list[int] = []
        self._parents = [_NONE] * count
        self._enclosing = [_NONE] * count
        self._outermost = [_NONE] * count  # `_enclosing`, with its paths compressed
        self._sizes = [0] * count  # of the loop that a node heads
        self._side_entries: dict[int, list[int]] = {}
        self._shortcuts: dict[int, int] = {}  # `_parents` of finished nodes, with its paths compressed
        self._has_loops = False
        self._search(successors, roots)

    def order(self, backward: bool) -> tuple[list[int], list[tuple[int, int]]]:
        """An order in which only an edge to the head of a loop around it points back, and each loop's span.

        A loop starts with its head, and outer loops are listed first. With `backward` the order is for the
        graph with its edges reversed, which has the same loops.
        """
        nodes = self._postorder if backward else self._postorder[::-1]
        if not self._has_loops:
            return nodes, []
        enclosing, sizes = self._enclosing, self._sizes
        order = [0] * len(nodes)
        loops = []
        # Heads must be placed before their members, so each loop is filled from whichever end allows that.
        free = [0] * len(enclosing) + [len(nodes) if backward else 0]
        step = -1 if backward else 1
        for node in reversed(self._postorder):
            loop, size = enclosing[node], sizes[node]
            place = free[loop]
            if size:
                free[loop] = place + step * size
                start = place - size if backward else place
                order[start] = node
                free[node] = place if backward else start + 1
                loops.append((start, start + size))
            else:
                free[loop] = place + step
                order[place - 1 if backward else place] = node
        loops.sort()
        return order, loops

    def _search(self, successors: Sequence[Sequence[int]], roots: Iterable[int]) -> None:
        """The stacks hold integers only: a deep stack of iterators would keep the garbage collector busy."""
        postorder, parents = self._postorder, self._parents
        entered, is_finished = [0] * len(successors), [False] * len(successors)
        latches: dict[int, list[int]] = {}
        cross_edges: dict[int, list[tuple[int, int]]] = {}
        untried: list[int] = []  # edges still to follow: a target, then its source
        clock, node = 0, _NONE
        for root in filterfalse(entered.__getitem__, roots):
            untried += (root, _NONE)
            while True:
                source = untried.pop() if untried else _NONE
                while node != source:
                    if node in cross_edges:
                        for outside, inside in cross_edges.pop(node):
                            self._side_entries.setdefault(self._find(inside), []).append(outside)
                    if node in latches:
                        self._collapse(node, latches.pop(node))
                    is_finished[node] = True
                    postorder.append(node)
                    node = parents[node]
                if not untried:
                    break
                target = untried.pop()
                while not entered[target]:
                    entered[target] = clock = clock + 1
                    parents[target] = node
                    node = target
                    targets = successors[node]
                    if not targets:
                        break
                    if len(targets) > 1:
                        for other in targets[:0:-1]:
                            untried += (other, node)
                    target = targets[0]
                else:
                    if not is_finished[target]:
                        latches.setdefault(target, []).append(node)
                    elif entered[root] < entered[target] < entered[node]:
                        cross_edges.setdefault(self._open_ancestor(target, is_finished), []).append(
                            (node, target)
                        )

    def _open_ancestor(self, node: int, is_finished: Sequence[bool]) -> int:
        """The lowest ancestor of this finished node that is still on the search path."""
        walked = []
        while is_finished[node]:
            walked.append(node)
            node = self._shortcuts.get(node, self._parents[node])
        self._shortcuts.update(dict.fromkeys(walked, node))
        return node

    def _collapse(self, head: int, inside: list[int]) -> None:
        """Make a loop of all that lies on the way from `head` to these nodes."""
        parents, enclosing, outermost = self._parents, self._enclosing, self._outermost
        sizes, side_entries = self._sizes, self._side_entries
        size = 1
        for member in inside:
            while member != head:
                if outermost[member] != _NONE:
                    member = self._find(member)
                    continue
                enclosing[member] = outermost[member] = head
                size += sizes[member] or 1
                if member in side_entries:
                    inside += side_entries.pop(member)
                member = parents[member]
        sizes[head] = size
        self._has_loops = True

    def _find(self, node: int) -> int:
        """The head of the outermost loop found so far around `node`, or else the node."""
        outermost = self._outermost
        top = node
        while outermost[top] != _NONE:
            top = outermost[top]
        while node != top:
            outermost[node], node = top, outermost[node]
        return top
