"""What nodes demand becomes a fact only where they are sure to run."""

import dataclasses

import pytest

from analyses import infer_shapes
from graph import Signature
from tests.analyses.shapes.graphs import codes, coin, cond, functional_loop, infer, loop, shape, with_inputs


def needs(b, x, columns, name=""):
    return b.op("MatMul", x, b.weight("float32", [columns, columns]), name=name)


def test_a_demand_reaches_producers_and_other_consumers():
    b, x = with_inputs(x=["n", "k"])
    other = b.op("Transpose", x, [1, 0])
    needs(b, b.op("Relu", x), 3)
    result = infer(b)
    assert (shape(result, x), shape(result, other)) == (["n", 3], [3, "n"])
    assert result.requires == ("k == 3",)


def test_a_demanded_rank_reaches_the_input():
    b, x = with_inputs(x=None)
    out = needs(b, b.op("Relu", x), 3)
    result = infer(b)
    assert shape(result, x) == shape(result, out) == ["x_0", 3]
    assert result.symbols["x_0"] == ("x:0", 0, "input")


def test_two_inputs_become_one_size():
    b, x, y = with_inputs(x=["n"], y=["m"])
    b.op("AddN", [b.op("ConcatV2", [x, x], 0), y])
    assert shape(infer(b), y) == ["2 * n"]


def test_a_data_dependent_size_gives_way_to_an_input():
    b, x, y = with_inputs(x=[9], y=["n"])
    distinct = b.op("Unique", x)
    b.op("AddN", [distinct, y])
    assert shape(infer(b), distinct) == ["n"]


@pytest.mark.parametrize(
    "maybe",
    [
        lambda b, x: cond(b, coin(b), x, lambda t: needs(b, t, 3), lambda t: t),
        lambda b, x: loop(b, [x], lambda t: [b.op("Identity", t, after=[needs(b, t, 3)])]),
        lambda b, x: functional_loop(b, x, "w", lambda f, t: f.op("Identity", t, after=[needs(f, t, 3)])),
        lambda b, x: b.op(
            "MatMul", x, b.weight("float32", [3, 3]), after=[b.op("Identity", b.op("Switch", x, coin(b)))]
        ),
    ],
)
def test_code_that_may_not_run_constrains_nothing(maybe):
    b, x = with_inputs(x=[2, "k"])
    maybe(b, x)
    result = infer(b)
    assert shape(result, x) == [2, "k"]
    assert result.requires == ()


@pytest.mark.parametrize(
    "detour",
    [
        lambda b, x: cond(b, coin(b), x, lambda t: b.op("Relu", t), lambda t: t),
        lambda b, x: loop(b, [x], lambda t: [b.op("Relu", t)])[0],
        lambda b, x: functional_loop(b, x, "w", lambda f, t: f.op("Relu", t)),
    ],
)
def test_code_after_a_conditional_or_loop_is_sure_to_run(detour):
    b, x = with_inputs(x=[2, "k"])
    needs(b, detour(b, x), 3)
    assert shape(infer(b), x) == [2, 3]


def test_only_what_the_outputs_need_is_sure_to_run():
    b, x = with_inputs(x=[2, "k"])
    needs(b, x, 3, "three")
    needs(b, x, 5, "five")
    for output, size in [("three", 3), ("five:0", 5)]:
        result = infer(b, outputs=[output])
        assert shape(result, x) == [2, size]
        assert not result.errors


def test_one_contradiction_is_one_error_that_erases_nothing_else():
    b, x, y = with_inputs(x=[2, "k"], y=[2, "j"])
    needs(b, x, 3, "three")
    five = needs(b, b.op("Relu", x), 5, "five")
    needs(b, y, 7)
    result = infer(b)
    assert codes(result) == [("error", "contradiction", "five"), ("warning", "frozen-axis", "MatMul")]
    assert "'three'" in result.errors[0].message
    assert (shape(result, y), shape(result, five)) == ([2, 7], [2, 5])


def test_contradictory_ranks_name_both_nodes():
    b, x = with_inputs(x=None)
    needs(b, x, 3, "matrix")
    b.op("MaxPool", x, ksize=[1] * 4, strides=[1] * 4, padding="SAME", name="image")
    (error,) = infer(b).errors
    assert (error.code, error.node) == ("contradiction", "image")
    assert "'matrix'" in error.message


def test_an_error_has_no_followers_but_the_analysis_goes_on():
    b, x = with_inputs(x=[2, 4])
    after = needs(b, needs(b, x, 3, "first"), 5)
    needs(b, b.op("Reshape", after, [2, 5]), 6, "second")
    assert [error.node for error in infer(b).errors] == ["first", "second"]


