"""Multiply-adds against real kernels.

On operands of ones, each multiply-add adds 1 to the result, so its sum is the count. Other ops are compared
with twins of plain products that give the same numbers.
"""

import re

import numpy as np
import pytest

import analyses
import graph
from analyses.cost import macs
from analyses.shapes.algebra import evaluate
from analyses.shapes.rule_sets import BUILT_IN
from graph import Operator
from tests.oracle.onnx_harness import MICROSOFT, ML, Model
from tests.oracle.tensorflow_runs import PLAIN, tf, v1

SIZES = {"b": [1, 3, 2], "n": [5, 4, 9], "p": [2, 7, 1]}
ONES = (1, 1)
raw = tf.raw_ops


def counts(model, *results):
    """In each run, for the nodes that the results need."""
    loaded = graph.from_proto(model.proto(results))
    cost = analyses.estimate_cost(analyses.infer_shapes(loaded, outputs=[x.name for x in results]))
    assert cost.exact["macs"], cost.caveats
    return [evaluate(cost.macs, {name: each[run] for name, each in SIZES.items()}) for run in model.runs]


def sums(result):
    return [result.samples[run].sum() for run in range(3)]


@pytest.mark.parametrize(
    ("op", "shapes", "attrs"),
    [
        ("MatMul", (["b", 1, "n", 3], ["p", 3, 2]), {}),
        ("MatMul", (["n"], ["b", "n", 2]), {}),
        ("MatMul", (["b", "n"], ["n"]), {}),
        ("Gemm", (["n", "b"], ["p", "n"]), {"transA": 1, "transB": 1}),
        ("MatMulInteger", (["b", "n"], ["n", 2]), {}),
        ("FusedMatMul", (["n", "b", "p"], ["b", "n", 2]), {"transA": 1, "transBatchA": 1}),
        ("FusedGemm", (["b", "n"], ["n", 2]), {"activation": "Relu"}),
        ("Einsum", (["b", "n", 3], ["b", 3, "p"]), {"equation": "bij, bjk -> bik"}),
        ("Einsum", (["b", 1, "n"], [1, "p", "n"]), {"equation": "...i,...i"}),
        ("Einsum", (["n"], ["p"]), {"equation": "i,j->ij"}),
        ("Conv", (["b", 4, "n", "n"], [6, 2, 2, 3]), {"group": 2, "strides": [2, 1], "dilations": [2, 1]}),
        ("ConvInteger", (["b", 2, "n"], [3, 2, 3]), {}),
        ("FusedConv", (["b", 2, "n", 4], [3, 2, 3, 3]), {"activation": "Relu"}),
        ("ConvTranspose", (["b", 4, "n"], [4, 3, 3]), {"group": 2, "strides": [2]}),
    ],
)
def test_an_onnx_product_of_ones_sums_to_its_count(op, shapes, attrs):
    model, dtype = Model(17, SIZES), "uint8" if "Integer" in op else "float32"
    operands = [model.input(shape, dtype, values=ONES) for shape in shapes]
    result = model.op(op, *operands, domain=MICROSOFT if "Fused" in op else "", **attrs)
    assert counts(model, result) == sums(result)


def test_quantised_and_classical_products_sum_to_their_counts():
    model = Model(17, SIZES)
    x, codes = model.input(["b", 32], values=ONES), model.input(["b", 2, "n"], "uint8", values=ONES)
    unit = 1.0, np.uint8(0)
    packed = np.full((3, 2, 8), 0x99, np.uint8), np.ones(6, np.float32)  # the zero point is 8
    for result in (
        model.op("MatMulNBits", x, *packed, K=32, N=3, bits=4, block_size=16, domain=MICROSOFT),
        model.op("QLinearConv", codes, *unit, np.ones((3, 2, 2), np.uint8), *unit, *unit),
        model.op("QLinearMatMul", codes, *unit, model.input(["n", 2], "uint8", values=ONES), *unit, *unit),
        model.op("LinearRegressor", x, coefficients=[1.0] * 64, targets=2, domain=ML),
    ):
        assert counts(model, result) == sums(result)


def test_padding_is_counted():
    model = Model(17, SIZES)
    x, filters = model.input(["b", 2, "n"], values=ONES), np.ones((3, 2, 3), np.float32)
    twin = model.op("Conv", model.op("Pad", x, [0, 0, 1, 0, 0, 2], 1.0), filters, strides=[2])
    assert counts(model, model.op("Conv", x, filters, pads=[1, 2], strides=[2])) == sums(twin)


def test_a_long_einsum_goes_pair_by_pair():
    model = Model(17, SIZES)
    a, b, c = model.input(["b", "n"]), model.input(["n", "p"]), model.input(["p", 2])
    fused = model.op("Einsum", a, b, c, equation="ij,jk,kl->il")
    assert_twins(model, fused, model.op("MatMul", model.op("MatMul", a, b), c))


