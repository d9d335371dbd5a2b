"""Graphs as TensorFlow builds them: a transformer with its gradients and Adam, and Keras's networks."""

import tensorflow as tf

WIDTH, HEADS, VOCABULARY = 32, 4, 100


def _weight(*shape: int) -> tf.Variable:
    return tf.Variable(tf.random.truncated_normal(shape, stddev=0.02))


def _dense(x: tf.Tensor, width: int) -> tf.Tensor:
    return tf.nn.bias_add(tf.tensordot(x, _weight(x.shape[-1], width), 1), _weight(width))


def _normalized(x: tf.Tensor) -> tf.Tensor:
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-6) * _weight(WIDTH) + _weight(WIDTH)


def _layer(x: tf.Tensor) -> tf.Tensor:
    batch, length = tf.shape(x)[0], tf.shape(x)[1]
    query, key, value = (
        tf.transpose(tf.reshape(_dense(x, WIDTH), [batch, length, HEADS, WIDTH // HEADS]), [0, 2, 1, 3])
        for _ in range(3)
    )
    mixed = tf.matmul(tf.nn.softmax(tf.matmul(query, key, transpose_b=True)), value)
    joined = tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [batch, length, WIDTH])
    x = _normalized(x + _dense(joined, WIDTH))
    return _normalized(x + _dense(tf.nn.relu(_dense(x, 4 * WIDTH)), WIDTH))


def training_graph(layers: int) -> bytes:
    with tf.Graph().as_default() as graph:
        tokens = tf.compat.v1.placeholder(tf.int32, [None, None])
        x = tf.gather(_weight(VOCABULARY, WIDTH), tokens)
        for _ in range(layers):
            x = _layer(x)
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits(tokens, _dense(x, VOCABULARY))
        tf.compat.v1.train.AdamOptimizer().minimize(tf.reduce_mean(loss))
    return graph.as_graph_def().SerializeToString()


def keras_network(name: str) -> bytes:
    """One of `keras.applications`, with its initialisers and without its classifier."""
    with tf.Graph().as_default() as graph:
        network = getattr(tf.keras.applications, name)(weights=None, include_top=False)
        network(tf.compat.v1.placeholder(tf.float32, [None, None, None, 3]))
    return graph.as_graph_def().SerializeToString()
