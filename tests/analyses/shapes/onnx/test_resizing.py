"""Where onnxruntime and the specification give a Resize different sizes, and only there, a note says so."""

import pytest

import analyses
import graph
from tests.oracle.onnx_harness import Model, check, onnx

CROP = {"coordinate_transformation_mode": "tf_crop_and_resize", "mode": "linear"}


@pytest.mark.parametrize(
    ("size", "scale", "region", "expected", "is_noted"),
    [
        (10, 0.7, None, 7, True),
        (11, 0.7, None, 7, False),
        ("h", 0.7, None, "7 * h // 10", True),
        ("h", 0.3, None, "3 * h // 10", False),
        ("h", 2.0, None, "2 * h", False),
        (8, 2.0, [0.0, 0.25, 1.0, 0.75], 16, True),
        (8, 2.0, [0.0, 0.25, 1.0, 1.25], 16, False),
    ],
)
def test_a_note_where_runtimes_differ(size, scale, region, expected, is_noted):
    model = Model(18, {"h": [3, 10, 20, 33]})
    y = model.op("Resize", model.input([2, size]), region, [1.0, scale], **(CROP if region else {}))
    report = check(model)
    assert report["tensors"][y.name]["shape"] == [2, expected]
    assert [entry["code"] for entry in report["diagnostics"]] == ["runtime-dependent"] * is_noted


def test_even_a_scale_of_one_rounds_a_large_size():
    model = Model(18, {"h": [2**24 + 1]})
    y = model.op("Resize", model.input(["h", 0]), None, [1.0, 1.0])
    assert y.shape == (2**24, 0)
    assert analyses.infer_shapes(graph.from_proto(model.proto())).unmet({"h": 2**24 + 1})


def test_upsample_before_opset_7():
    text = """<ir_version: 3, opset_import: ["": 6]> g (float[n, 1, h, 3] x) => (float[] y) {
        y = Upsample <height_scale = 2.0, width_scale = 1.5> (x) }"""
    result = analyses.infer_shapes(graph.from_proto(onnx.parser.parse_model(text)))
    assert str(result.tensors["y"]) == "float32[n, 1, 2 * h, 4]"
