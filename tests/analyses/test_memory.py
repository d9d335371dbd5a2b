"""A process keeps nothing of the graphs that it has dropped."""

import gc

import analyses
import graph
from analyses.shapes import facts
from analyses.shapes.algebra import expression, extrema
from tests.analyses.shapes.graphs import grow, loop, with_inputs


def analyse(number):
    b, x = with_inputs(x=[f"n{number}", number + 1])
    (out,) = loop(b, [x], lambda t: [grow(b, t, 0)])
    b.op("Reshape", out, [-1, number + 2])
    model = b.build()
    return analyses.infer_shapes(model).to_json(), analyses.infer_full_types(model).diagnostics


def live_objects():
    gc.collect()
    graphs = sum(isinstance(each, (graph.Graph, graph.Operator)) for each in gc.get_objects())
    return graphs, len(facts._FACTS)


def test_nothing_is_left_behind_but_caches_of_a_fixed_size():
    analyse(0)
    before = live_objects()
    for number in range(1, 60):
        analyse(number)
    assert live_objects() == before
    assert expression.floor_divide.cache_info().maxsize
    assert extrema._extremum.cache_info().maxsize
