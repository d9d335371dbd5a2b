from itertools import accumulate

import pytest

from lattice import Cells, ConvergenceError, Schedule, Worklist
from lattice.components import strong_components
from lattice.nesting import LoopForest
from tests.lattice.support import Bits, Naturals, iterate, random_graph, random_transfer, reach, seeded, union


def test_components_are_the_sets_of_nodes_that_reach_each_other():
    for rng in seeded(300):
        graph = random_graph(rng)
        order, cycles = strong_components(list(graph.values()))
        reached = {node: reach(graph, graph[node]) for node in graph}
        expected = {frozenset(m for m in reached[n] if n in reached[m]) for n in graph if n in reached[n]}
        assert {frozenset(order[start:stop]) for start, stop in cycles} == expected
        assert sorted(order) == list(graph)
        assert all(order.index(m) < order.index(n) for n in graph for m in graph[n] if n not in reached[m])


@pytest.mark.parametrize("backward", [False, True])
def test_the_order_is_a_weak_topological_one(backward):
    for rng in seeded(600):
        graph = random_graph(rng, 25)
        order, loops = LoopForest(list(graph.values()), rng.sample(list(graph), len(graph))).order(backward)
        assert sorted(order) == list(graph)
        stops = dict(loops)
        for node, targets in graph.items():
            for target in targets:
                sender, receiver = map(order.index, (target, node) if backward else (node, target))
                assert sender < receiver or sender < stops[receiver]
        for start, stop in loops:
            assert all(other_stop <= stop for other, other_stop in loops if start < other < stop)
            members = set(order[start:stop])
            inside = {node: members.intersection(graph[node]) for node in members}
            assert all(reach(inside, inside[node]) == members for node in members)


class Program:
    """Nodes with any number of results, and one value that no node defines."""

    def __init__(self, rng):
        size = rng.randint(1, 12)
        self.starts = [0, *accumulate(rng.randrange(3) for _ in range(size))]
        self.defined = self.starts[-1]
        self.operands = [rng.choices(range(self.defined + 1), k=rng.randrange(4)) for _ in range(size)]
        self.functions = [random_transfer(rng) for _ in range(self.defined)]
        carried = rng.sample(range(self.defined), rng.randint(0, self.defined)) if rng.random() < 0.5 else ()
        self.schedule = Schedule(self.operands, self.starts, set(carried))

    def transfer(self, node, facts):
        return [
            function(union(facts)) for function in self.functions[self.starts[node] : self.starts[node + 1]]
        ]

    def expected(self):
        def equation(value, facts):
            if value == self.defined:
                return 0x80
            return self.functions[value](
                union(facts[v] for v in self.operands[self.schedule.producers[value]])
            )

        return list(iterate(range(self.defined + 1), equation).values())


def test_agrees_with_naive_iteration_also_after_a_wake():
    for rng in seeded(800):
        program = Program(rng)
        facts = [0] * program.defined + [0x80]
        worklist = Worklist(
            program.schedule, facts, program.transfer, lambda nodes, heads: 20 * nodes * heads
        )
        worklist.solve()
        assert facts == program.expected()
        if program.defined:
            value = rng.randrange(program.defined)
            program.functions[value] = lambda fact, old=program.functions[value]: old(fact) | 1
            worklist.wake([program.schedule.producers[value]])
            worklist.solve()
            assert facts == program.expected()
        assert worklist.visits <= worklist.bound


def test_a_loop_with_carried_values_is_swept_in_rounds():
    visited = []

    def transfer(node, facts):
        visited.append(node)
        return [min(3, max(facts) + (node < 2))]

    schedule = Schedule([[2], [3], [0, 1], [0, 1], [3]], range(6), carried={2, 3})
    Worklist(schedule, [0] * 5, transfer, lambda nodes, heads: 100).solve()
    assert visited == [0, 1, 2, 3] * 3 + [0, 1, 4]


def test_the_bound_is_asked_again_before_giving_up():
    def climb(bound):
        facts = [0]
        Worklist(
            Schedule([[0]], [0, 1]), facts, lambda _, f: [min(f[0] + 1, 50)], lambda *_: bound(facts), str
        ).solve()
        return facts

    assert climb(lambda facts: facts[0] + 2) == [50]
    with pytest.raises(ConvergenceError, match=r"within 10 visits: '0' keeps changing \(11 -> 12\)"):
        climb(lambda facts: 10)


def solve_with_cells(lattice, write):
    def transfer(node, facts):
        if node == 0:
            return [cells.read("queue", node) or cells.read("idle", node)]
        cells.write("queue", write(facts[0]))
        return []

    worklist = Worklist(Schedule([[], [0]], [0, 1, 1]), [0], transfer, lambda nodes, heads: 0)
    cells = Cells(lattice, worklist.wake, lambda: 8)
    worklist.solve()
    return worklist.facts, cells.unwritten()


def test_a_write_to_a_cell_reaches_an_earlier_reader():
    assert solve_with_cells(Bits(), lambda fact: (fact << 1 | 1) & 15) == ([15], ["idle"])


def test_a_cycle_through_a_cell_is_bounded():
    with pytest.raises(ConvergenceError, match="queue"):
        solve_with_cells(Naturals(), lambda fact: fact + 1)
