"""Generators of convolutions, pools, images, linear algebra, and sparse, ragged and string ops."""

from tests.oracle.tensorflow_harness import tf


def _padding(g, explicit=False):
    if explicit and g.flag(0.3):
        return [[0, 0], *([g.integer(0, 1), g.integer(0, 1)] for _ in range(2)), [0, 0]]
    return g.choice("SAME", "VALID")


def _steps(g, count, high=3):
    return [1, *(g.integer(1, high) for _ in range(count)), 1]


def _image(g, spatial=2):
    """Some kernels abort on an empty image."""
    x = g.tensor(rank=spatial + 2)
    if any(0 in getattr(axis, "sizes", [axis]) for axis in g.shape(x)) or g.flag(0.3):
        return g.placeholder([g.axis(1, 2), *g.axes(spatial, 1, 9), g.axis(1, 3)])
    return x


def _with_gradients(g, y, *sources):
    """The gradient of an empty convolution aborts, so a run that would need one is failed first."""
    if g.flag(0.6):
        return y
    with tf.control_dependencies([tf.debugging.assert_positive(tf.size(y))]):
        return [y, *tf.gradients(y, sources, tf.identity(y))]


def _filters(g, x):
    *_, channels = shape = g.shape(x)
    return g.placeholder([*(g.integer(1, 3) for _ in shape[2:]), channels, g.axis(1, 3)])


def convolution(g):
    filters = _filters(g, x := _image(g))
    if g.flag(0.3):
        return tf.nn.conv2d(x, filters, 1, _padding(g, True), dilations=_steps(g, 2, 2))
    return _with_gradients(g, tf.nn.conv2d(x, filters, _steps(g, 2), _padding(g, True)), x, filters)


def convolution_3d(g):
    filters = _filters(g, x := _image(g, 3))
    return tf.nn.conv3d(x, filters, _steps(g, 3), _padding(g))


def depthwise_convolution(g):
    filters, stride = _filters(g, x := _image(g)), g.integer(1, 3)
    y = tf.nn.depthwise_conv2d(x, filters, [1, stride, stride, 1], _padding(g, True))
    return _with_gradients(g, y, x, filters)


def transposed_convolution(g):
    batch, height, width, channels = g.shape(x := _image(g))
    stride, count = g.integer(1, 3), g.integer(1, 3)
    sizes = g.sizes([batch, height * stride, width * stride, count])
    return tf.nn.conv2d_transpose(x, g.placeholder([2, 3, count, channels]), sizes, stride)


def pool(g):
    spatial = g.choice(2, 2, 3)
    op = g.choice(tf.nn.max_pool, tf.nn.avg_pool)
    return op(_image(g, spatial), _steps(g, spatial), _steps(g, spatial), _padding(g))


def fractional_pool(g):
    ratios = [1, *(g.choice(1, 1.25, 1.44, 1.5, 2) for _ in range(2)), 1]
    return tf.raw_ops.FractionalMaxPool(value=g.placeholder([1, *g.axes(2, 2, 20), 2]), pooling_ratio=ratios)


def patches(g):
    return tf.image.extract_patches(_image(g), _steps(g, 2), _steps(g, 2), _steps(g, 2, 2), _padding(g))


def bias(g):
    x, first = g.tensor(rank=(2, 5)), g.flag()
    biases = g.tensor(shape=[g.shape(x)[1 if first else -1]])
    y = tf.raw_ops.BiasAdd(value=x, bias=biases, data_format="NCHW" if first else "NHWC")
    return _with_gradients(g, y, biases)


def batch_norm(g):
    x = _image(g)
    statistics = [g.tensor(shape=g.shape(x)[-1:]) for _ in range(4)]
    return _with_gradients(g, tf.compat.v1.nn.fused_batch_norm(x, *statistics, is_training=g.flag())[0], x)


def cross_entropy(g):
    x = g.tensor(rank=2)
    labels = g.tensor(shape=[g.choice(axis, axis, 1) for axis in g.shape(x)])
    return tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=tf.nn.log_softmax(x), labels=labels)


def resize(g):
    method = g.choice("bilinear", "nearest", "bicubic", "area", "lanczos3")
    return tf.image.resize(_image(g), g.sizes(g.axes(2, 1)), method)


def crop_boxes(g):
    count = g.axis()
    boxes, scores = g.placeholder([count, 4], high=1), g.tensor(shape=[count])
    kept = tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, g.size(g.axis())))
    return tf.image.crop_and_resize(_image(g), kept, tf.zeros(tf.shape(kept)[:1], "int32"), [2, 3])


def real_transform(g):
    x = g.placeholder(g.axes(g.integer(1, 3), 1, 8))
    return tf.signal.irfft(tf.signal.rfft(x, g.sizes([g.axis(2, 8)])))


def spectrogram(g):
    samples = g.placeholder([g.axis(1, 20), g.axis(1, 2)])
    return tf.raw_ops.AudioSpectrogram(input=samples, window_size=g.integer(2, 9), stride=g.integer(1, 4))


def decomposition(g):
    return g.choice(tf.linalg.qr, tf.linalg.svd)(
        g.placeholder(g.axes(g.integer(2, 3))), full_matrices=g.flag()
    )


def diagonals(g):
    low = g.integer(-2, 1)
    band = g.choice(low, (low, low + g.integer(0, 2)))
    x = g.tensor(rank=(2, 3))
    if g.flag():
        return tf.linalg.diag_part(x, k=band)
    rows, columns = (g.choice(-1, -1, g.integer(2, 7)) for _ in range(2))
    return tf.linalg.diag(x, k=band, num_rows=rows, num_cols=columns)


def random_numbers(g):
    shape = g.sizes(g.axes(g.integer(0, 3)))
    return (
        tf.random.stateless_normal(shape, [1, 2])
        if g.flag()
        else tf.random.poisson(shape, g.tensor(rank=(0, 1)))
    )


def sparse(g):
    x = tf.sparse.from_dense(g.placeholder(g.axes(rank := g.integer(2, 3), 1)))
    axis = g.integer(-rank, rank - 1)
    y = g.choice(
        lambda: tf.sparse.concat(axis, [x, x]),
        lambda: tf.compat.v1.sparse_split(sp_input=x, num_split=g.integer(1, 2), axis=axis)[-1],
        lambda: tf.sparse.reshape(x, g.choice([-1], [1, -1])),
        lambda: tf.sparse.reduce_sum(x, axis, keepdims=g.flag(), output_is_sparse=True),
        lambda: tf.sparse.add(x, x),
        lambda: tf.sparse.transpose(x),
    )()
    return tf.sparse.to_dense(y)


def ragged(g):
    x = tf.ragged.range(g.placeholder([g.axis()], "int32"))
    if g.flag():
        return x.to_tensor(shape=g.choice(None, [None, 2], [3, None]))
    return x.to_sparse()


def strings(g):
    x = tf.strings.as_string(g.tensor(rank=(1, 2)))
    return g.choice(
        lambda: tf.strings.reduce_join(x, g.choice(0, -1, None), keepdims=g.flag()),
        lambda: tf.strings.length(tf.strings.join([x, "!", x])),
        lambda: tf.strings.split(x, ".").to_tensor(),
        lambda: tf.strings.unicode_decode(x, "UTF-8").to_tensor(),
    )()
