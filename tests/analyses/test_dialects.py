"""Another IR's control flow and state: through the builder, through a dialect, and with neither."""

import pytest

import analyses
import lattice
from analyses import Dialect, dialects, infer_full_types, infer_shapes
from analyses.shapes import Fact, ShapeRules, require, symbol
from analyses.shapes.algebra import at_most
from graph import Builder, GraphError
from tests.analyses.shapes.graphs import codes, shape

RULES = ShapeRules("toy")
RULES.update(
    {
        "append": lambda call: call.delegate("Concat", domain="ai.onnx", axis=0),
        "dot": lambda call: call.delegate("MatMul", domain="tensorflow"),
        "coin": lambda call: Fact("bool", ()),
        "phi scale": lambda call: call.like(0),
        "run": lambda call: Fact("float32", (7,)),
        "fixed": lambda call: Fact("float32", (2, 4)),
    }
)


def toy(**shapes):
    b = Builder(domain="toy")
    return b, *(b.input(name, "float32", axes) for name, axes in shapes.items())


def region(b, build, parameters=0):
    inner = b.region()
    results = build(inner, *[inner.input(f"p{index}") for index in range(parameters)])
    return inner.returns(*results)


def infer(b, ops=None):
    result = infer_shapes(b.build(), rules=RULES, dialect=ops and Dialect("toy", ops))
    assert lattice.verify(result) == []
    return result


def coin(r, *_):
    return [r.op("coin")]


@pytest.mark.parametrize(
    ("domain", "concat"), [("toy", "append"), ("ai.onnx", "Concat"), ("tensorflow", "ConcatV2")]
)
def test_cond_and_loop_work_in_any_domain(domain, concat):
    b = Builder(domain=domain)
    x, flag = b.input("x", "float32", ["n", 4]), b.input("flag", "bool", [])

    def double(r, tensor=x):
        return [
            r.op(concat, [tensor, tensor], 0)
            if domain == "tensorflow"
            else r.op(concat, tensor, tensor, axis=0)
        ]

    (chosen,) = b.cond(flag, region(b, double), region(b, lambda r: [x]))
    (known,) = b.cond(b.constant(True), region(b, double), region(b, lambda r: [x]))
    grown, same = b.loop(
        [x, x], region(b, lambda r, *_: [flag], 2), region(b, lambda r, p, q: [*double(r, p), q], 2)
    )
    result = infer(b)
    assert [shape(result, each) for each in (chosen, known, grown, same)] == [
        ["cond_0", 4],
        ["2 * n", 4],
        ["loop_0", 4],
        ["n", 4],
    ]
    assert result.diagnostics == ()
    assert str(infer_full_types(b.build()).tensors[same.name]) == "TENSOR[FLOAT]"


def test_errors_in_and_after_a_loop_are_found_and_its_demands_stay_inside():
    b, x, w, bad = toy(x=["n", "k"], w=[4, 4], bad=[5, 5])
    step = region(b, lambda r, p: [r.op("dot", r.op("dot", x, w), bad, name="inside")], 1)
    b.loop([x], region(b, coin, 1), step)
    (out,) = b.loop([w], region(b, coin, 1), region(b, lambda r, p: [r.op("dot", p, w)], 1))
    b.op("dot", out, bad, name="after")
    result = infer(b)
    assert [error.path for error in result.errors] == [("loop", "inside"), ("after",)]
    assert result.requires == ()


def test_the_builder_refuses_regions_that_do_not_fit():
    b, x = toy(x=[2])
    one, none = region(b, lambda r: [x]), region(b, lambda r: [])
    with pytest.raises(
        GraphError, match="node 'cond': the results of the second branch must number 1, found 0"
    ):
        b.cond(x, one, none)
    with pytest.raises(GraphError, match="the parameters of the test must number 1, found 0"):
        b.loop([x], one, one)
    with pytest.raises(GraphError, match="the step must be a region that has returned"):
        b.loop([], one, b.region())
    b.cond(x, one, one, name="wide")
    assert codes(infer(b)) == [("error", "shape-mismatch", "wide")]


def phi_loop(b, x, body):
    again = b.back_edge()
    state = b.op("phi", x, again)
    b.connect(again, body(state))
    return state


def test_a_cycle_that_no_dialect_explains_is_unknown_and_warned_of():
    b, x, bad = toy(x=["n", 4], bad=[5, 5])
    state = phi_loop(b, x, lambda state: b.op("append", state, x))
    b.op("dot", b.op("fixed", state), bad, name="after")
    result = infer(b)
    assert codes(result) == [("error", "shape-mismatch", "after"), ("warning", "unexplained-cycle", "phi")]
    assert shape(result, state) is None
    assert not any(fact.dead for fact in result.tensors.values())
    assert "no dialect explains" in str(result.explain("phi"))
    assert codes(infer_full_types(b.build())) == [("warning", "unexplained-cycle", "phi")]


