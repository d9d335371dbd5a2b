"""TensorFlow imports a node with its true shapes written in, also where its kernel accepts odd arguments.

The harness's `check` asks the same of the usual use of every op.
"""

from itertools import product

import numpy as np
import pytest

import analyses
import graph
from graph import TensorType
from graph.tensorflow.trusted_ops import is_trusted
from tests.analyses.shapes.tensorflow import kernels
from tests.analyses.shapes.tensorflow.array_calls import CALLS, Dice
from tests.analyses.shapes.tensorflow.test_array_kernels import draw
from tests.oracle.claims import Seen
from tests.oracle.tensorflow_cases import apply
from tests.oracle.tensorflow_harness import ANONYMOUS, Input, check
from tests.oracle.tensorflow_round_trip import annotated, faults_of_true_shapes
from tests.oracle.tensorflow_runs import imported, tf, v1


def graph_def_of(operator, arrays, constants):
    """TensorFlow knows nothing of the inputs that are not among `constants`."""
    from tensorflow.python.framework.op_def_library import value_to_attr_value

    made, kinds = v1.GraphDef(versions={"producer": 2000}), kernels.op_signature(operator.type).attr_kinds
    for index, array in enumerate(arrays):
        node = made.node.add(name=f"x{index}", op="Const" if index in constants else "Placeholder")
        node.attr["dtype"].type = tf.as_dtype(array.dtype).as_datatype_enum
        if index in constants:
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(array))
    node = made.node.add(name="y", op=operator.type, input=[each.name for each in made.node])
    for name, value in operator.attrs.items():
        value = value.shape if isinstance(value, TensorType) else value
        node.attr[name].CopyFrom(value_to_attr_value(value, kinds[name], name))
    return made


def faults(operator, arrays, results, constants):
    graph_def = graph_def_of(operator, arrays, constants)
    try:
        imported(graph_def)
    except tf.errors.OpError:
        return []
    run = {f"x{index}:0": array for index, array in enumerate(arrays)}
    run |= {f"y:{port}": array for port, array in enumerate(results)}
    return faults_of_true_shapes(graph_def, {name: [Seen(None, a.shape)] for name, a in run.items()})


@pytest.mark.parametrize("make_call", CALLS, ids=lambda function: function.__name__)
def test_damaged_calls(make_call):
    found = []
    for seed in range(120):
        operator, arrays = draw(make_call, random := Dice(seed))
        if is_trusted(operator.type) and (results := kernels.run(operator, arrays)) is not None:
            found += faults(operator, arrays, results, [i for i in range(len(arrays)) if random.flag()])
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "op", ["MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D", "Conv2D", "Conv3D", "DepthwiseConv2dNative"]
)
def test_odd_windows(op):
    rank, random, ran = 5 if "3D" in op else 4, Dice(0), 0
    for padding, _ in product(("SAME", "VALID"), range(60)):

        def window(odd):
            first, last = (random.choice((1, 2)) if random.random() < odd else 1 for _ in range(2))
            return (first, *[random.choice((1, 2, 3))] * (rank - 2), last)

        image = np.ones([2, *(random.randint(2, 8) for _ in range(rank - 2)), 6], "f")
        attrs, arrays = {"strides": window(0.3), "padding": padding}, [image]
        if "Pool" in op:
            attrs["ksize"] = random.choice((attrs["strides"], window(0.3)))
        else:
            arrays.append(np.ones([*[2] * (rank - 2), 6, 2], "f"))
            attrs["dilations"] = window(0) if random.flag() else (1,) * rank
            attrs["strides"] = window(0)
        operator = kernels.operator_for(op, arrays, attrs)
        if (results := kernels.run(operator, arrays)) is not None:
            ran += 1
            assert not faults(operator, arrays, results, ()), attrs
    assert ran > 10


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_a_wrong_shape_function_misleads_all_that_follows(wrap):
    def pool(x):
        return apply("FractionalMaxPool", x, pooling_ratio=[1, 1.44, 1.44, 1])[1]

    with tf.Graph().as_default() as built:
        x = v1.placeholder("float32", [1, 8, 8, 1], "x")
        beside, after = tf.nn.relu(x), tf.identity(wrap(pool)(x))
    types = {beside.name: TensorType(None, (1, 8, 8, 1)), after.name: TensorType(None, (6,))}
    types = {t.name: TensorType() for op in built.get_operations() for t in op.outputs} | types
    written = annotated(built.as_graph_def(), types)
    imported(written)
    stored = {f"{node.name}:0" for node in written.node if "_output_shapes" in node.attr}
    assert stored & {beside.name, after.name} == {beside.name}


