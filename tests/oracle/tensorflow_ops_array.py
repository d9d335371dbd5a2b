"""Generators of array and math ops, and of the computations on shapes that feed them."""

from math import prod

from tests.oracle.tensorflow_harness import tf

raw = tf.raw_ops


def _ranked(g, least=1, dtype="float32"):
    """A tensor, its axes, and one of its axes counted from either end."""
    x = g.tensor(dtype, rank=(least, 4))
    axes = g.shape(x)
    return x, axes, g.integer(-len(axes), max(len(axes) - 1, 0))


def _number(g, depth=2):
    """An integer computed from sizes."""
    if not depth or g.flag(0.2):
        return g.size(g.axis()) if g.flag(0.7) else tf.constant(g.integer(-3, 4))
    a, b = _number(g, depth - 1), _number(g, depth - 1)
    divisor, scale = g.choice(2, 3, -2, 4), g.choice(0.5, 1.5, 0.3, -0.25, 2.0)
    rounding = g.choice(tf.identity, tf.floor, tf.math.ceil, tf.round)
    return g.choice(
        lambda: g.choice(tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum)(a, b),
        lambda: g.choice(raw.FloorDiv, raw.FloorMod, raw.Div, raw.Mod)(x=a, y=g.choice(divisor, abs(b) + 1)),
        lambda: g.choice(tf.abs, tf.negative, tf.sign, tf.square, tf.nn.relu)(a),
        lambda: tf.where(g.choice(tf.less, tf.equal, tf.greater_equal)(a, b), a, _number(g, 0)),
        lambda: tf.cast(g.choice(tf.logical_and, tf.logical_or)(a > 1, tf.not_equal(b, 2)), "int32"),
        lambda: tf.cast(rounding(tf.cast(a, "float32") * scale), "int32"),
        lambda: tf.cast(rounding(a / g.choice(divisor, abs(b) + 1)), "int32"),
        lambda: g.choice(tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min)([a, b, 2]),
        lambda: tf.cumsum([a, b, a], exclusive=g.flag(), reverse=g.flag())[g.integer(-3, 2)],
    )()


def size_arithmetic(g):
    return tf.fill([tf.minimum(abs(_number(g, 3)), 9)], 1.0)


def range_of_sizes(g):
    return raw.Range(start=g.choice(0, _number(g, 1)), limit=_number(g), delta=g.choice(1, 2, -1))


def slice_by_sizes(g):
    x, axes, _ = _ranked(g)

    def bound():
        return g.choice(None, g.integer(-4, 4), _number(g, 1))

    items = [
        g.choice(slice(bound(), bound(), g.choice(1, 1, -1, 2, -3)), slice(None), g.choice(0, -1), None)
        for _ in range(g.integer(1, len(axes)))
    ]
    if g.flag(0.3):
        items.insert(g.integer(0, len(items)), ...)
    return x[tuple(items)]


