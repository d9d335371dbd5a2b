"""Convolutions: plain, quantised, transposed, deformable and causal."""

from typing import Final

from analyses.attributes import BadAttributeError
from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, differs, lowest, minimum
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    nonnegative,
    require,
    same_shape,
    same_size,
    same_unless,
)
from analyses.shapes.facts import Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.blocked import NCHWC
from analyses.shapes.onnx.operands import (
    compare_runtimes,
    expect,
    expect_scalar,
    note_difference,
    positive,
    size_vector,
)
from analyses.shapes.onnx.windows import Window, channels_first, in_layout, per_axis, windows
from analyses.shapes.patterns import Match

rules = ShapeRules("ai.onnx", complete=True)

_ACTIVATIONS: Final = ("Relu", "Tanh", "Sigmoid", "LeakyRelu", "Clip", "HardSigmoid", "HardSwish")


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
    may_fail_if_empty(filters)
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
    for size, window in zip(sizes, spans):
        if window.same:
            may_fail_if_empty((size,))
            if window.dilation > 1:
                may_fail("onnxruntime takes no dilation with SAME padding")
    if bias:
        expect(call, bias, (filters,), "the numbers of filters and biases")
    return in_layout(call, result)


rules.update({"Conv": _convolve})
rules.update({"NhwcConv NhwcFusedConv": _convolve}, domain="com.microsoft", complete=False)
rules.update({"Conv": lambda call: _convolve(call, bias=None)}, domain=NCHWC, complete=False)


@rules.register("FusedConv", domain="com.microsoft")
def _fused(call: Call) -> Shape:
    result = _convolve(call)
    if call.attrs.text("activation", "Relu") not in _ACTIVATIONS:
        may_fail("its activation is not known")
    if call.has(3):
        for size, other in zip(result, call.shape(3, len(result))):
            same_unless(is_empty(result), size, other, "the sizes of the result and the addend")
    return result


@rules.register("ConvInteger")
def _of_integers(call: Call) -> Shape:
    expect_scalar(call, 2)
    if call.has(3) and call.shape_if_ranked(3) not in ((), (1,)):
        may_fail("onnxruntime takes only one zero point for all filters")
    return _convolve(call, bias=None)


@rules.register("QLinearConv")
@rules.register("QLinearConv", domain="com.microsoft")
def _quantized(call: Call) -> Shape:
    result = _convolve(call, weights=3, bias=8)
    require(all(map(call.has, range(8))), "all scales and zero points must be given", code="missing-input")
    expect_scalar(call, 1, 2, 6, 7)
    for index in (4, 5):
        if call.rank(index):
            functions.broadcast_to(call.shape(index, 1), channels_first(call, result)[1:2])
    return result


@rules.register("DeformConv")
def _deformable(call: Call) -> Shape:
    result = batch, _, *places = _convolve(call, bias=3)
    if len(places) != 2:
        may_fail("onnxruntime deforms only two axes")
    groups = positive(call, "offset_group", 1)
    share(call.shape(0)[1], groups, "the number of channels")
    taps = groups * functions.product(call.shape(1, len(result))[2:])
    expect(call, 2, (batch, taps * len(places), *places), "the sizes of the offsets and their places")
    expect(call, 4, (batch, taps, *places), "the sizes of the mask and its places")
    return result


@rules.register("ConvTranspose")
@rules.register("ConvTransposeWithDynamicPads", domain="com.microsoft", complete=False)
def _transposed(call: Call) -> Shape:
    (batch, channels, *sizes), (depth, filters, *_), spans = _operands(call, 1)
    same_size(channels, depth, what="the channels of the input and the weights")
    groups, rank = positive(call, "group", 1), len(sizes)
    share(channels, groups, "the number of channels")
    leading, extras = (batch, filters * groups), per_axis(call, "output_padding", rank, 0)
    if call.operator.type == "ConvTranspose":
        expect(call, 2, leading[1:], "the numbers of filters and biases")
    if not all(0 <= extra < span.stride for extra, span in zip(extras, spans)):
        may_fail("output_padding is not within a stride")
    may_fail_if_empty(tuple(sizes))
    if wanted := call.attrs.integers("output_shape", ()):
        if len(wanted) not in (rank, rank + 2) or min(wanted[-rank:]) < 0:
            raise BadAttributeError(f"attribute 'output_shape' must have {rank} sizes, found {list(wanted)}")
        if any(lowest(size) > length for size, length in zip(sizes, wanted[-rank:])):
            note_difference(call, "onnx's inference drops an axis that output_shape makes shorter")
        may_fail_if_empty(wanted[-rank:])
        for size, (kernel, stride, dilation, *_), length in zip(sizes, spans, wanted[-rank:]):
            reach = size * stride + (kernel - 1) * dilation
            require(at_most(length, reach), "output_shape must end within a stride", length, reach)
        return (*leading, *wanted[-rank:])
    if call.operator.type != "ConvTranspose" and call.attrs.text("auto_pad", "NOTSET") == "NOTSET":
        pads = call.integers(2, 2 * rank)
        spans = [span._replace(padding=padding) for span, padding in zip(spans, zip(pads, pads[rank:]))]
    lengths = tuple([_spread(call, *axis) for axis in zip(sizes, spans, extras)])
    may_fail_if_empty(lengths)
    return (*leading, *lengths)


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
        may_fail("its attributes are not modelled")
        return [None if "input_channels" in options else call.like(0)]
    sizes = Match(call, "[batch channel length] [channel 1 kernel] [channel]?")
    history = nonnegative((sizes["kernel"] - 1) * positive(call, "dilation", 1))
    state = expect(call, 3, (sizes["batch"], sizes["channel"], history), "the sizes of the states")
    return [(*state[:2], sizes["length"]), state]


@rules.register("Col2Im")
def _columns_to_image(call: Call) -> Shape:
    batch, rows, columns = call.shape(0, 3)
    image = size_vector(call, 1)
    block = size_vector(call, 2, len(image))
    require(differs(area := functions.product(block), 0), "a block must not be empty")
    may_fail_if_empty((rows, *image))
    places = functions.product(map(_places, image, windows(call, block)))
    same_size(columns, places, what="the numbers of columns and of blocks")
    return (batch, share(rows, area, "the number of rows"), *image)
