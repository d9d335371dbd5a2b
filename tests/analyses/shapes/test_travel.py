"""Sizes, conditions, facts and results of shapes keep their equalities through pickle and deepcopy."""

import random

import pytest

import lattice
from analyses.shapes import Fact, ShapeRules, symbol, unknown
from analyses.shapes.algebra import at_most, equals
from analyses.shapes.problem import Problem
from tests.analyses.shapes.graphs import infer, with_inputs
from tests.analyses.shapes.test_proofs import random_condition, random_size
from tests.analyses.shapes.test_result_proofs import decoder, filtered
from tests.travel import TRIPS, elsewhere, unpickled


@pytest.mark.parametrize("trip", TRIPS)
def test_sizes_conditions_and_facts(trip):
    rng, n = random.Random(0), symbol("n")
    sizes = [*(random_size(rng, 3) for _ in range(100)), unknown(0, n), unknown() + 2 * unknown(1, 5)]
    conditions = [random_condition(rng) & random_condition(rng) for _ in range(20)]
    for value in (*sizes, *conditions, equals(n, n), at_most(n, 4), Fact("int32", (1,), sizes[-1:])):
        assert trip(value) == value


def test_sizes_come_back_from_another_process():
    sizes = [symbol("n", 0, 9) // 2 + symbol("m"), unknown(0, 7), filtered().symbol("kept_0")]
    assert elsewhere(tuple, [sizes]) == [tuple(sizes)]


def test_a_result_from_another_process_is_like_one_from_here():
    (plain,) = elsewhere(filtered, ["Abs"])
    assert dict(plain.tensors) == dict(filtered("Abs").tensors) != dict(filtered("Neg").tensors)


@pytest.mark.parametrize("trip", TRIPS)
def test_a_result_answers_without_being_solved_again(trip, monkeypatch):
    result = decoder()
    copy, report = trip(result), result.to_json()
    with monkeypatch.context() as patch:
        patch.delattr(Problem, "solve_for")
        assert copy.to_json() == report and dict(copy.all_tensors) == dict(result.all_tensors)
        assert copy.proves(at_most(result.symbol("past") + copy.symbol("seq"), 48))
        assert copy.unmet({"seq": 49, "past": 0}) == ("past + seq <= 48",) and repr(copy) == repr(result)
    assert str(copy.explain("rows:0")) == str(result.explain("rows:0"))
    assert not lattice.verify(copy)


def test_the_facts_travel_without_a_rule_that_cannot():
    rules = ShapeRules()
    rules.register("Own")(lambda call: (2 * call.shape(0)[0],))
    b, x = with_inputs(x=["n"])
    b.op("Own", x, name="own")
    copy = unpickled(infer(b, rules=rules))
    assert copy.tensors["own:0"].shape == (2 * symbol("n"),)
    with pytest.raises(RuntimeError, match="needs the custom shape rules"):
        copy.explain("own:0")
