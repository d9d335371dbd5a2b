"""Library functions that take many nodes, against real runs."""

import pytest

from tests.oracle.tensorflow_harness import Input, check, tf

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
