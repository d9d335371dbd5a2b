"""Layers demand of their side inputs just what onnxruntime's kernels do."""

import pytest

from tests.oracle import onnx_refusals, refusals
from tests.oracle.onnx_layer_cases import CASES
from tests.oracle.test_onnx_coverage import model_of


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_layer_refuses_what_its_kernel_does(case):
    model, _ = model_of(case)
    assert not refusals.faults(onnx_refusals.verdicts(model))
