"""Chains, losses and causes, and what else a result offers from Python."""

import pytest

from analyses import OptionError
from analyses.shapes.explanation.questions import explain_requirements
from analyses.shapes.result import analysis_of
from tests.analyses.shapes.graphs import coin, cond, functional_loop, grow, infer, loop, with_inputs


def chain(result, tensor, index):
    return [(step.tensor, step.part, step.size) for step in result.explain(tensor).traces[index].steps]


def losses(result):
    return [(loss.kind, loss.path[-1], cost) for loss, cost in result.losses.items()]


def convolve(b, x, name, channels):
    kernel = b.input(f"{name}_kernel", "float32", [3, 3, 8, channels])
    return b.op(
        "Relu", b.op("Conv2D", x, kernel, strides=[1, 2, 2, 1], padding="SAME", name=name), name=f"{name}_out"
    )


def test_a_chain_has_only_the_nodes_that_change_the_size():
    b, x = with_inputs(x=["n", "h", 8, 8])
    convolve(b, convolve(b, x, "a", 8), "b", 8)
    result = infer(b)
    assert chain(result, "b_out", 0) == [("x:0", "axis 0", "n")]
    assert chain(result, "b_out", 1) == [
        ("x:0", "axis 1", "h"),
        ("a:0", "axis 1", "(h + 1) // 2"),
        ("b:0", "axis 1", "(h + 3) // 4"),
    ]
    assert chain(result, "b_out", 2) == [
        ("x:0", "axis 2", "8"),
        ("a:0", "axis 2", "4"),
        ("b:0", "axis 2", "2"),
    ]
    assert chain(result, "b_out", 3) == [("b_kernel:0", "axis 3", "8")]  # not any of the other eights


def test_a_chain_leads_through_values_and_has_every_parent():
    b, x, y = with_inputs(x=["h"], y=["w"])
    b.op("Fill", b.op("Mul", b.op("Shape", x), b.op("Shape", y), name="area"), 0.0, name="out")
    assert chain(infer(b), "out", 0) == [
        ("x:0", "axis 0", "h"),
        ("y:0", "axis 0", "w"),
        ("area:0", "element 0", "h * w"),
    ]


def test_a_long_chain_needs_no_recursion_and_prints_short():
    b, x = with_inputs(x=["n"])
    for _ in range(1100):
        x = b.op("Pad", x, [[0, 1]])
    explanation = infer(b).explain(x.name)
    assert len(explanation.traces[0].steps) == 1101
    assert "1092 more steps" in str(explanation)
    assert len(str(explanation).splitlines()) == 13


def test_a_size_that_was_demanded_names_the_node():
    b, x, w = with_inputs(x=["n", "k"], w=[4, 2])
    b.op("MatMul", x, w, name="product")
    assert infer(b).explain("x").traces[1].steps[0].note == "as demanded by product"


def test_a_loss_is_blamed_on_its_first_cause():
    b, x = with_inputs(x=["n", 4])
    size = b.op("Shape", b.op("Mystery", x, name="custom"))
    b.op("Neg", b.op("Reshape", x, size), name="out")
    result = infer(b)
    assert losses(result) == [("no-rule", "custom", 4)]
    assert "--rules" in result.explain("out").traces[0].losses[0].remedy


def test_a_fed_value_is_a_loss_but_data_behind_it_is_not_its_fault():
    b, x = with_inputs(x=["n", "m"])
    size = b.op("Shape", x, name="size")
    b.op("Fill", size, 0.0)
    b.op("Neg", b.op("Unique", size, name="distinct"))
    assert losses(infer(b, feeds=["size"], assume_valid_feeds=True)) == [
        ("data", "distinct", 2),
        ("feed", "size", 1),
    ]


def test_an_input_without_a_rank():
    b, x = with_inputs(x=None)
    b.op("Neg", x)
    assert losses(infer(b)) == [("input-rank", "x", 2)]
    assert losses(infer(b, inputs={"x": ["n"]})) == []


def test_merges():
    b, x = with_inputs(x=["n"])
    either = cond(b, coin(b), x, lambda t: grow(b, t, 0), lambda t: t)
    ((loss, cost),) = infer(b).losses.items()
    assert (loss.kind, f"{loss.path[0]}:0", cost) == ("merge", either.name, 1)
    assert loss.cause.endswith("[n] and [2 * n]")


@pytest.mark.parametrize(
    ("body", "kind", "op"),
    [
        (lambda b, x: grow(b, x, 0), "merge", "Merge"),
        (lambda b, x: b.op("ExpandDims", x, 0), "merge", "Merge"),
        (lambda b, x: b.op("Identity", b.op("Mystery", x), T="float32"), "no-rule", "Mystery"),
    ],
)
def test_a_loop_has_one_loss(body, kind, op):
    b, x = with_inputs(x=["n"])
    (out,) = loop(b, [x], lambda x: [body(b, x)])
    result = infer(b)
    assert [(loss.kind, loss.op) for loss in result.losses] == [(kind, op)]
    assert result.explain(out.name).traces[0].losses == tuple(result.losses)


