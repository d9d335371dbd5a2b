"""Graphs through pickle and deepcopy."""

import pickle
from copy import deepcopy

import pytest

import graph
from analyses import infer_full_types, infer_shapes
from graph import Builder, FunctionRef, Graph, GraphError, TensorData
from graph.limits import MAX_NESTING
from tests.graph import samples
from tests.graph.onnx.models import NESTED, helper, model_of, onnx, parsed, producer, saved
from tests.travel import elsewhere, unpickled

SIGNATURE = 'signature_def { key: "go" value { outputs { key: "out" value { name: "y:0" } } } }'


def plain(value):
    """All that a graph says, with everything that is lazy decoded."""
    if isinstance(value, TensorData):
        return value.dtype, value.shape, value.elements(1000)
    if not isinstance(value, Graph):
        return tuple(map(plain, value)) if type(value) is tuple else value
    nodes = [(*node[:-1], {k: plain(v) for k, v in node.attrs.items()}) for node in value.nodes.values()]
    bodies = [plain(value.function(each.callee)) for each in value.operators if each.callee]
    sharing = [value.operators.index(each) for each in value.operators]
    columns = value.inputs, value.captures, value.signatures, value.stored_types, value.stored_full_types
    return nodes, bodies, sharing, list(map(dict, columns)), value.source, value.parameters, value.results


def findings(model):
    types = infer_full_types(model)
    return plain(model), infer_shapes(model).to_json(), types.all_tensors, types.diagnostics, model.identity


def built():
    b = Builder()
    x = b.input("x", "float32", ["2 * n", 3])
    double = b.function("double")
    double.returns(double.op("Tile", double.input("v", "float32"), [2, 1]))
    (y,) = b.call(double, x)
    then, otherwise = b.region(), b.region()
    then.returns(then.op("MatMul", y, then.weight("float32", [3, 3])))
    otherwise.returns(otherwise.op("Mul", y, otherwise.constant(0.5, shape=[3])))
    b.constant([1.5], "bfloat16")
    return b.build(*b.cond(b.input("c", "bool", []), then, otherwise))


def with_stored_constants(folder):
    (folder / "data").write_bytes((3).to_bytes(8, "little") * 2)
    outside = onnx.TensorProto(name="outside", data_type=7, dims=[2], data_location=onnx.TensorProto.EXTERNAL)
    outside.external_data.add(key="location", value="data")
    values, places = helper.make_tensor("sparse", 7, [1], [5]), helper.make_tensor("places", 7, [1], [1])
    nodes = [
        helper.make_node("ConstantOfShape", [name], [f"{name}_filled"]) for name in ("outside", "sparse")
    ]
    model = model_of(
        nodes,
        initializer=[outside],
        sparse_initializer=[helper.make_sparse_tensor(values, places, [2])],
        value_info=[helper.make_tensor_value_info("outside_filled", 1, [3, "m"])],
    )
    return graph.load(saved(model, folder))


@pytest.fixture
def models(tmp_path):
    meta_graph = samples.meta_graph(rest=SIGNATURE)
    texts = {
        "GraphDef": samples.MODEL,
        "MetaGraphDef": meta_graph,
        "SavedModel": samples.saved_model(meta_graph),
    }
    found = [built(), graph.from_proto(parsed(NESTED)), with_stored_constants(tmp_path)]
    for container, text in texts.items():
        (tmp_path / container).write_bytes(samples.encoded(text, container))
        found += [graph.load(tmp_path / container), samples.read(text, container=container)]
    return found


def test_graphs_give_the_same_results_after_a_trip(models):
    before_any_use = elsewhere(findings, models)
    expected = list(map(findings, models))
    assert before_any_use == expected
    assert [findings(unpickled(unpickled(model))) for model in models] == expected
    assert all(deepcopy(model) is model for model in models)
    assert expected[2][1]["tensors"]["outside_filled"]["shape"] == [3, 3]


def test_the_identity_outlives_the_external_data(tmp_path):
    sent, expected = pickle.dumps(with_stored_constants(tmp_path)), with_stored_constants(tmp_path).identity
    (tmp_path / "data").unlink()
    assert pickle.loads(sent).identity == expected


def test_a_reference_still_gives_its_one_body(models):
    for model in models:
        for number, operator in enumerate(model.operators):
            if operator.callee:
                body, copy = unpickled((model.function(operator.callee), model))
                assert copy.function(FunctionRef(*copy.operators[number].callee)) is body
                assert body.function(operator.callee) is body
    with pytest.raises(GraphError, match="there is no function 'other'"):
        unpickled(models[0]).function(FunctionRef("other"))


def test_constants_travel_encoded_and_their_faults_keep_their_place():
    tensorflow = samples.read(samples.constant("t", "DT_INT32", 'tensor_content: "abc"')).operators[0]
    damaged = onnx.TensorProto(name="t", data_type=7, dims=[2], raw_data=b"abc")
    for operator in unpickled([tensorflow, producer(graph.from_proto(model_of(initializer=[damaged])), "t")]):
        with pytest.raises(GraphError, match="node 't': a constant"):
            operator.attrs["value"].elements(2)
    b = Builder()
    b.constant(1.0, shape=[10**6, 10**6])
    assert len(pickle.dumps(b.build())) < 2000


def test_a_constant_with_a_local_decoder_travels_as_its_elements():
    assert unpickled(TensorData("int32", (2,), lambda: (4, 5))).elements(2) == (4, 5)
    assert unpickled(TensorData("int32", (2,), lambda: None)).elements(2) is None


def test_the_deepest_regions_do_not_exhaust_the_stack():
    builders = [Builder(domain="mine")]
    x = builders[0].input("x", "float32", [2])
    while len(builders) <= MAX_NESTING:
        builders.append(builders[-1].region())
    inner = builders.pop().returns(x)
    for outer in reversed(builders):
        y = outer.op("Run", body=inner)
        inner = outer.build(y) if outer is builders[0] else outer.returns(y)
    assert infer_shapes(unpickled(inner)).to_json() == infer_shapes(inner).to_json()
