"""Array and math ops: the exact shapes and values that they give, each held against real runs."""

import pytest

from tests.oracle.tensorflow_harness import Input, check, check_error, tf, v1

raw = tf.raw_ops
X = ("n", "m", 4)


def size(x, axis=0):
    return tf.shape(x)[axis]


def scaled(x, factor, rounding=tf.identity):
    return tf.cast(rounding(tf.cast(size(x), "float32") * factor), "int32")


SHAPES = {
    "broadcast": (lambda x: x[:, :1] + tf.transpose(x, [1, 0, 2])[:, :1], ["max(m, n)", 1, 4]),
    "concat_with_itself": (lambda x: tf.concat([x, x], 0), ["2 * n", "m", 4]),
    "flatten": (lambda x: tf.reshape(x, [size(x), -1]), ["n", "4 * m"]),
    "stack": (lambda x: tf.stack([x, x], -2), ["n", "m", 2, 4]),
    "split": (lambda x: tf.split(x, [1, -1], 2)[1], ["n", "m", 3]),
    "tile": (lambda x: tf.tile(x, [2, 1, size(x)]), ["2 * n", "m", "4 * n"]),
    "pad": (lambda x: tf.pad(x, [[1, 2], [0, size(x)], [0, 0]]), ["n + 3", "m + n", 4]),
    "every_mask": (lambda x: x[None, ::2, ..., -1], [1, "(n + 1) // 2", "m"]),
    "backwards": (lambda x: x[::-1, 1:, 2::-1], ["n", "m - 1", 3]),
    "slice": (lambda x: tf.slice(x, [1, 0, 1], [-1, 1, 2]), ["n - 1", 1, 2]),
    "range": (lambda x: tf.range(0, size(x), 3), ["(n + 2) // 3"]),
    "float_range": (lambda x: tf.range(0.0, tf.cast(size(x), "float32"), 0.5), ["2 * n"]),
    "one_hot": (lambda x: tf.one_hot([0, 1], size(x), axis=0), ["n", 2]),
    "batch_gather": (lambda x: tf.gather(x, tf.zeros([size(x), 7], "int32"), batch_dims=1), ["n", 7, 4]),
    "gather_nd": (lambda x: tf.gather_nd(x, [[0], [0]]), [2, "m", 4]),
    "scatter_nd": (lambda x: tf.scatter_nd([[0]], x[:1], tf.shape(x)), ["n", "m", 4]),
    "segments": (lambda x: tf.math.segment_sum(tf.transpose(x), [0, 0, 2, 2]), [3, "m", "n"]),
    "top_k": (lambda x: tf.math.top_k(tf.transpose(x), size(x)).indices, [4, "m", "n"]),
    "arg_max": (lambda x: tf.argmax(x, -2), ["n", 4]),
    "einsum": (lambda x: tf.einsum("...ik,...jk->...ij", x, x), ["n", "m", "m"]),
    "depth_to_space": (lambda x: tf.nn.depth_to_space(x[None], 2), [1, "2 * n", "2 * m", 1]),
    "diagonal": (lambda x: raw.Diag(diagonal=x[:, 0, 0]), ["n", "n"]),
    "bitcast": (lambda x: tf.bitcast(x, "uint8"), ["n", "m", 4, 4]),
    "where_of_sizes": (lambda x: tf.where(tf.shape(x) > 0), [3, 1]),
    "default": (lambda x: tf.fill(v1.placeholder_with_default([2], [1]), 0.0)[None, :0], [1, 0]),
}


@pytest.mark.parametrize("case", SHAPES)
def test_shape(case):
    build, shape = SHAPES[case]
    assert check(build, X).shape == shape


