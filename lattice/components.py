"""Strongly connected components without recursion (Tarjan 1972, with the one array of Pearce 2016)."""

from collections.abc import Sequence


def strong_components(dependencies: Sequence[Sequence[int]]) -> tuple[list[int], list[tuple[int, int]]]:
    """Order nodes after their dependencies, as far as cycles allow, in linear time.

    Returns the order, and the (start, stop) of each cyclic component in it. Inside a component the order
    is depth-first postorder, so only edges that close a cycle point backwards.
    """
    count = len(dependencies)
    finished = count + 1
    reach = [0] * count  # 0 while unseen, then the earliest open node that it reaches
    order: list[int] = []
    cycles: list[tuple[int, int]] = []
    waiting: list[int] = []
    clock = 0
    for root in range(count):
        if reach[root]:
            continue
        for other in dependencies[root]:
            if not reach[other]:
                break
        else:  # all that it depends on is in the order already
            order.append(root)
            reach[root] = finished
            continue
        clock += 1
        reach[root] = clock
        stack = [(root, clock, iter(dependencies[root]), len(waiting))]
        while stack:
            node, entered, remaining, mark = stack[-1]
            for other in remaining:
                seen = reach[other]
                if not seen:
                    clock += 1
                    reach[other] = clock
                    stack.append((other, clock, iter(dependencies[other]), len(waiting)))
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
                if len(waiting) > mark or node in dependencies[node]:
                    members = waiting[mark:]
                    del waiting[mark:]
                    cycles.append((len(order), len(order) + len(members) + 1))
                    order += members
                    for member in members:
                        reach[member] = finished
                order.append(node)
                reach[node] = finished
    return order, cycles
