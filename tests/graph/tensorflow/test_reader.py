import pytest

import graph
from graph import CORE, FunctionRef, GraphError, Signature, TensorType, TypeTree
from graph.tensorflow import op_names, op_signature
from tests.graph.samples import (
    FLOAT,
    HALVES,
    MODEL,
    attr,
    body_node,
    constant,
    content,
    library,
    message,
    meta_graph,
    node,
    placeholder,
    read,
    saved_model,
)


def operator(model, name):
    return model.operators[model.node_numbers[name]]


def test_edges_ports_and_controls():
    model = read(MODEL)
    assert model.nodes["merge"].inputs == ("enter:0", "next:0")
    assert model.nodes["merge"].outputs == ("merge:0", "merge:1")
    assert (model.nodes["next"].inputs, model.nodes["next"].controls) == (("switch:1",), ("go",))
    assert list(model.tensor_names) == [model.tensor_names[t] for t in range(len(model.tensor_names))]
    assert model.tensor_names[-1:] == ["y:0"]


def test_defaults_dtypes_and_version():
    model = read(MODEL)
    assert model.nodes["y"].attrs == {"T": "float32", "alpha": pytest.approx(0.2)}
    assert model.nodes["enter"].attrs["frame_name"] == "boucle é"
    assert operator(model, "merge").output_dtypes == ("float32", "int32")
    assert operator(model, "switch").input_dtypes == ("float32", "bool")
    assert (operator(model, "y").domain, operator(model, "y").version) == ("tensorflow", 27)


def test_what_the_file_records_beside_the_computation():
    facts = content(read(MODEL))
    assert facts["inputs"] == {"x:0": TensorType("float32", ("batch", 4))}
    assert facts["stored"] == {"exit:0": TensorType(None, (9,))}
    assert facts["full"] == {"call": TypeTree("PRODUCT", (TypeTree("UNSET"),))}


def test_notes_and_attribute_order_do_not_split_operators():
    alpha, placed = attr("alpha", "f: 0.5"), attr("_class", 'list { s: "loc:@x" }')
    model = read(
        placeholder(),
        node("a", "LeakyRelu", ["x"], FLOAT, alpha),
        node("b", "LeakyRelu", ["a"], alpha, placed, FLOAT, 'device: "/cpu:0"'),
        node("c", "LeakyRelu", ["b"], FLOAT, alpha, attr("_same_output_for_iterations", "b: true")),
    )
    assert operator(model, "a") is operator(model, "b")
    assert dict(model.notes) == {2: {"_class": ("loc:@x",)}}
    assert operator(model, "c").attrs["_same_output_for_iterations"] is True


def test_weights_of_one_size_stay_apart():
    texts = [f'tensor_shape {{ dim {{ size: 5000 }} }} tensor_content: "{letter * 5000}"' for letter in "ab"]
    model = read(constant("a", "DT_UINT8", texts[0]), placeholder(), constant("b", "DT_UINT8", texts[1]))
    assert [model.nodes[name].attrs["value"].elements(5000)[-1] for name in "ab"] == [97, 98]


@pytest.mark.parametrize(
    ("op", "producer", "shape"),
    [("Placeholder", 21, None), ("Placeholder", 22, ()), ("PlaceholderV2", 0, ()), ("Variable", 99, None)],
)
def test_a_shape_with_no_axes_in_old_graphs(op, producer, shape):
    fields = attr("dtype", "type: DT_FLOAT_REF"), attr("shape", "shape {}")
    model = read(node("x", op, [], *fields), f"versions {{ producer: {producer} }}")
    assert model.nodes["x"].attrs["shape"] == TensorType(None, shape)
    assert dict(model.inputs) == ({} if op == "Variable" else {0: TensorType("float32", shape)})


def test_an_unknown_op_has_the_outputs_that_are_used():
    model = read(MODEL, node("unused", "Mystery", ["call"], attr("gain", "f: 0.5")))
    assert operator(model, "custom").output_dtypes == (None, None, None)
    assert operator(model, "unused").output_dtypes == (None,)


def test_a_custom_op_has_the_signature_that_the_model_lists():
    ops = """meta_info_def { stripped_op_list { op { name: "Mystery"
        output_arg { name: "all" type: DT_QINT8 number_attr: "N" }
        attr { name: "N" type: "int" default_value { i: 2 } } } } }"""
    model = read(ops, f"graph_def {{ {node('m', 'Mystery')} }}", container="MetaGraphDef")
    assert operator(model, "m").output_dtypes == ("qint8", "qint8")


def test_a_body_is_built_for_each_binding():
    model = read(MODEL)
    callee = operator(model, "call").callee
    assert callee == FunctionRef("halves", {"T": "float32"})
    body = model.function(callee)
    assert body.nodes["split"].inputs == ("axis:0", "whole:0")
    assert [body.tensor_names[tensor] for tensor in (*body.parameters, *body.results)] == [
        "whole:0",
        "split:1",
    ]
    assert (body.nodes["whole"].domain, body.nodes["whole"].op) == (CORE, "Parameter")
    assert body.function(callee._replace(attrs=callee.attrs | {"_ignored": 1})) is body
    wide = model.function(callee._replace(attrs=callee.attrs | {"T": "int64"}))
    assert operator(wide, "split").output_dtypes == ("int64", "int64")
    assert wide.inputs == {0: TensorType("int64")}


