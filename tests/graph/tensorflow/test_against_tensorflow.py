"""The schema, the signatures, the reader and the writer, each held against TensorFlow itself."""

import re

import pytest
from google.protobuf import text_format
from google.protobuf.descriptor import FieldDescriptor

import graph
from graph.tensorflow import annotate, full_type_message, message_class, op_names, op_signature, type_tree
from graph.tensorflow.schema import LEAN_SCHEMA, lean_class
from graph.tensorflow.tensors import DTYPES
from tests.graph.samples import content, message

tf = pytest.importorskip("tensorflow")
np = pytest.importorskip("numpy")
SavedModel = pytest.importorskip("tensorflow.core.protobuf.saved_model_pb2").SavedModel
v1 = tf.compat.v1


@pytest.mark.parametrize("is_lean", [False, True])
def test_our_fields_are_tensorflows(is_lean):
    theirs = SavedModel.DESCRIPTOR
    pending = [((lean_class if is_lean else message_class)("SavedModel").DESCRIPTOR, theirs)]
    seen = set()
    while pending:
        pair = ours, theirs = pending.pop()
        if pair in seen:
            continue
        seen.add(pair)
        for field in ours.fields:
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.is_repeated) == (other.number, other.is_repeated)
            stand_ins = {other.TYPE_MESSAGE: FieldDescriptor.TYPE_BYTES, other.TYPE_ENUM: other.TYPE_INT32}
            assert field.type == other.type or (is_lean and field.type == stand_ins[other.type])
            for value in field.enum_type.values if field.enum_type else ():
                assert other.enum_type.values_by_name[value.name].number == value.number
            if field.message_type:
                pending.append((field.message_type, other.message_type))
            elif other.message_type and re.search(f"message {flat_name(other.message_type)} ", LEAN_SCHEMA):
                pending.append((lean_class(flat_name(other.message_type)).DESCRIPTOR, other.message_type))
    assert {"TensorProto", "FullTypeDef", "OpDef_ArgDef"} <= {ours.name for ours, _ in seen}


def flat_name(described):
    return described.full_name.removeprefix("tensorflow.").replace(".", "_")


def test_dtype_names():
    assert all(tf.as_dtype(number).base_dtype.name == name for number, name in DTYPES.items())


def test_signatures_are_the_registrys():
    from tensorflow.python.framework import op_def_registry

    shared = [(op_signature(op), theirs) for op in op_names() if (theirs := op_def_registry.get(op))]
    assert len(shared) > 1400
    for ours, theirs in shared:
        for mine, other in ((ours.inputs, theirs.input_arg), (ours.outputs, theirs.output_arg)):
            assert [(each.name, each.type_attr) for each in mine] == [
                (each.name, each.type_attr) for each in other
            ]
        assert ours.attr_kinds.items() <= {each.name: each.type for each in theirs.attr}.items()


def packed(values, dtype):
    return tf.make_tensor_proto(np.array(values, dtype.as_numpy_dtype)).SerializeToString()


def listed(text):
    return message(f"tensor_shape {{ dim {{ size: 3 }} }} {text}", "TensorProto").SerializeToString()


INTEGERS = [tf.int8, tf.int16, tf.int32, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64]
TENSORS = [
    *(packed([[dtype.min, dtype.max], [0, 1]], dtype) for dtype in INTEGERS),
    *(packed([-1.5, 0.1, np.inf], dtype) for dtype in (tf.half, tf.bfloat16, tf.float32, tf.float64)),
    *(packed([1 + 2j, -0.1j], dtype) for dtype in (tf.complex64, tf.complex128)),
    *(listed(f"dtype: {dtype.as_datatype_enum}") for dtype in (tf.bool, tf.half, tf.complex64, tf.string)),
    packed([True, False], tf.bool),
    listed("dtype: DT_INT8 int_val: [300, -200]"),
    listed("dtype: DT_UINT16 int_val: [-1, 2, 3, 4, 5]"),
    listed("dtype: DT_UINT64 uint64_val: 18446744073709551615"),
    listed("dtype: DT_HALF half_val: [15360, 49152]"),
    listed("dtype: DT_BFLOAT16 half_val: 16256"),
    listed("dtype: DT_COMPLEX128 dcomplex_val: [1, 2, 3, 4]"),
    listed('dtype: DT_INT16 int_val: 9 tensor_content: "abcdef"'),
    listed('dtype: DT_STRING string_val: ["a", "\\377"]'),
    listed(f'dtype: DT_STRING tensor_content: "\\001\\000\\202\\001a{"b" * 130}"'),
]


@pytest.mark.parametrize("encoded", TENSORS, ids=range(len(TENSORS)))
def test_constants_have_the_elements_that_tensorflow_parses(encoded):
    graph_def = v1.GraphDef()
    node = graph_def.node.add(name="c", op="Const")
    node.attr["value"].tensor.ParseFromString(encoded)
    node.attr["dtype"].type = node.attr["value"].tensor.dtype
    truth = tf.io.parse_tensor(encoded, node.attr["dtype"].type)
    data = graph.from_proto(graph_def).nodes["c"].attrs["value"]
    assert (data.dtype, data.shape) == (truth.dtype.name, tuple(truth.shape))
    assert list(data.elements(10)) == truth.numpy().ravel().tolist()


class Module(tf.Module):
    def __init__(self):
        self.scale = tf.Variable(2.0)

    @tf.function(input_signature=[tf.TensorSpec([None, 4])], autograph=False)
    def __call__(self, x):
        _, x = tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * self.scale), (0, x))
        values, indices = tf.math.top_k(x, 2)
        return tf.cond(tf.reduce_sum(x) > 0, lambda: values, lambda: tf.cast(indices, tf.float32))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, module = tmp_path_factory.mktemp("saved"), Module()
    tf.saved_model.save(module, str(folder), signatures=module.__call__)
    return folder


