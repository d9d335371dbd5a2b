"""What the analyses share is said once, and holds in any domain."""

import itertools
from dataclasses import replace

import pytest

import analyses
import lattice
from analyses import OptionError, infer_full_types, infer_shapes
from analyses.fulltypes import ANY, TypeRules, tensor_of
from analyses.shapes import Fact, ShapeRules
from graph import Builder, Signature, TensorType
from tests.analyses.shapes.graphs import grow, infer, loop, shape, with_inputs


def two_signatures(*titles):
    b = Builder()
    signatures = {}
    for title, size in zip(titles, (2, 3)):
        items = b.op("TensorListReserve", [size], 1, element_dtype="float32", name=f"{title}_items")
        out = b.op("Neg", b.input(title, "float32", [size]), name=f"{title}_out")
        signatures[title] = Signature({"in": f"{title}:0"}, {"output_0": out.name, "items": items.name})
    return replace(b.build(), signatures=signatures)


@pytest.mark.parametrize("signature", [None, "serving_default", "other"])
def test_a_key_is_that_of_the_chosen_signature_everywhere(signature):
    model, title = two_signatures("serving_default", "other"), signature or "serving_default"
    shapes = infer_shapes(model, signature=signature, feeds=["items"])
    assert shapes.explain("output_0").tensor == f"{title}_out:0"
    types = infer_full_types(model, signature=signature, feeds=["items"])
    assert [name for name, type_ in types.tensors.items() if type_ is ANY] == [f"{title}_items:0"]
    assert [name for name, fact in shapes.tensors.items() if fact.shape is None] == [f"{title}_items:0"]
    flow = analyses.solve(shapes, lattice.Flat(), lambda node, facts: facts[:1] or [0], boundary={"in": 1})
    assert flow.tensors[f"{title}_out:0"] == 1


def test_a_key_of_several_signatures_needs_a_choice():
    with pytest.raises(OptionError, match="'output_0' is a key of several signatures; choose one of a, b"):
        infer_shapes(two_signatures("a", "b")).explain("output_0")


def test_lists_and_optionals_have_one_layout():
    b, x = with_inputs(x=[7, 2, 3])
    filled = b.op("TensorListFromTensor", x, [2, 3])
    reserved = b.op("TensorListReserve", [2, 3], 7, element_dtype="float32")
    maybe = b.op("OptionalFromValue", [x])
    onnx = Builder(domain="ai.onnx", version=18)
    split = onnx.op("SplitToSequence", onnx.input("x", "float32", [7, 2, 3]), keepdims=0)
    stored = infer(b).annotations
    sequence = TensorType("variant", (), "sequence", TensorType("float32", (2, 3)))
    assert stored[filled.name] == stored[reserved.name] == infer(onnx).annotations[split.name] == sequence
    assert stored[maybe.name].element == TensorType("float32", (7, 2, 3))


@pytest.mark.parametrize("domain", ["toy", "flow", "tensorflow"])
def test_a_users_rule_wins_in_any_domain(domain):
    b = Builder(domain=domain)
    x = b.input("x", "float32")
    axes = b.op("Range", 0, b.op("Rank", x), 1)
    total = b.op("Sum", x, axes, keep_dims=False)
    if domain != "tensorflow":
        b.op("Sum", x, keep_dims=False)
    rules, type_rules = ShapeRules(domain), TypeRules(domain)
    rules.update({"Sum": lambda call: call.like(0), "Rank Range": lambda call: Fact("int32", (5,))})
    type_rules.update({"Sum": lambda call: call.input(0)})
    result = infer(b, rules=rules)
    assert (shape(result, total), shape(result, axes), result.diagnostics) == (None, [5], ())
    assert infer_full_types(b.build(), rules=type_rules).tensors[total.name] is tensor_of("float32")


def test_each_output_of_a_copy_is_traced_to_its_own_input():
    b, p, q, r, s = with_inputs(p=[3], q=[3], r=None, s=None)
    outputs = b.node("IdentityN", [p, q, r, s])
    result = infer(b)
    assert [step.tensor for step in result.explain(outputs[1].name).traces[0].steps] == ["q:0"]
    assert result.explain(outputs[3].name).traces[0].losses[0].path == ("s",)


def test_a_rank_travels_along_any_chain_in_linear_time():
    b, *inputs = with_inputs(x=[2, 3], **{f"x{index}": None for index in range(400)})
    for left, right in itertools.pairwise(inputs):
        b.op("ConcatV2", [left, right], 0)
    result = infer(b)
    assert [shape(result, each)[1] for each in inputs] == [3] * 401
    assert result.stats.visits < 10 * result.stats.nodes
    assert lattice.verify(result) == []


def test_a_size_travels_along_any_chain():
    """Each Squeeze has a rank only once its input's size is known, and then fixes the next input's."""
    b, *inputs = with_inputs(x=[1, 5], **{f"x{index}": [f"n{index}", 5] for index in range(30)})
    for left, right in itertools.pairwise(inputs):
        b.op("AddN", [b.op("ExpandDims", b.op("Squeeze", left), 0), right])
    assert len(infer(b).requires) == 30


def test_a_shape_solution_is_verified():
    b, x = with_inputs(x=["n", 3])
    (out,) = loop(b, [x], lambda t: [grow(b, b.op("Custom", t, outputs=["float32"], name="custom"), 0)])
    rules, width = ShapeRules(), [3]
    rules.register("Custom")(lambda call: (call.shape(0)[0], width[0]))
    result = infer(b, rules=rules)
    assert (shape(result, out), lattice.verify(result)) == (["Exit_0", 3], [])
    width[0] = 4
    assert [each.node for each in lattice.verify(result)] == ["custom:0"]
    assert lattice.verify(infer_full_types(b.build())) == []


def test_a_head_that_misses_what_comes_back_is_caught(monkeypatch):
    b, x = with_inputs(x=["n", 3])
    loop(b, [x], lambda t: [grow(b, t, 0)])
    monkeypatch.setattr(analyses.shapes.ShapeLattice, "widen", lambda self, old, new, name: old)
    assert [(each.node, str(each.required)) for each in lattice.verify(infer(b))] == [
        ("Merge:0", "float32[2 * n, 3]")
    ]


@pytest.mark.parametrize("analyse", [infer_shapes, infer_full_types])
def test_misuse_is_named(analyse):
    with pytest.raises(TypeError, match=r"the model must be a Graph, not str: use graph\.load"):
        analyse("m.onnx")
    with pytest.raises(TypeError, match=r"rules= must be a \w+Rules, not dict"):
        analyse(Builder().build(), rules={})
