"""`monoflow explain` for requirements, and for sizes that go through floats."""

import pytest

from tests.cli.running import READER, monoflow, refused


@pytest.mark.parametrize("subject", [[], ["w"], ["w <= 512"], ["w > h"]])
def test_a_requirement_is_traced(subject):
    status, out, _ = monoflow("explain", READER, *subject)
    heading, node, *causes = out.splitlines()
    assert (status, heading) == (0, "requires w <= 512")
    assert node.startswith("  encoded (AddV2) needs (w + 1) // 2 <= 256")
    assert any("axis 2 of image:0" in line for line in causes)
    (report,) = monoflow("explain", READER, *subject, "--json").reports
    assert [need["path"] for each in report["requirements"] for need in each["needs"]] == [["encoded"]]


def test_subjects_that_lead_nowhere():
    assert monoflow("explain", READER, "h").out == "no requirement is known for h\n"
    assert "no tensor 'loop > add'" in refused("explain", READER, "loop > add")
    assert "'q' is not an input symbol" in refused("explain", READER, "q > 3")
    assert "cannot read" in refused("explain", READER, "w <")


@pytest.fixture
def pyramid(tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """<ir_version: 10, opset_import: ["": 18]>
    g(float[1, 1, h] x, float[1, 1, 3] w, float[3] scales) => (float[] y) <float[3] two = {1, 1, 2}> {
        a = Conv<strides=[2], pads=[1, 1]>(x, w)
        b = Conv<strides=[2], pads=[1, 1]>(a, w)
        up = Resize(b, "", two)
        y = Add(a, up)
        free = Resize(x, "", scales)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_causes_lead_through_a_resize_and_past_a_kernel_of_the_same_size(pyramid):
    (report,) = monoflow("check", pyramid, "--size", "h=5", "--json").reports
    (causes,) = [each["causes"] for each in report["diagnostics"] if each["code"] == "shape-mismatch"]
    chains = [[step["tensor"] for step in trace["steps"] if step["tensor"] != "w"] for trace in causes]
    assert chains == [["x", "a"], ["x", "a", "b", "up"]]


def test_only_the_value_that_decides_is_blamed(pyramid):
    assert "depends on the values in scales\n" in monoflow("explain", pyramid, "free").out
