"""`symbol`, `proves` and `counterexample`, held against z3 and against trying every small size."""

import ast
import itertools
import operator
import os
import random
from functools import reduce

import pytest

from analyses import OptionError
from analyses.shapes import ShapeRules, require, symbol
from analyses.shapes.algebra import at_most, below, differs, divides, equals, maximum, minimum, select
from graph import Builder
from tests.analyses.shapes.graphs import codes, infer, with_inputs

NAMES = ("past", "seq", "h")
POINTS = [dict(zip(NAMES, sizes)) for sizes in itertools.product(range(14), range(1, 14), range(4, 25, 4))]


def decoder(rows=48, **options):
    """It needs `past + seq <= rows` and `h % 4 == 0`."""
    b, cache, tokens, state = with_inputs(cache=["past"], tokens=["seq"], state=["h"])
    past, seq = b.op("Size", cache), b.op("Size", tokens)
    positions = b.op("Range", past, b.op("AddV2", past, seq), b.constant(1, "int32"))
    b.op("Gather", b.input("table", "float32", [rows, 8]), positions, name="rows")
    b.op("Reshape", state, [-1, 4], name="heads")
    return infer(b, **{"assume": ["past >= 0"]} | options)


def filtered(*ops):
    b, x = with_inputs(x=["n"])
    b.op("Where", reduce(lambda tensor, op: b.op(op, tensor), ops, x), name="kept")
    return infer(b)


