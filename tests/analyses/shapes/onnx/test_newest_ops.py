"""Ops that onnxruntime cannot run, checked against ONNX's reference evaluator, and the dialect's coverage."""

import numpy as np
import pytest

import analyses
import graph
from analyses.dialects import ONNX
from analyses.shapes.onnx import RULE_SET
from tests.oracle import claims

onnx = pytest.importorskip("onnx")
reference = pytest.importorskip("onnx.reference")

TRAINING, PREVIEW = "ai.onnx.preview.training", "ai.onnx.preview"
NEWEST_KNOWN_OPSET = 29
RATE_AND_STEP = [np.float32(0.1), np.int64(1)]
HEADS = {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": "linear"}


def test_every_standard_op_has_a_rule():
    schemas = [s for s in onnx.defs.get_all_schemas() if s.since_version <= NEWEST_KNOWN_OPSET]
    ops = {(schema.domain or "ai.onnx", schema.name) for schema in schemas}
    assert ops - set(RULE_SET.rules) - set(ONNX) == set()


@pytest.mark.parametrize(
    ("op", "inputs", "dtype", "outputs", "attributes"),
    [
        ("Pack", [(2, "n")], "uint8", 1, {"bits": 3}),
        ("Pack", [("n", 2)], "uint8", 1, {"radix": 3, "group_size": 5, "axis": 0, "output_type": 12}),
        ("Unpack", [("n", 3), np.int64(8)], "uint8", 1, {"bits": 3}),
        ("CausalConvWithState", [(2, 3, "n"), (3, 1, 4)], "float32", 2, {"dilation": 2}),
        ("LinearAttention", [(1, "n", 8), (1, "n", 4), (1, "n", 6)], "float16", 3, HEADS),
        ("LSTM", [("n", 3, 2), (1, 4, 2), (1, 4, 1)], "float32", 2, {"layout": 1, "hidden_size": 1}),
        ("FlexAttention", [(1, 2, "n", 2), (1, 2, 3, 2), (1, 2, 3, 5)], "float32", 1, {"domain": PREVIEW}),
        ("Adagrad", [*RATE_AND_STEP, *[("n",), (2, 1)] * 3], "float32", 4, {"domain": TRAINING}),
        ("Adam", [*RATE_AND_STEP, *[("n", 2)] * 4], "float64", 3, {"domain": TRAINING}),
    ],
)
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
    report = analyses.infer_shapes(graph.from_proto(model)).to_json()
    claims.assert_sound(report, runs)
    assert all(claims.is_resolved(report, name) for name in results)
