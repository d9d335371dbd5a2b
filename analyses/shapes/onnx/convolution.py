"""Convolutions: plain, quantised, transposed, deformable and causal."""

from analyses.attributes import BadAttributeError
from analyses.shapes import functions
from analyses.shapes.algebra import Size, lowest, minimum
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import nonnegative, require, same_shape, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.blocked import NCHWC
from analyses.shapes.onnx.operands import compare_runtimes, expect_unless_empty, note_difference, positive
from analyses.shapes.onnx.windows import Window, channels_first, in_layout, per_axis, windows

rules = ShapeRules("ai.onnx")


def _operands(call: Call, weights: int) -> tuple[Shape, Shape, list[Window]]:
    """The image with its channels first, the weights, and a window for each spatial axis."""
    declared = call.attrs.integers("kernel_shape", ())
    rank = len(declared) + 2 if declared else call.rank(weights) or call.rank(0)
    if rank is None:
        raise UnknownShape
    image, filters = call.shape(0, rank), call.shape(weights, rank)
    require(rank > 2, "a convolution needs rank 3 or more", rank, code="rank-mismatch")
    if call.operator.type == "NhwcConv":
        filters = channels_first(call, filters)
    kernel = (
        same_shape(declared, filters[2:], what="kernel_shape and the weights") if declared else filters[2:]
    )
    return channels_first(call, image), filters, windows(call, kernel)


def _places(size: Size, window: Window) -> Size:
    kernel, stride, dilation, padding, same = window
    return functions.window(size, kernel, stride, dilation, "same" if same else padding)


def _convolve(call: Call, weights: int = 1, bias: int | None = 2) -> Shape:
    (batch, channels, *sizes), (filters, depth, *_), spans = _operands(call, weights)
    groups = positive(call, "group", 1)
    same_size(channels, depth * groups, what="the channels of the input and the weights")
    share(filters, groups, "the number of filters")
    result = (batch, filters, *map(_places, sizes, spans))
    if bias:
        expect_unless_empty(call, bias, filters, result, "the numbers of filters and biases")
    return in_layout(call, result)


rules.update(
    {
        "Conv": _convolve,
        "ConvInteger": lambda call: _convolve(call, bias=None),
        "DeformConv": lambda call: _convolve(call, bias=3),
    }
)
rules.update({"FusedConv NhwcConv NhwcFusedConv": _convolve}, domain="com.microsoft")
rules.update({"Conv": lambda call: _convolve(call, bias=None)}, domain=NCHWC)


@rules.register("QLinearConv")
@rules.register("QLinearConv", domain="com.microsoft")
def _quantized(call: Call) -> Shape:
    return _convolve(call, weights=3, bias=8)


@rules.register("ConvTranspose")
@rules.register("ConvTransposeWithDynamicPads", domain="com.microsoft")
def _transposed(call: Call) -> Shape:
    (batch, channels, *sizes), (depth, filters, *_), spans = _operands(call, 1)
    same_size(channels, depth, what="the channels of the input and the weights")
    leading, rank = (batch, filters * positive(call, "group", 1)), len(sizes)
    if wanted := call.attrs.integers("output_shape", ()):
        if len(wanted) not in (rank, rank + 2) or min(wanted[-rank:]) < 0:
            raise BadAttributeError(f"attribute 'output_shape' must have {rank} sizes, found {list(wanted)}")
        if any(lowest(size) > length for size, length in zip(sizes, wanted[-rank:])):
            note_difference(call, "onnx's inference drops an axis that output_shape makes shorter")
        return (*leading, *wanted[-rank:])
    if call.operator.type != "ConvTranspose" and call.attrs.text("auto_pad", "NOTSET") == "NOTSET":
        pads = call.integers(2, 2 * rank)
        spans = [span._replace(padding=padding) for span, padding in zip(spans, zip(pads, pads[rank:]))]
    extras = per_axis(call, "output_padding", rank, 0)
    return (*leading, *[_spread(call, *axis) for axis in zip(sizes, spans, extras)])


def _spread(call: Call, size: Size, window: Window, extra: int) -> Size:
    kernel, stride, dilation, (before, after), same = window
    if not same:
        return functions.transposed_window(size, kernel, stride, dilation, (before, after - extra))
    # What the last element adds. The specification says one stride, and onnx's inference puts `extra` on top.
    span = (kernel - 1) * dilation + 1
    last = minimum(span + extra, stride)
    reason = "onnxruntime's SAME padding is never negative, and takes in output_padding"
    compare_runtimes(call, reason, last, stride, minimum(span, stride) + extra)
    return nonnegative((size - 1) * stride + last)


@rules.register("CausalConvWithState")
@rules.register("CausalConvWithState", domain="com.microsoft")
def _causal(call: Call) -> list[Output]:
    """onnxruntime's further attributes select channels or lay the state out anew, which is not modelled."""
    options = {name for name, value in call.operator.attrs.items() if value and (name, value) != ("ndim", 1)}
    if options - {"activation", "dilation"}:
        return [None if "input_channels" in options else call.like(0)]
    batch, channels, length = call.shape(0, 3)
    history = (call.shape(1, 3)[2] - 1) * positive(call, "dilation", 1)
    return [(batch, channels, length), (batch, channels, nonnegative(history))]


@rules.register("Col2Im")
def _columns_to_image(call: Call) -> Shape:
    batch, rows, _ = call.shape(0, 3)
    image = call.sizes(1)
    block = functions.product(call.sizes(2, len(image)))
    require(block != 0, "a block must not be empty")
    return (batch, rows // block, *image)
