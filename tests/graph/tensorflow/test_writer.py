import pytest

import graph
from graph import GraphError, TensorType, TypeTree
from graph.tensorflow import annotate, message_class
from tests.graph.samples import MODEL, content, encoded, message, meta_graph, placeholder, saved_model

TYPES = {
    "x:0": TensorType("float32", ("(h + 1) // 2", None, 4)),
    "switch:1": TensorType("float32", ()),
    "exit:0": TensorType("float32", (2,)),
}
STORED = {name: declared._replace(dtype=None) for name, declared in TYPES.items()}
FULL_TYPES = {
    "call": TypeTree("PRODUCT", (TypeTree("NAMED", (TypeTree("ANY"),), s='a"{'),)),
    "y": TypeTree("PRODUCT", (TypeTree("LITERAL", (TypeTree("INT32"),), i=0),)),
}
UNKNOWN_FIELD = b"\xa2\x06\x05later"
ANY = 'collection_def { key: "k" value { any_list { value { [example.com/acme.Thing] { n: 1 } } } } }\n'


def annotated(tmp_path, data, types=TYPES, full_types=FULL_TYPES, **options):
    path = tmp_path / "model.pb"
    path.write_bytes(data)
    written = annotate(path, types, full_types, **options)
    path.write_bytes(written)
    return written, content(graph.load(path, **options))


@pytest.mark.parametrize(
    "data",
    [
        encoded(MODEL),
        encoded(meta_graph(), "MetaGraphDef"),
        encoded(saved_model(meta_graph(placeholder(), ["train"]), meta_graph()), "SavedModel"),
        MODEL.encode(),
        MODEL.replace("\n", " ").encode(),
        MODEL.replace("{", "<").replace("}", ">").encode(),
        meta_graph(rest=ANY).encode(),
        saved_model(meta_graph(placeholder(), ["train"]), meta_graph(rest=ANY)).encode(),
    ],
    ids=range(8),
)
def test_what_is_written_is_read_back(tmp_path, data):
    written, found = annotated(tmp_path, data)
    assert (found["stored"], found["full"]) == (STORED, FULL_TYPES)
    assert annotated(tmp_path, written)[0] == written


def test_nothing_else_changes_in_a_binary_model(tmp_path):
    original = message(MODEL)
    for part in (original, original.node[0], original.node[0].attr[0].value, original.library.function[0]):
        part.MergeFromString(UNKNOWN_FIELD)
    written, _ = annotated(tmp_path, original.SerializeToString(), {"x:0": TYPES["x:0"]}, {})
    result = message_class("GraphDef").FromString(written)
    assert result.node[0].attr.pop().key == "_output_shapes"
    assert result.SerializeToString() == original.SerializeToString()
    assert written.count(UNKNOWN_FIELD) == 4


def test_text_only_gains_lines(tmp_path):
    text = "\ufeff# Licence {\n" + meta_graph(MODEL.replace('"x"\n', '"x"  # é }\n'), rest=ANY)
    original = text.replace("\n", "\r\n").encode()
    written, _ = annotated(tmp_path, original, {"x:0": TensorType(None, (3,))}, {})
    added = b'  attr { key: "_output_shapes" value { list { shape { dim { size: 3 } } } } }\r\n'
    assert added in written
    assert written.replace(added, b"") == original


def test_text_with_lists_of_messages(tmp_path):
    text = """node: [{name: "a" op: "NoOp"}, {name: "x" op: "Placeholder"
        attr: [{key: "dtype" value {type: DT_FLOAT}}, {key: "_output_shapes" value {list {shape {}}}}]}]"""
    written, found = annotated(tmp_path, text.encode())
    assert found["stored"] == {"x:0": STORED["x:0"]}
    assert written.count(b"_output_shapes") == 1


def test_an_op_with_no_signature_is_left_alone(tmp_path):
    written, _ = annotated(tmp_path, MODEL.encode(), {"custom:0": TensorType(None, ())}, {})
    assert written == MODEL.encode()


def test_an_id_that_tensorflow_does_not_have_is_refused(tmp_path):
    with pytest.raises(GraphError, match="no full type 'LIST'"):
        annotated(tmp_path, MODEL.encode(), {}, {"x": TypeTree("LIST")})
