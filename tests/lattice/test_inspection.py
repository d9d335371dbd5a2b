"""`verify`, `explain` and `to_dot`."""

import shutil
import subprocess
from functools import reduce
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import lattice
from lattice import TOP, Flat, Interval, Intervals, explain, solve_dense, solve_sparse, to_dot, verify
from tests.lattice.support import Bits, random_graph, ring, seeded, union

DIAMOND = {"if": ["a", "b"], "a": ["end"], "b": ["end"]}


def test_verify_finds_each_kind_of_broken_constraint():
    flow = solve_dense(ring(2), Bits(), lambda node, fact: fact, boundary={0: 1})
    flow.before[0] = flow.after[0] = 0
    assert [(v.node, v.cause) for v in verify(flow)] == [(0, "the boundary"), (0, "the edge with 1")]
    flow.before[0] = 1
    assert list(map(str, verify(flow))) == ["at 0, the transfer gives 1, which 0 does not cover"]


def test_verify_finds_a_transfer_that_is_no_function_of_its_arguments():
    made, system = 1, lattice.Equations()
    system.define(Bits())(lambda key: made)("x")
    facts = solve_sparse({"x": []}, Bits(), lambda value, operands: made)
    made = 2
    assert [(v.node, v.required, v.found) for v in verify(facts) + verify(system)] == [("x", 2, 1)] * 2


def check_explanations(rng):
    graph = random_graph(rng)
    makers, killers = (rng.choices(list(graph), k=2) for _ in range(2))

    def transfer(node, fact):
        return 1 if node in makers else 0 if node in killers else fact

    solutions = [
        (solve_dense(graph, Bits(), transfer), "after", False),
        (solve_dense(graph, Bits(), transfer, direction="backward"), "before", True),
        (solve_sparse(graph, Bits(), lambda value, facts: transfer(value, union(facts))), "before", True),
    ]
    for solution, at, against_edges in solutions:
        for node in filter(getattr(solution, at, solution).get, graph):
            origin, steps = explain(solution, node, at=at)
            path = [step for step, _ in steps]
            assert (origin, path[0] in makers, path[-1]) == ("transfer", True, node)
            assert len(set(path)) == len(path) and not set(path[1:]) & {*makers, *killers}
            assert all(b in graph[a] for a, b in pairwise(path[::-1] if against_edges else path))


def test_an_explanation_is_a_real_path_from_a_real_origin():
    for rng in seeded(100):
        check_explanations(rng)


def test_explanations_tell_the_origins_apart():
    def constants(**options):
        return solve_dense(DIAMOND, Flat(), lambda node, x: {"a": 1, "b": 2}.get(node, x), **options)

    assert explain(constants(), "end", at="after") == ("join", (("end", TOP),))
    assert explain(constants(), "if").origin == "bottom"
    assert explain(constants(edge_transfer=lambda a, b, x: TOP), "end").origin == "edge"
    assert (
        str(explain(constants(boundary={"if": 7}), "a"))
        == "given as the boundary of 'if': 7\n  reaches 'a': 7"
    )
    with pytest.raises(ValueError, match="does not hold at 'a'"):
        explain(constants(), "a", lambda x: x is TOP)


def test_widening_is_named_where_it_lost_a_bound():
    boundary = {0: Interval(0, 0)}
    flow = solve_dense(ring(2), Intervals(), lambda node, x: x + node, boundary=boundary)
    facts = solve_sparse(ring(2), Intervals(), lambda value, xs: xs[0] + value, boundary=boundary)
    assert explain(flow, 1, lambda x: 99 in x) == ("widening", ((0, Interval(0)), (1, Interval(0))))
    assert explain(facts, 1, lambda x: 99 in x).origin == "widening"


def test_a_sparse_explanation_follows_the_operand_that_is_to_blame():
    flat, operands = Flat(), {"phi": ["one", "two"], "sum": ["one", "phi"]}
    facts = solve_sparse(operands, flat, lambda _, xs: reduce(flat.join, xs), boundary={"one": 1, "two": 2})
    assert explain(facts, "sum") == ("transfer", (("phi", TOP), ("sum", TOP)))


def test_dot_lists_what_each_node_changes():
    flow = solve_dense(
        {"a": ["b"]}, lattice.MaySet(), lambda n, s: s - {"a"} | {n}, boundary={"a": frozenset("zy")}
    )
    assert "n1 [label=\"b\\lbefore: {'a', 'y', 'z'}\\lafter: +{'b'} -{'a'}\\l\"];\n  n0 -> n1;" in to_dot(
        flow
    )
    maps = lattice.MapLattice(Flat())
    assert "after: +{1: 1}" in to_dot(solve_dense({0: [1]}, maps, lambda n, m: maps.set(m, n, n)))
    facts = solve_sparse({"y": ["x"]}, Bits(), lambda _, xs: xs[0], boundary={"x": 5})
    assert 'n0 [label="Y\\l0b101\\l"]' in to_dot(facts, label=str.upper, show=bin) and "n1 -> n0" in to_dot(
        facts
    )


NAME = 'say "hi" \\N <b>&lt;</b> {é}\\'


def test_a_name_stays_text_in_dot():
    text = to_dot(solve_dense({NAME + "\x1b": []}, Bits(), lambda _, fact: fact))
    assert r'label="say \"hi\" \\N <b>&amp;lt;</b> {é}\\\\x1b\l' in text


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_the_name_as_it_is():
    text = to_dot(solve_dense({NAME: []}, Bits(), lambda _, fact: fact))
    svg = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True).stdout
    assert NAME in ElementTree.fromstring(svg).itertext()
