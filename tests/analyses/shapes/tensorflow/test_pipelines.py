"""Library functions that take many nodes, against real runs."""

import pytest

from tests.oracle.tensorflow_harness import Input, check, control_flow, tf

function = pytest.importorskip("tensorflow.python.framework.function")
OFFSET = Input((), "int32")


def test_resizing_with_padding_gives_the_target_size():
    assert check(lambda x: tf.image.resize_with_pad(x, 16, 24), ("h", "w", 3)).shape == [16, 24, 3]


def test_an_unknown_offset_cancels_only_on_its_own_axis():
    def pad(x, offset, axis):
        rows = tf.stack([offset, 9 - offset]), tf.stack([offset, offset])
        return tf.pad(x, tf.stack(rows, axis))

    assert check(lambda x, i: pad(x, i, 0), ("n", 2), OFFSET, resolved=False).shape[0] == "n + 9"
    assert check(lambda x, i: pad(x, i, 1), ("n", 2), OFFSET, resolved=False).shape[0] != "n + 9"


def test_a_symbolic_gradient_has_the_shape_of_its_argument():
    square = function.Defun(tf.float32, func_name="square")(lambda x: x * x)
    assert check(lambda x: tf.gradients(square(x), x), ("n", 3)).shape == ["n", 3]


@pytest.mark.parametrize(("rows", "resolved"), [(2, True), (1, False)])
def test_labels_give_the_sizes_that_cannot_be_broadcast(rows, resolved):
    def build(x, labels):
        return tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=x, labels=labels)

    assert check(build, Input((2, 3), ranked=False), (rows, 3), resolved=resolved).shapes[1][1] == 3


def counted(x, test, step=1, start=0, **options):
    def body(i, grown, at_counter, at_end):
        appended = at_counter.write(i, x), at_end.write(at_end.size(), x)
        return i + step, tf.concat([grown, x], 1), *appended

    arrays = [tf.TensorArray("float32", 0, dynamic_size=True, element_shape=[None, 2]) for _ in range(2)]
    shapes = [tf.TensorShape(shape) for shape in ([], [None, None], None, None)]
    with control_flow(functional=True):
        initial = [tf.constant(start), x, *arrays]
        _, grown, at_counter, at_end = tf.while_loop(lambda i, *_: test(i), body, initial, shapes, **options)
    return grown, tf.zeros([at_counter.size()]), tf.zeros([at_end.size()])


def test_a_counted_loop_gives_exact_sizes():
    shapes = check(lambda x: counted(x, lambda i: i < tf.shape(x)[0]), ("n", 2)).shapes
    assert shapes == [["n", "2 * n + 2"], ["n"], ["n"]]


@pytest.mark.parametrize(
    ("test", "options", "trips"),
    [
        (lambda i: i < 0, {}, 0),
        (lambda i: i < 5, {"step": 2}, 3),
        (lambda i: i < 5, {"start": 3}, 2),
        (lambda i: i < 5, {"maximum_iterations": 2}, 2),
        (lambda i: (i < 5) & (tf.random.uniform([]) < 0.5), {}, None),
        (lambda i: i < 7 - i, {}, None),
    ],
)
def test_the_trips_of_a_loop(test, options, trips):
    (_, width), _, (length,) = check(lambda x: counted(x, test, **options), ("n", 2), resolved=False).shapes
    assert isinstance(width, str) if trips is None else (width, length) == (2 + 2 * trips, trips)


def test_one_size_of_a_shape_is_replaced():
    def build(x):
        return tf.zeros(tf.tensor_scatter_nd_update(tf.shape(x), [[1]], [5]))

    assert check(build, ("n", "k", 2)).shape == ["n", 5, 2]
