"""What the core ops accept, compared with onnxruntime. `REFUSAL_TRIALS` and `REFUSAL_SEED` try more calls."""

from random import Random

import numpy as np
import pytest

import analyses
import graph
from tests.oracle import refusals
from tests.oracle.onnx_core_calls import CALLS
from tests.oracle.onnx_mutants import FORMS, Form, Items, model_of, mutant, verdicts


@pytest.mark.parametrize("call", CALLS, ids=[name for name, *_ in CALLS])
def test_a_changed_call_is_judged_as_the_kernel_judges_it(call):
    assert [(found.failure, found.objection) for found in verdicts(call, Form())] == [(None, None)] * 2
    rng = Random(f"{call} {refusals._SEED}")
    for _ in range(refusals.TRIALS // 4):
        changed, form = mutant(call, rng), rng.choice(FORMS)
        assert not refusals.faults(verdicts(changed, form)), (changed, form)


def result_of(op, *inputs, **attributes):
    """A tuple is the shape of an input, perhaps with a dtype at its end. Anything else is a constant."""
    model, _ = model_of((op, inputs, attributes), Form(declares_shapes=True))
    return analyses.infer_shapes(graph.from_proto(model))


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Pad", [(5,), [2, 3]], {"mode": "reflect"}, ["x0_0 >= 4"]),
        ("Pad", [(5,), [-2, 3]], {"mode": "wrap"}, ["x0_0 >= 3"]),
        ("TopK", [(5,), [3]], {"outputs": 2}, ["x0_0 >= 3"]),
        ("Gather", [(5,), [2, -4]], {}, ["x0_0 >= 4"]),
        ("GatherND", [(5, 5), [[1, 3]]], {}, ["x0_0 >= 2", "x0_1 >= 4"]),
    ],
)
def test_requirement(op, inputs, attributes, expected):
    assert sorted(map(str, result_of(op, *inputs, **attributes).requires)) == expected


@pytest.mark.parametrize(
    ("op", "inputs", "code"),
    [
        ("Gather", [(5,), (2,)], "dtype-mismatch"),
        ("Div", [(2, "int64"), [1, 0]], "shape-mismatch"),
        ("SequenceAt", [Items([(2,), (3,)]), 2], "bad-index"),
    ],
)
def test_error(op, inputs, code):
    assert [error.code for error in result_of(op, *inputs).errors] == [code]


@pytest.mark.parametrize(
    ("op", "inputs", "bound"),
    [
        ("NonZero", [(2, 3)], "x0_0 * x0_1"),
        ("Unique", [(2,)], "x0_0"),
        ("Compress", [(2,), (2, "bool")], "min(x0_0, x1_0)"),
    ],
)
def test_a_size_that_depends_on_data_has_a_bound(op, inputs, bound):
    report = result_of(op, *inputs).to_json()
    assert report["symbols"][report["tensors"]["y0"]["shape"][-1]]["high"] == bound


def test_onnxruntime_may_take_too_few_sizes_for_a_resize():
    call = "Resize", [(2, 2), None, None, [2]], {"keep_aspect_ratio_policy": "not_smaller"}
    assert not refusals.faults(verdicts(call, Form()))


@pytest.mark.parametrize(
    "call",
    [
        ("CenterCropPad", [(4, 6), [3]], {}),
        ("CenterCropPad", [(4, 6), [3, -1]], {}),
        ("GatherND", [(2, 3, 4), [0]], {"batch_dims": 1}),
        ("Resize", [(0,), [2.0, 1.0, 2.0]], {"opset": 10}),
        ("Resize", [(2, 2), [1.0, 1.0, 2.0]], {"opset": 10}),
        ("RoiAlign", [(2, 3, 1, 4, 3), (2, 4), (2, "int64")], {}),
        ("OneHot", [("int64",), 3, (2,)], {}),
        ("MaxRoiPool", [(4, 5, 7, 3), (5, 5, 2)], {"pooled_shape": [2, 2]}),
        ("ms.QLinearAveragePool", [(7, 4, 1, "uint8"), *[0.5, np.uint8(1)] * 2], {"kernel_shape": [2]}),
    ],
)
def test_a_call_on_which_onnxruntime_and_the_specification_differ_is_unchecked(call):
    assert [found.objection or found.is_complete for found in verdicts(call, Form())] == [False] * 2
