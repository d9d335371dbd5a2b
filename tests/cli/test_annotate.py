"""An annotated model loads and runs as before, and a write that fails loses nothing."""

import os
import shutil

import pytest

import analyses
import graph
from tests.cli.running import (
    BROKEN,
    DECODER,
    FLOAT,
    INT,
    READER,
    constant,
    monoflow,
    node,
    placeholder,
    refused,
    saved,
)


def stored(path):
    model = graph.load(path)
    return {model.tensor_names[tensor]: found.shape for tensor, found in model.stored_types.items()}


def run_tensorflow(path, fetch, **shapes):
    tf, np = pytest.importorskip("tensorflow"), pytest.importorskip("numpy")
    from google.protobuf import text_format

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(text_format.Parse(path.read_text(), tf.compat.v1.GraphDef()), name="")
        return session.run(fetch, {f"{name}:0": np.ones(shape) for name, shape in shapes.items()})


def test_tensorflow_runs_the_result(tmp_path):
    out = tmp_path / "out.pbtxt"
    assert monoflow("annotate", READER, "-o", out) == (0, f"{out}: written, no errors\n", "")
    assert stored(out)["conv:0"] == ("batch", "(h + 1) // 2", "(w + 1) // 2", 16)
    assert "TFT_SHAPE_TENSOR" in out.read_text()
    assert monoflow("infer", out, "--json").reports[0]["diagnostics"] == []
    before, after = (run_tensorflow(path, "letters:0", image=(2, 5, 9, 1)) for path in (READER, out))
    assert after.shape == (2, 5, 27)
    assert (before == after).all()


def test_a_narrowed_input_is_declared_so(tmp_path):
    out = tmp_path / "out.pbtxt"
    monoflow("annotate", READER, "-o", out, "--input", "image=?,8,9,1")
    assert stored(out)["letters:0"] == ("batch", 5, 27)
    assert graph.load(out).inputs[0].shape == ("batch", 8, 9, 1)
    assert run_tensorflow(out, "letters:0", image=(3, 8, 9, 1)).shape == (3, 5, 27)
    with pytest.raises(ValueError, match="Cannot feed"):
        run_tensorflow(out, "letters:0", image=(3, 8, 20, 1))


def test_limits_that_a_file_cannot_record_are_not_used(tmp_path):
    out = tmp_path / "out.pbtxt"
    run = monoflow("annotate", READER, "-o", out, "--assume", "h == 8 and 0 <= batch <= 9")
    assert "does not use --assume" in run.err
    assert stored(out)["conv:0"][1] == "(h + 1) // 2"
    assert stored(out)["positions:0"][0] == "min(batch, 1)"
    recorded = {
        "_same_output_for_iterations": "b: true",
        "_output_shape_vector": "list { shape { dim { size: 7 } } }",
    }
    path = saved(tmp_path, placeholder("x", -1), node("y", "Neg", "x", T=FLOAT, **recorded))
    assert "does not use --aggressive" in monoflow("annotate", path, "-o", out, "--aggressive").err
    assert stored(out)["y:0"] == ("x_0",)


def test_a_demand_of_a_node_that_need_not_be_fetched_is_not_written(tmp_path):
    nodes = (
        placeholder("x", -1),
        placeholder("labels", 32),
        node("loss", "AddN", "x", "labels", N="i: 2", T=FLOAT),
    )
    path = saved(tmp_path, *nodes, node("size", "Shape", "x", T=FLOAT))
    assert monoflow("infer", path, "--json").reports[0]["tensors"]["x:0"]["shape"] == [32]
    monoflow("annotate", path, "-o", path)
    assert run_tensorflow(path, "size:0", x=(5,)).tolist() == [5]


