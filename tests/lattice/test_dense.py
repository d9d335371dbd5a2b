import pickle
from collections import Counter

import pytest

import lattice
from lattice import ConvergenceError, Interval, Intervals, solve_dense
from tests.lattice.support import (
    Bits,
    Naturals,
    iterate,
    nest,
    random_graph,
    random_transfer,
    reach,
    ring,
    seeded,
    turned,
    union,
)


class WideningBits(Bits):
    """Takes the solver's path for widening, and still has the least solution."""

    widen = Bits.join


def compare_with_naive_iteration(rng, domain, direction):
    graph = random_graph(rng)
    if rng.random() < 0.5:
        graph = {f"n{node}": [f"n{m}" for m in graph[node]] for node in rng.sample(list(graph), len(graph))}
    functions = {node: random_transfer(rng) for node in graph}
    boundary = {node: rng.getrandbits(3) for node in rng.choices(list(graph), k=rng.randrange(3))}
    masks = {(a, b): rng.getrandbits(8) for a in graph for b in graph[a]} if rng.random() < 0.5 else {}
    reachable_only, backward = rng.random() < 0.5, direction == "backward"
    senders, receivers = (graph, turned(graph)) if backward else (turned(graph), graph)
    solved = reach(receivers, boundary) if reachable_only else graph

    def entering(node, facts):
        arrivals = (facts[s] & masks.get((node, s) if backward else (s, node), -1) for s in senders[node])
        return union(arrivals) | boundary.get(node, 0)

    leaving = iterate(graph, lambda n, facts: functions[n](entering(n, facts)) if n in solved else 0)
    flow = solve_dense(
        graph,
        domain,
        lambda node, fact: functions[node](fact),
        boundary=boundary,
        direction=direction,
        reachable_only=reachable_only,
        edge_transfer=(lambda a, b, fact: fact & masks[a, b]) if masks else None,
    )
    expected = ({node: entering(node, leaving) for node in graph}, leaving)
    assert (flow.before, flow.after) == (expected[::-1] if backward else expected)
    assert lattice.verify(flow) == []


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("domain", [Bits(), WideningBits(), lattice.BitSet(range(8))])
def test_agrees_with_naive_iteration(domain, direction):
    for rng in seeded(300):
        compare_with_naive_iteration(rng, domain, direction)


def test_takes_a_networkx_graph():
    networkx = pytest.importorskip("networkx")
    flow = solve_dense(networkx.DiGraph([(0, 1), (1, 1), (1, 2)]), Bits(), lambda n, fact: fact | 1 << n)
    assert flow.after == {0: 1, 1: 3, 2: 7}


@pytest.mark.parametrize("leaf", ["end", 1, 7, -1, 0.5, None, 1 << 70])
def test_a_node_may_appear_only_as_a_successor(leaf):
    assert solve_dense({0: [leaf]}, Bits(), lambda _, fact: fact * 2, boundary={0: 1}).after == {
        0: 2,
        leaf: 4,
    }


def test_successors_may_be_any_iterable_and_the_graph_may_be_empty():
    assert solve_dense({0: iter([1]), 1: {0}}, Bits(), lambda n, fact: fact | 1 << n).before == {0: 3, 1: 3}
    assert solve_dense({}, Bits(), max).before == {}


def test_facts_may_be_none_or_unhashable_and_need_no_equality():
    class Opaque(set):
        def __eq__(self, other):
            raise AssertionError("only the lattice compares facts")

    class Optional:
        def bottom(self):
            return None

        def join(self, a, b):
            return b if a is None else a if b is None else Opaque(a | b)

        def leq(self, a, b):
            return a is None or (b is not None and a <= b)

    graph = {**ring(3), 3: [3]}
    flow = solve_dense(graph, Optional(), lambda n, f: f and Opaque({*f, n}), boundary={0: Opaque("x")})
    assert (set(flow.before[0]), flow.after[3]) == ({"x", 0, 1, 2}, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "'forward' or 'backward', not 'up'"),
        ({"boundary": {5: 0}}, "names 5, which is not in the graph"),
        ({"max_visits": 0}, "max_visits"),
        ({"widening_delay": -1}, "widening_delay"),
    ],
)
def test_a_wrong_call_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        solve_dense(ring(2), Bits(), max, **options)


def test_a_transfer_that_changes_the_shared_bottom_in_place_is_refused():
    domain = lattice.MaySet()
    domain.bottom = set
    with pytest.raises(ValueError, match="in place"):
        solve_dense(ring(2), domain, lambda node, fact: fact.add(node) or fact)


def test_a_long_chain_in_reverse_order_costs_one_visit_a_node():
    size = 20_000
    flow = solve_dense({n: [n + 1] for n in reversed(range(size))}, Naturals(), lambda _, fact: fact + 1)
    assert flow.after[size] == flow.visits == size + 1


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_gen_kill_in_a_deep_nest_costs_a_few_visits_a_node(direction):
    graph = nest(2000)
    bits = {node: 1 << place for place, node in enumerate(graph)}
    flow = solve_dense(graph, Bits(), lambda node, fact: fact | bits.get(node, 0), direction=direction)
    assert flow.before["head", 1000].bit_count() >= 4000
    assert flow.visits < 3 * len(graph)