def test_a_demanded_range_simplifies_sizes():
    b, x = with_inputs(x=[1, "h", 9, 1])
    out = b.op("Conv2D", x, b.weight("float32", [7, 7, 1, 1]), strides=[1] * 4, padding="VALID")
    flat = b.op("Reshape", b.op("Transpose", b.op("Relu", out), [3, 2, 1, 0]), b.op("Shape", out))
    assert shape(infer(b), flat) == [1, "h - 6", 3, 1]


def test_a_signature_decides_what_runs():
    b, x, y, z = with_inputs(x=[2, "i"], y=[2, "j"], z=[2, "k"])
    uses = {"serving_default": (x, 3), "rival": (x, 5), "alone": (y, 4), "one": (z, 6), "other": (z, 7)}
    signatures = {
        key: Signature({"in": t.name}, {"out": needs(b, t, n).name}) for key, (t, n) in uses.items()
    }
    model = dataclasses.replace(b.build(), signatures=signatures)
    default, rival = infer_shapes(model), infer_shapes(model, signature="rival")
    assert [shape(default, t)[1] for t in (x, y, z)] == [3, 4, "k"]
    assert [shape(rival, t)[1] for t in (x, y, z)] == [5, "j", "k"]
    assert not default.errors


def test_the_order_of_nodes_does_not_matter():
    def report(names):
        b, *tensors = with_inputs(**{name: [None, None] for name in names})
        inputs = dict(zip(names, tensors))
        b.op("ConcatV2", [inputs["x"], inputs["y"]], 1)
        for name in names:
            needs(b, inputs["z"], 3 + "xyz".index(name), f"product_{name}")
        result = infer(b)
        return shape(result, "y:0"), result.requires, result.assumes, result.diagnostics

    assert report("xyz") == report("zyx")


def test_a_demand_in_a_branch_holds_in_that_branch_alone():
    b, x = with_inputs(x=["n", "k"])
    false, true = b.node("Switch", x, coin(b))
    inside, other = b.op("Exp", true), b.op("Exp", false)
    nested = b.op("Exp", b.op("Switch", inside, coin(b)))
    merged = b.op("Merge", [other, needs(b, b.op("Relu", true), 3)])
    result = infer(b)
    assert shape(result, true) == shape(result, inside) == shape(result, nested) == ["n", 3]
    assert shape(result, x) == shape(result, other) == ["n", "k"]
    assert shape(result, merged)[1] not in (3, "k")
    assert shape(infer(b, outputs=[nested.name]), inside) == ["n", "k"]
    assert shape(infer(b, feeds=[inside.name], assume_valid_feeds=True), nested) == ["n", "k"]


def test_a_rank_demanded_in_a_branch_stays_there():
    b, x = with_inputs(x=None)
    false, true = b.node("Switch", x, coin(b))
    needs(b, b.op("Relu", true), 3)
    result = infer(b)
    assert shape(result, true)[1:] == [3]
    assert shape(result, x) is shape(result, false) is None


@pytest.mark.parametrize(
    ("detour", "expected"),
    [
        (lambda b, x: cond(b, coin(b), x, lambda t: b.op("Relu", t), lambda t: t), ["x_0", 3]),
        (lambda b, x: loop(b, [x], lambda t: [b.op("Relu", t)])[0], ["x_0", 3]),
        (lambda b, x: functional_loop(b, x, "w", lambda f, t: f.op("Relu", t)), ["x_0", 3]),
        (lambda b, x: b.node("IdentityN", [b.constant(1), x])[1], ["x_0", 3]),
        (lambda b, x: b.node("Split", 0, x, num_split=2)[1], ["x_0", 3]),
        (lambda b, x: b.node("Unpack", x, num=2)[1], [2, "x_1", 3]),
        (lambda b, x: cond(b, coin(b), x, lambda t: b.op("ExpandDims", t, 0), lambda t: t), None),
        (lambda b, x: loop(b, [x], lambda t: [b.op("ExpandDims", t, 0)])[0], None),
    ],
)
def test_a_demanded_rank_goes_back_through_all_that_keeps_it(detour, expected):
    b, x = with_inputs(x=None)
    needs(b, detour(b, x), 3)
    assert shape(infer(b), x) == expected


def test_a_merge_with_one_live_input_tells_which():
    b, x = with_inputs(x=[2])
    _, index = b.node("Merge", list(b.node("Switch", x, True)))
    assert infer(b).tensors[index.name].value == 1


@pytest.mark.parametrize("aggressive", [False, True])
def test_the_predicate_of_a_switch_is_a_scalar(aggressive):
    b, x = with_inputs(x=[2])
    flag = b.input("flag", "bool", None)
    b.op("Switch", x, flag)
    b.op("Switch", x, b.input("flags", "bool", [2]), name="wrong")
    result = infer(b, aggressive=aggressive)
    assert shape(result, flag) == []
    assert codes(result) == [("error", "rank-mismatch", "wrong")]