VALUES = {
    "one_size": (lambda x: tf.shape(x)[1], "m"),
    "row_of_packed_shapes": (lambda x: tf.stack([tf.shape(x), tf.shape(x[0, :, None])])[0], ["n", "m", 4]),
    "cast_and_multiply": (lambda x: tf.cast(tf.shape(x), "int64") * 2, ["2 * n", "2 * m", 8]),
    "size": (lambda x: raw.Size(input=x), "4 * m * n"),
    "shape_n": (lambda x: raw.ShapeN(input=[x, x[0]])[1], ["m", 4]),
    "identities": (lambda x: tf.identity_n([tf.stop_gradient(raw.Snapshot(input=size(x))), x])[0], "n"),
    "reverse": (lambda x: tf.shape(x)[::-1], [4, "m", "n"]),
    "roll": (lambda x: tf.roll(tf.shape(x), 1, 0), [4, "n", "m"]),
    "pad": (lambda x: tf.pad(tf.shape(x), [[1, 0]], constant_values=1), [1, "n", "m", 4]),
    "cumulative": (lambda x: tf.math.cumprod(tf.shape(x), exclusive=True, reverse=True), ["4 * m", 4, 1]),
    "stitch": (lambda x: tf.dynamic_stitch([tf.range(3), [1]], [tf.shape(x), [1]]), ["n", 1, 4]),
    "partition": (lambda x: tf.dynamic_partition(tf.shape(x), [0, 1, 0], 2)[0], ["n", 4]),
    "list_difference": (lambda x: tf.gather(tf.shape(x), raw.ListDiff(x=tf.range(3), y=[1]).out), ["n", 4]),
    "gather_nd": (lambda x: tf.gather_nd(tf.shape(x), [[1], [0]]), ["m", "n"]),
    "select": (lambda x: v1.where([True, False, True], tf.shape(x), [1, 1, 1]), ["n", 1, 4]),
    "one_hot": (lambda x: tf.one_hot(1, 3, size(x), 1), [1, "n", 1]),
    "offset": (lambda x: raw.ConcatOffset(concat_dim=1, shape=[tf.shape(x)] * 3)[2], [0, "2 * m", 0]),
    "inverse": (lambda x: tf.math.invert_permutation([2, 0, 1]), [1, 2, 0]),
    "any": (lambda x: tf.reduce_any(tf.shape(x) > 3), True),
    "half": (lambda x: scaled(x, 0.5, tf.math.ceil), "(n + 1) // 2"),
    "inexact_factor": (lambda x: scaled(x, 0.7071), None),
    "default": (lambda x: v1.placeholder_with_default([2], [1]), None),
    "format": (lambda x: raw.DataFormatVecPermute(x=tf.shape(x[None])), [1, 4, "n", "m"]),
}


@pytest.mark.parametrize("case", VALUES)
def test_value(case):
    build, value = VALUES[case]
    assert check(build, X).value == value


def test_a_size_is_known_beside_unknown_ones():
    assert check(lambda x: tf.shape(tf.boolean_mask(x, x[:, 0, 0] > 1))[2], X).value == 4


def test_the_gradient_of_a_broadcast_is_exact_where_sizes_may_be_one():
    def build(x, y):
        axes = raw.BroadcastGradientArgs(s0=tf.shape(x), s1=tf.shape(y))
        return axes, [tf.reduce_sum(x * y, some, keepdims=True) for some in axes]

    sizes = [{"n": n, "m": m} for n, m in ((1, 1), (1, 3), (3, 1), (3, 3))]
    assert check(build, ("n", 1, 2), ("m", 5, 2), sizes=sizes).shapes[2:] == [["n", 1, 2], ["m", 5, 2]]


def test_an_open_size_beside_an_empty_axis_follows_the_kernel():
    sizes = [{"n": n, "m": m} for n in (0, 2) for m in (0, 3)]
    assert len(check(lambda x: tf.reshape(x, [size(x), -1]), X, sizes=sizes).runs) == 4


def test_unknown_axes_keep_what_is_sure():
    axes = Input((1,), "int32")
    assert check(lambda x, a: tf.reduce_sum(x, a), ("n", "n", "n"), axes).shape == ["n", "n"]
    assert (
        check(lambda x, a: tf.reduce_sum(x, a, keepdims=True), (2, 1, 3), axes, resolved=False).shape[1] == 1
    )


def test_outputs_share_a_size_that_depends_on_the_data():
    values, places, counts = check(lambda x: tf.unique_with_counts(x), ("n",), resolved=False).shapes
    assert values == counts != places == ["n"]


def test_a_lenient_comparison_may_give_a_scalar():
    def build(x, y):
        return raw.Equal(x=x, y=y, incompatible_shape_error=False)

    assert check(build, ("n",), ("m",), resolved=False).shape is None
    assert check(lambda x, y: build(x[: size(x)], y), (2,), (3,)).value is False


