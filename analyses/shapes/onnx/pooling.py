"""Pooling over windows, whole images and regions of interest, and its inverse."""

from collections.abc import Sequence

from analyses.shapes import functions
from analyses.shapes.algebra import (
    Size,
    at_most,
    below,
    ceil_divide,
    equals,
    highest,
    lowest,
    maximum,
    minimum,
    unknown,
)
from analyses.shapes.algebra.expression import application_in
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative, require, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.blocked import NCHWC
from analyses.shapes.onnx.operands import (
    compare_runtimes,
    expect,
    expect_scalar,
    may_fail_if_left_out,
    may_fail_unless_scalar,
    positive,
    size_vector,
)
from analyses.shapes.onnx.windows import Window, channels_first, in_layout, windows
from analyses.shapes.patterns import Match

rules = ShapeRules("ai.onnx", complete=True)


def _operands(call: Call) -> tuple[Shape, list[Window]]:
    kernel = call.attrs.integers("kernel_shape")
    require(min(kernel, default=0) > 0, f"a kernel must be positive, found {kernel}", code="bad-attribute")
    return channels_first(call, call.shape(0, len(kernel) + 2)), windows(call, kernel)


@rules.register("MaxPool", "AveragePool", "LpPool")
@rules.register("NhwcMaxPool", "QLinearAveragePool", domain="com.microsoft")
@rules.register("MaxpoolWithMask", domain="com.microsoft", complete=False)
@rules.register("MaxPool", "AveragePool", domain=NCHWC, complete=False)
def _pool(call: Call) -> Outputs:
    (batch, channels, *sizes), spans = _operands(call)
    ceil = call.attrs.flag("ceil_mode", False)
    places = [_places(size, window, ceil) for size, window in zip(sizes, spans)]
    for size, window, count in zip(sizes, spans, places):
        _compare_with_standard(call, size, window, ceil, count)
        _note_odd_padding(size, window, count)
    _require_image(call, batch, channels, sizes)
    if call.operator.domain != "ai.onnx":
        may_fail_if_empty(tuple(places))
    if len(sizes) > 3:
        may_fail("onnxruntime pools at most three axes")
    return [in_layout(call, (batch, channels, *places))] * call.output_count


def _require_image(call: Call, batch: Size, channels: Size, sizes: Sequence[Size]) -> None:
    """There must be something to pool. A quantised op also has scales and zero points."""
    may_fail_if_empty((channels,))
    if call.operator.domain == "ai.onnx":
        for size in sizes:
            require(at_most(1, size) | equals(batch, 0), "an image must not be empty", size)
    else:
        may_fail_if_empty((batch, *sizes))
    if call.operator.type.startswith("QLinear"):
        expect_scalar(call, 1, 2, 3, 4)
        is_global = "Global" in call.operator.type
        if not is_global:
            may_fail_unless_scalar(call, 1, 2, 3, 4)
        if not all(map(call.has, (1, 2, 3, 4) if is_global else (1, 3))):
            may_fail("a scale or a zero point is missing")


def _note_odd_padding(size: Size, window: Window, places: Size) -> None:
    kernel, stride, dilation, padding, same = window
    if not same:
        may_fail("onnxruntime needs pads that are shorter than the kernel", below(maximum(*padding), kernel))
    elif dilation > 1 and kernel != 1:
        may_fail("onnxruntime pads as if there were no dilation, so the window may not fit")
    elif dilation > 1 or not at_most(stride, kernel).holds:
        may_fail("SAME padding may be negative", unless=at_most(size, (places - 1) * stride + kernel))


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
@rules.register("GlobalAveragePool", "GlobalMaxPool", domain=NCHWC, complete=False)
def _global_pool(call: Call) -> Shape:
    batch, channels, *sizes = channels_first(call, call.shape(0, min_rank=2))
    _require_image(call, batch, channels, sizes)
    if not 0 < len(sizes) <= 3:
        may_fail("onnxruntime pools one to three axes")
    return in_layout(call, (batch, channels, *[1] * len(sizes)))


@rules.register("MaxUnpool")
def _unpool(call: Call) -> Shape:
    (batch, channels, *sizes), spans = _operands(call)
    expect(call, 1, (batch, channels, *sizes), "the sizes of the values and their indices")
    spread = [functions.transposed_window(s, w.kernel, w.stride, 1, w.padding) for s, w in zip(sizes, spans)]
    may_fail_if_empty(tuple(spread))
    for window in spans:
        _note_odd_padding(0, window, 1)
    may_fail_if_left_out(call, 2)
    result = least = (batch, channels, *spread)
    if call.has(2):
        result = size_vector(call, 2, len(least))
        same_shape(result[:2], least[:2], what="the batches and channels of the input and the output")
        count, needed = functions.product(result), functions.product(least)
        require(at_most(needed, count), "the output must hold all windows", count, needed)
    call.require_indices(1, functions.product(result))
    return result


@rules.register("MaxRoiPool", complete=False)
def _pool_regions(call: Call) -> Shape:
    pooled = call.attrs.integers("pooled_shape")
    require(len(pooled) == 2 and min(pooled) > 0, "pooled_shape must be two sizes", code="bad-attribute")
    channels = unknown() if call.rank(0) is None else call.shape(0, min_rank=4)[1]
    return (Match(call, "_ [region 5 ...]")["region"], channels, *pooled)


@rules.register("RoiAlign")
def _align_regions(call: Call) -> Shape:
    height, width = positive(call, "output_height", 1), positive(call, "output_width", 1)
    sizes = Match(call, "[batch channel _ _ ...] [region 4] [region]")
    if call.rank(0) != 4:
        may_fail("only onnxruntime takes more than two spatial axes")
        return (sizes["region"], unknown() if call.rank(0) is None else sizes["channel"], height, width)
    call.require_indices(2, sizes["batch"])
    may_fail_if_empty(call.shape(0, 4))
    nonnegative(call.attrs.integer("sampling_ratio", 0), "attribute 'sampling_ratio'")
    if call.attrs.text("mode", "avg") not in ("avg", "max"):
        may_fail("its mode is not known")
    return (sizes["region"], sizes["channel"], height, width)


@rules.register("CropAndResize", domain="com.microsoft", complete=False)
def _crop_regions(call: Call) -> Shape:
    return (call.shape(1, 2)[0], call.shape(0, 4)[1], *call.sizes(3, 2))
