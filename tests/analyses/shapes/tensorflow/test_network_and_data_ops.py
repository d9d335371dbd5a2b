"""Convolutions, images, linear algebra, sparse tensors, strings and their kin, against the kernels."""

from functools import partial

import pytest

from tests.oracle import claims, tensorflow_cases_data, tensorflow_cases_network
from tests.oracle.tensorflow_cases import Case
from tests.oracle.tensorflow_cases_network import IMAGE, ONES, SAME, TWOS, VALID
from tests.oracle.tensorflow_harness import build_model, check, check_error, tf

CASES = tensorflow_cases_network.CASES + tensorflow_cases_data.CASES


def first_op(case):
    return getattr(case, "ops", [None])[0]


def sizes_for(case):
    names = case.size_names()
    return [dict.fromkeys(names, 1), {name: 2 + index % 4 for index, name in enumerate(names)}]


def report_of(case):
    """With no run, for what the standard CPU kernels do not compute."""
    model, names = build_model(partial(case.build, *case.ops), case.placeholders())
    report = model.report()
    claims.assert_sound(report, [])
    return [report["tensors"][name]["shape"] for name in names]


@pytest.mark.parametrize("case", CASES, ids=first_op)
def test_claims_hold_and_sizes_are_resolved(case):
    outputs = []

    def build(*placeholders):
        outputs.extend(
            enumerated for op in case.ops for enumerated in enumerate(case.build(op, *placeholders))
        )

    report = check(build, *case.placeholders(), sizes=sizes_for(case)).report
    assert {entry["code"] for entry in report["diagnostics"]} <= {"frozen-axis"}
    for port, tensor in outputs:
        assert claims.is_resolved(report, tensor.name) == (port not in case.open), report["tensors"][
            tensor.name
        ]


def test_a_stack_of_windows_that_may_not_fit_has_one_short_size():
    def build(x):
        for _ in range(3):
            x = tf.nn.conv2d(x, tf.zeros([5, 1, 1, 1]), [1, 2, 1, 1], "VALID")
        return x

    checked = check(build, (1, "h", 1, 1), sizes=[{"h": h} for h in range(14, 40)])
    assert checked.shape == [1, "max((h - 21) // 8, 0)", 1, 1]


def test_a_transposed_convolution_may_leave_its_batch_to_the_gradient():
    case = Case("Conv2DBackpropInput", [-1, 8, 8, 3], "3 3 3 2", "n 4 4 2", **SAME)
    assert report_of(case) == [["n", 8, 8, 3]]


@pytest.mark.parametrize(
    ("case", "shapes"),
    [
        (
            Case("Conv2D", "n 3 h w", "3 3 3 8", strides=[1, 1, 2, 1], padding="SAME", data_format="NCHW"),
            [["n", 8, "(h + 1) // 2", "w"]],
        ),
        (
            Case("MaxPool", "n c 8 9", ksize=[1, 1, 2, 3], strides=ONES, padding="VALID", data_format="NCHW"),
            [["n", "c", 7, 7]],
        ),
        (Case("DepthwiseConv2dNative", "n 9 9 2", "3 3 2 3", dilations=TWOS, **SAME), [["n", 5, 5, 6]]),
        (
            Case("CudnnRNN", "t n 3", "2 n 5", "2 n 5", "p", direction="bidirectional"),
            [["t", "n", 10], [2, "n", 5], [2, "n", 5], None],
        ),
    ],
    ids=first_op,
)
def test_layouts_and_ops_of_the_gpu(case, shapes):
    assert report_of(case) == shapes


@pytest.mark.parametrize(
    ("case", "code"),
    [
        (Case("Conv2D", "n h w 4", "3 3 3 8", **SAME), "shape-mismatch"),
        (Case("Conv2D", "n h 3", "3 3 3 8", **SAME), "rank-mismatch"),
        (Case("Conv2D", "n 2 2 3", "5 5 3 8", **VALID), "shape-mismatch"),
        (Case("Conv2DBackpropInput", [1, 8, 8, 3], "3 3 3 2", "1 5 4 2", **SAME), "shape-mismatch"),
        (Case("DepthwiseConv2dNative", IMAGE, "3 3 2 1", **SAME), "shape-mismatch"),
        (Case("BiasAdd", "n c+1", "c"), "shape-mismatch"),
        (Case("FusedBatchNormV3", IMAGE, *"4444"), "shape-mismatch"),
        (Case("Softmax", ""), "rank-mismatch"),
        (Case("SparseSoftmaxCrossEntropyWithLogits", "n 3", "int32: n+1"), "shape-mismatch"),
        (Case("GRUBlockCell", "n 2", "n 3", "4 6", "5 3", "6", "3"), "shape-mismatch"),
        (Case("ResizeBilinear", IMAGE, [0, 4]), "shape-mismatch"),
        (Case("NonMaxSuppressionV2", "k 5", "k", 3, 0.5), "shape-mismatch"),
        (Case("MatrixInverse", "n n+1"), "shape-mismatch"),
        (Case("MatrixSolve", "b 3 3", "3 2"), "rank-mismatch"),
        (Case("SparseTensorDenseMatMul", "int64: k 2", "k", "shape64: m 3", "4 c"), "shape-mismatch"),
        (Case("StringJoin", ("string: 2", "string: 3")), "shape-mismatch"),
    ],
    ids=first_op,
)
def test_what_the_kernel_refuses_is_an_error(case, code):
    check_error(partial(case.build, *case.ops), *case.placeholders(), code=code, sizes=sizes_for(case))
