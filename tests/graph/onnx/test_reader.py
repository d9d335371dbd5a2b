import pytest

import graph.onnx
from graph import ABSENT, CORE, TensorType
from graph.onnx import body, views
from graph.onnx.defaults import attribute_defaults
from graph.onnx.tensors import EXTERNAL
from tests.graph.onnx.models import NESTED, helper, model_of, onnx, operands, parsed, producer, read, saved


def test_inputs_and_initializers_become_core_nodes():
    g = read("main (float[n, 3] x, float[1] w) => (float[n, 3] y) <float[1] w = {2}> { y = Mul (x, w) }")
    assert [(node.name, node.op, node.domain) for node in g.nodes.values()] == [
        ("x", "Input", CORE),
        ("w", "Constant", CORE),
        ("Mul_y", "Mul", "ai.onnx"),
    ]
    assert g.inputs == {g.tensor_numbers["x"]: TensorType("float32", ("n", 3))}
    assert g.nodes["w"].attrs["value"].elements(1) == (2.0,)
    assert g.results == (g.tensor_numbers["y"],)
    assert (producer(g, "y").version, g.parameters) == (18, ())


def test_declared_types():
    tensor = helper.make_tensor_type_proto(onnx.TensorProto.INT64, ["?", -1, "", None, "-1", 0, "past + seq"])
    sequence = helper.make_sequence_type_proto(tensor)
    element = TensorType("int64", (None, None, None, None, None, 0, "past + seq"))
    expected = [
        (tensor, element),
        (helper.make_tensor_type_proto(onnx.TensorProto.BOOL, None), TensorType("bool", None)),
        (helper.make_tensor_type_proto(onnx.TensorProto.STRING, []), TensorType("string", ())),
        (helper.make_sparse_tensor_type_proto(onnx.TensorProto.FLOAT, [2]), TensorType("float32", (2,))),
        (
            helper.make_optional_type_proto(sequence),
            TensorType("variant", (), "optional", TensorType("variant", (), "sequence", element)),
        ),
        (
            helper.make_map_type_proto(onnx.TensorProto.INT64, tensor),
            TensorType("variant", (), "map", element),
        ),
        (onnx.TypeProto(), TensorType()),
    ]
    model = model_of(inputs=())
    model.graph.input.extend(helper.make_value_info(f"x{i}", proto) for i, (proto, _) in enumerate(expected))
    assert list(graph.from_proto(model).inputs.values()) == [declared for _, declared in expected]


def test_attributes_are_as_written():
    tensor = helper.make_tensor("t", onnx.TensorProto.INT32, [2], [4, 5])
    plain = {"zero": 0, "f": 0.5, "s": "é", "ints": (1, -2), "floats": (1.5,), "strings": ("a", "b")}
    kind = helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [1])
    node = helper.make_node("Op", [], ["y"], domain="mine", raw=b"\xff", ts=[tensor], kind=kind, **plain)
    attrs = dict(producer(graph.from_proto(model_of([node])), "y").attrs)
    assert [data.elements(2) for data in attrs.pop("ts")] == [(4, 5)]
    assert attrs == {**plain, "raw": "\udcff", "kind": TensorType("float32", (1,))}


def test_omitted_inputs_and_outputs():
    g = graph.from_proto(model_of([helper.make_node("LSTM", ["x", "", "x"], ["", "h", ""], "cell")]))
    assert g.operands[-1] == (0, ABSENT, 0)
    assert g.nodes["cell"].outputs == ("", "h", "")
    assert g.operators[-1].output_dtypes == (None, None, None)


def test_names_are_unique_and_real_ones_win():
    names = ["", "twin", "twin", "twin_1", "x", "Relu_t0"]
    nodes = [helper.make_node("Relu", ["x"], [f"t{i}"], name) for i, name in enumerate(names)]
    g = graph.from_proto(model_of(nodes))
    assert list(g.node_names) == ["x_1", "Relu_t0_1", "twin", "twin_2", "twin_1", "x", "Relu_t0"]


def test_equal_nodes_share_an_operator_whatever_their_names():
    def constant(name, value):
        tensor = helper.make_tensor(name, onnx.TensorProto.INT64, [], [value])
        return helper.make_node("Constant", [], [name], name, doc_string=name, value=tensor)

    splits = [helper.make_node("Split", ["x"], list(outputs)) for outputs in ("de", "fgh")]
    g = graph.from_proto(model_of([constant("a", 1), constant("b", 1), constant("c", 2), *splits]))
    assert producer(g, "a") is producer(g, "b") is not producer(g, "c")
    assert [len(producer(g, name).output_dtypes) for name in "df"] == [2, 3]


