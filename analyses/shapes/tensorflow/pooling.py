"""Pooling and its gradients."""

from functools import partial
from math import ceil

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import Size, at_most, divides, highest, lowest, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require, same_shape
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Shape
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.operands import unknown_shape
from analyses.shapes.tensorflow.sliding import Image, channel_axis, per_axis, require_positive, slide
from analyses.shapes.values.dtypes import round_float

rules = ShapeRules("tensorflow", complete=True)


def _rank(call: Call) -> int:
    return 5 if "3D" in call.operator.type else 4


def _window(call: Call) -> tuple[Image, Image]:
    """Its sizes and its strides."""
    if call.operator.type.endswith("V2"):
        return Image.of(call, call.integers(-2, 4)), Image.of(call, call.integers(-1, 4))
    return per_axis(call, "ksize", _rank(call)), per_axis(call, "strides", _rank(call))


def _pooled(call: Call, shape: Shape) -> Shape:
    image, (kernel, strides) = Image.of(call, shape), _window(call)
    if (kernel.batch, strides.batch, strides.channels) != (1, 1, kernel.channels):
        may_fail("the kernel may refuse such a window across the batch or the channels")
    if max(call.attrs.integers("explicit_paddings", ()), default=0) >= min(map(lowest, kernel.space)):
        may_fail("the kernel may refuse padding as wide as the window")
    if kernel.channels == 1:
        return image._replace(space=slide(call, image.space, kernel.space, strides.space)).shape(call)
    if not isinstance(kernel.channels, int):
        may_fail("the window is not a constant")
        return (image.batch, *unknown_shape(len(shape) - 1))
    # A window lies across either space or the channels.
    if call.operator.type not in ("MaxPool", "MaxPoolV2") or {*kernel.space, *strides.space} != {1}:
        may_fail("the kernel may refuse a window across the channels")
    if call.attrs.text("padding") == "EXPLICIT" or channel_axis(call) == 1:
        may_fail("the kernel may refuse such padding, or such a layout")
    reason = "the channels must be a multiple of the window"
    require(divides(kernel.channels, image.channels), reason, image.channels, kernel.channels)
    return image._replace(channels=image.channels // kernel.channels).shape(call)


def pool(call: Call) -> Shape:
    require_positive(_window(call)[0].shape(call), "a window's size")
    return _pooled(call, call.shape(0, _rank(call)))


@rules.register("MaxPoolWithArgmax")
def _pool_with_positions(call: Call) -> list[Output]:
    may_fail_if_empty(call.shape(0, 4))
    return [pool(call)] * 2


def _gradient(call: Call, like_input: tuple[int, ...], like_output: tuple[int, ...]) -> Output:
    """These inputs have the shape of the pool's input, and those of its output."""
    shape = call.shape(0, _rank(call))
    may_fail_if_empty(shape)
    with excused(call, is_empty(shape)):
        for expected, indices in (shape, like_input), (_pooled(call, shape), like_output):
            for index in indices:
                same_shape(
                    call.shape(index, len(shape)), expected, what=f"the sizes of input {index} and the pool"
                )
    return call.shape(like_output[0], len(shape)) if like_input else shape


@rules.register("AvgPoolGrad", "AvgPool3DGrad")
def _average_gradient(call: Call) -> Output:
    """The kernels take most of the gradient's sizes on trust."""
    rank = _rank(call)
    call.shape(0, 1)
    shape, gradient = call.sizes(0, rank), call.shape(1, rank)
    with excused(call):
        same_shape(gradient, _pooled(call, shape), what="the sizes of the gradient and the pool")
    may_fail_if_empty(shape, gradient)
    return shape


@rules.register("FractionalMaxPool", "FractionalAvgPool")
def _fractional_pool(call: Call) -> list[Output]:
    ratios = call.attrs.reals("pooling_ratio")
    if len(ratios) != 4 or not all(1 <= ratio < 2**31 for ratio in ratios):
        raise BadAttributeError(
            f"attribute 'pooling_ratio' must be 4 ratios of 1 or more, found {list(ratios)}"
        )
    has_seed = call.attrs.integer("seed", 0) or call.attrs.integer("seed2", 0)
    if has_seed and not call.attrs.flag("deterministic", False):
        raise BadAttributeError("a seed needs the attribute 'deterministic'")
    if ratios[0] != 1 or ratios[3] != 1:
        may_fail("the kernel may refuse to pool the batch or the channels")
    for size, ratio in zip(call.shape(0, 4), ratios):
        require(at_most(ceil(ratio), size), "a size must be no less than its pooling ratio", size)
    shape = tuple(map(_shrunk, call.shape(0, 4), ratios))
    return [shape, (shape[1] + 1,), (shape[2] + 1,)]


def _shrunk(size: Size, ratio: float) -> Size:
    """The kernel divides in float32. For a ratio with few bits, that rounding never crosses an integer."""
    numerator, denominator = ratio.as_integer_ratio()
    if numerator < 16:
        return size * denominator // numerator
    if isinstance(size, int) and size < 2**24:
        return int(round_float(size / ratio, "float32") or 0)
    return unknown(1, highest(size))


rules.update(
    {
        "MaxPool MaxPoolV2 AvgPool MaxPool3D AvgPool3D": pool,
        "MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradWithArgmax": partial(
            _gradient, like_input=(), like_output=(1, 2)
        ),
        "MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad": partial(
            _gradient, like_input=(2,), like_output=(1,)
        ),
    }
)
rules.update(
    {
        "MaxPoolGradGradWithArgmax": pool,
        "FractionalMaxPoolGrad": pattern("[_ _ _ _] [_ _ _ _] -> =0"),
        "FractionalAvgPoolGrad": pattern("<n h w c> [_ _ _ _] -> [n h w c]"),
    },
    complete=False,
)
