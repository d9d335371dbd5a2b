"""Files as people bring them: each gives the clean file's graph, or one line that names the cause."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import pytest

import graph
from tests.graph.samples import MODEL, attr, content, encoded, message, meta_graph, node, read, saved_model

ASSET = """collection_def { key: "a" value { any_list { value {
  [type.googleapis.com/acme.Unheard] { note: "} [x/y] {" inner { n: 1 } } } } } }"""
LONG_HEAD = meta_graph(tags=["serve" * 2000])


def reversed_nodes():
    graph_def = message(MODEL)
    graph_def.node.reverse()
    return graph_def.SerializeToString()


def zipped(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return stream.getvalue()


SAME = {
    "binary.pb": encoded(MODEL),
    "text.pbtxt": MODEL.encode(),
    "bom.pbtxt": MODEL.encode("utf-8-sig"),
    "crlf.pbtxt": MODEL.replace("\n", "\r\n").encode(),
    "comments.pbtxt": ("# é licence {\n" * 500 + MODEL.replace("\n", " # }\n")).encode(),
    "un modèle.PBTXT": MODEL.encode(),
    "text.pb": MODEL.encode(),
    "binary.pbtxt": encoded(MODEL),
    "misnamed.onnx": encoded(MODEL),
    "reversed.PB": reversed_nodes(),
    "meta.pb": encoded(meta_graph(), "MetaGraphDef"),
    "text.meta": meta_graph(rest=ASSET).encode(),
    "renamed.pb": encoded(saved_model(LONG_HEAD), "SavedModel"),
    "folder/saved_model.pb": encoded(saved_model(meta_graph()), "SavedModel"),
    "folder/Saved_Model.pbtxt": saved_model(meta_graph(rest=ASSET)).encode(),
}

REFUSED = [
    (b"", "empty"),
    (b"\xef\xbb\xbf \r\n", "empty"),
    (b"versions { producer: 1 }", "has no nodes"),
    (encoded(MODEL)[:-9], "this GraphDef is cut off"),
    (encoded(MODEL)[:3], "cut off"),
    (encoded(saved_model(meta_graph()), "SavedModel")[:300], "this SavedModel is cut off"),
    (MODEL.encode()[:300], "cut off or not valid at line"),
    (
        MODEL.replace("input:", "imput:", 1).encode(),
        'at line 10: Message type "tensorflow.NodeDef" has no field',
    ),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
    (MODEL.encode("latin-1"), "not UTF-8 (line 12)"),
    (MODEL.encode("utf-16"), "not UTF-8"),
    (MODEL.encode("utf-16-be"), "not UTF-8"),
    (b"\x89HDF\r\n\x1a\n", "Keras HDF5 file; export it with model.export"),
    (zipped("metadata.json", "config.json"), "Keras model; export it with model.export"),
    (zipped("model/data.pkl"), "PyTorch model; export it with torch.onnx.export"),
    (b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "PyTorch"),
    (b"\x1c\0\0\0TFL3\0\0", "TFLite"),
    (b'\x10\0\0\0\0\0\0\0{"w":{}}', "safetensors"),
    (gzip.compress(encoded(MODEL), mtime=0), "unpack it"),
    (b'{"modelTopology": {}}', "JSON"),
    (b"<!DOCTYPE html>", "web page"),
    (bytes(range(256)), "of another format"),
    *(
        (
            node("n", "Mystery", [], attr("f", "func { attr { value { " * depth + "}}}" * depth)).encode(),
            "nested",
        )
        for depth in (40, 5000)
    ),
]


@pytest.mark.parametrize("name", SAME)
def test_the_same_graph_however_it_is_saved(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(SAME[name])
    given = str(tmp_path / name.split("/")[0])
    model = graph.load(given)
    assert content(model) == content(read(MODEL))
    assert (model.source, graph.format_of(given)) == (given, "tensorflow")


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_the_cause(tmp_path, data, cause):
    path = tmp_path / "model.pb"
    path.write_bytes(data)
    with pytest.raises(graph.GraphError) as caught:
        graph.load(path)
    assert cause in caught.value.cause
    assert str(caught.value) == f"{path}: {caught.value.cause}" or caught.value.node == "n"
    assert str(caught.value).isprintable()


def test_paths_that_hold_no_model(tmp_path):
    with pytest.raises(graph.GraphError, match=r"absent\.pb: cannot be read: No such file"):
        graph.load(tmp_path / "absent.pb")
    with pytest.raises(graph.GraphError, match=r"has no saved_model\.pb"):
        graph.load(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.pb")
    with pytest.raises(graph.GraphError, match="a pipe"):
        graph.load(tmp_path / "pipe.pb")


@pytest.mark.parametrize("name", ["model.onnx", "MODEL.ONNX", "model.pb"])
def test_an_onnx_model_under_any_name(tmp_path, name):
    helper = pytest.importorskip("onnx.helper")
    x, y = (helper.make_tensor_value_info(each, 1, ["n"]) for each in "xy")
    body = helper.make_graph([helper.make_node("Relu", ["x"], ["y"], name="relu")], "g", [x], [y])
    proto = helper.make_model(body, doc_string="long " * 2000)
    (tmp_path / name).write_bytes(proto.SerializeToString())
    for model in (graph.load(tmp_path / name), graph.from_proto(proto)):
        assert model.nodes["relu"].outputs == ("y",)


def test_the_ir_alone_does_not_import_protobuf():
    check = "import graph, sys; sys.exit('google.protobuf' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