def test_failed_and_dead_tensors_are_left_alone(tmp_path):
    out = tmp_path / "out.pbtxt"
    assert monoflow("annotate", BROKEN, "-o", out).status == 1
    assert "columns:0" in stored(out)
    assert "letters:0" not in stored(out)
    never = (
        constant("one", 1),
        node("no", "Less", "one", "one", T=INT),
        node("ways", "Switch", "one", "no", T=INT),
    )
    monoflow("annotate", saved(tmp_path, *never), "-o", out)
    assert stored(out)["ways:0"] == ()
    assert "ways:1" not in stored(out)


def test_writing_over_the_model_keeps_its_link_and_mode(tmp_path):
    model, link = tmp_path / "model.pbtxt", tmp_path / "link.pbtxt"
    shutil.copy(READER, model)
    model.chmod(0o640)
    link.symlink_to(model)
    monoflow("annotate", link, "-o", link)
    once = model.read_bytes()
    monoflow("annotate", model, "-o", model)
    assert model.read_bytes() == once != READER.read_bytes()
    assert link.is_symlink()
    assert model.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, model]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    assert "No such file" in refused("annotate", READER, "-o", tmp_path / "absent" / "out.pb")
    assert "Is a directory" in refused("annotate", READER, "-o", tmp_path)

    def fill_up(descriptor):
        raise OSError(28, "No space left on device")

    model = shutil.copy(READER, tmp_path / "model.pbtxt")
    monkeypatch.setattr(os, "fsync", fill_up)
    assert f"cannot write {model}: No space" in refused("annotate", model, "-o", model)
    assert model.read_bytes() == READER.read_bytes()
    assert list(tmp_path.iterdir()) == [model]


def test_a_saved_model_is_copied_with_its_variables(tmp_path):
    tf = pytest.importorskip("tensorflow")
    module, source, out = tf.Module(), tmp_path / "source", tmp_path / "out"
    module.scale = tf.Variable(3.0)
    module.run = tf.function(lambda x: tf.concat([x, x], 0) * module.scale, [tf.TensorSpec([None])])
    tf.saved_model.save(module, source, module.run)
    assert monoflow("annotate", source, "-o", out).status == 0
    assert any(str(shape).startswith("('2 * ") for shape in stored(out).values())
    served = tf.saved_model.load(out).signatures["serving_default"](x=tf.ones(2))
    assert served["output_0"].numpy().tolist() == [3] * 4
    assert "it exists" in refused("annotate", source, "-o", out)
    assert "inside" in refused("annotate", source, "-o", source / "inner")
    monoflow("annotate", source, "-o", source)
    assert stored(source) == stored(out)


@pytest.mark.parametrize(
    ("options", "keys"),
    [([], ["batch", "past + seq", 32]), (["--input", "tokens=2,1,32"], [2, "past + 1", 32])],
)
def test_onnxruntime_runs_the_result(tmp_path, options, keys):
    np, onnx, onnxruntime = map(pytest.importorskip, ("numpy", "onnx", "onnxruntime"))
    out = tmp_path / "out.onnx"
    assert monoflow("annotate", DECODER, "-o", out, "--assume", "past >= 0", *options).err == ""
    onnx.checker.check_model(out, full_check=True)
    assert list(stored(out)["keys"]) == keys
    session = onnxruntime.InferenceSession(out)
    assert session.get_inputs()[1].shape == [keys[0], "past", 32]
    for past in (0, 3):
        feed = {"tokens": np.ones((2, 1, 32), "f"), "cache": np.ones((2, past, 32), "f")}
        assert session.run(["keys"], feed)[0].shape == (2, past + 1, 32)


