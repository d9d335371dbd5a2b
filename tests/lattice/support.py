"""Random problems, and the plainest possible solver to compare with."""

import random
from functools import reduce


class Bits:
    def bottom(self):
        return 0

    def join(self, a, b):
        return a | b

    def leq(self, a, b):
        return a & ~b == 0


class Naturals:
    """An endless ascending chain."""

    def bottom(self):
        return 0

    def join(self, a, b):
        return max(a, b)

    def leq(self, a, b):
        return a <= b


def seeded(count):
    return map(random.Random, range(count))


def random_graph(rng, most=14):
    """Any shape: irreducible, disconnected, with self-loops and repeated edges."""
    size = rng.randint(1, most)
    density = rng.choice([(0, 1, 1, 2), (1, 1, 1, 2), (1, 2, 3)])
    return {node: [rng.randrange(size) for _ in range(rng.choice(density))] for node in range(size)}


def random_transfer(rng):
    """A monotone function on 8 bits, which unlike gen/kill may need many rounds."""
    keep, add, shift = rng.getrandbits(8) | rng.getrandbits(8), 1 << rng.randrange(16), rng.randrange(2)
    return lambda fact: (fact << shift & keep | add) & 0xFF


def reach(graph, roots):
    found = set(roots)
    while more := {other for node in found for other in graph[node]} - found:
        found |= more
    return found


def turned(graph):
    return {node: [source for source in graph if node in graph[source]] for node in graph}


def iterate(nodes, equation):
    """Kleene iteration of `equation(node, facts)` from 0."""
    facts = dict.fromkeys(nodes, 0)
    while (following := {node: equation(node, facts) for node in nodes}) != facts:
        facts = following
    return facts


def union(facts):
    return reduce(int.__or__, facts, 0)


def ring(size):
    return {node: [(node + 1) % size] for node in range(size)}


def nest(depth):
    """`depth` while loops inside each other, each with a head and a latch."""
    graph = {"entry": [("head", 0)]}
    for level in range(depth):
        inner = ("head", level + 1) if level + 1 < depth else ("latch", level)
        graph["head", level] = [inner, ("latch", level - 1) if level else "exit"]
        graph["latch", level] = [("head", level)]
    return graph
