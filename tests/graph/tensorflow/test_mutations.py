"""Whatever is done to a model, reading it gives a sound Graph or a GraphError."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graph
from graph.tensorflow import annotate
from tests.graph.samples import MODEL, content, encoded, message, meta_graph, saved_model

BINARY = encoded(MODEL)
FILES = [BINARY, encoded(saved_model(meta_graph()), "SavedModel"), MODEL.encode()]
OPS = ["Merge", "NextIteration", "NoOp", "Const", "Split", "Placeholder", "While", "halves", "Mystery", ""]
NAMES = [
    "x",
    "x:1",
    "^x",
    "y",
    "merge:1",
    "whole",
    "split:output",
    "split:output:2",
    "custom:9",
    "",
    "^",
    ":",
]
VALUES = [
    message(text, "AttrValue")
    for text in (
        *("", "i: -1", "i: 0", "i: 3", f"i: {2**62}", "type: 77", "list {}", 'list { i: 1 s: "a" }'),
        *('placeholder: "T"', 'func { name: "halves" }', "shape { dim { size: -7 } }", "tensor { dtype: 7 }"),
    )
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("mutations") / "model.pb"


def check(path, data):
    path.write_bytes(data)
    try:
        model = graph.load(path)
        for each in (model, *(model.function(op.callee) for op in model.operators if op.callee)):
            assert len(content(each)["nodes"]) == len(each.operands) == len(each.output_starts) - 1
            assert all(0 <= tensor < len(each.tensor_names) for reads in each.operands for tensor in reads)
        path.write_bytes(annotate(path, dict.fromkeys(model.tensor_names, graph.TensorType(None, (1,)))))
    except graph.GraphError as error:
        assert error.file == str(path)
        assert str(error).isprintable()
    else:
        assert graph.load(path).operands == model.operands


@settings(max_examples=400)
@given(st.data())
def test_damaged_bytes(path, data):
    damaged = bytearray(data.draw(st.sampled_from(FILES)))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(damaged)))
        damaged[start : start + data.draw(st.sampled_from([1, 1, 1, 0, 7, 9999]))] = data.draw(
            st.binary(max_size=1)
        )
    check(path, bytes(damaged))


@settings(max_examples=400)
@given(st.data())
def test_dropped_rewired_and_retyped_nodes(path, data):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    graph_def = message("")
    graph_def.ParseFromString(BINARY)
    for _ in range(pick([1, 2, 3])):
        nodes = pick([graph_def.node, graph_def.library.function[0].node_def]) or graph_def.node
        place = pick(range(len(nodes)))
        node = nodes[place]
        match pick(["drop", "retype", "rename", "rewire", "forget", "change"]):
            case "drop":
                del nodes[place]
            case "retype":
                node.op = pick(OPS)
            case "rename":
                node.name = pick(NAMES)
            case "rewire":
                node.input[pick([0, 1]) :] = data.draw(st.lists(st.sampled_from(NAMES), max_size=2))
            case "forget" if node.attr:
                del node.attr[pick(range(len(node.attr)))]
            case "change" if node.attr:
                node.attr[pick(range(len(node.attr)))].value.CopyFrom(pick(VALUES))
    check(path, graph_def.SerializeToString())


def test_a_node_written_in_two_pieces_is_read_as_protobuf_merges_it(path):
    pieces = encoded('name: "old" op: "NoOp"', "NodeDef") + encoded('name: "new"', "NodeDef")
    path.write_bytes(BINARY + b"\x0a" + bytes([len(pieces)]) + pieces)
    assert graph.load(path).node_names[-2:] == ["y", "new"]
