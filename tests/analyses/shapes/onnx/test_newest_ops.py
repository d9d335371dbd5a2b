"""Ops that onnxruntime cannot run, checked against ONNX's reference evaluator, and the dialect's coverage."""

import numpy as np
import pytest

import analyses
import graph
from analyses.dialects import ONNX
from analyses.dialects.onnx.signatures import NEWEST_OPSETS
from analyses.shapes.onnx.rule_set import RULE_SET
from tests.oracle import claims
from tests.oracle.onnx_reference_cases import CASES, PREVIEW, TRAINING
from tests.oracle.onnx_runs import annotated, new_complaints

onnx = pytest.importorskip("onnx")
reference = pytest.importorskip("onnx.reference")

NEWEST_KNOWN_OPSET = NEWEST_OPSETS["ai.onnx"]


def test_every_standard_op_has_a_rule():
    schemas = [s for s in onnx.defs.get_all_schemas() if s.since_version <= NEWEST_KNOWN_OPSET]
    ops = {(schema.domain or "ai.onnx", schema.name) for schema in schemas}
    assert ops - set(RULE_SET.rules) - set(ONNX) == set()


@pytest.mark.parametrize(("op", "inputs", "dtype", "outputs", "attributes"), CASES)
def test_against_the_reference(op, inputs, dtype, outputs, attributes):
    if onnx.defs.onnx_opset_version() < NEWEST_KNOWN_OPSET:
        pytest.skip("this onnx is older than the op")
    helper, results = onnx.helper, [f"y{port}" for port in range(outputs)]
    given = {f"x{place}": x for place, x in enumerate(inputs)}
    shapes = {name: x for name, x in given.items() if isinstance(x, tuple)}
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    body = helper.make_graph(
        [helper.make_node(op, given, results, **attributes)],
        op,
        [helper.make_tensor_value_info(name, element, shape) for name, shape in shapes.items()],
        [onnx.ValueInfoProto(name=name) for name in results],
        [onnx.numpy_helper.from_array(np.array(x), name) for name, x in given.items() if name not in shapes],
    )
    opsets = {"": NEWEST_KNOWN_OPSET, TRAINING: 1, PREVIEW: 1}
    model = helper.make_model(body, opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()])
    runs = []
    for n in (1, 5, 33):
        feeds = {
            name: np.ones([n if a == "n" else a for a in shape], dtype) for name, shape in shapes.items()
        }
        values = feeds | dict(zip(results, reference.ReferenceEvaluator(model).run(None, feeds)))
        runs.append({name: [claims.Seen.of(value)] for name, value in values.items()})
    result = analyses.infer_shapes(graph.from_proto(model))
    report = result.to_json()
    assert not new_complaints(model, annotated(model, result))
    claims.assert_sound(report, runs)
    assert all(claims.is_resolved(report, name) for name in results)
