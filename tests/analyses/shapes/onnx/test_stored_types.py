"""Stored shapes and dtypes, held against the facts and against what onnxruntime makes of them."""

import numpy as np
import pytest

import graph
from analyses import infer_shapes
from analyses.shapes.engine.stored import untrue_stored_shapes
from analyses.shapes.result import analysis_of

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

GROWN = "a = Relu(x) b = Neg(a) c = Neg(b) t = Concat<axis=0>(c, row) d = Relu(t) y = Neg(d)"
PLAIN = "t = Relu(x) y = Neg(t)"
BRANCHES = """size = Shape<end=1>(x) is_three = Equal(size, three) y = If(is_three)<
    then_branch = yes() => (float[?, 2] p) <STORED> { t = Neg(x) p = Neg(t) },
    else_branch = no() => (float[?, 2] q) { q = Neg(x) }>"""


def model(body, stored, inputs="float[n, 2] x", output="float[?, 2] y"):
    given = "float[1, 2] row = {1, 2}, float[3, 2] table = {1, 2, 3, 4, 5, 6}, int64[1] three = {3}"
    inner, outer = (stored, "") if "STORED" in body else ("", f", {stored}" * bool(stored))
    text = f"g({inputs}) => ({output}) <{given}{outer}> {{ {body.replace('STORED', inner)} }}"
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "own": 1]> {text}')


@pytest.fixture
def judge(tmp_path):
    def judged(proto, **options):
        """The messages about stored types by their codes, and whether all stored shapes are proved."""
        onnx.save(proto, tmp_path / "model.onnx")
        result = infer_shapes(graph.load(tmp_path / "model.onnx"), **options)
        found = [(d.code, d.message) for d in result.diagnostics if d.code in ("stale-shape", "stored-dtype")]
        return found, not untrue_stored_shapes(analysis_of(result))

    return judged


def run(proto, rows=3):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return session.run(None, {"x": np.ones((rows, 2), np.float32)})


def test_a_reused_name_makes_onnxruntime_fail(judge):
    proto = model(GROWN, "float[n, 2] t")
    with pytest.raises(Exception, match="re-use buffer"):
        run(proto)
    assert judge(proto) == (
        [("stale-shape", "t is stored as float32[n, 2], but is float32[n + 1, 2]")],
        False,
    )


@pytest.mark.parametrize(
    ("body", "stored", "ending"),
    [
        (PLAIN, "float[1, 2] t", "but is float32[n, 2] (untrue at n=2)"),
        (PLAIN, "float[2] t", "but is float32[n, 2]"),
        (
            GROWN,
            "float[k, 2] c, float[k, 2] t",
            "axis 0 of c, which is n, has the same name as one of its axes",
        ),
        ("t = Add(x, table) y = Neg(x)", "float[n, 2] t", "(untrue at n=1)"),
    ],
)
def test_untrue_shapes(judge, body, stored, ending):
    ((code, message),), is_proved = judge(model(body, stored))
    assert (code, is_proved) == ("stale-shape", False)
    assert message.endswith(ending)


@pytest.mark.parametrize(
    ("body", "stored", "options"),
    [
        (GROWN, "float[n, 2] c, float[k, 2] t, float[k, 2] d", {}),
        (PLAIN, "float[n, 2] t", {"inputs": {"x": ["2 * m", 2]}}),
        (PLAIN, "float[n, 2] t", {"sizes": {"n": 5}}),
        (PLAIN, "float[3, 2] t", {"assume": ["n == 3"]}),
        ("t = Neg(x) y = Concat<axis=1>(t, table)", "float[3, 2] t", {}),
    ],
)
def test_true_shapes(judge, body, stored, options):
    assert judge(model(body, stored, output="float[?, ?] y"), **options) == ([], True)


@pytest.mark.parametrize(
    ("body", "stored"),
    [
        (GROWN, "float[None, 2] c, float[None, 2] t"),
        ("t = Neg(x) y = own.Mystery(t)", "float[3, 2] t"),
        ("t = NonZero(x) y = Neg(x)", "int64[2, 6] t"),
        (BRANCHES, "float[3, 2] t"),
    ],
)
def test_shapes_that_may_be_true_are_neither_reported_nor_proved(judge, body, stored):
    assert judge(model(body, stored)) == ([], False)


@pytest.mark.parametrize(("text", "count"), [("n + 1", 0), ("1 + n", 0), ("floor(n)", 0), ("2 * n", 1)])
def test_an_expression_claims_its_size_though_the_runtime_reads_it_as_a_name(judge, text, count):
    proto = model(GROWN, "float[k, 2] t")
    proto.graph.value_info[0].type.tensor_type.shape.dim[0].dim_param = text
    found, is_proved = judge(proto)
    assert (len(found), is_proved) == (count, True)
    assert run(proto)[0].shape == (4, 2)


def test_the_name_of_an_output_axis_does_no_harm(judge):
    proto = model(GROWN, "", output="float[n, 2] y")
    ((code, _),), is_proved = judge(proto)
    assert (code, is_proved, run(proto)[0].shape) == ("stale-shape", True, (4, 2))


@pytest.mark.parametrize(
    ("body", "stored", "output", "code"),
    [
        (PLAIN, "float16[n, 2] t", "float[?, 2] y", "stored-dtype"),
        (PLAIN, "", "float16[?, 2] y", "stored-dtype"),
        (BRANCHES, "float16[?, 2] t", "float[?, 2] y", "stored-dtype"),
        (PLAIN, "float16[n, 2] x", "float[?, 2] y", "stale-shape"),
        (GROWN, "float16[1, 2] row", "float[?, 2] y", "stale-shape"),
        (PLAIN, "float16[n, 2] y", "float[] y", None),
    ],
)
def test_a_dtype_is_an_error_just_if_it_stops_the_model_loading(judge, body, stored, output, code):
    proto = model(body, stored, output=output)
    assert [found for found, _ in judge(proto)[0]] == [code] * bool(code)
    if code == "stored-dtype":
        with pytest.raises(Exception, match="Type Error"):
            run(proto)
    else:
        run(proto)


def test_a_dtype_in_a_function_is_not_read(judge):
    proto = model("y = own.f(x)", "")
    header = '<domain: "own", opset_import: ["": 18]>'
    proto.functions.append(onnx.parser.parse_function(header + "f(p) => (q) { t = Neg(p) q = Neg(t) }"))
    proto.functions[0].value_info.append(onnx.helper.make_tensor_value_info("t", onnx.TensorProto.INT8, None))
    assert [code for code, _ in judge(proto)[0]] == ["stale-shape"]
    run(proto)
