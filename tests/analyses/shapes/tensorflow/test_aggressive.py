"""Aggressive mode: evaluation of small ops, and recorded annotations."""

import numpy as np
import pytest

import analyses
import graph
from tests.oracle.tensorflow_harness import check, tf, v1

raw = tf.raw_ops


def quantized(op):
    x, y = (tf.constant(np.array(codes).astype(tf.quint8.as_numpy_dtype)) for codes in ([3, 200], [9, 77]))
    return op(x=x, y=y, min_x=0.0, max_x=255.0, min_y=0.0, max_y=255.0).z


EVALUATED = {
    "root": (lambda: tf.sqrt([4.0, 2.25]), [2.0, 1.5]),
    "sign_of_zero": (lambda: tf.sign([0.0, -2.0]), [0.0, -1.0]),
    "half_to_even": (lambda: tf.round([0.5, 1.5, 2.5]), [0.0, 2.0, 2.0]),
    "overflow": (lambda: tf.constant([100], "int8") * 3, [44]),
    "rounding": (lambda: tf.constant(2048, "float16") + 1, 2048.0),
    "float_floor_division": (lambda: tf.constant(1.0) // 0.1, 10.0),
    "float_modulo": (lambda: tf.constant(-7.5) % 2.0, 0.5),
    "squared_difference": (lambda: tf.math.squared_difference([1, 9], 4), [9, 25]),
    "three_floats": (lambda: tf.add_n([1.5, 2.0, 4.25]), 7.75),
    "order_matters": (lambda: tf.add_n([1e8, 1.0, -1e8]), None),
    "product": (lambda: tf.reduce_prod([1.5, 2.0, 3.0]), 9.0),
    "mean": (lambda: tf.reduce_mean([[-1, -2], [3, 4]], 1), [-1, 3]),
    "shift": (lambda: tf.bitwise.left_shift([1, 3], 31), [-(2**31)] * 2),
    "arg_max": (lambda: tf.argmax([[1, 5], [7, 2]], 1), [1, 0]),
    "top_k": (lambda: tf.math.top_k([3, 9, 3], 2).indices, [1, 0]),
    "matmul": (lambda: tf.matmul([[1, 2]], [[3, 4], [5, 6]], transpose_b=True), [[11, 17]]),
    "scatter": (lambda: tf.tensor_scatter_nd_update([1, 2, 3], [[2]], [7]), [1, 2, 7]),
    "segments": (lambda: tf.math.unsorted_segment_sum([1, 2, 4], [1, 0, 1], 2), [2, 5]),
    "mirror": (lambda: tf.pad([1, 2, 3], [[2, 1]], "REFLECT"), [3, 2, 1, 2, 3, 2]),
    "quantized_product": (lambda: quantized(raw.QuantizedMul), [27, 15400]),
    "quantized_sum": (lambda: quantized(raw.QuantizedAdd), [6168, 142378]),
    "approximated": (lambda: tf.exp(1.0), None),
    "approximated_in_vectors": (lambda: tf.math.reciprocal(tf.ones([16])), None),
    "seventeen": (lambda: tf.bitwise.invert(tf.zeros([17], "int32")), [-1] * 17),
    "eighteen": (lambda: tf.bitwise.invert(tf.zeros([18], "int32")), None),
}


@pytest.mark.parametrize("case", EVALUATED)
def test_evaluation(case):
    build, value = EVALUATED[case]
    assert check(build, aggressive=True).value == value


def test_a_row_of_packed_shapes_stays_a_row():
    def build(x, y):
        return tf.stack([tf.shape(x), tf.shape(y)])[0]

    assert check(build, (2, 3), (4, 5), aggressive=True).value == [2, 3]


def annotated(build, declared, shapes, trusted=True, aggressive=True):
    """The shapes of the outputs of the node that `build` returns, and whether it is incompatible."""
    with tf.Graph().as_default() as built:
        name = build(v1.placeholder("float32", declared, "x")).op.name
    graph_def = built.as_graph_def()
    node = next(node for node in graph_def.node if node.name == name)
    node.attr["_output_shape_vector"].list.shape.extend(tf.TensorShape(shape).as_proto() for shape in shapes)
    node.attr["_same_output_for_iterations"].b = trusted
    result = analyses.infer_shapes(graph.from_proto(graph_def), aggressive=aggressive)
    return [fact.shape for fact in result.outputs(name)], name in result.incompatible_nodes


@pytest.mark.parametrize(
    ("declared", "recorded", "expected", "rejected"),
    [
        ([None, 7], [5, 7], (5, 7), False),
        (None, [5, 7], (5, 7), False),
        ([5, 7], [5, 7], (5, 7), False),
        ([5, 7], [], (5, 7), False),
        ([5, 7], [5, 8], (5, 7), True),
        ([5, 7], [5, None], (5, 7), True),
        ([5, 7], [5, 7, 1], (5, 7), True),
    ],
)
def test_annotation(declared, recorded, expected, rejected):
    assert annotated(tf.identity, declared, [recorded]) == ([expected], rejected)


def test_an_annotation_must_fit_a_symbolic_size():
    assert annotated(lambda x: tf.concat([x, x], 0), [None], [[6]]) == ([(6,)], False)
    assert annotated(lambda x: tf.concat([x, x], 0), [None], [[5]])[1]


@pytest.mark.parametrize("option", ["trusted", "aggressive"])
def test_annotations_need_both_switches(option):
    assert annotated(tf.identity, None, [[5]], **{option: False}) == ([None], False)


def test_an_annotation_serves_an_op_whose_result_is_opaque():
    assert annotated(lambda x: tf.numpy_function(abs, [x], "float32"), None, [[5]]) == ([(5,)], False)


def test_a_switch_has_one_annotation_and_a_merge_none():
    def switch(x):
        return raw.Switch(data=x, pred=v1.placeholder("bool", []))[0]

    assert annotated(switch, None, [[5]]) == ([(5,), (5,)], False)
    assert annotated(lambda x: raw.Merge(inputs=[x, x])[0], None, [[5]]) == ([None, ()], False)


def test_a_call_takes_annotations():
    assert annotated(tf.function(lambda x: x + x), None, [[5]]) == ([(5,)], False)
    assert annotated(tf.function(lambda x: x + x), [4], [[5]]) == ([(4,)], True)


def test_a_placeholder_takes_annotations():
    assert annotated(lambda x: x, [None, 7], [[5, 7]]) == ([(5, 7)], False)
    assert annotated(lambda x: x, [None, 7], [[5, 8]])[1]
