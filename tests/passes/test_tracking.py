"""Shapes that follow edits: which edits stay local, and that none leaves a stale fact."""

import numpy as np
import onnx_ir as ir
import pytest

import analyses
import graph
from analyses.shapes import ShapeRules
from monoflow import passes
from tests.oracle.onnx_ir_edits import disagreements
from tests.passes.models import insert, node, parsed, value

CHAIN = """(float[n, 6] x) => (y) <int64[2] to = {-1, 2}> {
    a = Relu(x) b = Reshape(a, to) c = Transpose(b) y = Neg(c)
}"""
LOOKUP = """(float[n] x, float[48, 4] table) => (y) <int64 zero = {0}, int64 one = {1}> {
    count = Size(x) places = Range(zero, count, one) shifted = Add(places, one) y = Gather(table, shifted)
}"""
BRANCHES = """(float[n, 3] x, bool c) => (y) {
    t = Transpose(x)
    chosen = If(c) <then_branch = a () => (p) { p = Relu(t) }, else_branch = b () => (q) { q = Neg(t) }>
    y = Abs(chosen)
}"""


class Edited:
    def __init__(self, text, is_named, functions="", **options):
        self.model, self._is_named, self._options = parsed(text, functions), is_named, options
        self.tracker = passes.ShapeTracker(self.model, **options)

    def after(self, *nodes, is_local):
        before = self.tracker.full_analyses
        shapes = self.tracker.refresh(nodes if nodes and self._is_named else None)
        assert disagreements(shapes, self.model, **self._options) == []
        assert (self.tracker.full_analyses == before) is is_local
        return shapes


@pytest.fixture(params=["scanned", "named"])
def edited(request):
    return lambda text, *more, **options: Edited(text, request.param == "named", *more, **options)


def test_a_new_fact_goes_downstream(edited):
    model = (each := edited(CHAIN)).model
    shapes = each.after(insert(model, "b", "Transpose"), is_local=True)
    assert str(shapes[value(model, "y")]) == "float32[3 * n, 2]"


def test_only_the_nodes_that_are_reached_are_evaluated(edited):
    calls, rules = [], ShapeRules("own")
    rules.update({"Step": lambda call: calls.append(call) or call.input(0)})
    steps = " ".join(f"v{i + 1} = own.Step<i = {i}>(v{i})" for i in range(50))
    each = edited(f"(float[n, 6] v0) => (v50) {{ {steps} }}", rules=rules)
    for name, op, expected in ("v10", "Relu", 0), ("v45", "Transpose", 5), ("v49", "NonZero", 1):
        calls.clear()
        each.tracker.refresh([insert(each.model, name, op)])
        assert len(calls) == expected
    assert each.tracker.full_analyses == 2


def test_a_removed_node_is_enough_to_name(edited):
    model = (each := edited(CHAIN)).model
    removed = node(model, "c")
    removed.outputs[0].replace_all_uses_with(removed.inputs[0])
    model.graph.remove(removed, safe=True)
    assert removed.outputs[0] not in each.after(removed, is_local=True)


def test_changes_in_place_are_found(edited):
    model, sizes = (each := edited(CHAIN)).model, np.array([-1, 3])
    value(model, "to").const_value = ir.tensor(sizes)
    each.after(node(model, "b"), is_local=True)
    sizes[1] = 1
    each.after(node(model, "b"), is_local=True)
    node(model, "c").attributes.add(ir.AttrInt64s("perm", [0, 1]))
    each.after(node(model, "c"), is_local=True)
    node(model, "y").op_type = "Shape"
    assert each.after(node(model, "y"), is_local=True)[value(model, "y")].shape == (2,)
    value(model, "x").shape = ir.Shape(["m", 2])
    each.after(is_local=False)
    model.opset_imports[""] = 13
    each.after(is_local=False)


def test_requires_comes_and_goes_with_its_node(edited):
    model = (each := edited(CHAIN)).model
    value(model, "to").const_value = ir.tensor([-1, 4])
    assert each.after(node(model, "b"), is_local=False).requires == ("n % 2 == 0",)
    assert each.after(insert(model, "a", "Abs"), is_local=True).requires == ("n % 2 == 0",)
    node(model, "b").op_type = "Relu"
    node(model, "b").resize_inputs(1)
    assert each.after(node(model, "b"), is_local=False).requires == ()