def test_list_arguments_and_named_outputs_become_flat_ports():
    function = library(
        """name: "f" input_arg { name: "xs" type: DT_FLOAT number_attr: "N" }
        output_arg { name: "copies" type: DT_FLOAT number_attr: "N" }
        output_arg { name: "which" type: DT_INT32 }
        attr { name: "N" type: "int" }""",
        body_node("xs", "Merge", ["xs"], FLOAT, attr("N", 'placeholder: "N"')),
        body_node(
            "both", "IdentityN", ["xs:1", "xs:output:0"], attr("T", "list { type: [DT_FLOAT, DT_FLOAT] }")
        ),
        'ret { key: "which" value: "xs:value_index:0" } ret { key: "copies" value: "both:output" }',
    )
    model = read(placeholder(), node("call", "f", ["x", "x"], attr("N", "i: 2")), function)
    body = model.function(operator(model, "call").callee)
    assert body.nodes["xs"].inputs == ("xs_[0]:0", "xs_[1]:0")
    assert body.nodes["both"].inputs == ("xs_[1]:0", "xs:0")
    assert [body.tensor_names[tensor] for tensor in body.results] == ["both:0", "both:1", "xs:1"]


def test_a_function_that_wraps_itself_without_end_loads():
    wrapped = attr("g", 'func { name: "f" attr { key: "g" value { placeholder: "g" } } }')
    function = library('name: "f" attr { name: "g" type: "func" }', body_node("again", "f", [], wrapped))
    model = read(node("call", "f", [], attr("g", 'func { name: "NoOp" }')), function)
    inner = operator(model.function(operator(model, "call").callee), "again").callee
    assert inner.attrs["g"] == FunctionRef("f", {"g": FunctionRef("NoOp")})


def test_stored_shapes_of_a_branch_and_of_arguments():
    shapes = "list { shape { dim { size: 3 } } }"
    function = library(
        'name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT }',
        f'ret {{ key: "b" value: "a" }} arg_attr {{ key: 0 value {{ {attr("_output_shapes", shapes)} }} }}',
    )
    fields = [attr(key, "list { type: DT_FLOAT }") for key in ("Tin", "Tout")]
    fields += [attr("branches", 'list { func { name: "f" } }'), attr("output_shapes", shapes)]
    model = read(
        constant("i", "DT_INT32", ""), placeholder(), node("case", "Case", ["i", "x"], *fields), function
    )
    assert content(model)["stored"] == {"case:0": TensorType(None, (3,))}
    assert content(model.function(FunctionRef("f")))["stored"] == {"a:0": TensorType(None, (3,))}


def test_signatures():
    signatures = """
    signature_def { key: "__saved_model_init_op" value { outputs { key: "op" value { name: "go" } } } }
    signature_def { key: "pruned" value { outputs { key: "y" value { name: "gone:0" } } } }
    signature_def { key: "predict" value { inputs { key: "in" value { name: "x" } }
      outputs { key: "rare" value { name: "custom:4" } }
      outputs { key: "sparse" value { coo_sparse { values_tensor_name: "y:0" } } }
      outputs { key: "ragged" value { composite_tensor { components { name: "exit:0" } } } } } }"""
    outputs = {"ragged/0": "exit:0", "rare": "custom:4", "sparse/values": "y:0"}
    model = read(meta_graph(rest=signatures), container="MetaGraphDef")
    assert model.signatures == {"predict": Signature({"in": "x:0"}, outputs)}


def test_tags_choose_a_graph():
    tag_sets = {"a": ["train"], "b": ["serve", "gpu"], "c": ["serve"]}
    text = saved_model(*(meta_graph(placeholder(name), tags) for name, tags in tag_sets.items()))
    assert list(read(text, container="SavedModel").nodes) == ["c"]
    assert list(read(text, container="SavedModel", tags=["gpu", "serve"]).nodes) == ["b"]
    with pytest.raises(GraphError, match=r"no graph has the tags \['tpu'\]; the model has \['train'\]"):
        read(text, container="SavedModel", tags=["tpu"])


def test_from_proto_takes_only_models():
    with pytest.raises(GraphError, match=r"not a tensorflow\.NodeDef"):
        graph.from_proto(message('name: "x"', "NodeDef"))
    assert len(read("").nodes) == 0


def test_op_signatures():
    (handle,) = op_signature("TensorListReserve").outputs
    element = TypeTree("TENSOR", (TypeTree("VAR", s="element_dtype"),))
    assert (handle.name, handle.constructor) == ("handle", TypeTree("ARRAY", (element,)))
    assert op_signature("Mystery") is None
    assert all(op_signature(op).name == op for op in op_names())


def test_a_constant_of_2_to_the_40_elements_is_never_built():
    huge = constant("c", "DT_FLOAT", f"tensor_shape {{ dim {{ size: {2**40} }} }} float_val: 1")
    data = read(huge).nodes["c"].attrs["value"]
    assert (data.shape, data.elements(10**6)) == ((2**40,), None)


