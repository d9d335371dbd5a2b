"""The facts about values are frozendicts wherever a user meets them, whatever they were solved with."""

import pytest
from frozendict import frozendict

import lattice
from analyses.classic import integer_ranges, propagate_constants
from graph.python import read_source
from tests.travel import TRIPS

SOURCE = "def f(p):\n    a = 1\n    while p:\n        b = a + 1\n        del a\n        a = 1\n    return a"


@pytest.mark.parametrize("analysis", [propagate_constants, integer_ranges])
def test_facts_are_frozendicts(analysis):
    (cfg,) = read_source(SOURCE)
    flow = analysis(cfg)
    last = flow.before[cfg.exit]
    assert list(last)[:2] == ["p", "a"] and last is flow.before[cfg.exit]
    assert lattice.verify(flow) == [] and lattice.to_dot(flow)
    explanation = lattice.explain(
        flow, cfg.exit, lambda fact: fact is not lattice.UNREACHABLE and "b" in fact
    )
    assert (explanation.origin, explanation.path[0][0].variable) == ("transfer", "b")
    facts = [fact for _, fact in explanation.path]
    for solution in (flow, lattice.Incremental(flow), *(trip(flow) for trip in TRIPS)):
        facts += [*solution.before.values(), *solution.after.values()]
    assert {type(fact) for fact in facts if fact is not lattice.UNREACHABLE} == {frozendict}
