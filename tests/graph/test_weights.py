"""A large file's weights stay in it, and nothing that is read or written differs for that."""

import os
import pickle
import tracemalloc
from random import Random

import pytest

import graph
from graph import FunctionRef, GraphError, TensorType, weights
from graph.tensorflow import message_class
from tests.graph.onnx.models import helper, model_of, onnx

COUNT = 70_000
NUMBERS = Random(0).choices(range(-(2**31), 2**31), k=COUNT)
BYTES = Random(0).randbytes(4 * COUNT)
CONTENTS = {
    "raw": ("DT_INT32", {"tensor_content": BYTES}),
    "floats": ("DT_FLOAT", {"float_val": NUMBERS}),
    "doubles": ("DT_DOUBLE", {"double_val": NUMBERS}),
    "integers": ("DT_INT32", {"int_val": NUMBERS}),
    "booleans": ("DT_BOOL", {"bool_val": [number > 0 for number in NUMBERS]}),
    "strings": ("DT_STRING", {"string_val": [BYTES, b"short", BYTES[::-1], b""]}),
    "small": ("DT_INT32", {"int_val": [7]}),
}


def constant(name, dtype, content, key="value"):
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": COUNT}]}, **content}
    attr = [{"key": "dtype", "value": {"type": dtype}}, {"key": key, "value": {"tensor": tensor}}]
    return {"name": name, "op": "Const", "attr": attr}


def tensorflow_file(folder, container):
    nodes = [constant(name, *content) for name, content in CONTENTS.items()]
    nodes.append(constant("noted", *CONTENTS["raw"], key="_note") | {"op": "Mystery"})
    library = {"function": [{"signature": {"name": "f"}, "node_def": nodes[:1]}]}
    fields = {"node": nodes, "library": library}
    fields = fields if container == "GraphDef" else {"graph_def": fields}
    fields = {"meta_graphs": [fields]} if container == "SavedModel" else fields
    (path := folder / "model.pb").write_bytes(message_class(container)(**fields).SerializeToString())
    return path


def elements(model):
    nodes = [*model.nodes.values(), *model.function(FunctionRef("f")).nodes.values()]
    return [(node.attrs.get("value") or node.attrs["_note"]).elements(COUNT) for node in nodes]


@pytest.fixture
def as_large(monkeypatch):
    return lambda: monkeypatch.setattr(weights, "LARGE_FILE", 0)


@pytest.mark.parametrize("container", ["GraphDef", "MetaGraphDef", "SavedModel"])
def test_tensorflow_is_read_and_written_as_if_whole(tmp_path, as_large, container):
    path, types = tensorflow_file(tmp_path, container), {"raw:0": TensorType("int32", (COUNT,))}
    expected, written = elements(graph.load(path)), graph.tensorflow.annotate(path, types)
    assert all(expected)
    assert written != path.read_bytes()
    as_large()
    model = graph.load(path)
    assert elements(model) == expected
    assert elements(pickle.loads(pickle.dumps(model))) == expected
    assert graph.tensorflow.annotate(path, types) == written


@pytest.mark.parametrize("change", [os.unlink, lambda path: os.utime(path, (0, 0))])
def test_the_weights_of_a_changed_file_are_not_at_hand(tmp_path, as_large, change):
    as_large()
    nodes = graph.load(path := tensorflow_file(tmp_path, "GraphDef")).nodes
    change(path)
    assert [nodes[name].attrs["value"].elements(COUNT) for name in ("raw", "small")] == [None, (7,) * COUNT]


def test_a_large_file_that_is_cut_off_is_refused(tmp_path, as_large):
    as_large()
    whole = (path := tensorflow_file(tmp_path, "GraphDef")).read_bytes()
    for damaged in (whole[:-1], whole[: len(whole) // 2], whole + bytes(1000)):
        path.write_bytes(damaged)
        with pytest.raises(GraphError, match="cut off or damaged"):
            graph.load(path)


def test_onnx_is_written_as_if_whole_and_held_once(tmp_path, as_large):
    raw = onnx.TensorProto(name="w", data_type=6, dims=[COUNT], raw_data=BYTES, doc_string="after the data")
    listed = [helper.make_tensor(f"t{kind}", kind, [COUNT], NUMBERS) for kind in (1, 6, 7, 11)]
    branch = model_of(inputs=(), outputs=["w"], initializer=[raw]).graph
    nodes = [
        helper.make_node("Constant", [], ["c"], value=raw),
        helper.make_node("If", ["x"], ["y"], then_branch=branch, else_branch=branch),
    ]
    many = [onnx.TensorProto(name=f"w{n}", data_type=6, dims=[COUNT], raw_data=BYTES) for n in range(20)]
    (path := tmp_path / "m.onnx").write_bytes(model_of(nodes, initializer=listed + many).SerializeToString())
    types = {"c": TensorType("int32", (COUNT,))}
    written = graph.onnx.annotate(path, types)
    assert onnx.load_from_string(written).graph.value_info[0].type.tensor_type.shape.dim[0].dim_value == COUNT
    as_large()
    tracemalloc.start()
    try:
        assert graph.onnx.annotate(path, types) == written
        assert graph.onnx.external_files(written) == []
        assert tracemalloc.get_traced_memory()[1] < 1.3 * len(written)
    finally:
        tracemalloc.stop()