def count_to(limit, domain, **options):
    """i = 0; while i < limit: i += 1; and then a loop that leaves i alone."""
    guards = {("test", "body"): "<", ("test", "later"): ">="}
    return solve_dense(
        {"test": ["body", "later"], "body": ["test"], "later": ["later"]},
        domain,
        lambda node, i: i + 1 if node == "body" else i,
        boundary={"test": Interval(0, 0)},
        edge_transfer=lambda a, b, i: i.where(guards[a, b], limit) if (a, b) in guards else i,
        **options,
    )


def test_a_loop_is_narrowed_before_the_next_one_sees_it():
    flow = count_to(10**9, Intervals())
    assert flow.before == {
        "test": Interval(0, 10**9),
        "body": Interval(0, 10**9 - 1),
        "later": Interval.of(10**9),
    }
    assert flow.visits < 20


def test_thresholds_and_delay_each_keep_a_bound_without_narrowing():
    assert count_to(9, Intervals(), narrowing=False).before["test"] == Interval(0)
    assert count_to(9, Intervals([5, 20]), narrowing=False).before["test"] == Interval(0, 20)
    assert count_to(9, Intervals(), narrowing=False, widening_delay=9).before["test"] == Interval(0, 9)
    assert count_to(9, Intervals(), narrowing=False, widening_delay=8).before["test"] == Interval(0)


def test_sixteen_nested_loops_keep_every_counter_in_polynomial_time():
    depth, ranges = 16, lattice.MapLattice(Intervals())

    def transfer(node, facts):
        return ranges.set(facts, node[1], ranges.get(facts, node[1]) + 1) if node[0] == "latch" else facts

    def edge_transfer(source, target, facts):
        if source[0] == "head":
            stays = target != "exit" and target[1] >= source[1]
            counter = ranges.get(facts, source[1]).where("<" if stays else ">=", 10)
            facts = ranges.set(facts, source[1], counter) if counter else ranges.bottom()
        enters = target[0] == "head" and source[0] != "latch" and (facts or source == "entry")
        return ranges.set(facts, target[1], Interval(0, 0)) if enters else facts

    flow = solve_dense(nest(depth), ranges, transfer, edge_transfer=edge_transfer)
    assert flow.before["latch", depth - 1] == dict.fromkeys(range(depth), Interval(0, 9))
    assert flow.visits < 10 * depth**2


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_widened_solutions_are_sound_on_any_graph(direction):
    for rng in seeded(200):
        graph = random_graph(rng)
        steps = {n: (rng.randint(-2, 2), rng.randint(-2, 3), Interval(high=rng.randrange(99))) for n in graph}
        flow = solve_dense(
            graph,
            Intervals(rng.sample(range(-50, 50), 2)),
            lambda n, x, steps=steps: (x * steps[n][0] + steps[n][1]) & steps[n][2],
            boundary={0: Interval(0, 1)},
            direction=direction,
            widening_delay=rng.randrange(3),
        )
        assert lattice.verify(flow) == []


def failure(graph, domain, step, **options):
    """The error from a transfer that is faulty at node 0, and the most visits that any node had."""
    visits = Counter()

    def transfer(node, fact):
        visits[node] += 1
        return fact if node else step(fact)

    with pytest.raises(ConvergenceError) as caught:
        solve_dense(graph, domain, transfer, **options)
    return caught.value, max(visits.values())


@pytest.mark.parametrize("step", [lambda fact: fact ^ 1, lambda fact: 2 if fact == 1 else 1])
def test_a_transfer_that_is_not_monotone_is_stopped_within_a_few_rounds(step):
    error, rounds = failure(ring(1000), Bits(), step)
    assert (error.node, rounds < 25) == (0, True)
    assert "not monotone" in str(error)


def test_an_endless_chain_is_stopped_and_its_last_values_are_shown():
    error, rounds = failure({**{n: [n + 1] for n in range(1, 999)}, 0: [0, 1]}, Naturals(), lambda n: n + 1)
    assert (error.node, error.values[1] - error.values[0]) == (0, 1)
    assert 10_000 < rounds < 10_010
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_the_bound_follows_height_or_max_visits():
    short = type("Short", (Naturals,), {"height": lambda self: 5})()
    error, rounds = failure(ring(50), short, lambda n: n + 1)
    assert "`height` of 5" in str(error) and rounds < 12
    error, rounds = failure(ring(50), Naturals(), lambda n: n + 1, max_visits=200)
    assert error.bound == 200 and rounds < 9
    assert (
        solve_dense(ring(1), Naturals(), lambda _, n: min(n + 1, 11_000), max_visits=12_000).after[0]
        == 11_000
    )


def test_a_widening_that_never_ends_is_stopped_and_huge_values_are_cut_short():
    error, _ = failure(ring(1), WideningBits(), lambda fact: fact << 3 | 1)
    assert len(str(error)) < 700
