"""`assume`, `sizes` and `must_accept`, against what Python makes of the same conditions."""

import itertools
import os
import random
import re

import pytest

from analyses import OptionError
from analyses.shapes import ShapeRules, algebra, symbol, unknown
from analyses.shapes.algebra.statements import all_of, parse_statements
from tests.analyses.shapes.graphs import codes, infer, shape, with_inputs
from tests.analyses.shapes.needs import model_that_needs

POINTS = [{"n": n, "m": m} for n, m in itertools.product(range(13), repeat=2)]


def random_size(rng, depth=2):
    if not depth or rng.random() < 0.35:
        return rng.choice(["n", "m", "n", "m", str(rng.randrange(10))])
    forms = [
        "({} + {})",
        "({} - {})",
        "min({}, {})",
        "max({}, {})",
        "({} // {k})",
        "({} % {k})",
        "({} * {k})",
    ]
    return rng.choice(forms).format(
        random_size(rng, depth - 1), random_size(rng, depth - 1), k=rng.randrange(2, 5)
    )


def random_condition(rng, depth=1):
    if depth and rng.random() < 0.5:
        form = rng.choice(["({} or {})", "({} and {})", "not ({} and {})", "not ({} or {})"])
        return form.format(random_condition(rng, depth - 1), random_condition(rng, depth - 1))
    links = (f" {rng.choice(['==', '!=', '<', '<=', '>', '>='])} {random_size(rng, 1)}" for _ in range(2))
    return random_size(rng) + "".join(itertools.islice(links, 1 + (rng.random() < 0.15)))


def where(*texts):
    code = compile(" and ".join(["True", *map("({})".format, texts)]), "conditions", "eval")
    return [point for point in POINTS if eval(code, None, point)]


def test_random_conditions():
    rng, outcomes = random.Random(1), set()
    for _ in range(int(os.environ.get("PROOF_TRIALS", "100"))):
        assumed, wanted, *needs = (random_condition(rng) for _ in range(rng.randrange(3, 5)))
        gives = f"max({random_size(rng)}, 0)"
        case = assumed, wanted, needs, gives
        try:
            result = model_that_needs(*needs, gives=gives, assume=assumed, must_accept=wanted)
        except OptionError:
            assert not where(assumed, "min(n, m) >= 1"), case
            continue
        admitted, runs = where(*result.assumes), where(*result.assumes, *needs)
        assert where(assumed, "min(n, m) >= 1") == where(*result.assumes, "min(n, m) >= 1"), case
        found = {error.code for error in result.errors}
        outcomes |= found or {"accepted"}
        if found - {"not-accepted", "acceptance-unproved"}:
            assert not runs, case
            continue
        assert where(*result.assumes, *result.requires) == runs, case
        assert [point for point in admitted[::7] if result.unmet(point)] == [
            p for p in admitted[::7] if p not in runs
        ], case
        assert all(result.required_by), case
        (length,) = result.tensors["out:0"].shape
        assert all(eval(f"{length} == {gives}", None, point) for point in runs), case
        assert found or all(point in runs for point in where(*result.assumes, wanted)), case
        for error in result.errors if found == {"not-accepted"} else ():
            point = {name: int(size) for name, size in re.findall(r"(\w)=(\d+)", error.message)}
            if len(point) == 2:
                assert all(eval(text, None, point) for text in (wanted, *result.assumes)), case
                assert not all(eval(text, None, point) for text in needs), case
    assert outcomes >= {"accepted", "not-accepted", "input-refused"}


def test_an_assumed_equality_eliminates_a_symbol():
    result = model_that_needs("m % 2 == 0", gives="m - n", assume="m == 2 * n and 1 <= n <= 9")
    assert (repr(result.tensors["out:0"].shape), result.requires) == ("(n,)", ())
    assert result.assumes == ("m >= 1", "n >= 1", "n <= 9", "m == 2 * n")
    assert result.unmet({"n": 2, "m": 5}) == ("m == 2 * n",)


