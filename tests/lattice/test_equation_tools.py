"""`verify`, `explain` and `to_dot` on `Equations`."""

from functools import reduce
from itertools import pairwise

import pytest

from lattice import TOP, Equations, Flat, Interval, Intervals, MaySet, explain, to_dot, verify
from tests.lattice.support import Bits, random_graph, seeded, union


def check_explanations(rng):
    """Even and odd nodes belong to two analyses, which read each other."""
    graph, system = random_graph(rng), Equations()
    makers, killers = (rng.choices(list(graph), k=2) for _ in range(2))

    def equation(node):
        fact = union(analyses[other % 2](other) for other in graph[node])
        return 1 if node in makers else 0 if node in killers else fact

    analyses = [system.declare(name, Bits()).define(equation) for name in ("even", "odd")]
    for node in [node for node in graph if analyses[node % 2](node)]:
        origin, steps = explain(system, (analyses[node % 2], node))
        path = [key for (analysis, key), _ in steps if analysis is analyses[key % 2]]
        assert (origin, path[0] in makers, path[-1]) == ("transfer", True, node)
        assert len(set(path)) == len(steps) and not set(path[1:]) & {*makers, *killers}
        assert all(source in graph[reader] for source, reader in pairwise(path))
        assert all(key % 2 == node % 2 for key, _ in explain(analyses[node % 2], node).path)
    assert verify(system) == verify(analyses[0]) == []


def test_an_explanation_is_a_real_path_from_a_real_origin():
    for rng in seeded(150):
        check_explanations(rng)


def test_a_long_chain_is_explained_and_the_system_keeps_its_facts():
    system = Equations()
    chain = system.define(Bits())(lambda n: chain(n - 1) if n else 1)
    assert chain(3000) == 1
    assert explain(system, 2000) == explain(chain, 2000) == ("transfer", tuple((n, 1) for n in range(2001)))
    assert len(chain.solved()) == 3001


def test_the_origins_are_told_apart():
    system = Equations()
    counter = system.define(Intervals())(lambda key: Interval(0, 0) | counter(key) + 1)
    flat = Flat()
    toggle = system.define(flat)(lambda key: 2 if toggle(key) == 1 else 1)
    assert explain(counter, "i", lambda fact: 99 in fact) == ("widening", (("i", Interval(0)),))
    assert explain(counter, "i", lambda fact: 0 in fact).origin == "transfer"
    assert explain(counter, "i", lambda fact: True).origin == "bottom"
    assert explain(toggle, "t") == ("join", (("t", TOP),))
    with pytest.raises(ValueError, match="does not hold"):
        explain(counter, "i", lambda fact: -1 in fact)


def check_widened_explanations(rng):
    graph, system = random_graph(rng), Equations()

    def equation(node):
        reads = (analyses[other % 2](other) for other in graph[node])
        return (reduce(Interval.__or__, reads, Interval.of(node)) + node % 3).where("<", 50)

    analyses = [system.declare(name, Intervals()).define(equation) for name in ("even", "odd")]
    for node in graph:
        analysis = analyses[node % 2]
        path = explain(system, (analysis, node)).path
        assert path[-1][0] == (analysis, node) and all(each(key) == fact for (each, key), fact in path)
        assert all(source in graph[reader] for ((_, source), _), ((_, reader), _) in pairwise(path))


def test_with_widening_a_path_follows_reads_and_shows_final_facts():
    for rng in seeded(60):
        check_widened_explanations(rng)


def two_lattices():
    system, calls = Equations(), {"main": ["load"], "load": []}

    @system.define(MaySet())
    def raises(name):
        return frozenset({"OSError"} if name == "load" else ()).union(*map(raises, calls[name]))

    @system.define(Flat())
    def first_error(name):
        return min(raises(name))  # fails on bottom

    first_error("main")
    return system, raises, first_error


def test_a_path_crosses_into_another_lattice_only_for_the_system():
    system, _, first_error = two_lattices()
    assert str(explain(system, (first_error, "main"))).splitlines() == [
        "made by the transfer of (raises, 'load'): frozenset({'OSError'})",
        "  reaches (raises, 'main'): frozenset({'OSError'})",
        "  reaches (first_error, 'main'): 'OSError'",
    ]
    assert explain(first_error, "main") == ("transfer", (("main", "OSError"),))


def test_a_bare_key_must_name_one_unknown():
    system, raises, _ = two_lattices()
    assert explain(system, "load").path[0][0] == (raises, "load")
    with pytest.raises(ValueError, match="'main' is a key of raises and first_error"):
        explain(system, "main")
    with pytest.raises(ValueError, match="'save' is not in the solution"):
        explain(system, "save")
    with pytest.raises(ValueError, match="another system"):
        explain(Equations(), (raises, "main"))


def test_dot_draws_the_system_or_one_analysis():
    system, raises, _ = two_lattices()
    whole, part = to_dot(system), to_dot(raises, label=str.upper, show=len)
    assert "first_error(main)" in whole and "n1 -> n0;\n  n0 -> n2;" in whole
    assert 'n1 [label="raises(LOAD)\\l1\\l"];\n  n1 -> n0;\n}' in part and "first_error" not in part
