"""Opsets 1 to 6. onnxruntime has no kernels for these forms, so it runs the same thing in a later opset."""

import numpy as np
import pytest

import analyses
import graph
from analyses.shapes.onnx.rule_set import RULE_SET
from tests.oracle import claims, onnx_runs
from tests.oracle.onnx_runs import onnx

CONSTANTS = "int64[2] ends = {1, 2}, int64[3] twice = {1, 2, 1}, float one = {1}, float two = {2}"
INPUTS = {"x": ("n", 3, 4), "rows": ("n",), "middle": (3,), "last": (4,), "matrix": (4, "n")}
ALIGNED = "b = Unsqueeze (rows, ends)"
TESTS = "p = Less (x, x) q = Greater (x, x)"


def model_of(nodes, opset):
    inputs = ", ".join(f"float[{', '.join(map(str, shape))}] {name}" for name, shape in INPUTS.items())
    header = f'<ir_version: 7, opset_import: ["" : {opset}]>'
    model = onnx.parser.parse_model(f"{header} main ({inputs}) => () <{CONSTANTS}> {{ {nodes} }}")
    model.graph.output.add(name="y")
    return model


@pytest.mark.parametrize(
    ("opset", "old", "new"),
    [
        *[
            (opset, f"y = {op} <broadcast = 1, axis = 0> (x, rows)", f"{ALIGNED} y = {op} (x, b)")
            for op in ("Add", "Sub", "Mul", "Div", "Pow", "Less", "Greater")
            for opset in (1, 6)
        ],
        *[(6, f"{TESTS} y = {op} (p, q)", None) for op in ("And", "Or", "Xor", "Equal")],
        (6, "y = Add <broadcast = 1> (x, last)", "y = Add (x, last)"),
        (6, "y = PRelu (x, middle)", "y = PRelu (x, one)"),
        (
            6,
            "y = Gemm <transA = 1, broadcast = 1> (matrix, matrix, one)",
            "y = Gemm <transA = 1> (matrix, matrix)",
        ),
        (1, 'y = Cast <to = "DOUBLE"> (x)', "y = Cast <to = 11> (x)"),
        (1, 'y = Cast <to = "INT32"> (x)', "y = Cast <to = 6> (x)"),
        (1, "y = Concat (x, x)", "y = Concat <axis = 1> (x, x)"),
        (1, "y, z = Split <axis = 2> (x)", None),
        (1, "y = Tile (x, two, one)", "y = Tile (x, twice)"),
        (
            1,
            "y = Pad <paddings = [1, 2]> (rows)",
            "y = Pad (rows, ends)",
        ),
        (
            6,
            "s = Shape (rows) t = Mul <broadcast = 1> (ends, s) y = Sub (t, ends)",
            "s = Shape (rows) t = Mul (ends, s) y = Sub (t, ends)",
        ),
    ],
)
def test_an_old_form_gives_what_the_new_one_does(opset, old, new):
    feeds = {
        n: {name: np.ones([n if a == "n" else a for a in shape], "float32") for name, shape in INPUTS.items()}
        for n in (1, 5)
    }
    _, results, failure = onnx_runs.run(model_of(new or old, 13), feeds)
    assert failure is None
    model = model_of(old, opset)
    result = analyses.infer_shapes(graph.from_proto(model))
    report = result.to_json()
    claims.assert_sound(report, [onnx_runs.watched(feeds[n] | results[n]) for n in feeds])
    assert claims.is_resolved(report, "y")
    assert [each["code"] for each in report["diagnostics"]] == ["axis-names-trusted"]
    assert not onnx_runs.new_complaints(model, onnx_runs.annotated(model, result))


def test_a_second_operand_that_does_not_fit_at_its_axis_is_an_error():
    model = model_of("y = Add <broadcast = 1, axis = 1> (x, last)", 6)
    assert [error.code for error in analyses.infer_shapes(graph.from_proto(model)).errors] == [
        "shape-mismatch"
    ]


def test_every_old_op_has_a_rule():
    schemas = [s for s in onnx.defs.get_all_schemas_with_history() if not s.domain and s.since_version < 7]
    operators = [graph.Operator(s.name, "ai.onnx", version=s.since_version) for s in schemas]
    assert {operator.type for operator in operators if not RULE_SET.rules.find(operator)} == {"If", "Loop"}
