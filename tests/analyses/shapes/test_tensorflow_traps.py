"""TensorFlow graphs on which a plausible claim is false. Each is run, with optimisations on."""

import numpy as np
import pytest

import analyses
import graph

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1


@pytest.fixture(autouse=True)
def built():
    with tf.Graph().as_default() as default:
        yield default


def ones(*shape):
    return np.ones(shape, np.float32)


def infer(built, **options):
    return analyses.infer_shapes(graph.from_proto(built.as_graph_def()), **options)


def ran(tensor, feeds=None, setup=()):
    with v1.Session() as session:
        for each in setup:
            session.run(each)
        return session.run(tensor, feeds).shape


def through_if(x, checked):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: [x + 1, checked + 1], lambda: [x - 1, checked - 1])[0]


def through_while(x, checked):
    return tf.while_loop(lambda a, b: tf.reduce_sum(a) < 9, lambda a, b: [a + 1, b + 1], [x, checked])[0]


def through_call(x, checked):
    return tf.function(lambda a, b: [a + 1, b + 1])(x, checked)[0]


def through_control_edge(x, checked):
    with tf.control_dependencies([checked]):
        return x + 1


def through_folded_size(x, checked):
    return x + tf.cast(tf.shape(checked)[1], tf.float32)


@pytest.mark.parametrize(
    "use", [through_if, through_while, through_call, through_control_edge, through_folded_size]
)
def test_a_node_that_a_runtime_prunes_demands_nothing(built, use):
    x, z = v1.placeholder(tf.float32, [None], "x"), v1.placeholder(tf.float32, [2, None], "z")
    checked = tf.matmul(z, ones(3, 4))
    y = tf.identity(use(x, checked))
    assert ran(y, {x: ones(2), z: ones(2, 5)}) == (2,)
    assert infer(built, outputs=[y.name]).requires == ()
    assert infer(built, outputs=[checked.name]).requires == ("z_1 == 3",)


def branches(x, first, second):
    """A product that needs 3 columns under one predicate, and a copy of its input under another."""
    product = tf.matmul(tf.raw_ops.Switch(data=x, pred=first)[1], ones(3, 4))
    return product, tf.identity(tf.raw_ops.Switch(data=x, pred=second)[1])


def test_a_fed_copy_of_a_predicate_is_another_predicate(built):
    x, p = v1.placeholder(tf.float32, [2, None], "x"), v1.placeholder(tf.bool, [], "p")
    q = tf.identity(p, "q")
    _, copy = branches(x, p, q)
    assert infer(built).tensors[copy.name].shape == (2, 3)
    assert ran(copy, {x: ones(2, 5), p: False, q: True}) == (2, 5)
    assert infer(built, feeds=["q"], assume_valid_feeds=True).tensors[copy.name].shape_at({"x_1": 5}) == (
        2,
        5,
    )


def test_a_reference_may_change_between_two_switches(built):
    x, flag = v1.placeholder(tf.float32, [2, None], "x"), tf.raw_ops.VariableV2(shape=[], dtype=tf.bool)
    before = tf.identity(flag)
    with tf.control_dependencies([before]), tf.control_dependencies([v1.assign(flag, True)]):
        _, copy = branches(x, before, tf.identity(flag))
        _, direct = branches(x, flag, flag)
    assert ran(copy, {x: ones(2, 5)}, [v1.assign(flag, False)]) == (2, 5)
    assert [infer(built).tensors[each.name].shape_at({"x_1": 5}) for each in (copy, direct)] == [(2, 5)] * 2


def test_a_variable_is_shared_under_its_nodes_name(built):
    own = tf.raw_ops.VariableV2(shape=[3], dtype=tf.float32, name="v")
    alias = tf.raw_ops.VariableV2(shape=[3], dtype=tf.float32, shared_name="v")
    read = tf.identity(own)
    assert ran(read, setup=[v1.assign(alias, ones(5), validate_shape=False)]) == (5,)
    assert infer(built).tensors[read.name].static_shape is None


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_write_through_a_packed_handle_reaches_the_variable(built, is_packed):
    handles = [tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[3], shared_name=name) for name in "uv"]
    writes = [tf.raw_ops.AssignVariableOp(resource=handles[1], value=ones(3))]
    if is_packed:
        hidden = v1.placeholder_with_default(ones(5), None)
        writes.append(tf.raw_ops.AssignVariableOp(resource=tf.stack(handles)[1], value=hidden))
    read = tf.raw_ops.ReadVariableOp(resource=handles[1], dtype=tf.float32)
    assert ran(read, setup=writes) == ((5,) if is_packed else (3,))
    assert infer(built).tensors[read.name].static_shape == (None if is_packed else (3,))


def test_a_batched_function_sees_other_rows_than_its_caller(built):
    x = v1.placeholder(tf.float32, [None, 3], "x")
    batched = tf.nondifferentiable_batch_function(1, 8, 0, allowed_batch_sizes=[8])
    y = batched(lambda rows: tf.concat([rows, tf.transpose(tf.matmul(rows, rows, transpose_b=True))], 1))(x)
    assert ran(y, {x: ones(2, 3)}) == (2, 11)
    rows, columns = infer(built).tensors[y.name].shape
    assert (str(rows), "x_0" in columns.names) == ("x_0", False)