def plain_slice(g):
    x, axes, _ = _ranked(g)
    starts = [g.choice(0, axis // 2) for axis in axes]
    return tf.slice(x, g.sizes(starts), g.sizes([g.choice(-1, axis // 2) for axis in axes]))


def reshape(g):
    x, axes, _ = _ranked(g, 0)
    cut = g.integer(0, len(axes))
    target = [*axes[:cut], g.choice(-1, prod(axes[cut:])), *[1] * g.flag()]
    g.random.shuffle(target)
    return tf.reshape(x, g.sizes(target))


def reduction(g):
    x, axes, axis = _ranked(g)
    some = g.random.sample(range(len(axes)), g.integer(0, len(axes)))
    if g.flag(0.2):
        return tf.argmax(x, g.constant(axis))
    return g.choice(raw.Sum, raw.Max, raw.Mean)(input=x, axis=g.constant(some), keep_dims=g.flag())


def rearrange(g):
    x, axes, axis = _ranked(g)
    return g.choice(
        lambda: tf.transpose(x, g.constant(g.random.sample(range(len(axes)), len(axes)))),
        lambda: tf.tile(x, g.sizes(g.axes(len(axes), high=2))),
        lambda: tf.pad(x, tf.reshape(g.sizes(g.axes(2 * len(axes), high=2)), [-1, 2])),
        lambda: tf.pad(x, [[g.integer(0, 1)] * 2 for _ in axes], g.choice("REFLECT", "SYMMETRIC")),
        lambda: tf.expand_dims(x, g.constant(axis)),
        lambda: tf.squeeze(x, g.choice(None, [axis])),
        lambda: tf.reverse(x, g.constant([axis])),
        lambda: tf.broadcast_to(x, g.sizes([g.axis(), *axes])),
        lambda: tf.one_hot(tf.cast(x, "int32"), g.size(g.axis()), axis=g.integer(-1, len(axes))),
    )()


def join(g):
    x, axes, axis = _ranked(g)
    if g.flag(0.3):
        return g.choice(tf.add_n, tf.stack)([x, g.tensor(shape=axes)])
    axes[axis] = g.axis()
    return tf.concat([x, g.tensor(shape=axes)], g.constant(axis))


def split(g):
    x, axes, axis = _ranked(g)
    half = axes[axis] // 2
    return g.choice(
        lambda: raw.Split(axis=g.constant(axis), value=x, num_split=g.integer(1, 2)),
        lambda: tf.split(x, g.sizes([half, g.choice(-1, axes[axis] - half)]), g.constant(axis), num=2),
        lambda: tf.unstack(x, g.integer(1, 3), axis),
        lambda: tf.dynamic_partition(x, g.placeholder(axes[:1], "int32", high=2), 2),
    )()


def indexed(g):
    x, axes, axis = _ranked(g)
    rows = g.placeholder([g.axis(), 1], "int32", high=axes[0])
    return g.choice(
        lambda: tf.gather(x, g.placeholder(g.axes(g.integer(0, 2)), "int32", high=axes[axis]), axis=axis),
        lambda: tf.scatter_nd(rows, tf.gather_nd(x, rows), g.sizes(axes)),
        lambda: tf.math.unsorted_segment_sum(x, g.placeholder(axes[:1], "int32"), g.size(g.axis(3))),
        lambda: tf.math.segment_max(x, tf.sort(g.placeholder(axes[:1], "int32"))),
    )()


def data_dependent(g):
    x, axes, _ = _ranked(g)
    return g.choice(
        lambda: tf.where(x > 1),
        lambda: tf.boolean_mask(x, g.placeholder(axes[:1], "bool")),
        lambda: tf.unique_with_counts(tf.reshape(tf.round(x), [-1])),
        lambda: tf.math.top_k(x, g.size(g.choice(1, axes[-1], axes[-1] // 2))),
        lambda: tf.repeat(x, g.size(g.axis(high=2)), axis=0),
    )()


def blocks(g):
    batch, height, width, depth = g.axes(4, high=3)
    image = g.tensor(shape=[batch, 2 * height, 2 * width, depth])
    if g.flag():
        return tf.nn.depth_to_space(tf.nn.space_to_depth(image, 2), 2)
    padding, crops = tf.required_space_to_batch_paddings(tf.shape(image)[1:3], [3, 2])
    return tf.batch_to_space(tf.space_to_batch(image, [3, 2], padding), [3, 2], crops)


def products(g):
    x, axes, _ = _ranked(g, 2)
    y = g.tensor(shape=[*(g.choice(axis, 1) for axis in axes[:-2]), axes[-1], g.axis()])
    if g.flag(0.3):
        return tf.tensordot(x, y, [[len(axes) - 1], [len(axes) - 2]])
    return tf.einsum("...ij,...jk->...ki", x, y) if g.flag() else raw.BatchMatMulV2(x=x, y=y)


def gradient(g):
    x, axes, axis = _ranked(g)
    y = g.tensor(shape=[g.choice(size, size, 1) for size in axes[g.integer(0, len(axes)) :]])
    combined = g.choice(tf.add, tf.multiply, tf.maximum, lambda a, b: tf.where(a > b, a, b))(x, y)
    result = g.choice(
        lambda: g.choice(tf.reduce_mean, tf.reduce_prod, tf.reduce_max)(combined, axis, keepdims=g.flag()),
        lambda: tf.concat([combined, x], axis)[..., 1::2],
        lambda: tf.tile(combined, [2] * len(axes)),
        lambda: tf.gather(combined, [0, 0], axis=axis),
    )()
    return [tf.convert_to_tensor(grad) for grad in tf.gradients(result, [x, y]) if grad is not None]
