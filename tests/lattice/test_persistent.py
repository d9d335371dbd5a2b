"""Persistent maps against frozendicts, and their lattice against `MapLattice`."""

import tracemalloc
from random import Random

import pytest
from frozendict import frozendict

import lattice
from lattice import Flat, Interval, Intervals, MapLattice, PersistentMap, PersistentMapLattice
from tests.travel import TRIPS, elsewhere

KEYS = [f"v{number}" for number in range(40)]


@pytest.mark.parametrize("seed", range(8))
def test_related_and_unrelated_maps_combine_as_frozendicts_do(seed):
    random, values = Random(seed), Intervals([0, 5])
    ours, theirs = PersistentMapLattice(values, KEYS), MapLattice(values, KEYS)
    some = {key: Interval(0, 3) for key in random.sample(KEYS, 30)}
    pairs = [
        (ours.bottom(), theirs.bottom()),
        (ours.top(), theirs.top()),
        (PersistentMap(some), frozendict(some)),
    ]
    for _ in range(400):
        (a, x), (b, y) = random.choices(pairs[-random.choice([3, 3, 12, 400]) :], k=2)
        assert (ours.leq(a, b), a == b) == (theirs.leq(x, y), x == y)
        name = random.choice(["set"] * 8 + ["join", "join", "meet", "widen", "narrow"])
        if name == "set":
            edit = random.choice(KEYS), Interval(random.randint(-3, 4), random.randint(0, 8))
            made, expected = ours.set(a, *edit), theirs.set(x, *edit)
        else:
            made, expected = getattr(ours, name)(a, b), getattr(theirs, name)(x, y)
        assert list(made.items()) == list(expected.items())
        pairs.append((made, expected))


def test_it_is_an_immutable_mapping():
    first = PersistentMap([("b", 1), ("a", None)])
    second = first.set("c", 3).set("b", 2).delete("a")
    assert (first, repr(second)) == ({"a": None, "b": 1}, "PersistentMap({'b': 2, 'c': 3})")
    assert ("a" in first, "a" in second, second.get("a"), second.get("a", 7)) == (True, False, None, 7)
    assert len({second, PersistentMap({"c": 3, "b": 2})}) == 1
    for absent in (second.delete, second.__getitem__):
        with pytest.raises(KeyError, match="a"):
            absent("a")


def numbered(variables, count):
    """Assignments in a row, of which each but the first may be skipped."""
    graph = {node: [node + 1, node + 2][: 1 + node % 2] for node in range(count)}
    return lattice.solve_dense(graph, variables, lambda node, facts: variables.set(facts, node, node))


def test_memory_grows_with_the_assignments():
    def peak(count):
        tracemalloc.start()
        numbered(PersistentMapLattice(Flat()), count)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)
    assert peak(3000) < 15 * peak(300)


def test_a_join_looks_only_at_what_was_edited():
    hashed = []

    class Key(int):
        def __hash__(self):
            hashed.append(int(self))
            return int(self)

    variables = PersistentMapLattice(Flat())
    shared = PersistentMap({Key(number): 0 for number in range(1000)}).set(Key(0), 1)
    left, right = shared.set(Key(1), 1), shared.set(Key(1000), 2)
    hashed.clear()
    assert variables.leq(left, joined := variables.join(left, right)) and not variables.leq(right, left)
    assert set(hashed) == {1, 1000}
    assert (joined[1], joined[1000]) == (lattice.TOP, 2)


@pytest.mark.parametrize("trip", TRIPS)
def test_a_long_history_does_not_travel(trip):
    variables, facts = PersistentMapLattice(Flat(), KEYS), PersistentMap()
    for number in range(50_000):
        facts = facts.set(KEYS[number % 7], number)
    assert list(trip(facts).items()) == list(facts.items())
    assert trip(variables).leq(trip(facts), trip(variables).top())


def test_a_solution_has_the_same_order_in_another_process():
    facts = PersistentMap(dict.fromkeys(KEYS, 0))
    assert elsewhere(list, [facts]) == [KEYS]
