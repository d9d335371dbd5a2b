"""Layers of networks, each checked against onnxruntime and against the expression that it should get."""

import numpy as np
import pytest

from tests.oracle.onnx_harness import MICROSOFT, ML, Model, analyse, check, check_error

LENGTHS = {"h": [*range(1, 14), 30, 90, 300], "n": [1, 2] * 8, "m": [3, 1, 2, 5] * 4}


def ones(*shape):
    return np.ones(shape, "float32")


def shapes_of(op, inputs, opset=19, **attributes):
    """The claimed shapes of an op's outputs. A tuple among the inputs is a graph input's shape."""
    model = Model(opset, LENGTHS)
    operands = [model.input(x) if isinstance(x, tuple) else x for x in inputs]
    made = model.op(op, *operands, **attributes)
    report = check(model)
    shapes = [report["tensors"][y.name]["shape"] for y in (made if isinstance(made, list) else [made])]
    return [[axis if is_over_inputs(axis, report) else None for axis in shape] for shape in shapes]


def is_over_inputs(axis, report):
    return report["symbols"].get(axis, {"kind": "input"})["kind"] == "input"


LINE = ("n", 1, "h")
HALVING = {"kernel_shape": [2], "strides": [2]}
ALONG_A_LINE = [
    ("Conv", [ones(1, 1, 3)], {"strides": [2], "pads": [1, 1]}, "(h + 1) // 2"),
    ("Conv", [ones(1, 1, 3)], {"dilations": [2]}, "h - 4"),
    ("Conv", [ones(1, 1, 4)], {"strides": [3], "auto_pad": "SAME_LOWER"}, "(h + 2) // 3"),
    ("ConvTranspose", [ones(1, 1, 4)], {"strides": [2], "pads": [1, 1]}, "2 * h"),
    ("ConvTranspose", [ones(1, 1, 3)], {"strides": [2], "output_padding": [1]}, "2 * h + 2"),
    ("ConvTranspose", [ones(1, 1, 3)], {"strides": [2], "auto_pad": "SAME_UPPER"}, "2 * h"),
    ("ConvTranspose", [ones(1, 1, 1)], {"strides": [2], "auto_pad": "SAME_UPPER"}, "2 * h - 1"),
    ("ConvTranspose", [ones(1, 1, 3)], {"strides": [2], "output_shape": [9]}, 9),
    ("MaxPool", [], HALVING, "max(h // 2, 1)"),
    ("MaxPool", [], HALVING | {"ceil_mode": 1}, "(h + 1) // 2"),
    ("MaxPool", [], HALVING | {"ceil_mode": 1, "pads": [1, 1]}, "h // 2 + 1"),
    ("MaxPool", [], HALVING | {"auto_pad": "SAME_UPPER", "dilations": [2]}, None),
    ("AveragePool", [], {"kernel_shape": [3], "strides": [2], "pads": [1, 1]}, "(h + 1) // 2"),
    ("LpPool", [], {"kernel_shape": [3]}, "h - 2"),
    ("GlobalAveragePool", [], {}, 1),
    ("Resize", [None, [1.0, 1.0, 1.5]], {}, "3 * h // 2"),
    ("Resize", [None, [0.7]], {"axes": [-1]}, "7 * h // 10"),
    ("Resize", [None, [1 / 300]], {"axes": [2]}, "h // 300"),
    ("Resize", [None, [300.0]], {"axes": [2]}, "300 * h"),
    ("Resize", [None, [0.123457]], {"axes": [2]}, None),
    ("Resize", [None, None, [5]], {"axes": [2], "keep_aspect_ratio_policy": "not_larger"}, 5),
    ("CenterCropPad", [[4]], {"axes": [2]}, 4),
]


@pytest.mark.parametrize(("op", "operands", "attributes", "expected"), ALONG_A_LINE)
def test_the_length_of_a_line(op, operands, attributes, expected):
    assert shapes_of(op, [LINE, *operands], **attributes) == [["n", 1, expected]]