def test_nodes_may_stand_in_any_order():
    g = read("main (float x) => (float z) { z = Neg (y) y = Abs (x) }")
    assert (operands(g, "z"), operands(g, "y")) == (("y",), ("x",))


def captured(region, outer_names):
    return {region.tensor_names[tensor]: outer_names[place] for tensor, place in region.captures.items()}


def test_outer_values_are_captured_at_every_depth():
    g = read(NESTED)
    holder, outer = producer(g, "y"), operands(g, "y")
    assert (outer, holder.captured) == (("c", "trips", "x", "w"), 3)
    yes, no = holder.attrs["then_branch"], holder.attrs["else_branch"]
    assert captured(yes, outer) == {"trips": "trips", "x": "x", "w": "w"}
    assert captured(no, outer) == {"x": "x"}
    assert no.results == tuple(no.captures)
    step = producer(yes, "a").attrs["body"]
    assert operands(yes, "a") == ("trips", None, "x", "w")
    assert captured(step, operands(yes, "a")) == {"w": "w"}
    assert [step.tensor_names[tensor] for tensor in step.parameters] == ["i", "go", "s"]
    assert step.inputs[step.parameters[2]] == TensorType("float32", ("m", 2))
    assert {producer(step, name).type for name in ("s", "w")} == {"Parameter"}


def test_equal_subgraphs_capture_after_each_holder_s_own_inputs():
    body = "<body = b () => (float x) {}>"
    g = read(f"main (float x, bool c) => () {{ y = local.Op {body} (c) z = local.Op {body} (c, c) }}")
    assert [list(producer(g, name).attrs["body"].captures.values()) for name in "yz"] == [[1], [2]]


def test_a_function_is_bound_to_its_call():
    g = read(NESTED)
    callee = producer(g, "z").callee
    body = g.function(callee)
    assert body is g.function(callee)
    assert g.function_names == body.function_names == ("local.Scale",)
    assert producer(body, "k").attrs == {"value_float": 2.0}
    assert producer(body, "p").version == 17
    assert (operands(g, "z"), len(body.parameters)) == (("y", None), 2)
    assert operands(body, "u") == ("p", None)


def test_references_defaults_and_omissions_reach_subgraphs_and_nested_calls():
    g = read("""
        main (float x, bool c) => () { y = local.F <a = 1> (c, x) z = local.F <b = 2> (c) }
        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        F <a, b: int = 7> (c, v) => (r) {
            r = If (c) <then_branch = t () => (float s) { s = local.G <p: int = @a, q: int = @b> (c, v) }>
        }
        <domain: "local", opset_import: ["" : 18]>
        G <p, q> (c, v) => (r) { r = Clip <p: int = @p, q: int = @q> (c, v) }
    """)

    def innermost(call):
        branch = producer(g.function(producer(g, call).callee), "r").attrs["then_branch"]
        body = branch.function(producer(branch, "s").callee)
        return dict(producer(body, "r").attrs), operands(body, "r")

    assert innermost("y") == ({"p": 1, "q": 7}, ("c", "v"))
    assert innermost("z") == ({"q": 2}, ("c", None))


def test_overloads_are_different_functions():
    model = model_of(
        [helper.make_node("F", ["x"], [op], domain="local", overload=op) for op in ("Abs", "Neg")]
    )
    for op in ("Abs", "Neg"):
        nodes = [helper.make_node(op, ["v"], ["r"])]
        model.functions.append(helper.make_function("local", "F", ["v"], ["r"], nodes, [], overload=op))
    g = graph.from_proto(model)
    assert [producer(g.function(producer(g, op).callee), "r").type for op in ("Abs", "Neg")] == ["Abs", "Neg"]


def test_a_dot_or_a_colon_does_not_confuse_functions():
    keys = [("a.b", "C", ""), ("a", "b.C", ""), ("", "a.b.C", ""), ("a.b", "C", "d"), ("a.b", "C:d", "")]
    keys += [("a", "b", "c.D"), ("a.b:c", "D", ""), ("a", '"b.C"', "")]
    model = model_of()
    for place, (domain, name, overload) in enumerate(keys):
        model.graph.node.append(helper.make_node(name, [], [f"y{place}"], domain=domain, overload=overload))
        nodes = [helper.make_node("Constant", [], ["r"], value_int=place)]
        model.functions.append(helper.make_function(domain, name, [], ["r"], nodes, [], overload=overload))
    g = graph.from_proto(model)
    bodies = [g.function(producer(g, f"y{place}").callee) for place in range(len(keys))]
    assert [producer(body, "r").attrs["value_int"] for body in bodies] == list(range(len(keys)))
    assert g.function_names[:2] == ("a.b.C", 'a."b.C"')