def test_onnx_keeps_its_spelling_and_absent_weights_are_named(tmp_path):
    np, onnx, onnxruntime = map(pytest.importorskip, ("numpy", "onnx", "onnxruntime"))
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> g (float[n, 2] x) => (float[?, ?] y)'
        "{ s = SequenceConstruct (x)  z = ConcatFromSequence <axis = 0> (s)  y = Add (z, w) }"
    )
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch size"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1, 2]), "w"))
    source, out = tmp_path / "model.onnx", tmp_path / "far" / "out.onnx"
    onnx.save(model, source, save_as_external_data=True, location="w.bin", size_threshold=0)
    out.parent.mkdir()
    assert monoflow("annotate", source, "-o", tmp_path / "near.onnx").err == ""
    assert "keeps weights in w.bin" in monoflow("annotate", source, "-o", out).err
    shutil.copy(tmp_path / "w.bin", out.parent)
    assert monoflow("annotate", source, "-o", out).err == ""
    written = graph.load(out)
    assert written.stored_types[written.tensor_numbers["s"]].element.shape == ("batch size", 2)
    assert onnxruntime.InferenceSession(out).run(None, {"x": np.ones((1, 2), "f")})[0].tolist() == [[2, 3]]


def save_module(folder, with_signature):
    tf = pytest.importorskip("tensorflow")
    module, offset = tf.Module(), tf.constant([1.0, 2.0])
    module.inner = tf.Module()
    module.inner.weights = tf.Variable(tf.ones([3, 2]))
    module.inner.run = tf.function(lambda x: x @ module.inner.weights + offset, [tf.TensorSpec([None, 3])])
    module.broken = tf.function(lambda x: tf.reshape(x, [tf.size(x) + 1]), [tf.TensorSpec([None])])
    tf.saved_model.save(module, folder, module.inner.run if with_signature else {})
    return tf


@pytest.mark.parametrize("target", ["copy", "model", "model/saved_model.pb"])
def test_no_stale_fingerprint_is_left(tmp_path, target):
    tf, source = save_module(tmp_path / "model", with_signature=True), tmp_path / "model"
    assert monoflow("annotate", source, "-o", tmp_path / target).status == 0
    written = tmp_path / target.partition("/")[0]
    assert not (written / "fingerprint.pb").exists()
    assert (source / "fingerprint.pb").exists() == (written != source)
    assert tf.saved_model.load(written).inner.run(tf.ones([1, 3])).numpy().tolist() == [[4, 5]]


@pytest.mark.parametrize(("with_signature", "name"), [(True, "x"), (False, "inner.run/x")])
def test_the_input_of_a_signature_is_not_narrowed(tmp_path, with_signature, name):
    save_module(source := tmp_path / "model", with_signature)
    assert "a signature" in refused("annotate", source, "-o", tmp_path / "out", "--input", f"{name}=4,3")
    assert not (tmp_path / "out").exists()


def test_the_functions_of_a_model_with_no_signature_are_analysed(tmp_path):
    tf, source = save_module(tmp_path / "model", with_signature=False), tmp_path / "model"
    assert set(graph.load(source).signatures) == {"broken", "inner.run"}
    (report,) = monoflow("infer", source, "--json").reports
    assert report["tensors"]["inner.run:0"]["shape"] == ["inner_run_x_0", 2]
    assert [each["path"][0] for each in report["diagnostics"] if each["severity"] == "error"] == ["broken"]
    assert monoflow("view", source, "-o", tmp_path / "model.html").status == 1
    assert "inner.run" in (tmp_path / "model.html").read_text()
    assert monoflow("annotate", source, "-o", source).status == 1
    assert tf.saved_model.load(source).inner.run(tf.ones([1, 3])).numpy().tolist() == [[4, 5]]


def test_a_branch_that_is_never_taken_learns_nothing(tmp_path):
    """It cannot work, which TensorFlow's import would see from the shape of `single`."""
    tf = pytest.importorskip("tensorflow")
    with tf.Graph().as_default() as built:
        size = tf.shape(tf.compat.v1.placeholder("float32", [None], "x"))
        single = tf.fill(size - size + 1, 1.0, "single")
        never = tf.raw_ops.Switch(data=single, pred=False)[1]
        tf.ensure_shape(never, [2])
    path = tmp_path / "model.pbtxt"
    path.write_text(str(built.as_graph_def()))
    assert "might then refuse" in refused("annotate", path, "-o", path, "--input", "x=4")
    assert monoflow("annotate", path, "-o", path).status == 0
    assert run_tensorflow(path, "single:0", x=(3,)).tolist() == [1]
    assert stored(path)["x:0"] == ("x_0",)


