"""Pooling over windows, whole images and regions of interest, and its inverse."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, ceil_divide, highest, lowest, maximum, minimum, unknown
from analyses.shapes.algebra.expression import application_in
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import nonnegative, require
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.blocked import NCHWC
from analyses.shapes.onnx.operands import compare_runtimes, positive
from analyses.shapes.onnx.windows import Window, channels_first, in_layout, windows

rules = ShapeRules("ai.onnx")


def _operands(call: Call) -> tuple[Shape, list[Window]]:
    kernel = call.attrs.integers("kernel_shape")
    require(min(kernel, default=0) > 0, f"a kernel must be positive, found {kernel}", code="bad-attribute")
    return channels_first(call, call.shape(0, len(kernel) + 2)), windows(call, kernel)


@rules.register("MaxPool", "AveragePool", "LpPool")
@rules.register("NhwcMaxPool", "QLinearAveragePool", "MaxpoolWithMask", domain="com.microsoft")
@rules.register("MaxPool", "AveragePool", domain=NCHWC)
def _pool(call: Call) -> Outputs:
    (batch, channels, *sizes), spans = _operands(call)
    ceil = call.attrs.flag("ceil_mode", False)
    places = [_places(size, window, ceil) for size, window in zip(sizes, spans)]
    for size, window, count in zip(sizes, spans, places):
        _compare_with_standard(call, size, window, ceil, count)
    return [in_layout(call, (batch, channels, *places))] * call.output_count


def _places(size: Size, window: Window, ceil: bool) -> Size:
    kernel, stride, dilation, padding, same = window
    if same:  # with a dilation, ONNX's own tests expect another size than onnxruntime gives
        return ceil_divide(size, stride) if 1 in (kernel, dilation) else unknown()
    if ceil:
        return functions.window(size, kernel, stride, dilation, padding, ceil=True)
    slack = padding[0] + padding[1] - (kernel - 1) * dilation - 1
    nonnegative(ceil_divide(size + slack, stride) + 1, "the number of windows")
    # Taking a maximum apart keeps a chain of pools as short as one.
    largest = application_in(size, "max")
    return maximum(*(_truncated(part + slack, stride) for part in (largest.arguments if largest else [size])))


def _compare_with_standard(call: Call, size: Size, window: Window, ceil: bool, places: Size) -> None:
    kernel, stride, dilation, (before, after), same = window
    slack = size + before + after - (kernel - 1) * dilation - 1
    if same:
        reason = "onnxruntime pads as if there were no dilation"
        compare_runtimes(call, reason, places, ceil_divide(size, stride))
    elif highest(slack) < 0:  # no valid model gets here, so that a symbolic size can is not worth a note
        rounded = slack + (stride - 1) * ceil
        reason = "the window is longer than the padded axis"
        compare_runtimes(call, reason, places, rounded // stride + 1, _truncated(rounded, stride))
    if ceil and call.attrs.text("auto_pad", "") == "VALID":
        compare_runtimes(call, "onnxruntime obeys ceil_mode with VALID padding", places, slack // stride + 1)
    if ceil and call.operator.version < 22:
        reason = "onnxruntime drops a last window that starts past the input, as opset 22 does"
        compare_runtimes(call, reason, places, maximum(places, ceil_divide(slack, stride) + 1))


def _truncated(slack: Size, stride: int) -> Size:
    """The division rounds towards zero, so a window that sticks out by less than a stride has one place."""
    places = slack // stride + 1
    if stride == 1 or lowest(slack) >= 0:
        return places
    return maximum(places, minimum(ceil_divide(slack, stride) + 1, 1))


@rules.register("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
@rules.register("QLinearGlobalAveragePool", domain="com.microsoft")
@rules.register("GlobalAveragePool", "GlobalMaxPool", domain=NCHWC)
def _global_pool(call: Call) -> Shape:
    batch, channels, *sizes = channels_first(call, call.shape(0, min_rank=2))
    return in_layout(call, (batch, channels, *[1] * len(sizes)))


@rules.register("MaxUnpool")
def _unpool(call: Call) -> Shape:
    (batch, channels, *sizes), spans = _operands(call)
    if call.has(2):
        return call.sizes(2, len(sizes) + 2)
    spread = [functions.transposed_window(s, w.kernel, w.stride, 1, w.padding) for s, w in zip(sizes, spans)]
    return (batch, channels, *spread)


@rules.register("MaxRoiPool")
def _pool_regions(call: Call) -> Shape:
    pooled = call.attrs.integers("pooled_shape")
    require(len(pooled) == 2 and min(pooled) > 0, "pooled_shape must be two sizes", code="bad-attribute")
    return (call.shape(1, 2)[0], call.shape(0, 4)[1], *pooled)


@rules.register("RoiAlign")
def _align_regions(call: Call) -> Shape:
    height, width = positive(call, "output_height", 1), positive(call, "output_width", 1)
    return (call.shape(1, 2)[0], call.shape(0, 4)[1], height, width)


@rules.register("CropAndResize", domain="com.microsoft")
def _crop_regions(call: Call) -> Shape:
    return (call.shape(1, 2)[0], call.shape(0, 4)[1], *call.sizes(3, 2))