@pytest.mark.parametrize(
    ("op", "shapes", "attrs"),
    [
        ("BiasAdd", [(3, 2), (2,)], {"data_format": "NCHW"}),
        ("SoftmaxCrossEntropyWithLogits", [(5,), (1, 5)], {}),
    ],
)
def test_ranks_that_only_the_kernel_takes(op, shapes, attrs):
    arrays = [np.ones(shape, "f") for shape in shapes]
    operator = kernels.operator_for(op, arrays, attrs)
    assert not faults(operator, arrays, kernels.run(operator, arrays), ())


def test_a_misjudged_tensor_is_not_compared_with_a_true_shape():
    def build(x, other):
        return apply("FractionalMaxPool", x, pooling_ratio=[1, 1.44, 1.44, 1])[1] + other

    checked = check(build, (1, 8, 8, 1), Input((6,), "int64", ranked=False), resolved=False)
    assert checked.runs[0]["add:0"][0].shape == (6,)


def test_a_function_whose_variable_holds_another_shape_than_it_declares():
    @tf.function
    def stored(value):
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="v")
        tf.raw_ops.AssignVariableOp(resource=handle, value=v1.placeholder_with_default(value, None))
        return tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)

    check(stored, (5,), resolved=False)


def test_a_function_that_adds_biases_to_a_matrix():
    add = tf.function(lambda x, biases: apply("BiasAdd", x, biases, data_format="NCHW")[0])
    check(add, Input((3, 2), ranked=False), (2,), resolved=False)


def imports_once_annotated(built, **narrowed):
    graph_def = built.as_graph_def()
    result = analyses.infer_shapes(graph.from_proto(graph_def), inputs=narrowed)
    inputs = {f"{name}:0": TensorType(None, shape) for name, shape in narrowed.items()}
    imported(written := annotated(graph_def, result.annotations, inputs=inputs))
    return graph.from_proto(written)


@pytest.mark.parametrize("name", [ANONYMOUS, "shared"])
@pytest.mark.parametrize("reads_inside", [False, True])
def test_a_variable_that_a_called_function_reshapes(name, reads_inside):
    def read(handle):
        return tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)

    @tf.function
    def assign(handle, value):
        tf.raw_ops.AssignVariableOp(resource=handle, value=v1.placeholder_with_default(value, None))
        tf.raw_ops.AssignVariableOp(resource=handle, value=value)
        return read(handle) if reads_inside else value

    with tf.Graph().as_default() as built:
        size = tf.size(v1.placeholder("float32", [None], "x"))
        five = tf.fill(size[None] - size + 5, 1.0)
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name=name)
        with tf.control_dependencies([done := assign(handle, five)]):
            tf.add(done if reads_inside else tf.function(read)(handle), five)
        tf.nn.relu(v1.placeholder("float32", [3]), "beside")
    written = imports_once_annotated(built)
    assert written.stored_types[written.tensor_numbers["beside:0"]].shape == (3,)


def test_an_input_is_narrowed_unless_there_is_a_reason_to_fear_the_import():
    with tf.Graph().as_default() as built:
        x = v1.placeholder("float32", [None, None, None, 1], "x")
        pooled, rows, _ = apply("FractionalMaxPool", x, pooling_ratio=[1, 1.44, 1.44, 1])
        logits = tf.reduce_sum(tf.math.lgamma(pooled), [1, 2])
        apply("SoftmaxCrossEntropyWithLogits", logits, v1.placeholder("float32", [None, 1]))
        assert imports_once_annotated(built, x=(None, 8, 8, 1)).inputs[0].shape == (None, 8, 8, 1)
        tf.add(rows, tf.zeros([6], "int64"))
    with pytest.raises(graph.GraphError, match="might then refuse"):
        imports_once_annotated(built, x=(None, 8, 8, 1))