def test_an_untaken_branch_that_works_lets_an_input_be_narrowed(tmp_path):
    never = node("no", "Less", "one", "one", T=INT), node("ways", "Switch", "x", "no", T=FLOAT)
    path = saved(
        tmp_path, placeholder("x", -1), constant("one", 1), *never, node("y", "Neg", "ways:1", T=FLOAT)
    )
    assert monoflow("annotate", path, "-o", path, "--input", "x=4").status == 0
    assert run_tensorflow(path, "ways:0", x=(4,)).shape == stored(path)["ways:0"]


def test_a_failing_node_with_no_output_learns_nothing(tmp_path):
    tf = pytest.importorskip("tensorflow")
    with tf.Graph().as_default() as built:
        size = tf.shape(tf.compat.v1.placeholder("float32", [None], "x"))
        single = tf.fill(size - size + 1, 1.0, "single")
        tf.Variable([1.0, 2.0]).assign_add(single, read_value=False)
    path = tmp_path / "model.pbtxt"
    path.write_text(str(built.as_graph_def()))
    assert monoflow("annotate", path, "-o", path).status == 1
    assert run_tensorflow(path, "single:0", x=(3,)).tolist() == [1]


@pytest.mark.parametrize("step", ["FusedMatMul(h, h) r = Relu(g)", "Gelu(h) r = MatMul(g, g)"])
def test_onnxruntime_learns_nothing_of_an_error_in_a_branch(tmp_path, step):
    """onnx's own inference lacks these ops, so it cannot warn of what onnxruntime's will find."""
    np, onnx, onnxruntime = map(pytest.importorskip, ("numpy", "onnx", "onnxruntime"))
    text = f"""<ir_version: 9, opset_import: ["": 18, "com.microsoft": 1]>
        main (float[n, m] x, bool p) => (float[] y, float[] beside) {{ beside = Relu(x)
        s = Shape(x) zeros = Sub(s, s) sizes = Constant<value_ints=[2, 3]>() t = Max(zeros, sizes)
        h = ConstantOfShape(t)
        y = If(p) <then_branch = a () => (float[] r) {{ g = com.microsoft.{step} }},
                   else_branch = b () => (float[] e) {{ e = Identity(x) }}> }}"""
    onnx.save(onnx.parser.parse_model(text), path := tmp_path / "model.onnx")
    assert monoflow("annotate", path, "-o", path).status == 1
    assert stored(path)["beside"] == ("n", "m")
    feeds = {"x": np.ones((1, 2), "f"), "p": np.array(False)}
    assert onnxruntime.InferenceSession(path).run(["y"], feeds)[0].tolist() == [[1, 1]]
    assert "h" not in analyses.infer_shapes(graph.load(path)).annotations


def test_a_loop_with_no_trips_gives_what_it_gave(tmp_path):
    """Its scan output has the sizes that onnxruntime infers for the body."""
    np, onnx, onnxruntime = map(pytest.importorskip, ("numpy", "onnx", "onnxruntime"))
    text = """<ir_version: 9, opset_import: ["": 18]> main (float[n, 3] x, int64 trips) => (float[] y) {
        s = Shape(x) grown = Add(s, s) h = ConstantOfShape(grown) beside = Relu(x)
        y = Loop(trips, "") <body = b (int64 i, bool p) => (bool q, float[] r) {
            q = Identity(p) r = Neg(h) }> }"""
    onnx.save(onnx.parser.parse_model(text), path := tmp_path / "model.onnx")
    out = tmp_path / "out.onnx"
    assert monoflow("annotate", path, "-o", out).status == 0
    assert stored(out)["beside"] == ("n", 3)
    feeds = {"x": np.ones((1, 3), "f"), "trips": np.array(0)}
    before, after = (onnxruntime.InferenceSession(each).run(None, feeds)[0] for each in (path, out))
    assert before.shape == after.shape