def test_a_check_of_indices_sees_edits_that_change_no_fact(edited):
    model = (each := edited(LOOKUP)).model
    assert each.after(insert(model, "places", "Identity"), is_local=True).requires == ("n <= 47",)
    assert each.after(insert(model, "places", "Add", "one"), is_local=False).requires == ("n <= 46",)


def test_a_check_of_indices_has_the_reach_of_a_fresh_one(edited):
    model = (each := edited(LOOKUP)).model
    for _ in range(70):
        shapes = each.tracker.refresh([insert(model, "places", "Identity")])
        assert disagreements(shapes, model) == []
    assert shapes.requires == ()


def test_subgraphs_have_facts_and_edits_that_lead_to_them_are_not_local(edited):
    model = (each := edited(BRANCHES)).model
    each.after(insert(model, "chosen", "Transpose"), is_local=True)
    each.after(insert(model, "t", "Transpose"), is_local=False)
    inner = node(model, "p")
    inner.op_type = "Transpose"
    assert str(each.after(inner, is_local=False)[inner.outputs[0]]) == "float32[3, n]"


def test_an_edit_of_a_function_is_found(edited):
    function = '<domain: "own", opset_import: ["" : 18]> F(a) => (b) { b = Relu(a) }'
    model = (each := edited("(float[n, 3] x) => (y) { y = own.F(x) }", function)).model
    ((inner,),) = model.functions.values()
    inner.op_type = "Transpose"
    assert str(each.after(inner, is_local=False)[value(model, "y")]) == "float32[3, n]"


def test_the_stored_type_of_an_op_with_no_rule_is_watched(edited):
    model = (each := edited("(float[n] x) => (y) <float[3] a> { a = own.Op(x) y = Relu(a) }")).model
    each.after(insert(model, "x", "Abs"), is_local=True)
    value(model, "a").shape = ir.Shape([5])
    assert each.after(is_local=False)[value(model, "y")].shape == (5,)


def test_a_size_that_depends_on_data_is_another_after_an_edit(edited):
    model = (each := edited("(float[n] x) => (y) { [find] a = NonZero(x) y = Neg(a) }")).model
    before = each.after(is_local=True)[value(model, "y")]
    shapes = each.after(insert(model, "x", "Relu"), is_local=True)
    assert (str(shapes[value(model, "y")]), shapes[value(model, "a")]) == (
        str(before),
        shapes[value(model, "y")],
    )
    assert shapes[value(model, "y")] != before
    (rival := insert(model, "x", "Abs")).name = "find"
    assert str(each.after(rival, is_local=False)[value(model, "y")]) != str(before)


def test_assumptions_count(edited):
    model = (each := edited(CHAIN, assume="n == 4")).model
    assert each.after(insert(model, "b", "Relu"), is_local=True)[value(model, "y")].shape == (2, 12)
    with pytest.raises(analyses.OptionError, match="'m' is not an input symbol"):
        passes.ShapeTracker(model, assume="m == 4")


@pytest.mark.parametrize(("source", "cause"), [("c", "on a cycle"), (None, "nothing defines")])
def test_a_malformed_model_raises_until_it_is_mended(edited, source, cause):
    model = (each := edited(CHAIN)).model
    first, x = node(model, "a"), value(model, "x")
    first.replace_input_with(0, value(model, source) if source else ir.Value(name="nowhere"))
    for _ in range(2):
        with pytest.raises(graph.GraphError, match=cause):
            each.after(first, is_local=False)
    first.replace_input_with(0, x)
    each.after(first, is_local=False)


def test_wrong_arguments_get_a_clear_error():
    model = parsed(CHAIN)
    with pytest.raises(TypeError, match="edited must hold nodes, not a Value"):
        passes.ShapeTracker(model).refresh([value(model, "a")])
    with pytest.raises(graph.GraphError, match=r"expected an onnx_ir\.Model"):
        passes.ShapeTracker(ir.to_proto(model))
