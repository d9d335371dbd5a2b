"""Generators of graphs in which things that look the same are not, or things that look apart are one."""

import numpy as np

from tests.oracle.tensorflow_draw import sizes_of, varying
from tests.oracle.tensorflow_fuzz import GUARDED
from tests.oracle.tensorflow_harness import ANONYMOUS, control_flow, tf

raw = tf.raw_ops


def _demanding(g):
    """A tensor that is computed only if two inputs' sizes fit."""
    size = g.axis(1)
    return tf.matmul(g.placeholder([2, size]), g.placeholder([size, 2]))


def unused_branch_result(g):
    x, spare, flag = g.tensor(rank=(1, 2)), _demanding(g), g.placeholder([], "bool")
    with tf.name_scope(GUARDED), control_flow(functional=g.flag(0.8)):
        return tf.cond(flag, lambda: (x + 1, spare * 2), lambda: (x[1:], spare))[0]


def unused_loop_result(g):
    x, spare, trips = g.tensor(rank=(1, 2)), _demanding(g), g.size(g.axis(0, 3))
    with tf.name_scope(GUARDED), control_flow(functional=g.flag(0.8)):
        return tf.while_loop(lambda i, *_: i < trips, lambda i, y, z: (i + 1, y * 2, z + 1), (0, x, spare))[1]


def _two_conditionals(g, make_predicate, make_second, between=tf.no_op):
    """The first demands 3 columns where it is taken, and the second shows how many there are."""
    columns = varying([3, 2, g.integer(2, 4), 4])
    x, taken = g.placeholder([2, columns]), [size == 3 for size in sizes_of(columns)]
    first = make_predicate(g.fed(np.array(taken), "bool"))
    second = make_second(first)
    with tf.name_scope(GUARDED):
        no, yes = raw.Switch(data=x, pred=first)
        merged = raw.Merge(inputs=[tf.identity(no), tf.matmul(yes, tf.ones([3, 3]))])[0]
        with tf.control_dependencies([merged]):
            after = between()
        with tf.control_dependencies([after]):
            ways = [tf.nn.relu(way) for way in raw.Switch(data=x, pred=second)]
        # A function must not return a dead tensor: TensorFlow may put an empty vector in its place.
        return *(() if tf.inside_function() else ways[1:]), raw.Merge(inputs=ways)[0]


def copied_predicate(g):
    """The copy is a likely choice for a feed."""
    return _two_conditionals(g, lambda flag: flag, tf.identity)


def reference_as_predicate(g):
    variable = raw.VariableV2(shape=[], dtype=tf.bool)
    return _two_conditionals(
        g,
        lambda flag: raw.Assign(ref=variable, value=flag),
        lambda first: first,
        lambda: raw.Assign(ref=variable, value=g.placeholder([], "bool")),
    )


def _written_through(g, read, write_own, write_alias):
    with tf.control_dependencies([write_own(tf.zeros([2]))]):
        written = write_alias(g.tensor(rank=(1, 2)))
    with tf.control_dependencies([written]):
        # Grappler believes the declared shape, and would rewrite later steps wrongly.
        return tf.compat.v1.placeholder_with_default(read(), None)


def shared_reference(g):
    """A variable with no shared name is known by its node's."""
    name = g.choice("", g.graph.unique_name("shared"))
    own = raw.VariableV2(shape=[2], dtype=tf.float32, shared_name=name)
    alias = raw.VariableV2(shape=[2], dtype=tf.float32, shared_name=name or own.op.name)
    writes = [
        lambda value, ref=ref: raw.Assign(ref=ref, value=value, validate_shape=False) for ref in (own, alias)
    ]
    return _written_through(g, lambda: tf.identity(own), *writes)


def shared_handle(g):
    name = g.choice(ANONYMOUS, g.graph.unique_name("shared"))
    own = raw.VarHandleOp(dtype=tf.float32, shape=g.choice(None, [2], [None]), shared_name=name)
    other = raw.VarHandleOp(dtype=tf.float32, shape=None, shared_name=g.choice(name, own.op.name, ANONYMOUS))
    packed = raw.Pack(values=[own, other])
    alias = g.choice(
        lambda: other,
        lambda: packed[g.size(g.axis(0, 1))],
        lambda: raw.GatherV2(params=packed, indices=g.constant(g.integer(0, 1)), axis=0),
        lambda: raw.Unpack(value=packed, num=2)[g.integer(0, 1)],
        lambda: raw.Reshape(tensor=packed[:1], shape=tf.zeros([0], "int32")),
    )()
    writes = [lambda value, h=h: raw.AssignVariableOp(resource=h, value=value) for h in (own, alias)]
    return _written_through(g, lambda: raw.ReadVariableOp(resource=own, dtype=tf.float32), *writes)
