"""Graphs as TensorFlow really emits them. Run as a script, it has TensorFlow's own pass type each one."""

import os
import sys
from pathlib import Path

import tensorflow as tf

FLOATS = tf.TensorSpec([None], tf.float32)


def rows(x):
    return tf.RaggedTensor.from_row_lengths(x, [1, tf.size(x) - 1])


def gradient(function):
    def differentiated(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x)

    return differentiated


def loop(x):
    def step(i, array):
        return i + 1, array.write(i, x[i] * x[i])

    array = tf.TensorArray(tf.float32, tf.size(x))
    return tf.while_loop(lambda i, _: i < tf.size(x), step, [0, array])[1].stack()


def branch(x):
    return tf.cond(x[0] > 0, lambda: x * tf.sin(x), lambda: tf.gather(x, tf.argsort(x)) ** 2)


def loop_in_branch(x):
    return tf.cond(x[0] > 0, lambda: loop(x), lambda: tf.function(branch)(x))


def branch_in_loop(x):
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, branch(y)), [0, x])[1]


def nested_loops(x):
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, loop(y)), [0, x])[1]


def cases(x):
    return tf.switch_case(tf.size(x), [lambda: loop(x), lambda: x * x, lambda: branch(x)])


def ragged_map(x):
    spec = tf.RaggedTensorSpec([None], tf.float32, ragged_rank=0)
    return tf.map_fn(lambda row: row * row, rows(x), fn_output_signature=spec).flat_values


def vectorized(x):
    return tf.vectorized_map(loop, tf.stack([x, x]))


def pipeline(x):
    data = tf.data.Dataset.from_tensor_slices((x, tf.range(tf.size(x))))
    data = data.shuffle(4).map(lambda a, b: (a, tf.strings.as_string(b))).batch(2).repeat(2).prefetch(1)
    iterator = iter(tf.data.Dataset.zip(data, tf.data.Dataset.range(3)))
    return iterator.get_next_as_optional().get_value(), next(iterator)


def ragged_pipeline(x):
    data = tf.data.Dataset.from_tensor_slices(rows(x))
    iterator = iter(data.concatenate(data).batch(2).unbatch().batch(1))
    return next(iterator).flat_values, iterator.get_next_as_optional().has_value()


def windows(x):
    data = tf.data.Dataset.from_tensor_slices(x).window(2)
    return next(iter(next(iter(data)))), data.flat_map(lambda window: window).take(1).get_single_element()


def sparse_pipeline(x):
    return next(iter(tf.data.Dataset.from_tensors(tf.sparse.from_dense(x)).batch(1))).values


def records(x):
    return next(iter(tf.data.TFRecordDataset(tf.strings.as_string(x)).batch(2)))


def iterator_in_loop(x):
    iterator = iter(tf.data.Dataset.from_tensor_slices(rows(x)).batch(1))

    def step(i, y):
        item = iterator.get_next_as_optional()
        return i + 1, tf.cond(item.has_value(), lambda: tf.reduce_sum(item.get_value()), lambda: y)

    return tf.while_loop(lambda i, _: i < 3, step, [0, 0.0])


DIFFERENTIABLE = [loop, branch, loop_in_branch, branch_in_loop, nested_loops, cases, ragged_map]
FUNCTIONS = {
    **{f"{function.__name__}_gradient": gradient(function) for function in DIFFERENTIABLE},
    **{f"{function.__name__}_second": gradient(gradient(function)) for function in (loop, branch)},
    **{
        function.__name__: function
        for function in (
            vectorized,
            pipeline,
            ragged_pipeline,
            windows,
            sparse_pipeline,
            records,
            iterator_in_loop,
        )
    },
}


def main(folder):
    for name, function in FUNCTIONS.items():
        traced = tf.function(function, autograph=False).get_concrete_function(FLOATS)
        graph_def = traced.graph.as_graph_def()
        (folder / f"{name}.pb").write_bytes(graph_def.SerializeToString())
        os.environ["TF_DUMP_GRAPH_PREFIX"] = str(folder / name)
        with tf.Graph().as_default():
            tf.import_graph_def(graph_def, name="")
            with tf.compat.v1.Session() as session:
                session.run(tf.no_op())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