def test_stored_types():
    g = read("main (float[n] x) => (float[n] z) <float[4] y, float[1] gone> { y = Abs (x) z = Neg (y) }")
    stored = {g.tensor_names[tensor]: declared.shape for tensor, declared in g.stored_types.items()}
    assert stored == {"y": (4,), "z": ("n",)}


def test_a_file_reads_like_its_message(tmp_path):
    path = saved(parsed(NESTED), tmp_path)
    from_file, from_message = graph.load(path), read(NESTED)
    assert (from_file.source, from_message.source) == (str(path), None)
    assert (from_file.node_names, from_file.operands) == (from_message.node_names, from_message.operands)


def test_the_views_agree_with_the_official_schema():
    roots = {"Model": onnx.ModelProto, "Operation": onnx.NodeProto}
    roots |= dict.fromkeys(("Function", "FunctionNodes"), onnx.FunctionProto)
    pending = [(views.parse(name, b"").DESCRIPTOR, kind.DESCRIPTOR) for name, kind in roots.items()]
    for view, official in pending:
        for field in view.fields:
            real = official.fields_by_name[field.name]
            assert field.number == real.number
            assert field.has_presence == real.has_presence or view.name == "Columns"
            stand_ins = {real.TYPE_ENUM: real.TYPE_INT32, real.TYPE_MESSAGE: real.TYPE_BYTES}
            assert field.type in (real.type, stand_ins.get(real.type)) or field.name == "doc_string"
            if field.message_type and (field.message_type, real.message_type) not in pending:
                pending.append((field.message_type, real.message_type))
    assert len({view for view, _ in pending}) == len(views.SCHEMA.splitlines())
    assert EXTERNAL == onnx.TensorProto.EXTERNAL


def test_the_defaults_are_those_of_the_opset():
    assert [attribute_defaults("ai.onnx", "Softmax", n) for n in (0, 12, 13)] == [
        {},
        {"axis": 1},
        {"axis": -1},
    ]
    assert attribute_defaults("ai.onnx", "RNN", 14)["activations"] == ("Tanh", "Tanh")
    assert attribute_defaults("ai.onnx", "Clip", 11) == attribute_defaults("mine", "Softmax", 13) == {}


def test_a_graph_that_is_read_in_parts_keeps_all_of_them(monkeypatch):
    monkeypatch.setattr(body, "_MANY_NODES", 1000)
    nodes = [onnx.helper.make_node("Add", [f"y{n}", "w"], [f"y{n + 1}"]) for n in range(10_001)]
    weight = onnx.helper.make_tensor("w", onnx.TensorProto.INT64, [1], [7])
    stored = onnx.helper.make_tensor_value_info("y5", onnx.TensorProto.INT64, [3])
    g = graph.from_proto(model_of(nodes, ["y0"], ["y10001"], initializer=[weight], value_info=[stored]))
    assert (len(g.nodes), g.tensor_names[g.results[0]]) == (10_003, "y10001")
    assert producer(g, "w").attrs["value"].elements(1) == (7,)
    assert dict(g.stored_types) == {g.tensor_numbers["y5"]: graph.TensorType("int64", (3,))}


@pytest.mark.parametrize("odd", ["\0", "plain"])
def test_nodes_keep_their_ports_whatever_these_are_called(odd):
    nodes = [
        onnx.helper.make_node("Split", ["x"], [odd, "b"], name=odd, num_outputs=2, doc_string="halves"),
        onnx.helper.make_node("RandomNormal", [], ["noise"], shape=[1]),
        onnx.helper.make_node("Clip", [odd, "", "noise"], ["y"], name="clip"),
    ]
    g = graph.from_proto(model_of(nodes, ["x"], ["y"]))
    assert [(node.name, node.op, node.inputs, node.outputs) for node in g.nodes.values()][1:] == [
        (odd, "Split", ("x",), (odd, "b")),
        ("RandomNormal_noise", "RandomNormal", (), ("noise",)),
        ("clip", "Clip", (odd, None, "noise"), ("y",)),
    ]


def test_a_damaged_node_is_found_in_a_function_that_nothing_calls(tmp_path):
    model = model_of([onnx.helper.make_node("Relu", ["x"], ["y"])], ["x"], ["y"])
    unused = onnx.helper.make_node("Flatten", ["p"], ["q"])
    model.functions.append(onnx.helper.make_function("mine", "f", ["p"], ["q"], [unused], []))
    (path := tmp_path / "model.onnx").write_bytes(model.SerializeToString().replace(b"\7Flat", b"\77Flat"))
    with pytest.raises(graph.GraphError, match="damaged"):
        graph.load(path)


def test_only_a_model_is_read():
    with pytest.raises(graph.GraphError, match=r"ModelProto, not .*GraphProto"):
        graph.from_proto(onnx.GraphProto())
