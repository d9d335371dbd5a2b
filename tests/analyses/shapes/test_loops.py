"""Merges and loops: what survives them, and what solving them costs."""

import itertools

import pytest

import lattice
from analyses.shapes import Fact, ShapeRules
from analyses.shapes.engine import merges
from analyses.shapes.facts import DEAD
from graph import Builder
from tests.analyses.shapes.graphs import (
    codes,
    coin,
    cond,
    functional_loop,
    grow,
    infer,
    loop,
    shape,
    with_inputs,
)


def test_a_merge_keeps_equal_axes_and_names_the_rest():
    b, x = with_inputs(x=["n", 3])
    merged = cond(b, coin(b), x, lambda t: grow(b, t, 1), lambda t: t)
    total = b.op("AddV2", merged, merged)
    result = infer(b)
    rows, columns = shape(result, merged)
    assert rows == "n"
    assert result.symbols[columns] == (merged.name, 1, "merge")
    assert shape(result, total) == [rows, columns]


def test_a_constant_predicate_kills_the_other_side_and_lets_values_through():
    b, _ = with_inputs(x=[])
    false, true = b.node("Switch", b.constant([2, 3]), b.constant(True))
    gated = b.op("Fill", b.constant([4]), 0, after=[b.op("Identity", false)])
    merged = b.op("Merge", [gated, true])
    result = infer(b)
    assert result.tensors[false.name].dead
    assert result.tensors[gated.name].dead
    assert result.tensors[merged.name].value == (2, 3)


def test_a_size_taken_in_a_loop_does_not_keep_its_first_value():
    b, x = with_inputs(x=[2, 3])
    filled = []

    def body(m):
        filled.append(b.op("Fill", b.op("Pack", [b.op("Size", m)]), 0.0))
        return [grow(b, m, 0)]

    (out,) = loop(b, [x], body)
    result = infer(b)
    assert shape(result, filled[0]) == ["3 * Merge_0"]
    assert shape(result, out) == ["Exit_0", 3]


def test_a_constant_enters_a_loop_but_a_rank_taken_there_does_not_keep_its_first_value():
    b, x = with_inputs(x=[2])
    inside = []

    def body(m, sizes):
        inside.extend([b.op("Rank", m), b.op("Fill", sizes, 0.0)])
        return [b.op("ExpandDims", m, 0), sizes]

    loop(b, [x, b.constant([2, 3])], body)
    result = infer(b)
    assert result.tensors[inside[0].name].value is None
    assert shape(result, inside[1]) == [2, 3]


def test_a_rank_that_grows_is_unknown():
    b, x = with_inputs(x=[2])
    (out,) = loop(b, [x], lambda t: [b.op("ExpandDims", t, 0)])
    assert shape(infer(b), out) is None


def test_a_back_edge_that_only_matched_the_first_entry_is_checked_again():
    b, x = with_inputs(x=[3])
    inner = []

    def outer(t):
        inner.extend(
            loop(b, [t], lambda u: [b.op("Fill", b.constant([3]), 0.0, after=[b.op("Identity", u)])])
        )
        return [grow(b, t, 0)]

    loop(b, [x], outer)
    result = infer(b)
    assert result.symbols[shape(result, inner[0])[0]].tensor == inner[0].name


def nest_v1(b, x, depth):
    def body(t):
        return [grow(b, t if depth == 1 else nest_v1(b, t, depth - 1), 1)]

    return loop(b, [x], body)[0]


def nest_functional(b, x, depth):
    def body(f, t):
        return grow(f, t if depth == 1 else nest_functional(f, t, depth - 1), 1)

    return functional_loop(b, x, f"loop{depth}", body)


@pytest.mark.parametrize("nest", [nest_v1, nest_functional])
def test_an_axis_that_only_the_outer_loop_changes_survives_16_loops(nest):
    b, x = with_inputs(x=[2, 3, "n"])
    seen = []

    def outer(t):
        seen.extend([t, nest(b, t, 15)])
        return [grow(b, seen[1], 0)]

    loop(b, [x], outer)
    result = infer(b)
    before, after = (shape(result, tensor) for tensor in seen)
    assert isinstance(before[0], str)
    assert (after[0], after[2]) == (before[0], "n")
    assert after[1] != before[1]
    assert result.stats.visits < 5 * result.stats.nodes
    assert result.stats.visits <= result.stats.bound


def test_the_bound_follows_the_real_rank():
    b, x = with_inputs(x=[2] * 12)
    (out,) = loop(b, [x], lambda t: [grow(b, b.op("Transpose", t, [*range(1, 12), 0]), 0)])
    result = infer(b)
    assert all(isinstance(axis, str) for axis in shape(result, out))
    assert 4 * 12 < result.stats.visits <= result.stats.bound


def test_an_acyclic_graph_costs_one_visit_a_node():
    b, x = with_inputs(x=["n", "m"])
    b.op("MatMul", b.op("Relu", x), b.weight("float32", [3, 4]))
    assert infer(b).stats == (4, 4, 4)


def test_a_rule_that_never_repeats_itself_is_widened():
    b, x = with_inputs(x=[1])
    (out,) = loop(b, [x], lambda t: [b.op("Restless", t, outputs=["float32"])])
    rules, sizes = ShapeRules(), itertools.count(2)
    rules.register("Restless")(lambda call: (next(sizes),))
    assert shape(infer(b, rules=rules), out) == ["Exit_0"]


def test_a_faulty_transfer_is_stopped_by_the_bound(monkeypatch):
    b, x = with_inputs(x=[1])
    loop(b, [x], lambda t: [t])
    sizes = itertools.count()
    monkeypatch.setattr(merges.LoopHead, "visit", lambda *_: Fact("float32", [next(sizes)]))
    with pytest.raises(lattice.ConvergenceError, match="keeps changing"):
        infer(b)


def test_an_error_in_a_loop_does_not_erase_itself():
    b, x = with_inputs(x=["n", 4])
    (out,) = loop(b, [x], lambda t: [b.op("MatMul", t, b.weight("float32", [5, 4]), name="bad")])
    result = infer(b)
    assert codes(result) == [("error", "shape-mismatch", "bad")]
    assert shape(result, "bad:0") is None
    assert shape(result, out) == ["n", 4]


def test_a_functional_loop_is_not_taken_to_keep_its_shapes():
    b, x = with_inputs(x=["n", 4])
    out = functional_loop(b, x, "while", lambda f, t: grow(f, t, 0))
    result = infer(b)
    rows, columns = shape(result, out)
    assert (result.symbols[rows].kind, columns) == ("merge", 4)
    (inside,) = result.bodies("while")["body"].outputs("ConcatV2")
    assert str(inside.shape[0]).startswith("2 * ")


def test_a_loop_that_may_not_run_is_live_even_if_its_body_never_ends():
    b = Builder(domain="ai.onnx", version=18)
    x, body = b.input("x", "float32", [2]), b.region()
    _, going, carried = body.input("i", "int64"), body.input("going", "bool"), body.input("y", "float32")
    body.returns(going, body.op("Endless", carried))
    out = b.op("Loop", b.input("trips", "int64", []), None, x, body=body)
    rules = ShapeRules()
    rules.register("Endless")(lambda call: DEAD)
    assert shape(infer(b, rules=rules), out) == [2]
