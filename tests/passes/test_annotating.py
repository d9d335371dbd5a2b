"""Writing results into a model in memory."""

import doctest
import runpy

import onnx_ir as ir
import pytest
from google.protobuf import text_format

import graph
import monoflow
from monoflow import passes
from tests.cli.running import READER, ROOT
from tests.cli.running import monoflow as command
from tests.passes.models import parsed, value

TWICE = "(float[n, 6] x) => (y) { a = Concat<axis = 0>(x, x) y = Transpose(a) }"


def test_the_pass_writes_types_and_says_whether_it_did():
    model, manager = parsed(TWICE), ir.passes.PassManager([passes.AnnotatePass()])
    assert manager(model).modified
    assert (value(model, "y").dtype, value(model, "y").shape) == (ir.DataType.FLOAT, [6, "2 * n"])
    assert not manager(model).modified


def test_a_shape_that_values_share_is_not_changed_for_both():
    model = parsed(TWICE)
    x, a = value(model, "x"), value(model, "a")
    a.type, a.shape = x.type, ir.Shape(["n", 6], denotations=["DATA_BATCH", None])
    x.shape = a.shape
    monoflow.annotate(model)
    assert (x.shape, a.shape, a.shape.get_denotation(0)) == (["n", 6], ["2 * n", 6], "DATA_BATCH")


def test_values_of_one_name_get_their_own_types_and_no_weight_is_read():
    model = parsed(
        "(float[n, 6] x) => (y) <float[1] w = {0}> { a = MatMul(x, w) b = Transpose(a) y = Relu(b) }"
    )
    value(model, "w").const_value = ir.LazyTensor(pytest.fail, ir.DataType.FLOAT, ir.Shape([6, 2**40]))
    value(model, "w").shape = None
    a, b = value(model, "a"), value(model, "b")
    b.name = "a"
    monoflow.annotate(model)
    assert (a.shape, b.shape, b.name) == (["n", 2**40], [2**40, "n"], "a")


def test_a_size_that_may_be_zero_is_not_taken_for_more():
    text = "(float[n] x) => (y) <int64[1] start = {0}, int64[1] end = {1}> { y = Slice(x, start, end) }"
    for names, expected in ((), [1]), (["n"], ["min(n, 1)"]):
        assert passes.AnnotatePass(may_be_zero=names)(parsed(text)).model.graph.outputs[0].shape == expected


def test_a_tensorflow_proto_is_annotated_as_its_file_is(tmp_path):
    def read(path):
        return text_format.Parse(path.read_text("utf-8"), graph.tensorflow.message_class("GraphDef")())

    command("annotate", READER, "-o", tmp_path / "out.pbtxt")
    assert monoflow.annotate(message := read(READER)).requires == ("w <= 512",)
    assert message == read(tmp_path / "out.pbtxt") != read(READER)


def test_what_is_no_model_gets_a_clear_error():
    with pytest.raises(graph.GraphError, match=r"expected an onnx_ir\.Model"):
        monoflow.annotate(str(READER))


def test_without_the_package_the_module_says_what_to_install(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"pip install 'monoflow\[onnx-ir\]'"):
        runpy.run_path(passes.__file__)


def test_the_page_runs():
    failed, attempted = doctest.testfile(
        str(ROOT / "docs/onnx-ir.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted
    assert not failed