def assert_twins(model, fused, twin):
    for run in range(3):
        np.testing.assert_allclose(
            fused.samples[run].ravel(), twin.samples[run].ravel(), rtol=2e-3, atol=2e-3
        )
    assert counts(model, fused) == counts(model, twin)


def heads(model, x, count):
    return model.op("Transpose", model.op("Reshape", x, [0, 0, count, -1]), perm=[0, 2, 1, 3])


def attend(model, query, keys, values, mask=None):
    """With a scale of 1. The heads end side by side."""
    scores = model.op("MatMul", query, model.op("Transpose", keys, perm=[0, 1, 3, 2]))
    weights = model.op("Softmax", scores if mask is None else model.op("Add", scores, mask), axis=-1)
    return model.op("Transpose", model.op("MatMul", weights, values), perm=[0, 2, 1, 3])


@pytest.mark.parametrize("op", ["Attention", "MultiHeadAttention"])
def test_attention_with_a_past_costs_what_its_twin_does(op):
    model = Model(23, SIZES)
    query, key, value = (model.input(["b", "n", 16], values=(0, 1)) for _ in range(3))
    past = [model.input(["b", 2, "p", 8], values=(0, 1)) for _ in range(2)]
    if op == "Attention":
        given, attrs = [None], {"q_num_heads": 2, "kv_num_heads": 2}
    else:
        given, attrs = [None] * 3, {"num_heads": 2, "domain": MICROSOFT}
    fused, *_ = model.op(op, query, key, value, *given, *past, scale=1.0, outputs=3, **attrs)
    caches = [model.op("Concat", old, heads(model, new, 2), axis=2) for old, new in zip(past, (key, value))]
    assert_twins(model, fused, attend(model, heads(model, query, 2), *caches))


def test_attention_with_projections_costs_what_its_twin_does():
    model, sizes = Model(17, SIZES), [8, 8, 12]
    x, weights = model.input(["b", "n", 6], values=(0, 1)), model.weights([6, 28], values=(0, 0.5))
    attrs = {"num_heads": 2, "qkv_hidden_sizes": sizes, "scale": 1.0}
    fused = model.op("Attention", x, weights, np.zeros(28, np.float32), domain=MICROSOFT, **attrs)
    parts = model.op("Split", model.op("MatMul", x, weights), sizes, axis=2, outputs=3)
    assert_twins(model, fused, attend(model, *(heads(model, part, 2) for part in parts)))


def test_grouped_attention_costs_what_its_twin_does():
    model = Model(17, SIZES)
    query, key, value = (model.input([1, "n", width], values=(0, 1)) for width in (16, 8, 8))
    length = model.op("Shape", query, start=1, end=2)
    total = model.op("Cast", length, to=6)
    lengths = model.op("Sub", total, np.int32(1)), total
    attrs = {"num_heads": 2, "kv_num_heads": 1, "scale": 1.0, "outputs": 3, "domain": MICROSOFT}
    fused, *_ = model.op("GroupQueryAttention", query, key, value, None, None, *lengths, **attrs)
    later = model.op("Trilu", model.op("Expand", -1e9, model.op("Concat", length, length, axis=0)), 1)
    twin = attend(model, heads(model, query, 2), heads(model, key, 1), heads(model, value, 1), later)
    assert_twins(model, fused, twin)


def test_a_recurrent_layer_costs_what_a_scan_of_its_cell_does():
    model = Model(17, SIZES)
    x, first = model.input(["n", "b", 3], values=(0, 1)), model.input(["b", 4], values=(0, 0))
    inward, around = model.random([4, 3], values=(0, 0.3)), model.random([4, 4], values=(0, 0.3))
    fused = model.op("RNN", x, inward[None], around[None], hidden_size=4)
    cell = model.body()
    state, row = cell.parameter(first), cell.parameter(model.op("Gather", x, 0))
    new = cell.op(
        "Tanh", cell.op("Add", cell.op("MatMul", row, inward.T), cell.op("MatMul", state, around.T))
    )
    _, twin = model.op(
        "Scan", first, x, body=cell.subgraph(new, new, ranked=True), num_scan_inputs=1, outputs=2
    )
    assert_twins(model, fused, twin)
    for op, gates in (("GRU", 3), ("LSTM", 4)):
        matrices = (np.tile(each, (2, gates, 1)) for each in (inward, around))
        layer = model.op(op, x, *matrices, hidden_size=4, direction="bidirectional")
        assert counts(model, layer) == [2 * gates * count for count in counts(model, twin)]