def test_bodies_have_tensorflows_ports_and_dtypes():
    module = Module()
    traced = module.__call__.get_concrete_function()
    caller = tf.function(lambda x: traced(x), autograph=False).get_concrete_function(tf.TensorSpec([None, 4]))
    model = graph.from_proto(caller.graph.as_graph_def())
    body = model.function(model.nodes["StatefulPartitionedCall"].attrs["f"])
    operations = [op for op in traced.graph.get_operations() if op.type != "Placeholder"]
    assert any(tensor.value_index for op in operations for tensor in op.inputs)
    for op in operations:
        dtypes = body.operators[body.node_numbers[op.name]].output_dtypes
        assert dtypes == tuple(tensor.dtype.name for tensor in op.outputs)
        for ours, theirs in zip(body.nodes[op.name].inputs, op.inputs, strict=True):
            assert ours == theirs.name or theirs.op.type == "Placeholder"


@pytest.mark.parametrize("as_text", [False, True])
def test_an_annotated_saved_model_runs(saved, tmp_path, as_text):
    tf.io.gfile.makedirs(str(tmp_path / "variables"))
    for file in (saved / "variables").iterdir():
        (tmp_path / "variables" / file.name).write_bytes(file.read_bytes())
    original = SavedModel.FromString((saved / "saved_model.pb").read_bytes())
    path = tmp_path / ("saved_model.pbtxt" if as_text else "saved_model.pb")
    path.write_bytes(text_format.MessageToBytes(original) if as_text else original.SerializeToString())
    model = graph.load(tmp_path)
    assert content(model) == content(graph.load(saved))
    (output,) = model.signatures["serving_default"].outputs.values()
    path.write_bytes(annotate(tmp_path, {output: graph.TensorType("float32", ("batch", 2))}))
    result = tf.saved_model.load(str(tmp_path)).signatures["serving_default"](tf.constant([[1.0, 2, 3, 4]]))
    assert [tensor.numpy().tolist() for tensor in result.values()] == [[[32.0, 24.0]]]

    data = path.read_bytes()
    written = text_format.Parse(data, SavedModel()) if as_text else SavedModel.FromString(data)
    for model in (written, original):
        (call,) = (node for node in model.meta_graphs[0].graph_def.node if node.name + ":0" == output)
        assert call.attr["_output_shapes"].list.shape[0].dim[0].name == ("batch" if model is written else "")
        del call.attr["_output_shapes"]
    assert written == original


@pytest.mark.parametrize("as_text", [False, True])
def test_an_annotated_meta_graph_runs(tmp_path, as_text):
    path = tmp_path / "model.meta"
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        bias = v1.get_variable("bias", initializer=[1.0, 2.0], use_resource=False)
        tf.raw_ops.TensorArrayV3(size=1, dtype=tf.float32, name="array")
        tf.raw_ops.TensorListFromTensor(tensor=x, element_shape=[2], name="list")
        tf.add(x, bias, name="y")
        meta_graph = v1.train.Saver().export_meta_graph()
    meta_graph.collection_def["other"].any_list.value.add().Pack(v1.ConfigProto(log_device_placement=True))
    path.write_bytes(text_format.MessageToBytes(meta_graph) if as_text else meta_graph.SerializeToString())
    shapes = {"y:0": (7, 2), "array:0": (), "array:1": ()}
    tree = graph.TypeTree("FLOAT")
    for container in ("TENSOR", "ARRAY", "PRODUCT"):
        tree = graph.TypeTree(container, (tree,))
    types = {name: graph.TensorType(None, shape) for name, shape in shapes.items()}
    data = annotate(path, types, {"list": tree})
    written = text_format.Parse(data, v1.MetaGraphDef()) if as_text else v1.MetaGraphDef.FromString(data)
    assert (written.saver_def, written.collection_def) == (meta_graph.saver_def, meta_graph.collection_def)
    with tf.Graph().as_default() as imported, v1.Session() as session:
        tf.import_graph_def(written.graph_def, name="")
        assert imported.get_tensor_by_name("y:0").shape == [7, 2]
        stored = imported.get_operation_by_name("list").node_def.experimental_type
        assert type_tree(stored) == tree
        assert stored.SerializeToString() == full_type_message(tree).SerializeToString()
        session.run("bias/Assign")
        assert session.run("y:0", {"x:0": np.ones((7, 2))}).tolist() == [[2.0, 3.0]] * 7


def test_true_shapes_that_tensorflow_would_refuse_are_left_out(tmp_path):
    with tf.Graph().as_default() as original, v1.Session() as session:
        _, unused, _ = tf.raw_ops.Svd(input=tf.ones([2, 3]), compute_uv=False, name="svd")
        volume = v1.placeholder_with_default(tf.ones([1, 4, 4, 4, 1]), [1, None, None, None, 1])
        patches = tf.extract_volume_patches(volume, [1, 2, 2, 2, 1], [1] * 5, "SAME")
        fetches = [each for op in original.get_operations() for each in op.outputs]
        fetches += [tf.identity(unused), tf.identity(patches)]
        types = {each.name: graph.TensorType(None, np.shape(session.run(each))) for each in fetches}
    path = tmp_path / "model.pb"
    path.write_bytes(original.as_graph_def().SerializeToString())
    path.write_bytes(annotate(path, types))
    assert content(graph.load(path))["stored"]["ones:0"].shape == (2, 3)
    with tf.Graph().as_default():
        tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()))
