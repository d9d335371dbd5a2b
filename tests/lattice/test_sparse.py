from functools import reduce

import pytest

from lattice import TOP, ConvergenceError, Flat, Interval, Intervals, solve_sparse, verify
from tests.lattice.support import Bits, Naturals, iterate, random_graph, random_transfer, ring, seeded, union


def compare_with_naive_iteration(rng):
    graph = random_graph(rng)
    functions = {(value, index): random_transfer(rng) for value in graph for index in range(3)}
    boundary = {0: rng.getrandbits(4)}

    def use(value, index, fact):
        return functions[value, index](fact)

    def define(value, facts):
        return union(use(value, index, fact) for index, fact in enumerate(facts))

    def demands(value, facts):
        return union(use(u, i, facts[u]) for u in graph for i, used in enumerate(graph[u]) if used == value)

    forward = solve_sparse(graph, Bits(), define, boundary=boundary)
    assert forward == iterate(
        graph, lambda v, facts: define(v, map(facts.get, graph[v])) | boundary.get(v, 0)
    )
    backward = solve_sparse(graph, Bits(), use, boundary=boundary, direction="backward")
    assert backward == iterate(graph, lambda v, facts: demands(v, facts) | boundary.get(v, 0))
    assert verify(forward) == verify(backward) == []


def test_agrees_with_naive_iteration():
    for rng in seeded(400):
        compare_with_naive_iteration(rng)


def test_a_cycle_is_widened_at_its_phi_and_narrowed():
    operands = {"zero": [], "one": [], "i": ["zero", "next"], "below": ["i"], "next": ["below", "one"]}
    rules = {
        "zero": lambda: Interval.of(0),
        "one": lambda: Interval.of(1),
        "i": Interval.__or__,
        "below": lambda i: i.where("<", 100),
        "next": Interval.__add__,
    }
    facts = solve_sparse(operands, Intervals(), lambda value, facts: rules[value](*facts))
    assert (facts["i"], facts["next"]) == (Interval(0, 100), Interval(1, 100))


@pytest.mark.parametrize("offsets", [[-1], [1], [-1, 1]])
@pytest.mark.parametrize("domain", [Flat(), Bits(), Intervals()])
def test_carried_values_that_feed_each_other_cost_a_few_visits_each(domain, offsets):
    size = 500
    start = {Flat: lambda n: n, Bits: lambda n: 1 << n, Intervals: Interval.of}[type(domain)]
    operands = {("phi", n): [("next", n)] for n in range(size)}
    operands |= {("next", n): [("phi", (n + offset) % size) for offset in offsets] for n in range(size)}
    boundary = {("phi", n): start(n) for n in range(size)}
    facts = solve_sparse(operands, domain, lambda _, facts: reduce(domain.join, facts), boundary=boundary)
    assert domain.leq(reduce(domain.join, boundary.values()), facts["phi", 7])
    assert facts.visits < 8 * len(operands)


def test_an_input_needs_a_boundary_fact():
    with pytest.raises(ValueError, match="'x' is an operand, but has no definition and no boundary fact"):
        solve_sparse({"y": ["x"]}, Flat(), lambda _, facts: facts[0])
    assert solve_sparse({"y": ["x"]}, Flat(), lambda _, facts: facts[0], boundary={"x": TOP})["y"] is TOP


def test_an_endless_chain_is_stopped():
    with pytest.raises(ConvergenceError):
        solve_sparse(ring(3), Naturals(), lambda _, facts: facts[0] + 1)