def in_function(*body):
    signature = 'name: "f" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT }'
    return node("call", "f", ["x"]) + library(signature, *body)


MISSING_CALL = attr("Tin", "list {}"), attr("Tout", "list {}"), attr("f", 'func { name: "lost" }')
WIDE = [node(f"n{n}", "Unpack", ["x"], FLOAT, attr("num", f"i: {100_000 - n}")) for n in range(200)]


@pytest.mark.parametrize(
    ("text", "culprit", "cause"),
    [
        (node("n", "Neg", ["nobody:1"], FLOAT), "n", "input 'nobody:1' is missing"),
        (node("n", "Neg", ["x", "^nobody"], FLOAT), "n", "input '^nobody' is missing"),
        (node("n", "Neg", [r"\000"], FLOAT), "n", "is missing"),
        (placeholder(), "x", "duplicate name"),
        (node("", "NoOp"), None, "node number 2 has no name"),
        (node("n", ""), "n", "has no op"),
        (node("n", "Neg", ["x:1"], FLOAT), "n", "port 1 of 'x' is out of range"),
        (node("m", "NoOp") + node("n", "Neg", ["m"], FLOAT), "n", "it has 0 outputs"),
        (node("m", "Mystery") + node("n", "Neg", ["m:2000000000"], FLOAT), "n", "out of range"),
        (node("n", "AddV2", ["x"], FLOAT), "n", "too few inputs: 'AddV2' takes 2 here, but has 1"),
        (node("n", "Neg", ["x", "x"], FLOAT), "n", "too many inputs"),
        (node("n", "Neg", ["x"]), "n", "attribute 'T' of 'Neg' is missing"),
        (node("n", "Neg", ["x"], attr("T", "i: 1")), "n", "attribute 'T' of 'Neg' must be 'type', not 'int'"),
        (node("n", "Neg", ["x"], attr("T", 'placeholder: "T"')), "n", "nothing gives a value"),
        (node("n", "PartitionedCall", [], *MISSING_CALL), "n", "missing function 'lost'"),
        (node("n", "Neg", ["n"], FLOAT), "n", "cycle of 1 node"),
        (node("n", "NoOp", ["^m"]) + node("m", "NoOp", ["^n"]), "n", "cycle of 2 nodes"),
        (node("n", "Merge", ["x", "n"], FLOAT, attr("N", "i: 2")), "n", "cycle"),
        (node("n", "NextIteration", ["n"], FLOAT), "n", "cycle"),
        (placeholder("n", "dim { size: 1 } " * 255), "n", "rank 255, and the limit is 254"),
        (constant("n", "DT_FLOAT", "tensor_shape { dim { size: -1 } }"), "n", "unknown size"),
        (node("n", "Unpack", ["x"], FLOAT, attr("num", f"i: {2**40}")), "n", "not a count up to 1,000,000"),
        (node("n", "Unpack", ["x"], FLOAT, attr("num", "i: 900000")), "n", "outputs that nothing uses"),
        ("".join(WIDE), "n100", "more than 10,000,000 tensors"),
        (node("n", "halves", ["x"]) + HALVES, "n", "attribute 'T' of 'halves' is missing"),
        (in_function(), None, "result 'b' is given 0 tensors (in function 'f')"),
        (in_function(body_node("n", "PartitionedCall", [], *MISSING_CALL)), "n", "'lost' (in function 'f')"),
        (in_function(body_node("n", "Neg", ["m:y:0"], FLOAT)), "n", "no such node or argument"),
        (in_function(body_node("n", "Neg", ["n:z:0"], FLOAT)), "n", "has no output 'z'"),
        (in_function(body_node("n", "Neg", ["a:1"], FLOAT)), "n", "out of range"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_malformed_graph_names_its_fault(tmp_path, text, culprit, cause):
    path = tmp_path / "model.pbtxt"
    path.write_text(placeholder() + text, encoding="utf-8")
    with pytest.raises(GraphError) as caught:
        graph.load(path)
    assert (caught.value.file, caught.value.node) == (str(path), culprit)
    assert cause in caught.value.cause


def test_a_long_chain_in_reverse_order_needs_no_recursion():
    graph_def = message(placeholder("n5000"))
    for index in range(5000):
        graph_def.node.add(name=f"n{index}", op="Mystery", input=[f"n{index + 1}"])
    assert graph.from_proto(graph_def).nodes["n0"].inputs == ("n1:0",)
    graph_def.node[-1].input[0] = "n0"
    with pytest.raises(GraphError, match="cycle of 5000 nodes"):
        graph.from_proto(graph_def)


def test_a_fault_in_lazy_content_names_its_file_and_node(tmp_path):
    path = tmp_path / "model.pbtxt"
    path.write_text(constant("c", "DT_INT32", 'tensor_content: "abc"'), encoding="utf-8")
    data = graph.load(path).nodes["c"].attrs["value"]
    with pytest.raises(GraphError, match=r"model\.pbtxt: node 'c': .* has 3 bytes, not 4"):
        data.elements(1)
