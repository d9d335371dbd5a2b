"""Whatever is done to an example, each subcommand gives a result or one line of our own."""

import os

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.tensorflow import message_class, op_names
from tests.cli.running import DECODER, READER, monoflow

EXAMPLES = int(os.environ.get("MONOFLOW_MUTATIONS", "60"))
NUMBERS = st.sampled_from([0, 1, 2, 3, -1, -2, 255, 2**31 - 1, -(2**31)])
TENSORFLOW_VALUES = (
    *(
        "",
        "i: -1",
        "i: 0",
        "i: 7",
        f"i: {2**62}",
        "type: DT_INT64",
        "type: DT_VARIANT",
        "b: true",
        's: "VALID"',
    ),
    *('s: "EXPLICIT"', "list {}", "list { i: [0, 0, 0, 0] }", "list { i: [1, -3, 1] }", 'func { name: "f" }'),
    *("shape {}", "shape { unknown_rank: true }", "shape { dim { size: 0 } }", "tensor { dtype: DT_INT32 }"),
    "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1099511627776 } } }",
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mutations")


def survives(path, data, tensor):
    path.write_bytes(data)
    out = path.with_stem("out")
    for command in (
        ["infer", "--aggressive"],
        ["check", "--json"],
        ["cost"],
        ["explain", tensor],
        ["annotate", "-o", out],
    ):
        status, printed, complaint = monoflow(command[0], path, *command[1:])
        assert "unexpected" not in complaint.replace(str(path), "")[:40]
        assert "rule-failed" not in printed
        assert (bool(printed), complaint.count("\n")) == ((False, 1) if status == 2 else (True, 0))
        assert (printed + complaint).replace("\n", "").isprintable()
    if status != 2 and "stored-dtype" not in printed:  # `annotate` mends that
        assert monoflow("check", out).status == status


def reader():
    return text_format.Parse(READER.read_text(), message_class("GraphDef")())


def mutate(data, nodes, names, op_field, ops, change_attribute):
    def pick(choices):
        return data.draw(st.sampled_from(choices))

    for _ in range(pick([1, 2, 3])):
        node = nodes[place := pick(range(len(nodes)))]
        match pick(["drop", "retype", "retype", "rewire", "rewire", "reconnect", "change", "change"]):
            case "drop":
                del nodes[place]
            case "retype":
                setattr(node, op_field, pick(ops))
            case "rewire" if node.input:
                node.input[pick(range(len(node.input)))] = pick(names)
            case "reconnect":
                node.input[:] = data.draw(st.lists(st.sampled_from(names), max_size=4))
            case "change":
                change_attribute(node, pick)


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_tensorflow_nodes(folder, data):
    def change(node, pick):
        place = pick(range(len(node.attr))) if node.attr else None
        if place is None:
            return
        value = node.attr[place].value
        if value.tensor.int_val:
            value.tensor.int_val[pick(range(len(value.tensor.int_val)))] = data.draw(NUMBERS)
        elif pick([False, False, True]):
            del node.attr[place]
        else:
            value.CopyFrom(text_format.Parse(pick(TENSORFLOW_VALUES), message_class("AttrValue")()))

    model = reader()
    names = [node.name for node in model.node]
    mutate(data, model.node, names, "op", ["Mystery", *sorted(op_names())], change)
    survives(folder / "model.pb", model.SerializeToString(), data.draw(st.sampled_from(names)))


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_onnx_nodes(folder, data):
    onnx = pytest.importorskip("onnx")

    def change(node, pick):
        del node.attribute[: pick([0, 1])]
        name = pick(["axis", "axes", "perm", "to", "kernel_shape", "equation", "body"])
        value = data.draw(NUMBERS | st.lists(NUMBERS, min_size=1, max_size=4) | st.sampled_from(["ij", 0.5]))
        node.attribute.append(onnx.helper.make_attribute(name, value))

    model = onnx.load(DECODER)
    names = ["tokens", "cache", "threshold", "", *(node.output[0] for node in model.graph.node)]
    ops = ["Mystery", *sorted(schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain)]
    mutate(data, model.graph.node, names, "op_type", ops, change)
    survives(folder / "model.onnx", model.SerializeToString(), data.draw(st.sampled_from(names)))


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_flipped_bytes(folder, data):
    files = {
        "a.pbtxt": READER.read_bytes(),
        "a.pb": reader().SerializeToString(),
        "a.onnx": DECODER.read_bytes(),
    }
    name = data.draw(st.sampled_from(list(files)))
    damaged = bytearray(files[name])
    for _ in range(data.draw(st.integers(1, 3))):
        damaged[data.draw(st.sampled_from(range(len(damaged))))] ^= 1 << data.draw(st.integers(0, 7))
    survives(folder / name, bytes(damaged), "columns")
