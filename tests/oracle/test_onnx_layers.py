"""Layers demand of their side inputs just what onnxruntime's kernels do."""

import pytest

from tests.oracle import onnx_refusals, refusals
from tests.oracle.onnx_harness import Model, analyse, check, check_error
from tests.oracle.onnx_layer_cases import CASES, NEEDING_SHAPES
from tests.oracle.onnx_ops_listed import DOMAINS
from tests.oracle.test_onnx_coverage import model_of


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_layer_refuses_what_its_kernel_does(case):
    model, _ = model_of(case)
    verdicts = onnx_refusals.verdicts(model)
    assert verdicts
    assert not refusals.faults(verdicts)


@pytest.mark.parametrize(("case", "changes"), NEEDING_SHAPES, ids=[case[0] for case, _ in NEEDING_SHAPES])
def test_a_layer_with_declared_shapes(case, changes):
    assert check(model_of(case)[0])["unchecked"] == []
    name, operands, attributes = case
    (prefix, _, op), attributes = name.rpartition("."), dict(attributes)
    opset = attributes.pop("opset", 21)
    for index, operand in changes:
        model, changed = Model(opset), (*operands[:index], operand, *operands[index + 1 :])
        check_error(model, model.failing_op(op, *changed, domain=DOMAINS[prefix], **attributes))


@pytest.mark.parametrize("opset", [23, 25])
def test_attention_over_matching_operands_is_complete(opset):
    model = Model(opset)
    query, key = model.input(["n", 4, "m", 8]), model.input(["n", 2, "h", 8])
    model.op("Attention", query, key, key, model.input(["m", "h"]))
    report = analyse(model)
    assert (report["requires"], report["unchecked"]) == ([], [])
