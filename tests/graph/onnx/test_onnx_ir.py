"""Reading an `onnx_ir.Model`."""

import pickle

import pytest

import analyses
import graph
from analyses.shapes.facts import MAX_ELEMENTS, MAX_EVALUATED

ir = pytest.importorskip("onnx_ir")
np = pytest.importorskip("numpy")

FLOAT = ir.DataType.FLOAT


def parsed(text, opsets='"" : 18', functions=""):
    return ir.from_onnx_text(f"<ir_version: 10, opset_import: [{opsets}]>\ng {text}\n{functions}")


def shapes(model):
    result = analyses.infer_shapes(model if isinstance(model, graph.Graph) else graph.from_onnx_ir(model))
    return {name: str(fact) for name, fact in result.all_tensors.items()}


def reshaping():
    return parsed("(float[n, 6] x) => (y) <int64[2] to = {-1, 2}> { y = Reshape(x, to) }")


def branching():
    return parsed("""(float[n, 3] x, bool c) => (y) {
        t = Transpose(x)
        y = If(c) <then_branch = a () => (p) { u = Transpose(t) p = MatMul(t, u) },
                   else_branch = b () => (q) { q = MatMul(t, x) }>
    }""")


def calling():
    return parsed(
        "(float[n, 3] x) => (y, z) { y = local.Join<along = 1>(x, x) z = local.Join(x, x) }",
        '"" : 18, "local" : 1',
        """<domain: "local", opset_import: ["" : 18]>
        Join<along: int = 0>(a, b) => (c) { c = Concat<axis: int = @along>(a, b) }""",
    )


def values(model):
    return ir.convenience.create_value_mapping(model.graph)


@pytest.mark.parametrize("make", [reshaping, branching, calling])
def test_it_is_read_as_its_proto_is_and_can_be_pickled(make, monkeypatch):
    model = make()
    expected = analyses.infer_shapes(graph.from_proto(ir.to_proto(model))).to_json()
    for name in ("serialize_model_into", "serialize_graph_into", "serialize_node_into"):
        monkeypatch.delattr(ir.serde, name)
    read = graph.from_onnx_ir(model)
    assert analyses.infer_shapes(pickle.loads(pickle.dumps(read))).to_json() == expected
    assert analyses.infer_shapes(read).to_json() == expected


def test_later_edits_do_not_change_the_graph():
    model, sizes = reshaping(), np.array([-1, 2])
    values(model)["to"].const_value = ir.tensor(sizes)
    read = graph.from_onnx_ir(model)
    sizes[1] = 3
    model.graph.inputs[0].shape = ir.Shape(["n", 12])
    assert (shapes(read)["y"], shapes(model)["y"]) == ("float32[3 * n, 2]", "float32[4 * n, 3]")


def test_later_edits_do_not_change_its_functions():
    model = calling()
    read = graph.from_onnx_ir(model)
    (function,) = model.functions.values()
    function[0].op_type = "Add"
    function[0].attributes.clear()
    assert (shapes(read)["y"], shapes(model)["y"]) == ("float32[n, 6]", "float32[n, 3]")


@pytest.mark.parametrize(("dtype", "most"), [(FLOAT, MAX_EVALUATED), (ir.DataType.INT8, MAX_ELEMENTS)])
def test_a_lazy_tensor_is_computed_only_if_the_analysis_would_read_it(dtype, most):
    computed = []

    def lazy(size):
        def compute():
            computed.append(size)
            return ir.tensor(np.ones(size, dtype.numpy()))

        return ir.LazyTensor(compute, dtype, ir.Shape([size]))

    model = reshaping()
    for size in (most, most + 1, 2**40):
        model.graph.register_initializer(ir.Value(name=f"w{size}", const_value=lazy(size)))
    model.graph.append(ir.node("Constant", [], {"value": lazy(2**30)}))
    tensors = analyses.infer_shapes(graph.from_onnx_ir(model)).tensors
    assert computed == [most]
    assert (tensors[f"w{most}"].elements, tensors[f"w{2**40}"].shape) == ((1,) * most, (2**40,))


def test_a_small_external_tensor_is_read_if_it_is_there(tmp_path):
    ir.save(reshaping(), tmp_path / "m.onnx", external_data="m.data", size_threshold_bytes=0)
    model = ir.load(tmp_path / "m.onnx")
    assert isinstance(values(model)["to"].const_value, ir.ExternalTensor)
    read = graph.from_onnx_ir(model)
    (tmp_path / "m.data").unlink()
    assert shapes(read)["y"] == "float32[3 * n, 2]"
    assert shapes(model)["to"] == "int64[2]"


@pytest.mark.parametrize("name", ["same", "x", "", None])
def test_values_are_told_apart_whatever_their_names(name):
    model = branching()
    expected = list(shapes(model).values())
    for node in model.graph.all_nodes():
        node.name = name
        if node.outputs[0] is not model.graph.outputs[0]:
            node.outputs[0].name = name
    found = shapes(model)
    assert list(found.values()) == expected
    assert (found["x"], found["y"]) == ("float32[n, 3]", "float32[3, 3]")
    assert model.graph[0].outputs[0].name == name


def test_an_output_keeps_its_name_in_a_clash():
    model = branching()
    values(model)["t"].name = "y"
    assert (shapes(model)["y"], shapes(model)["y_1"]) == ("float32[3, 3]", "float32[3, n]")


def test_what_is_left_out_stays_so():
    model = parsed(
        '(float[n, 1, 8] x, float top) => (y) { p, "" = MaxPool<kernel_shape = [2]>(x) y = Clip(p, "", top) }'
    )
    nodes = graph.from_onnx_ir(model).nodes
    assert (nodes["MaxPool_p"].outputs, nodes["Clip_y"].inputs) == (("p",), ("p", None, "top"))


def test_what_is_no_model_gets_a_clear_error():
    with pytest.raises(graph.GraphError, match=r"expected an onnx_ir\.Model, not a Graph"):
        graph.from_onnx_ir(reshaping().graph)
    model = branching()
    model.graph.remove(model.graph[0])
    with pytest.raises(graph.GraphError, match="nothing defines its subgraph's missing input 't'"):
        graph.from_onnx_ir(model)
    model = reshaping()
    model.graph[0].name = "bad"
    model.graph[0].attributes.add(ir.AttrInt64("allowzero", 2**70))
    with pytest.raises(graph.GraphError, match="node 'bad': its attribute 'allowzero' is not valid"):
        graph.from_onnx_ir(model)


def test_a_graph_that_holds_itself_is_refused():
    model = branching()
    model.graph[1].attributes.add(ir.AttrGraph("else_branch", model.graph))
    with pytest.raises(graph.GraphError, match="nested more than"):
        graph.from_onnx_ir(model)


def test_without_the_package_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr("graph.onnx.extra.find_spec", lambda name: None)
    with pytest.raises(graph.GraphError, match=r"pip install 'monoflow\[onnx-ir\]'"):
        graph.from_onnx_ir(reshaping())