def test_a_demanded_rank_reaches_the_input():
    def build(x):
        return x, raw.MatMul(a=tf.reduce_sum(tf.stack([x, x]), [1, 2]), b=tf.ones([3, 1]))

    assert len(check(build, Input((2, 2, 3), ranked=False), resolved=False).shapes[0]) == 3


def test_a_reduction_over_all_axes_of_unknown_rank_is_a_scalar():
    def build(x, y):
        whole, of_another, tail = tf.range(tf.rank(x)), tf.range(tf.rank(y)), tf.range(1, tf.rank(x))
        kept = tf.reduce_sum(x, whole, keepdims=True)
        return [*(tf.reduce_sum(x, axes) for axes in (whole, of_another, tail)), kept]

    inputs = Input((2, 3), ranked=False), Input((2,), ranked=False)
    assert check(build, *inputs, resolved=False).shapes == [[], None, None, None]
    assert check(build, *inputs, resolved=False, feeds=["range:0"]).shapes[0] is None


@pytest.mark.parametrize(
    ("build", "requires"),
    [
        (lambda x: tf.pad(x, [[2, 0], [0, 2], [0, 0]], "REFLECT"), ["m >= 3", "n >= 3"]),
        (lambda x: tf.pad(x, [[2, 0], [0, 0], [0, 0]], "SYMMETRIC"), ["n >= 2"]),
        (lambda x: tf.math.top_k(x[..., 0], 3), ["m >= 3"]),
        (lambda x: size(x) // (size(x, 1) - 1), ["m >= 2"]),
        (lambda x: tf.gather_nd(x, [[0, 2], [1, 0]]), ["m >= 3", "n >= 2"]),
        (lambda x: tf.tensor_scatter_nd_add(x, [[2, 0, 0]], [1.0]), ["n >= 3"]),
    ],
)
def test_requirements_are_complete(build, requires):
    report = check(build, X, sizes=[{"n": 3, "m": 4}]).report
    assert (sorted(report["requires"]), report["unchecked"]) == (requires, [])


@pytest.mark.parametrize(
    ("build", "high"),
    [(lambda x: tf.where(x > 0), "4 * m * n"), (lambda x: tf.unique(x[:, 0, 0]).y, "n")],
)
def test_a_size_that_depends_on_the_data_has_a_bound(build, high):
    checked = check(build, X, resolved=False)
    assert checked.report["symbols"][checked.shape[0]]["high"] == high


ERRORS = {
    "off_by_one": (lambda x: tf.add_n([x, tf.pad(x, [[1, 0], [0, 0], [0, 0]])]), "shape-mismatch"),
    "odd_split": (lambda x: tf.split(tf.concat([x, x, x[:1]], 0), 2), "shape-mismatch"),
    "reshape": (lambda x: tf.reshape(x, [size(x), size(x, 1), 3]), "shape-mismatch"),
    "matmul_rank": (lambda x: raw.MatMul(a=x, b=x), "rank-mismatch"),
    "scalars": (lambda x: tf.concat([x[0, 0, 0]] * 2, 0), "bad-axis"),
    "repeated_axis": (lambda x: tf.reduce_sum(x, [0, -3]), "bad-axis"),
    "axis": (lambda x: tf.argmax(x, 3), "bad-axis"),
    "index": (lambda x: x[..., 4], "bad-index"),
    "index_past_the_end": (lambda x: x[size(x)], "bad-index"),
    "gather": (lambda x: tf.gather(x, [4], axis=2), "bad-index"),
    "gather_nd": (lambda x: tf.gather_nd(x, [[0, 0, 4]]), "bad-index"),
    "slice": (lambda x: tf.slice(x, [0, 0, 2], [1, 1, 3]), "bad-index"),
    "top_k": (lambda x: tf.math.top_k(x, 5), "shape-mismatch"),
    "range": (lambda x: tf.range(size(x), 0), "shape-mismatch"),
    "ensure_shape": (lambda x: tf.ensure_shape(x, [None, None, 5]), "shape-mismatch"),
}


@pytest.mark.parametrize("case", ERRORS)
def test_error(case):
    build, code = ERRORS[case]
    assert check_error(build, X)["code"] == code