QKV = [("n", "m", 8), ("n", "h", 4), ("n", "h", 6)]
CACHES = [("n", 2, "m", 2), ("n", 2, "m", 3)]
WHOLE_OPS = [
    ("DepthToSpace", [("n", 8, "h", 3)], {"blocksize": 2}, [["n", 2, "2 * h", 6]]),
    ("SpaceToDepth", [("n", 1, "h", 4)], {"blocksize": 2}, [["n", 4, "h // 2", 2]]),
    ("GridSample", [("n", 3, 4, 4), ("n", "h", "m", 2)], {}, [["n", 3, "h", "m"]]),
    ("Col2Im", [("n", 4, 6), [3, 3], [1, 2]], {}, [["n", 2, 3, 3]]),
    ("Resize", [(2, 4), None, None, [3, 3]], {"keep_aspect_ratio_policy": "not_larger"}, [[2, 3]]),
    ("LayerNormalization", [("n", "h", 2), ones(2)], {"outputs": 2}, [["n", "h", 2], ["n", "h", 1]]),
    ("DynamicQuantizeLinear", [("h",)], {"outputs": 3}, [["h"], [], []]),
    ("DFT", [("n", "h", 1)], {"onesided": 1}, [["n", "h // 2 + 1", 2]]),
    ("STFT", [("n", "h", 1), 2, ones(4)], {}, [["n", "h // 2 - 1", 3, 2]]),
    (
        "GRU",
        [("h", "n", 3), ones(2, 6, 3), ones(2, 6, 2)],
        {"hidden_size": 2, "direction": "bidirectional", "outputs": 2},
        [["h", 2, "n", 2], [2, "n", 2]],
    ),
    (
        "Attention",
        [*QKV, None, *CACHES],
        {"opset": 23, "q_num_heads": 4, "kv_num_heads": 2, "outputs": 4},
        [["n", "m", 12], ["n", 2, "h + m", 2], ["n", 2, "h + m", 3], ["n", 4, "m", "h + m"]],
    ),
    (
        "MultiHeadAttention",
        [("n", "m", 4), QKV[1], QKV[1], None, None, None, CACHES[0], CACHES[0]],
        {"domain": MICROSOFT, "num_heads": 2, "outputs": 3},
        [["n", "m", 4], ["n", 2, "h + m", 2], ["n", 2, "h + m", 2]],
    ),
    (
        "Attention",
        [("n", "h", 3), ones(3, 12), ones(12), None, (2, "n", 2, "m", 2)],
        {"domain": MICROSOFT, "num_heads": 2, "outputs": 2},
        [["n", "h", 4], [2, "n", 2, "h + m", 2]],
    ),
    (
        "FusedMatMul",
        [("h", "n", 3), ("m", "n", 3)],
        {"domain": MICROSOFT, "transB": 1, "transBatchA": 1, "transBatchB": 1},
        [["n", "h", "m"]],
    ),
    (
        "MatMulNBits",
        [("n", "h", 16), np.ones((3, 1, 8), "uint8"), ones(3, 1)],
        {"domain": MICROSOFT, "K": 16, "N": 3, "block_size": 16},
        [["n", "h", 3]],
    ),
    ("ArrayFeatureExtractor", [("h",), [0, 0]], {"domain": ML}, [[1, 2]]),
    ("OneHotEncoder", [("n", "h")], {"domain": ML, "cats_int64s": [0, 1, 2]}, [["n", "h", 3]]),
    (
        "LinearClassifier",
        [("h", 1)],
        {"domain": ML, "outputs": 2, "coefficients": [1.0], "intercepts": [0.0], "classlabels_ints": [0, 1]},
        [["h"], ["h", 2]],
    ),
]


@pytest.mark.parametrize(("op", "inputs", "attributes", "expected"), WHOLE_OPS)
def test_every_output(op, inputs, attributes, expected):
    assert shapes_of(op, inputs, **attributes) == expected


