"""Pooling and its gradients."""

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import Size, divides, highest, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import require
from analyses.shapes.facts import Shape
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.sliding import Image, per_axis, require_positive, slide
from analyses.shapes.values.dtypes import round_float

rules = ShapeRules("tensorflow")


def _pooled(call: Call, rank: int, kernel: Image, strides: Image) -> Shape:
    image = Image.of(call, call.shape(0, rank))
    require_positive(kernel.shape(call), "a window's size")
    if kernel.channels == 1:
        return image._replace(space=slide(call, image.space, kernel.space, strides.space)).shape(call)
    # A window lies across either space or the channels.
    reason = "the channels must be a multiple of the window"
    require(divides(kernel.channels, image.channels), reason, image.channels, kernel.channels)
    return image._replace(channels=image.channels // kernel.channels).shape(call)


def pool(call: Call) -> Shape:
    rank = 5 if "3D" in call.operator.type else 4
    return _pooled(call, rank, per_axis(call, "ksize", rank), per_axis(call, "strides", rank))


@rules.register("MaxPoolWithArgmax")
def _pool_with_positions(call: Call) -> list[Output]:
    return [pool(call)] * 2


@rules.register("MaxPoolV2")
def _pool_by_inputs(call: Call) -> Output:
    kernel, strides = (Image.of(call, call.integers(index, 4)) for index in (1, 2))
    if not isinstance(kernel.channels, int):
        return (call.shape(0, 4)[0], None, None, None)
    return _pooled(call, 4, kernel, strides)


@rules.register("FractionalMaxPool", "FractionalAvgPool")
def _fractional_pool(call: Call) -> list[Output]:
    ratios = call.attrs.reals("pooling_ratio")
    if len(ratios) != 4 or not all(1 <= ratio < 2**31 for ratio in ratios):
        raise BadAttributeError(
            f"attribute 'pooling_ratio' must be 4 ratios of 1 or more, found {list(ratios)}"
        )
    shape = require_positive(tuple(map(_shrunk, call.shape(0, 4), ratios)), "a pooled size")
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
        "MaxPool AvgPool MaxPool3D AvgPool3D": pool,
        "MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax FractionalMaxPoolGrad": pattern("[_ _ _ _] -> =0"),
        "MaxPool3DGrad": pattern("[_ _ _ _ _] -> =0"),
        "MaxPoolGradGrad MaxPoolGradGradV2": pattern("[_ _ _ _] [_ _ _ _] -> =1"),
        "MaxPool3DGradGrad": pattern("[_ _ _ _ _] [_ _ _ _ _] -> =1"),
        "MaxPoolGradGradWithArgmax": pool,
        "AvgPoolGrad FractionalAvgPoolGrad": pattern("<n h w c> -> [n h w c]"),
        "AvgPool3DGrad": pattern("<n d h w c> -> [n d h w c]"),
    }
)
