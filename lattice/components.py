"""Strongly connected components without recursion (Tarjan 1972, with the one array of Pearce 2016)."""

from collections.abc import Sequence


def strong_components(
    operands: Sequence[Sequence[int]], producers: Sequence[int] = ()
) -> tuple[list[int], list[tuple[int, int]]]:
    """Order nodes after the producers of their operands, as far as cycles allow, in linear time.

    By default node `n` produces value `n`. A value that none produces is given the number of nodes.
    Returns the order, and the (start, stop) of each cyclic component in it. Inside a component the order
    is depth-first postorder, so only edges that close a cycle point backwards.
    """
    count = len(operands)
    finished, producers = count + 1, producers or range(count)
    reach = [0] * count + [finished]  # 0 while unseen, then the earliest open node that it reaches
    order: list[int] = []
    cycles: list[tuple[int, int]] = []
    waiting: list[int] = []
    clock = 0
    for root in range(count):
        if reach[root]:
            continue
        for value in operands[root]:
            if not reach[producers[value]]:
                break
        else:  # all that it depends on is in the order already
            order.append(root)
            reach[root] = finished
            continue
        clock += 1
        reach[root] = clock
        stack = [(root, clock, iter(operands[root]), len(waiting))]
        while stack:
            node, entered, remaining, mark = stack[-1]
            for value in remaining:
                seen = reach[other := producers[value]]
                if not seen:
                    clock += 1
                    reach[other] = clock
                    stack.append((other, clock, iter(operands[other]), len(waiting)))
                    break
                if seen < reach[node]:
                    reach[node] = seen
            else:
                stack.pop()
                if reach[node] < entered:
                    waiting.append(node)
                    parent = stack[-1][0]
                    if reach[node] < reach[parent]:
                        reach[parent] = reach[node]
                    continue
                if len(waiting) > mark or node in map(producers.__getitem__, operands[node]):
                    members = waiting[mark:]
                    del waiting[mark:]
                    cycles.append((len(order), len(order) + len(members) + 1))
                    order += members
                    for member in members:
                        reach[member] = finished
                order.append(node)
                reach[node] = finished
    return order, cycles