def test_every_tensor_in_a_body_can_be_explained():
    b, x = with_inputs(x=["n", 3])
    functional_loop(b, x, "outer", lambda f, y: functional_loop(f, y, "inner", lambda g, z: grow(g, z, 0)))
    result = infer(b)
    assert "outer > body > inner > cond > x:0" in result.all_tensors
    assert "inner > cond > x:0" in result.bodies("outer")["body"].all_tensors
    for name, fact in result.all_tensors.items():
        assert result.explain(name)[:2] == (name, fact)
    assert chain(result, "outer > body > inner > body > x", 1) == [("x:0", "axis 1", "3")]


def test_state_and_dead_tensors():
    b, x = with_inputs(x=[2])
    handle = b.op("VarHandleOp", dtype="float32", shape=[None], shared_name="v", name="v")
    b.op("ReadVariableOp", handle, dtype="float32", name="read")
    b.op("Neg", b.node("Switch", x, False, name="ways")[1], name="never")
    result = infer(b)
    assert losses(result) == [("state", "read", 1)]
    assert chain(result, "never", 0) == [("ways:1", "shape", "dead")]


def test_causes_are_the_sizes_that_clash_and_not_their_lookalikes():
    b, x, w = with_inputs(x=[16, 8], w=[16, 8])
    b.op("MatMul", b.op("Neg", x, name="left"), w)
    result = infer(b)
    assert [(t.tensor, t.part, t.steps[0].tensor) for t in result.causes(result.errors[0])] == [
        ("left:0", "axis 1", "x:0"),
        ("w:0", "axis 0", "w:0"),
    ]


def test_causes_where_two_axes_clash_in_the_same_way():
    b, x, mask = with_inputs(x=[5, 5], mask=[64, 64])
    b.op("AddV2", x, mask)
    result = infer(b)
    assert [(t.tensor, t.part) for t in result.causes(result.errors[0])] == [
        ("x:0", "axis 0"),
        ("mask:0", "axis 0"),
    ]


def test_a_requirement_leads_to_its_nodes_and_to_the_constants_behind_it():
    b, x, _ = with_inputs(x=["seq", 4], y=["m"])
    b.op("Reshape", b.op("Neg", x), b.constant([10, 4], "int32", name="traced"), name="heads")
    analysis = analysis_of(infer(b))
    ((condition, (need,)),) = found = explain_requirements(analysis)
    assert (condition, need.path) == ("seq == 10", ("heads",))
    origins = {(trace.size, trace.steps[0].tensor) for trace in need.causes}
    assert origins >= {("seq", "x:0"), ("10", "traced:0")}
    for subject in ("seq", "seq==10", "10 == seq", "seq + m < 4"):
        assert explain_requirements(analysis, subject) == found
    assert explain_requirements(analysis, "m") == ()


def test_values_are_not_blamed_for_what_sizes_decide():
    b, x = with_inputs(x=["n", 1, "m"])
    b.op("Squeeze", x, name="squeezed")
    b.op("Where", x, name="found")
    causes = {loss.path[0]: (loss.kind, loss.cause) for loss in infer(b, assume="m >= 2").losses}
    assert causes == {
        "squeezed": ("sizes", "no one formula gives the shape for all sizes of n"),
        "found": ("data", "the shape depends on the values in x:0"),
    }


def test_causes_of_a_contradiction():
    b, x, four, five = with_inputs(x=["n"], four=[4], five=[5])
    b.op("AddN", [x, four])
    b.op("AddN", [b.op("Neg", x), five])
    result = infer(b)
    assert [(t.size, t.steps[0].tensor) for t in result.causes(result.errors[0])] == [("n", "x:0")]


def test_shapes_at_given_sizes():
    b, x = with_inputs(x=["n", "m"])
    b.node("Split", 1, x, num_split=2, name="halves")
    result = infer(b)
    assert result.shapes_at({"n": 3, "m": 10})["halves:1"] == (3, 5)
    assert result.shapes_at({"m": 4})["halves:0"] == (None, 2)
    assert result.unmet({"n": 0, "m": 3}) == ("n >= 1", "m % 2 == 0")
    for sizes, cause in (({"m": 3}, "m % 2 == 0"), ({"k": 1}, "no symbol 'k'")):
        with pytest.raises(OptionError, match=cause):
            result.shapes_at(sizes)


def test_a_result_prints_short_and_names_stay_text():
    b, x = with_inputs(**{"<script>\x1b": ["n"]})
    b.op("<b>", x)
    for _ in range(100):
        x = b.op("Neg", x)
    result = infer(b)
    lines, page = repr(result).splitlines(), result._repr_html_()
    assert lines[:2] == ["Shapes of a graph: 102 tensors", "  <script>\\x1b:0  float32[n]"]
    assert lines[11].split() == ["...", "82", "more"]
    assert lines[-1] == "assumes n >= 1"
    assert "&lt;script&gt;\\x1b:0" in page
    assert "rule for &lt;b&gt;" in page
    assert not any(markup in page for markup in ("<script", "<b>", "\x1b"))
