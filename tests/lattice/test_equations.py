import pytest

import lattice
from lattice import BOTTOM, TOP, ConvergenceError, Equations, Flat, Interval, Intervals, demand, verify
from tests.lattice.support import Bits, Naturals, iterate, random_graph, random_transfer, seeded, union


def solve_random_system(rng):
    """Some reads happen only once an earlier one has set a bit, so dependencies appear while solving."""
    graph = random_graph(rng, 20)
    functions = {node: random_transfer(rng) for node in graph}
    gated = {node: [(1 << rng.randrange(8), rng.choice(list(graph))) for _ in range(2)] for node in graph}

    def equation(node, read):
        fact = union(map(read, graph[node]))
        return functions[node](fact | union(read(other) for bit, other in gated[node] if fact & bit))

    system = Equations()
    facts = system.define(Bits())(lambda node: equation(node, facts))
    for _ in range(3):
        expected = iterate(graph, lambda node, known: equation(node, known.get))
        assert {node: facts(node) for node in rng.sample(list(graph), len(graph))} == expected
        assert verify(system) == []
        node = rng.choice(list(graph))
        functions[node] = random_transfer(rng)
        facts.invalidate(node)


@pytest.mark.parametrize("most_nested", [0, 2, 24])
def test_agrees_with_naive_iteration_also_after_an_edit(monkeypatch, most_nested):
    monkeypatch.setattr(demand, "_MOST_NESTED", most_nested)
    for rng in seeded(150):
        solve_random_system(rng)


@pytest.mark.parametrize("most_nested", [0, 24])
def test_widened_solutions_are_sound_when_keys_depend_on_facts(monkeypatch, most_nested):
    def check(rng):
        graph, system = random_graph(rng), Equations()
        caps = {node: Interval(high=rng.randrange(99)) for node in graph}

        @system.define(Intervals())
        def ranges(node):
            fact = Interval(0, 0)
            for other in graph[node]:
                fact |= ranges(other) + 1
            return (fact | ranges(hash(fact.high) % len(graph))) & caps[node]

        assert 0 in ranges(0) and verify(system) == []

    monkeypatch.setattr(demand, "_MOST_NESTED", most_nested)
    for rng in seeded(150):
        check(rng)


def test_a_recursive_call_is_keyed_by_its_context():
    system, constants = Equations(), Flat()

    @system.define(constants)
    def factorial(n):
        if n is TOP:
            return constants.join(1, constants.apply(int.__mul__, n, factorial(TOP)))
        return n * factorial(n - 1) if n else 1

    assert (factorial(5), factorial(TOP)) == (120, TOP)
    assert factorial.solved() == {5: 120, 4: 24, 3: 6, 2: 2, 1: 1, 0: 1, TOP: TOP}


def test_cooperating_analyses_find_what_neither_would_alone():
    """x = 1; loop: if x != 1: x = 2."""
    system, constants = Equations(), Flat()

    @system.define(lattice.Finite({False: [True]}))
    def runs(block):
        return value("x") not in (BOTTOM, 1)

    @system.define(constants)
    def value(name):
        return constants.join(1, 2 if runs("then") else BOTTOM)

    assert (value("x"), runs("then")) == (1, False)


def test_a_reader_outside_a_cycle_sees_only_its_narrowed_result():
    system, seen = Equations(), []
    counter = system.define(Intervals())(lambda key: Interval(0, 0) | counter(key).where("<", 1000) + 1)
    system.define(Intervals())(lambda key: seen.append(counter(key)) or seen[-1])("i")
    assert seen == [Interval(0, 1000)]


@pytest.mark.parametrize("closed", [False, True])
def test_a_long_chain_or_ring_needs_no_deep_stack_and_few_evaluations(closed):
    size, runs = 5000, []

    @Equations().define(Bits())
    def bits(n):
        runs.append(n)
        return 1 << n % 8 | (bits((n + 1) % size) if closed or n < size else 0)

    assert bits(0) == 255
    assert len(runs) < 3 * size


def test_a_missing_prerequisite_raises_until_it_is_defined():
    system = Equations()
    sizes = system.declare("sizes", Naturals())

    @system.define(Naturals())
    def total(key):
        return sizes(key) + 1

    with pytest.raises(lattice.MissingEquationError, match=r"sizes is declared .* total\('a'\) needs it"):
        total("a")
    assert total.solved() == {}
    sizes.define(len)
    assert total("a") == 2
    with pytest.raises(ValueError, match="defined already"):
        sizes.define(len)


def test_an_error_reaches_the_caller_and_not_the_equations_between():
    @Equations().define(Naturals())
    def depth(n):
        if not n:
            raise KeyError("mine")
        try:
            return depth(n - 1)
        except KeyError:
            return 7

    for n in (1, 100):
        with pytest.raises(KeyError, match="mine"):
            depth(n)


def test_endless_facts_and_endless_keys_are_stopped():
    @Equations(max_unknowns=500).define(Naturals())
    def climb(n):
        return climb(n and n + 1) + 1

    with pytest.raises(ConvergenceError, match=r"climb\(0\) keeps changing"):
        climb(0)
    with pytest.raises(ConvergenceError, match="500 unknowns"):
        climb(1)