def test_a_token_pays_only_for_its_experts():
    """The experts are alike, and the shares of the two that are chosen add up to 1."""
    model = Model(17, SIZES)
    x, routes = model.input(["n", 4], values=(0, 1)), model.input(["n", 5])
    up, down = model.random([8, 4]), model.random([4, 8])
    experts = [np.tile(up, (5, 1, 1)), None, np.tile(down, (5, 1, 1))]
    attrs = {"k": 2, "activation_type": "identity", "normalize_routing_weights": 1}
    fused = model.op("MoE", x, routes, *experts, domain=MICROSOFT, **attrs)
    twin = model.op("Mean", *(model.op("MatMul", model.op("MatMul", x, up.T), down.T) for _ in range(2)))
    assert_twins(model, fused, twin)


def tensorflow_cost(build):
    """The count, and the result's value, for `x` of two rows of ones."""
    with tf.Graph().as_default() as built:
        x = v1.placeholder(tf.float32, [None], "x")
        result = build(lambda *shape: tf.ones([tf.size(x), *shape]))
    shapes = analyses.infer_shapes(graph.from_proto(built.as_graph_def()), outputs=[result.name])
    cost = analyses.estimate_cost(shapes)
    assert cost.exact["macs"], cost.caveats
    with v1.Session(graph=built, config=PLAIN) as session:
        return evaluate(cost.macs, {"x_0": 2}), session.run(result, {x: [1, 1]})


@pytest.mark.parametrize("operand", [None, 0, 1])
@pytest.mark.parametrize(
    ("operation", "left", "right"),
    [
        (lambda a, b: tf.matmul(a, b, transpose_a=True), [3], [2, 5]),
        (lambda a, b: tf.matmul(a, b, adjoint_a=True), [3, 4], [1, 3, 5]),
        (lambda a, b: tf.einsum("...ij,jk->...ik", a, b), [3, 4], [4, 5]),
        (lambda a, b: tf.nn.conv2d(a, b, 2, "VALID"), [7, 6, 2], [3, 2, 2, 4]),
        (lambda a, b: tf.nn.conv3d(a, b, [1] * 5, "VALID"), [3, 4, 4, 2], [2, 2, 3, 2, 3]),
        (lambda a, b: tf.nn.depthwise_conv2d(a, b, [1] * 4, "VALID"), [5, 5, 3], [2, 3, 3, 2]),
    ],
    ids=["matrix", "batch", "einsum", "conv2d", "conv3d", "depthwise"],
)
def test_a_tensorflow_product_of_ones_or_its_gradient_sums_to_its_count(operation, left, right, operand):
    with tf.Graph().as_default() as built:
        operands = [v1.placeholder(tf.float32, shape) for shape in ([2, *left], right)]
        result = operation(*operands)
        if operand is not None:
            result = tf.gradients(result, operands[operand], tf.ones(result.shape))[0]
    shapes = analyses.infer_shapes(graph.from_proto(built.as_graph_def()), outputs=[result.name])
    *_, last = (node for node in analyses.estimate_cost(shapes).nodes if node.macs)
    with v1.Session(graph=built, config=PLAIN) as session:
        assert last.macs == session.run(result, {x: np.ones(x.shape) for x in operands}).sum()


def test_a_fused_lstm_costs_what_its_twin_does():
    weights, zeros = np.random.default_rng(0).random((7, 16), np.float32), np.zeros(4, np.float32)
    fixed = {"w": weights, "wci": zeros, "wcf": zeros, "wco": zeros, "b": np.tile(zeros, 4)}

    def block(ones):
        state = {"cs_prev": ones(4), "h_prev": ones(4)}
        return raw.BlockLSTM(seq_len_max=2, x=tf.stack([ones(3)] * 3), forget_bias=0, **state, **fixed).h[1]

    def cells(ones):
        state = hidden = ones(4)
        for _ in range(2):
            cell = raw.LSTMBlockCell(x=ones(3), cs_prev=state, h_prev=hidden, forget_bias=0, **fixed)
            state, hidden = cell.cs, cell.h
        return hidden

    def twin(ones):
        state = hidden = ones(4)
        for _ in range(2):
            enter, new, keep, show = tf.split(tf.concat([ones(3), hidden], 1) @ weights, 4, 1)
            state = tf.sigmoid(keep) * state + tf.sigmoid(enter) * tf.tanh(new)
            hidden = tf.sigmoid(show) * tf.tanh(state)
        return hidden

    expected, values = tensorflow_cost(twin)
    for count, found in map(tensorflow_cost, (block, cells)):
        np.testing.assert_allclose(found, values, rtol=1e-4)
        assert count == expected


def test_no_product_with_a_shape_rule_is_taken_to_be_free():
    product = re.compile(
        r"MatMul|Gemm(?!a)|Conv|Einsum|Dot|Attention$|LSTM|GRU|RNN(?!Canon)|MoE|FFT|DFT|Solve"
    )
    ops = {
        (domain, op) for rule_set in BUILT_IN.values() for domain, op in rule_set.rules if product.search(op)
    }
    assert [op for domain, op in ops if not macs.BUILT_IN.find(Operator(op, domain))] == []