def test_a_chain_of_pools_is_as_short_as_one():
    model = Model(19, LENGTHS)
    x = model.input(LINE)
    for _ in range(4):
        x = model.op("MaxPool", x, **HALVING)
    assert check(model)["tensors"][x.name]["shape"] == ["n", 1, "max(h // 16, 1)"]


@pytest.mark.parametrize(
    "scale", [0.1, 0.3, 0.6, 0.7, 0.9, 1.1, 1.3, 1.7, 2.3, 1 / 3, 2 / 3, 5 / 7, 127 / 100]
)
def test_a_claimed_scale_survives_float32(scale):
    model = Model(19, {"h": [1]})
    y = model.op("Resize", model.input(["h"]), None, [scale])
    report = analyse(model)
    (claim,) = report["tensors"][y.name]["shape"]
    lengths = np.arange(1, 2**16)
    computed = (lengths.astype("float32") * np.float32(scale)).astype(int)
    assert not is_over_inputs(claim, report) or (eval(claim, {"h": lengths}) == computed).all()


def test_a_grouped_cache_grows_to_the_total_length():
    model = Model(21, {"new": [1, 3, 1], "past": [4, 0, 7]})
    query, key, cache = (model.input(x) for x in ([1, "new", 16], [1, "new", 8], [1, 1, "past", 8]))
    lengths = [model.op("Shape", x, start=-2, end=-1) for x in (query, cache)]
    total = model.op("Cast", model.op("Add", *lengths), to=6)
    operands = [query, key, key, cache, cache, model.op("Sub", total, np.int32(1)), total]
    made = model.op(
        "GroupQueryAttention", *operands, domain=MICROSOFT, num_heads=2, kv_num_heads=1, outputs=3
    )
    assert check(model, resolved=made)["tensors"][made[1].name]["shape"] == [1, 1, "new + past", 8]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "code"),
    [
        ("Conv", [("n", 3, "h"), ones(4, 2, 1)], {}, "shape-mismatch"),
        ("Conv", [("n", 1, 2), ones(1, 1, 3)], {}, "shape-mismatch"),
        ("Conv", [LINE, ones(2, 1, 1), ones(3)], {}, "shape-mismatch"),
        ("Conv", [LINE, ones(1, 1, 1, 1)], {}, "rank-mismatch"),
        ("Conv", [LINE, ones(1, 1, 1)], {"auto_pad": "FULL"}, "bad-attribute"),
        ("MaxPool", [LINE], {"kernel_shape": [2], "strides": [0]}, "bad-attribute"),
        ("MaxPool", [LINE], {}, "bad-attribute"),
        ("BatchNormalization", [("n", 3), *[ones(2)] * 4], {}, "shape-mismatch"),
        ("LayerNormalization", [("n", 3), ones(2)], {}, "shape-mismatch"),
        ("DepthToSpace", [("n", 6, 2, 2)], {"blocksize": 2}, "shape-mismatch"),
        ("Resize", [LINE, None, [2.0]], {}, "shape-mismatch"),
        ("Resize", [LINE], {}, "missing-input"),
        ("LSTM", [("h", "n", 3), ones(1, 8, 4), ones(1, 8, 2)], {"hidden_size": 2}, "shape-mismatch"),
    ],
)
def test_what_cannot_run_is_an_error(op, inputs, attributes, code):
    model = Model(19)
    operands = [model.input(x) if isinstance(x, tuple) else x for x in inputs]
    check_error(model, model.failing_op(op, *operands, **attributes), code)


def test_an_empty_input_of_concat_may_have_any_rank():
    model = Model(19, LENGTHS)
    joined = model.op("Concat", model.input(["h"]), model.input([0, 2, 2], ranked=False), axis=0)
    assert len(check(model)["tensors"][joined.name]["shape"]) == 1