def test_an_alternative_may_admit_zero():
    assert model_that_needs(assume="n == 0 or m == 1").assumes == ("m >= 1", "n == 0 or m == 1")
    assert model_that_needs(assume="n != m").assumes == ("m >= 1", "n >= 1", "n != m")


def test_a_condition_can_be_assumed_as_an_object():
    limit = algebra.at_most(symbol("n") + symbol("m"), 48)
    result = model_that_needs("n <= 64", gives="min(n + m, 50)", assume=limit)
    assert (repr(result.tensors["out:0"].shape), result.requires) == ("(m + n,)", ())


@pytest.mark.parametrize(
    "needs",
    [["n % 16 >= 13 or n <= 4", "n == m or m == 1"], ["m == 2 * n", "m % 8 == 0"], ["n * m <= 99", "n != m"]],
)
def test_what_is_required_can_be_assumed(needs):
    again = model_that_needs(*needs, assume=model_that_needs(*needs).requires)
    assert (again.requires, again.errors) == ((), ())


def test_a_model_that_cannot_run_under_the_assumptions_has_an_error():
    (error,) = model_that_needs("n <= m", assume="n > 2 * m or n == m + 1").errors
    assert error.message == "the model needs m >= n, but n > 2 * m or n == m + 1 is assumed"
    assert (error.code, error.node) == ("input-refused", "node0")


def test_sizes_fix_symbols_by_name():
    b, x, y = with_inputs(x=["past", "seq", None], y=["past + seq"])
    result = infer(b, sizes={"seq": 4, "x_2": 0})
    assert (shape(result, x), shape(result, y)) == (["past", 4, 0], ["past + 4"])
    assert result.assumes == ("past >= 1", "seq == 4", "x_2 == 0")
    assert [declared.shape for declared in result.declared_inputs.values()] == [("past", 4, 0), ("past + 4",)]


@pytest.mark.parametrize("option", [{"sizes": {"n": 48}}, {"inputs": {"x": [48, None]}}])
def test_given_sizes_are_held_against_the_requirements(option):
    refusal, *_ = model_that_needs("n + m <= 48", **option).errors
    assert (refusal.code, refusal.message) == ("input-refused", "the model needs m + n <= 48, but n is 48")
    assert not model_that_needs("n + m <= 48", assume="m >= 0", **option).errors


def test_what_is_neither_proved_nor_refuted_is_an_error():
    result = model_that_needs("n * n != 2 * m * m", must_accept="n >= 1")
    assert codes(result) == [("error", "acceptance-unproved", "node0")]


def test_must_accept_warns_when_it_names_no_size():
    assert codes(model_that_needs("n <= 4", must_accept="m == 0")) == [("warning", "nothing-to-accept", "x")]


def test_a_data_dependent_size_reports_its_bounds():
    b, x = with_inputs(x=["n", "m"])
    b.op("Picks", x, name="picks", outputs=["int64"])
    rules = ShapeRules()
    rules.register("Picks")(lambda call: (unknown(0, call.shape(0)[0] * 2), unknown(1, 9), unknown()))
    result = infer(b, rules=rules)
    bounds = [(each["low"], each["high"]) for each in result.to_json()["symbols"].values()]
    assert bounds == [(1, None), (1, None), (0, "2 * n"), (1, 9), (0, None)]
    assert tuple(result.symbols["picks_0"]) == ("picks:0", 0, "data")


@pytest.mark.parametrize(
    "text",
    ["n in (1, 2**2)", "n not in [1, 4]", "not n in {2}", "not n not in (2, 3)", "n in ()", "n < 2 or False"],
)
def test_membership_powers_and_truths_mean_what_they_do_in_python(text):
    statement = all_of(parse_statements(text))
    assert [not statement.is_false({"n": n}) for n in range(6)] == [eval(text, {"n": n}) for n in range(6)]