def test_a_requirement_is_proved_and_a_tighter_one_is_refuted():
    result = decoder()
    past, seq, h = map(result.symbol, NAMES)
    assert result.tensors["rows:0"].shape == (seq, 8) and result.tensors["heads:0"].shape == (h // 4, 4)
    assert result.proves("past + seq <= 48 and h % 2 == 0") and result.proves(at_most(past + seq, 48))
    assert result.counterexample("past + seq <= 48") is None
    assert not result.proves("past + seq <= 47")
    found = result.counterexample(at_most(past + seq, 47))
    assert (found["past"] + found["seq"], found["h"]) == (48, 4)
    assert result.counterexample("h <= 5000") == {"past": 0, "seq": 1, "h": 5004}
    assert decoder(assume=result.requires).requires == ()


def test_conditions_compose():
    result = decoder()
    past, seq, _ = map(result.symbol, NAMES)
    first, step = equals(past, 0), equals(seq, 1)
    assert str(first & (step | below(9, seq))) == "past == 0 and (seq == 1 or seq >= 10)"
    assert result.proves((first & step) | ~first | ~step) and not result.proves(first | step)
    assert result.counterexample(~(first & step)) == {"past": 0, "seq": 1, "h": 4}
    assert decoder(assume=first & step).tensors["rows:0"].shape == (1, 8)
    assert [select(first & step, 7, 3).evaluate({"past": 0, "seq": n}) for n in (1, 2)] == [7, 3]
    with pytest.raises(TypeError, match="write equals"):
        result.proves(past == 0)


def test_a_solved_symbol_is_its_solution():
    b, x, w = with_inputs(x=["n", "k"], w=[3, 5])
    b.op("MatMul", x, w)
    result = infer(b)
    assert result.symbol("k") == 3 and result.counterexample("n < k") == {"n": 3, "k": 3}
    with pytest.raises(OptionError, match=r"no symbol 'm' \(the model has: n, k\)"):
        result.proves("m >= 1")


def test_a_size_that_data_decide_has_its_bounds_and_no_made_up_value():
    result = filtered()
    assert result.symbol("kept_0") == result.tensors["kept:0"].shape[0]
    assert result.proves("0 <= kept_0 <= n") and not result.proves("kept_0 >= 1")
    assert result.counterexample("kept_0 >= 1") is None
    assert result.counterexample("kept_0 > n") == {"n": 1}


def test_a_model_that_always_fails_has_no_counterexample():
    b, x, w = with_inputs(x=["n", 2], w=[3, 5])
    b.op("MatMul", x, w)
    assert infer(b).counterexample("n <= 4") is None


def test_computed_sizes_of_different_graphs_do_not_mix():
    plain, rectified = filtered(), filtered("Relu")
    a, b = plain.symbol("kept_0"), rectified.symbol("kept_0")
    assert a == filtered().symbol("kept_0") and a != b
    for mix in (operator.sub, equals, maximum):
        with pytest.raises(ValueError, match="different graphs"):
            mix(a, b)
    with pytest.raises(OptionError, match="another result's"):
        plain.proves(at_most(b, 5))


def test_graphs_that_differ_only_in_a_constant_do_not_share_sizes():
    def kept(threshold):
        b, x = with_inputs(x=["n", len(threshold)])
        b.op("Where", b.op("Less", x, b.constant(threshold, "float32")), name="kept")
        return infer(b).symbol("kept_0")

    assert kept([0.5]) == kept([0.5]) != kept([0.7])
    assert kept([0.5] * 500) != kept([0.7] * 500)


def test_an_input_symbol_is_one_size_whatever_each_result_knows_of_it():
    short, long = decoder(48), decoder(64)
    assert short.symbol("seq") - long.symbol("seq") == 0 == short.symbol("seq") - symbol("seq")
    assert equals(short.symbol("seq") // 2, long.symbol("seq") // 2).holds
    assert str(symbol("h") - short.symbol("h")) == "h % 4"
    assert short.proves(at_most(symbol("seq"), 48))
    with pytest.raises(OptionError, match="another result's"):
        long.proves(at_most(short.symbol("seq") + short.symbol("past"), 60))


def with_rule(check, shape=("n", "m"), **options):
    rules, b = ShapeRules(), Builder()
    rules.register("Own", complete=True)(lambda call: (check(*call.shape(0)), call.shape(0))[1])
    b.op("Own", b.input("x", "float32", shape), name="own")
    return infer(b, rules=rules, **options)


@pytest.mark.parametrize(
    "truth",
    [
        lambda n, m: n % 8 == 0,
        lambda n, m: n == 77 and m == 2 * n,
        lambda n, m: n == 1 or n == m,
        lambda n, m: (n, 3) == (m, 3),
        lambda n, m: n in (2, 3),
        lambda n, m: n != 5,
    ],
)
def test_a_rule_that_compares_forms_draws_a_warning_and_no_error(truth):
    result = with_rule(lambda n, m: require(truth(n, m), "it must fit"))
    assert codes(result) == [("warning", "mistaken-equality", "own")]
    assert result.unchecked and not result.requires


def test_plain_booleans_keep_their_meaning():
    assert codes(with_rule(lambda n, m: require(n % 8 == 0, "it must fit"), (12, "m")))[0][0] == "error"
    assert codes(with_rule(lambda n, m: (n == 1, require(False, "never"))))[0][0] == "error"
    assert codes(with_rule(lambda n, m: require(n == 0, "empty")))[0][0] == "error"
    exact = with_rule(lambda n, m: require(n == m or (divides(8, n) & differs(m, 2)), "it must fit"))
    assert (codes(exact), exact.requires) == ([], ("m == 1 or m >= 3", "n % 8 == 0"))


def random_size(rng, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice([*NAMES, *NAMES, str(rng.randrange(4)), str(rng.randrange(50))])
    x, y, k = random_size(rng, depth - 1), random_size(rng, depth - 1), rng.randrange(2, 6)
    linear = [f"({x} + {y})", f"({x} - {y})", f"{k} * {x}", f"({x} // {k})", f"({x} % {k})"]
    return rng.choice([*linear, f"min({x}, {y})", f"max({x}, {y})", f"({x} * {y})", f"({x} // max({y}, 1))"])


def random_condition(rng, depth):
    if not depth or rng.random() < 0.4:
        return f"{random_size(rng, 2)} {rng.choice(['==', '!=', '<=', '<', '>='])} {random_size(rng, 1)}"
    x, y = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    return rng.choice([f"({x} and {y})", f"({x} or {y})", f"({x} or {y})", f"(not {x})"])


def read(text, leaves, logic, comparisons):
    """The text with other meanings for its names, its `and`, `or` and `not`, and its comparisons."""
    arithmetic = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Mod: operator.mod}
    meanings = arithmetic | logic | comparisons

    def value(node):
        match node:
            case ast.BoolOp(op, values):
                return reduce(meanings[type(op)], map(value, values))
            case ast.UnaryOp(op, operand):
                return meanings[type(op)](value(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return meanings[type(op)](value(left), value(right))
            case ast.Call(function, arguments):
                return leaves[function.id](*map(value, arguments))
        return leaves[node.id] if isinstance(node, ast.Name) else leaves["number"](node.value)

    return value(ast.parse(text, mode="eval").body)


def test_random_conditions():
    z3 = pytest.importorskip("z3")
    logic = {ast.And: operator.and_, ast.Or: operator.or_, ast.Not: operator.invert}
    orders = (ast.Eq, ast.NotEq, ast.LtE, ast.Lt, ast.GtE, ast.FloorDiv)
    in_z3 = dict(
        zip(orders, (operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.truediv))
    )
    in_ours = dict(
        zip(orders, (equals, differs, at_most, below, lambda a, b: at_most(b, a), operator.floordiv))
    )
    theirs = {name: z3.Int(name) for name in NAMES} | {"number": z3.IntVal}
    theirs |= {"min": lambda a, b: z3.If(a < b, a, b), "max": lambda a, b: z3.If(a < b, b, a)}
    result, solver, rng = decoder(12), z3.Solver(), random.Random(0)
    ours = {name: result.symbol(name) for name in NAMES} | {"number": int, "min": minimum, "max": maximum}
    solver.set(timeout=100)  # It may not end on a product of symbols. Then only the small sizes judge.
    solver.add(
        [read(text, theirs, logic, in_z3) for text in (*result.requires, *result.assumes, "past >= 0")]
    )
    accepted = [point for point in POINTS if not result.unmet(point)]
    trials, decided = int(os.environ.get("PROOF_TRIALS", "120")), 0
    for _ in range(trials):
        text = random_condition(rng, 2)
        code, composed = compile(text, "", "eval"), read(text, ours, logic, in_ours)
        truths = [eval(code, dict(point)) for point in accepted]
        assert truths[::7] == [composed.evaluate(point) for point in accepted[::7]], text
        opposite = solver.check(~read(text, theirs, logic, in_z3))
        for condition in (text, composed):
            is_proved, sizes = result.proves(condition), result.counterexample(condition)
            assert not is_proved or (all(truths) and opposite != z3.sat and sizes is None), text
            assert sizes is None or not (eval(code, dict(sizes)) or result.unmet(sizes)), text
            decided += is_proved or sizes is not None
    print(f"{decided} of {2 * trials} decided")
    assert decided >= 0.95 * 2 * trials