def test_a_declared_merge_closes_a_loop():
    b, x, w, v = toy(x=["n", 4], w=["k", 4], v=[3, 3])
    state = phi_loop(b, x, lambda state: b.op("append", b.op("dot", state, w), x))
    after = b.op("scale", state)
    b.op("dot", v, after)
    result = infer(b, {"phi": dialects.merge()})
    assert result.diagnostics == ()
    assert (shape(result, state), shape(result, after)) == (["phi_0", 4], [3, 4])
    assert result.requires == ()


def test_a_phi_loop_in_a_region_hides_its_symbols():
    b, x = toy(x=["n", 4])
    (out,) = b.cond(
        b.op("coin"), *[region(b, lambda r: [phi_loop(r, x, lambda s: r.op("append", s, x))])] * 2
    )
    result = infer(b, {"phi": dialects.merge()})
    assert result.symbols[shape(result, out)[0]].tensor == out.name


def test_regions_that_no_dialect_explains_are_checked_but_demand_nothing():
    b, x, w = toy(x=["n", "k"], w=[4, 4])
    body = b.region()
    body.op("dot", body.input("p", "float32", ["rows", 3]), w, name="bad")
    out = b.op("run", body=body.returns(body.op("dot", x, w, name="fine")))
    result = infer(b)
    assert codes(result) == [("error", "shape-mismatch", "run"), ("warning", "unexplained-region", "run")]
    assert (shape(result, out), shape(result.bodies("run")["body"], "fine:0")) == ([7], ["n", 4])
    assert result.requires == ()


def test_calls_cases_and_loops_of_a_dialect():
    b, x = toy(x=["n", 4])
    twice, same = region(b, lambda r, p: [r.op("append", p, p)], 1), region(b, lambda r, p: [p], 1)
    called = b.op("invoke", x, callee=twice)
    picked = b.op("switch", b.constant(5), x, arms=[same, same, twice])
    counted = b.op("for", 1, 8, 2, x, body=region(b, lambda r, i, p: [r.op("append", p, x)], 2))
    before = region(b, lambda r, p: [r.op("coin"), r.op("fixed")], 1)
    left = b.op("while", x, before=before, then=region(b, lambda r, p: [x], 1))
    b.op("invoke", x, name="lost")
    ops = {
        "invoke": dialects.call("callee"),
        "switch": dialects.case("arms"),
        "for": dialects.for_loop("body"),
        "while": dialects.while_loop("before", "then"),
    }
    result = infer(b, ops)
    assert [shape(result, each)[0] for each in (called, picked, counted, left)] == [
        "2 * n",
        "2 * n",
        "5 * n",
        2,
    ]
    assert codes(result) == [("error", "bad-body", "lost")]


def test_copies_and_state_of_a_dialect_need_no_rule():
    b, x, y = toy(x=["n", 4], y=["n", 5])
    cell, touched = b.op("new"), b.op("new")
    for handle, value in ((cell, x), (b.op("alias", cell), y), (touched, x)):
        b.node("put", handle, value, outputs=0)
    b.op("run", touched)
    reads = [b.op("get", cell, name="get"), b.op("get", touched)]
    ops = {
        "new": dialects.allocate(),
        "put": dialects.store(),
        "get": dialects.load(),
        "alias": dialects.copy(),
    }
    result = infer(b, ops)
    assert [shape(result, each) for each in reads] == [["n", "get_1"], None]
    assert result.diagnostics == ()


def test_a_rule_adds_to_the_built_in_one():
    rules = ShapeRules("tensorflow")

    @rules.register("MatMul")
    def small(call):
        require(at_most(call.shape(1, 2)[1], 64), "the kernel has 64 columns at most")
        return call.delegate()

    rules.update({"Flipped": lambda call: call.delegate("MatMul", call.inputs[::-1], transpose_a=True)})
    rules.update({"Lost": lambda call: call.delegate("NoSuchOp")})
    b = Builder()
    x, w = b.input("x", "float32"), b.input("w", "float32", [3, "m"])
    flipped = b.op("Flipped", b.weight("float32", [3, 2]), w)
    b.op("Lost", b.op("MatMul", x, w), name="lost")
    result = infer_shapes(b.build(), rules=rules)
    assert (shape(result, x), shape(result, flipped)) == (["x_0", 3], ["m", 2])
    assert "m <= 64" in result.requires
    assert codes(result) == [("warning", "rule-failed", "lost")]


def test_an_input_takes_symbols_and_expressions():
    past, n = symbol("past", low=0), symbol("n", multiple_of=8)
    b, x, y, z = toy(x=[past + n, n], y=["2*s0", "s0 + 1"], z=["batch-size"])
    result = infer(b)
    assert result.tensors[x.name].shape == (past + n, n)
    assert (shape(result, y), shape(result, z)) == (["2 * s0", "s0 + 1"], ["batch_size"])
    assert result.assumes == ("batch_size >= 1", "n >= 8", "n % 8 == 0", "s0 >= 1")
    assert result.diagnostics == ()
    assert shape(infer_shapes(b.build(), assume="s0 == 3"), y) == [6, 4]


def test_a_dialect_takes_only_constructs():
    with pytest.raises(TypeError, match="'phi' must be given a construct"):
        analyses.Dialect("toy", {"phi": dialects.merge})
