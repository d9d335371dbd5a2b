"""`inputs`, `assume`, `feeds` and `rules`, and how inputs' axes are named."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest

from analyses import OptionError, infer_shapes
from analyses.shapes import ShapeRules
from tests.analyses.shapes.graphs import codes, coin, cond, grow, infer, loop, shape, with_inputs


def test_axes_become_unique_identifiers():
    b, x, y = with_inputs(
        x=[None, None, "batch size", "class", "x_0"], y=["past + seq", "past", "seq", "a + b"]
    )
    result = infer(b)
    assert shape(result, x) == ["x_0_2", "x_1", "batch_size", "class_", "x_0"]
    assert shape(result, y) == ["past + seq", "past", "seq", "a_b"]
    assert "past >= 1" in result.assumes


def test_narrowing_an_input_narrows_its_name_everywhere():
    b, x, y, z = with_inputs(x=["batch", None, 3], y=["batch", "batch + 1"], z=None)
    result = infer(b, inputs={"x": [4, "h", None], "z:0": ["h", "2 * h"]})
    assert [shape(result, t) for t in (x, y, z)] == [[4, "h", 3], [4, 5], ["h", "2 * h"]]


def test_assumptions_simplify_and_are_reported():
    b, x = with_inputs(x=["h", "past"])
    half = b.op("StridedSlice", x, [0, 0], [0, 1], [2, 1], end_mask=1)
    assert shape(infer(b), half) == ["(h + 1) // 2", 1]
    result = infer(b, assume=["h % 2 == 0", "0 <= past < 9"])
    assert shape(result, half) == ["h // 2", "min(past, 1)"]
    assert result.assumes == ("h >= 1", "h % 2 == 0", "past <= 8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"y": [1]}}, "no tensor 'y'"),
        ({"inputs": {"x": [1]}}, "rank 2"),
        ({"inputs": {"x": [1, 4]}}, "it is 3"),
        ({"inputs": {"Relu": [1, 3]}}, "not an input"),
        ({"assume": ["m >= 0"]}, "'m' is not an input symbol"),
        ({"assume": ["n"]}, "cannot read"),
        ({"assume": ["5 < n < 3"]}, "no size is left"),
        ({"assume": ["n * n == 2"]}, "no size is left"),
        ({"assume": ["n in range(3)"]}, "cannot read"),
        ({"assume": ["n <= 9**9**9"]}, "cannot read"),
        ({"assume": ["n <= 2**999"]}, "cannot read"),
        ({"assume": ["__import__('os') == 1"]}, "cannot read"),
        ({"assume": ["n % 0 == 0"]}, "cannot read"),
        ({"must_accept": ["m <= 4"]}, "'m' is not an input symbol"),
        ({"sizes": {"m": 4}}, "'m' is not an input symbol"),
        ({"sizes": {"n": -1}}, "cannot be -1"),
        ({"sizes": {"n": 9}, "assume": "n <= 8"}, "no size is left"),
        ({"feeds": ["x:1"]}, "no tensor"),
        ({"outputs": ["nothing"]}, "no tensor"),
        ({"signature": "serve"}, "no signature"),
    ],
)
def test_options_that_do_not_fit(options, message):
    b, x = with_inputs(x=["n", 3])
    b.op("Relu", x)
    with pytest.raises(OptionError, match=message):
        infer(b, **options)


def test_a_fed_constant_has_no_value():
    b, _ = with_inputs(x=[])
    filled = b.op("Fill", b.constant([2, 3], name="dims"), 0.0)
    assert repr(infer(b, feeds=["dims"]).tensors["dims:0"]) == "int32[...]"
    valid = infer(b, feeds=["dims"], assume_valid_feeds=True)
    assert repr(valid.tensors["dims:0"]) == "int32[2]"
    assert shape(valid, filled) == ["Fill_0", "Fill_1"]


def test_any_port_can_be_fed():
    b, x = with_inputs(x=[2])
    merged = cond(b, coin(b), x, lambda t: t, lambda t: t)
    (looped,) = loop(b, [x], lambda t: [t])
    f = b.function("f")
    (called,) = b.call(f.returns(f.input("x", "float32")), x)
    result = infer(b, feeds=[merged.name, "Enter", called.name])
    assert [shape(result, t) for t in (merged, looped, called, x)] == [None, None, None, [2]]


def test_a_fed_node_demands_nothing():
    b, x = with_inputs(x=[2, "k"])
    b.op("MatMul", x, b.weight("float32", [3, 3]), name="product")
    assert shape(infer(b, feeds=["product"]), x) == [2, "k"]


def test_an_op_without_a_rule_warns_once_and_a_rule_fills_the_gap():
    b, x = with_inputs(x=["n"])
    out = b.op("Twice", b.op("Twice", x, name="first", outputs=["float32"]), outputs=["float32"])
    assert codes(infer(b)) == [("warning", "no-rule", "first")]
    rules = ShapeRules()
    rules.register("Twice")(lambda call: (2 * call.shape(0, 1)[0],))
    assert shape(infer(b, rules=rules), out) == ["4 * n"]
    assert shape(infer(b), out) is None


def test_a_rule_that_raises_is_reported():
    b, x = with_inputs(x=[])
    b.op("Broken", x, name="node")
    rules = ShapeRules()
    rules.register("Broken")(lambda call: (call.shape(0)[3],))
    assert codes(infer(b, rules=rules)) == [("warning", "rule-failed", "node")]


def test_threads_agree():
    b, x = with_inputs(x=["n", "m"])
    for axis in [0, 1] * 40:
        (x,) = loop(b, [x], lambda t, axis=axis: [grow(b, t, axis)])
    graph = b.build()
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: infer_shapes(graph), range(8))
    assert all(other.tensors == first.tensors for other in others)


def test_tensors_is_a_mapping_that_hides_omitted_outputs():
    b, _, _ = with_inputs(x=[1], y=[2])
    model = b.build()
    for names, visible in [(["x", "y"], {"x": (1,), "y": (2,)}), (["", "y"], {"y": (2,)})]:
        tensors = infer_shapes(dataclasses.replace(model, tensor_names=names)).tensors
        assert {name: fact.shape for name, fact in tensors.items()} == visible
        assert list(tensors.values()) == [tensors[name] for name in visible]
        assert (len(tensors), "" in tensors, tensors == dict(tensors)) == (len(visible), False, True)
