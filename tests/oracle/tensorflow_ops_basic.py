"""Generators of the plainest ops, which show how to write one."""

from tests.oracle.tensorflow_harness import tf


def broadcast_sum(g):
    x = g.tensor()
    other = [g.choice(axis, axis, 1) for axis in g.shape(x)]
    return x + g.tensor(shape=other[g.integer(0, len(other)) :])


def matrix_product(g):
    x = g.tensor(rank=2)
    return tf.raw_ops.MatMul(a=x, b=g.tensor(shape=[g.shape(x)[1], g.axis()]))


def gather_rows(g):
    x = g.tensor(rank=(1, 3))
    return tf.gather(x, g.placeholder(g.axes(g.integer(0, 2)), "int32", high=g.shape(x)[0]))


def fill_from_sizes(g):
    return tf.raw_ops.Fill(dims=g.sizes([2 * g.axis() + 1, g.axis()]), value=1.0)
