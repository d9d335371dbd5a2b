import pytest

import graph.onnx
from graph import GraphError, TensorType
from tests.graph.onnx.models import onnx, parsed, saved

MODEL = """
main (float[n, 2] x) => (float[] y) <float[2] w = {1, 2}, float[9, 9] a, float[?, kept] b> {
    a = Mul (x, w)
    b = Concat <axis = 0> (a, a)
    s = SequenceConstruct (b, b)
    count = SequenceLength (s)
    unknown = Abs (b)
    y = ConcatFromSequence <axis = 0> (s)
}
"""
TYPES = {
    "x": TensorType("float32", ("n", 2)),
    "a": TensorType("float32", (None, 2)),
    "b": TensorType("float32", ("2 * n", None)),
    "s": TensorType("variant", (), "sequence", TensorType("float32", ("2 * n", 2))),
    "count": TensorType("int64", ()),
    "unknown": TensorType(),
    "y": TensorType("float32", ("4 * n", 2)),
}


def annotated(model, folder, types=TYPES):
    return onnx.ModelProto.FromString(graph.onnx.annotate(saved(model, folder), types))


def test_types_are_written_over_stale_ones_and_beside_good_ones(tmp_path):
    model = annotated(parsed(MODEL), tmp_path)
    g = graph.from_proto(model)
    assert {g.tensor_names[tensor]: stored for tensor, stored in g.stored_types.items()} == {
        **{name: TYPES[name] for name in ("a", "s", "count", "y")},
        "b": TensorType("float32", ("2 * n", "kept")),
    }
    assert [value.name for value in model.graph.value_info] == ["a", "b", "s", "count"]
    assert annotated(model, tmp_path) == model


def test_too_little_knowledge_changes_nothing(tmp_path):
    model = parsed(MODEL)
    model.graph.value_info.append(onnx.helper.make_tensor_sequence_value_info("s", 1, [3]))
    vague = [TensorType(), TensorType("variant", ()), TensorType("variant", (), "sequence", TensorType())]
    for inferred in vague:
        assert annotated(model, tmp_path, dict.fromkeys(TYPES, inferred)) == model


def test_all_else_is_kept_and_the_model_runs(tmp_path):
    np, onnxruntime = pytest.importorskip("numpy"), pytest.importorskip("onnxruntime")
    model = parsed(MODEL)
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    model.graph.value_info[0].doc_string = "a comment"
    for message in (
        model,
        model.graph,
        model.graph.node[0],
        model.graph.value_info[0],
        model.graph.output[0],
    ):
        message.MergeFromString(b"\xba\x3e\x06future")
    result = annotated(model, tmp_path)
    session = onnxruntime.InferenceSession(saved(result, tmp_path))
    assert session.get_outputs()[0].shape == ["4 * n", 2]
    assert session.run(None, {"x": np.ones((3, 2), np.float32)})[0].tolist() == [[1, 2]] * 12
    del result.graph.value_info[2:]
    for either in (model, result):
        for value in (*either.graph.value_info, *either.graph.output):
            value.ClearField("type")
    assert result.SerializeToString() == model.SerializeToString()
    assert result.SerializeToString().count(b"future") == 5


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad.onnx").write_bytes(b"\x3a\x7f")
    with pytest.raises(GraphError, match=r"bad\.onnx: not a readable ONNX model"):
        graph.onnx.annotate(tmp_path / "bad.onnx", {})
