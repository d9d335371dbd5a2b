import contextlib

import google.protobuf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graph.onnx
from graph import Graph, GraphError, TensorData
from tests.graph.onnx.models import NESTED, helper, model_of, onnx, parsed, read, saved

FUNCTION = '<domain: "local", opset_import: ["" : 18]> F (v) => (r) { r = Abs (lost) }'


def touch_everything(top):
    """Forces all that is decoded lazily."""
    seen, pending = set(), [top]
    while pending:
        item = pending.pop()
        if isinstance(item, TensorData):
            item.elements(1000)
        elif type(item) is tuple:
            pending += item
        elif isinstance(item, Graph) and item not in seen:
            seen.add(item)
            assert len(dict(item.nodes)) == len(item.operators)
            assert all(0 <= tensor < len(item.tensor_names) for tensor in (*item.stored_types, *item.results))
            for operator in item.operators:
                pending += operator.attrs.values()
                pending += [item.function(operator.callee)] if operator.callee else []


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Add (x, lost)", "node 'Add_y': nothing defines its input 'lost'"),
        ("y = Abs (x) y = Neg (x)", "node 'Neg_y': duplicate output 'y': node 'Abs_y' defines it too"),
        ("x = Abs (x)", "node 'Abs_x': duplicate output 'x'"),
        ("y = Abs (z) z = Neg (y)", "node 'Abs_y': it is on a cycle.*'Abs_y' -> 'Neg_z' -> 'Abs_y'"),
        ("y = If (x) <then_branch = t () => (float y) {}>", "node 'If_y': it is on a cycle"),
        ("y = If (x) <then_branch = t () => (float lost) {}>", "node 'If_y': .* subgraph's .* 'lost'"),
        ("z = Abs (x)", "nothing defines the output 'y' of 'main'"),
        ("y = Elu <alpha = 1.0, alpha = 2.0> (x)", "node 'Elu_y': it has the attribute 'alpha' twice"),
        ("y = local.F (x, x)", "node 'F_y': it has 2 inputs, but the function 'local.F' has 1"),
        ("y, z = local.F (x)", "node 'F_y': it has 2 outputs"),
        ("y = local.F (x)", r"node 'Abs_r': nothing defines its input 'lost' \(in the function 'local.F'\)"),
    ],
)
def test_the_node_and_the_cause_are_named(nodes, message):
    with pytest.raises(GraphError, match=message):
        touch_everything(read(f"main (float x) => (float y) {{ {nodes} }} {FUNCTION}"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (model_of([onnx.NodeProto(name="n")]), "node 'n': it has no op type"),
        (model_of([helper.make_node("Sum", ["x"] * 1_000_001, ["y"])]), "more than 1000000 inputs"),
        (model_of(initializer=[onnx.TensorProto(name="t", dims=[-2])]), "node 't': .* negative size -2"),
        (model_of(initializer=[onnx.TensorProto(name="t", dims=[1] * 300)]), "more than 254 axes"),
        (parsed("main (float x) => () { y = Abs (x) }", '"local" : 1'), "imports no opset of ai.onnx"),
    ],
)
def test_malformed_messages(model, message):
    with pytest.raises(GraphError, match=message):
        graph.from_proto(model)


SAYS_WHY = not google.protobuf.__version__.startswith("5.")
"""Older versions of protobuf do not say why they refuse a message."""


def nested_model(depth):
    model = model_of()
    body = model.graph
    for _ in range(depth):
        node = body.node.add(op_type="If", input=["x"])
        body = node.attribute.add(name="then_branch", type=onnx.AttributeProto.GRAPH).g
    return model


def test_nesting_is_limited(tmp_path):
    touch_everything(graph.load(saved(nested_model(30), tmp_path)))
    with pytest.raises(GraphError, match="nested more than 33 deep"):
        graph.load(saved(nested_model(200), tmp_path))
    with pytest.raises(GraphError, match="nested" if SAYS_WHY else None):
        graph.from_proto(nested_model(200))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"\x08\x08", "it holds no graph"),
        (parsed(NESTED).SerializeToString()[:200], "cut off"),
        (onnx.ModelProto(ir_version=8, graph=model_of().graph).SerializeToString(), "may be cut off"),
        (
            parsed(NESTED).SerializeToString().replace(b"trips", b"tr\xffps"),
            "not UTF-8" if SAYS_WHY else "damaged",
        ),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(tmp_path, content, message):
    path = tmp_path / "model.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(GraphError, match=rf"model\.onnx: .*{message}"):
        graph.load(path)


def rich_model():
    model = parsed(NESTED)
    values, indices = (helper.make_tensor(name, onnx.TensorProto.INT64, [2], [0, 2]) for name in ("sp", "at"))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3]))
    model.graph.initializer.add(name="raw", data_type=onnx.TensorProto.INT4, dims=[3], raw_data=b"ab")
    stored = model.graph.initializer.add(name="far", data_type=2, dims=[2], data_location=1)
    stored.external_data.add(key="location", value="model.onnx")
    stored.external_data.add(key="offset", value="1")
    model.graph.value_info.append(helper.make_tensor_sequence_value_info("z", 1, [2]))
    return model


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if hasattr(value, "extend") else [value]:
                yield from messages_in(child)


def read_or_refuse(path):
    try:
        touch_everything(graph.load(path))
    except GraphError as error:
        assert str(error).startswith(str(path))
        assert len(str(error).splitlines()) == 1


@settings(max_examples=400)
@given(st.lists(st.tuples(st.floats(0, 0.999), st.binary(min_size=1, max_size=1)), min_size=1, max_size=3))
def test_changed_bytes_give_a_graph_or_our_error(tmp_path, changes):
    content = bytearray(rich_model().SerializeToString())
    for place, byte in changes:
        content[int(place * len(content))] = byte[0]
    (tmp_path / "model.onnx").write_bytes(content)
    read_or_refuse(tmp_path / "model.onnx")


@settings(max_examples=400)
@given(st.randoms(use_true_random=True))
def test_changed_fields_give_a_graph_or_our_error(tmp_path, random):
    model = rich_model()
    for _ in range(random.randint(1, 4)):
        message = random.choice(
            [message for message in messages_in(model) if message.ListFields()] or [model]
        )
        field = random.choice([field for field, _ in message.ListFields()] or model.DESCRIPTOR.fields)
        if field.message_type or random.random() < 0.2:
            message.ClearField(field.name)
            continue
        for value in random.sample(["", "x", "y", "a\nb", "Scale", b"", -1, 0, 2**40, *range(1, 30, 2)], 12):
            with contextlib.suppress(TypeError, ValueError):  # The first that fits the field is taken.
                if hasattr(listed := getattr(message, field.name), "extend"):
                    listed.insert(random.randint(0, 2), value)
                else:
                    setattr(message, field.name, value)
                break
    read_or_refuse(saved(model, tmp_path))
