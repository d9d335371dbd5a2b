"""Attributes that an op's signature forbids are errors, just where TensorFlow's import refuses them."""

import pytest
from google.protobuf import text_format

import analyses
import graph
from graph.tensorflow.allowed_values import SIGNATURES_VERSION

tf = pytest.importorskip("tensorflow")

NODES = {
    "Floor of floats": ("FLOAT", "Floor", 1, "", None),
    "Floor of integers": ("INT32", "Floor", 1, "", "dtype-mismatch"),
    "Sqrt of booleans": ("BOOL", "Sqrt", 1, "", "dtype-mismatch"),
    "a shape in int64": ("FLOAT", "Shape", 1, 'attr {key: "out_type" value {type: DT_INT64}}', None),
    "a shape in int8": (
        "FLOAT",
        "Shape",
        1,
        'attr {key: "out_type" value {type: DT_INT8}}',
        "dtype-mismatch",
    ),
    "a sum of one": ("FLOAT", "AddN", 1, 'attr {key: "N" value {i: 1}}', None),
    "a layout": ("FLOAT", "BiasAdd", 2, 'attr {key: "data_format" value {s: "NDHWC"}}', "bad-attribute"),
    "an empty list": ("FLOAT", "IdentityN", 0, "", "bad-attribute"),
}


def graph_def(dtype, op, inputs, attrs, producer=SIGNATURES_VERSION):
    given = "list {}" if op == "IdentityN" else f"type: DT_{dtype}"
    text = f"""
        node {{name: "x" op: "Placeholder" attr {{key: "dtype" value {{type: DT_{dtype}}}}}}}
        node {{name: "y" op: "{op}" {'input: "x" ' * inputs} attr {{key: "T" value {{{given}}}}} {attrs}}}
        versions {{producer: {producer}}}"""
    return text_format.Parse(text, tf.compat.v1.GraphDef())


def imports(message):
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(message)
    except (ValueError, tf.errors.InvalidArgumentError):
        return False
    return True


@pytest.mark.parametrize("case", NODES)
def test_an_error_is_what_the_import_refuses(case):
    *node, code = NODES[case]
    message = graph_def(*node)
    assert imports(message) == (code is None)
    result = analyses.infer_shapes(graph.from_proto(message), outputs=["x:0"])
    assert [(error.code, error.node) for error in result.errors] == ([(code, "y")] if code else [])
    assert all(result.causes(error) == () for error in result.errors)


def test_the_facts_stand_and_the_node_is_unchecked():
    b = graph.Builder()
    result = analyses.infer_shapes(b.build(b.op("Floor", b.input("x", "int32", [3]), name="y")))
    assert result.tensors["y:0"].shape == (3,)
    assert result.unchecked[("y",)].endswith("float32, float64, found int32")


def test_a_later_tensorflow_may_allow_more():
    assert tf.version.GRAPH_DEF_VERSION >= SIGNATURES_VERSION
    later = graph_def("INT32", "Floor", 1, "", producer=SIGNATURES_VERSION + 1)
    assert not analyses.infer_shapes(graph.from_proto(later)).errors


def test_in_a_function_only_a_node_that_runs_is_an_error():
    def severities(is_returned):
        b = graph.Builder()
        body = b.function("f")
        parameter = body.input("p", "int32", [3])
        floor = body.op("Floor", parameter)
        body.returns(floor if is_returned else parameter)
        (y,) = b.call(body, b.input("x", "int32", [3]))
        return [each.severity for each in analyses.infer_shapes(b.build(y)).diagnostics]

    assert (severities(True), severities(False)) == (["error"], ["warning"])
