"""Convolutions and their gradients, morphological dilation, and patches.

Where a result is empty, oneDNN's kernels give it the input's shape by mistake. The rules follow the others.
"""

from functools import partial

from analyses.shapes.algebra import Size, divides, equals, unknown
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    nonnegative,
    require,
    same_shape,
    same_size,
)
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Shape
from analyses.shapes.functions import pad, product
from analyses.shapes.patterns import Match
from analyses.shapes.tensorflow.sliding import Image, in_space, per_axis, require_positive, slide

rules = ShapeRules("tensorflow", complete=True)


def convolve(call: Call, shape: Shape, filters: Shape) -> Shape:
    """The filters' axes are the window's, the channels of one group, and the output channels."""
    image, (depth, count) = Image.of(call, shape), filters[-2:]
    is_depthwise = "Depthwise" in call.operator.type
    may_fail_if_empty(filters)
    space = (
        _slide_depthwise(call, image.space, filters)
        if is_depthwise
        else slide(call, image.space, filters[:-2])
    )
    if depth != image.channels:
        with excused(call, is_empty(shape, filters)):
            if is_depthwise:
                same_size(depth, image.channels, what="the channels of the input and the filter")
            else:
                _require_groups(call, image.channels, depth, count, space)
    if is_depthwise:
        return Image(image.batch, space, depth * count).shape(call)
    is_dilated = any(rate != 1 for rate in call.attrs.integers("dilations", ()))
    if is_dilated and call.operator.type not in ("Conv2D", "_FusedConv2D"):
        may_fail("the kernel for the CPU may refuse dilations")
    return Image(image.batch, space, count).shape(call)


def _require_groups(call: Call, channels: Size, depth: Size, count: Size, space: Shape) -> None:
    """The kernel forms the groups only once it has a place of the result to compute."""
    reason = "the input's channels must be a multiple of the filter's"
    require(divides(depth, channels), reason, channels, depth)
    if call.operator.type != "Conv2D":
        may_fail("the kernel for the CPU has no groups", unless=equals(channels, depth))
    else:
        reason = "the output's channels must be a multiple of the groups"
        require(divides(channels, count * depth) | is_empty(space), reason, count)


def _slide_depthwise(call: Call, space: Shape, filters: Shape) -> Shape:
    """Some depthwise kernels ignore `dilations`, so a size is known only if they make no difference to it."""
    places = slide(call, space, filters[:-2], dilations=(1, 1))
    given = call.attrs.integers("dilations", (1,) * 4)
    if given != (1,) * 4 or len(set(in_space(call, "strides", 4))) > 1:
        may_fail("the kernel may refuse dilations and unequal strides")
    if set(given) <= {1} or call.attrs.text("padding") == "SAME":
        return places
    dilations = per_axis(call, "dilations", 4).space
    return tuple([size if 1 in pair else unknown() for size, *pair in zip(places, dilations, filters)])


def _rank(call: Call) -> int:
    return 5 if "3D" in call.operator.type else 4


def convolution(call: Call) -> Shape:
    is_vectorized = call.attrs.text("data_format", "NHWC") == "NCHW_VECT_C"
    if is_vectorized or call.attrs.text("filter_format", "HWIO") != "HWIO":
        raise UnknownShape
    if any(call.attrs.integers("padding_list", ())):  # only oneDNN's kernels read it
        raise UnknownShape
    return convolve(call, call.shape(0, _rank(call)), call.shape(1, _rank(call)))


@rules.register("Conv")
def _batched_convolution(call: Call) -> Output:
    rank, batch_rank = len(call.attrs.integers("strides")), call.attrs.integer("batch_dims")
    if rank not in (4, 5) or batch_rank < 0 or (call.rank(0), call.rank(1)) != (batch_rank + rank - 1, rank):
        raise UnknownShape
    if call.attrs.integer("groups") != 1:
        may_fail("the kernel may refuse groups")
    batch = call.shape(0)[:batch_rank]
    flat = convolve(call, (product(batch), *call.shape(0)[batch_rank:]), call.shape(1))
    # The kernel flattens the batch, and does not restore it if the result is empty.
    return batch + flat[1:] if batch_rank == 1 or is_empty(flat).fails else None


def _padded_convolution(call: Call, resized: bool) -> Output:
    shape = call.shape(0, 4)
    if resized:
        shape = (shape[0], *call.sizes(1, 2), shape[3])
    pads = call.sizes(-2, 8)
    return convolve(call, pad(shape, pads[::2], pads[1::2]), call.shape(-1, 4))


def _check_gradient(call: Call, shape: Shape, filters: Shape) -> None:
    """Input 2 is the gradient of the convolution's output. No kernel is sure to look at an empty one."""
    gradient = call.shape(2, len(shape))
    may_fail_if_empty(shape, gradient)
    with excused(call, is_empty(shape, filters, gradient)):
        same_shape(
            gradient, convolve(call, shape, filters), what="the sizes of the gradient and the convolution"
        )


def _input_gradient(call: Call, from_sizes: bool) -> Output:
    rank = _rank(call)
    filters = call.shape(1, rank)
    call.shape(0, 1 if from_sizes else rank)
    if not from_sizes:
        shape = call.shape(0, rank)
    elif (call.constants_if_known(0) or ())[:1] == (-1,):  # oneDNN's kernels infer the batch
        may_fail("most kernels refuse a batch of -1")
        shape = (call.shape(2, rank)[0], *map(nonnegative, call.constants(0, rank)[1:]))
    elif call.operator.type != "Conv2DBackpropInput" or call.input(0).shape == (rank,):
        shape = call.sizes(0, rank)
    elif call.input(0).shape == (2,):  # only the height and width
        shape = Image(call.shape(2, rank)[0], call.sizes(0), filters[-2]).shape(call)
    else:
        Match(call, "[2|4]")
        may_fail("the number of sizes is not known")
        return (None,) * rank
    _check_gradient(call, shape, filters)
    return shape


def _filter_gradient(call: Call, from_sizes: bool) -> Output:
    rank = _rank(call)
    call.shape(1, 1 if from_sizes else rank)
    filters = call.sizes(1, rank) if from_sizes else call.shape(1, rank)
    _check_gradient(call, call.shape(0, rank), filters)
    return filters


def _dilation(call: Call) -> Shape:
    image, filters = Image.of(call, call.shape(0, 4)), call.shape(1, 3)
    channels = same_size(image.channels, filters[2], what="the channels of the input and the filter")
    space = slide(call, image.space, filters[:2], dilations=in_space(call, "rates", 4))
    return (image.batch, *space, channels)


@rules.register("Dilation2DBackpropInput", "Dilation2DBackpropFilter")
def _dilation_gradient(call: Call) -> Output:
    same_shape(call.shape(2, 4), _dilation(call), what="the sizes of the gradient and the dilation")
    return call.shape(0, 4) if call.operator.type.endswith("Input") else call.shape(1, 3)


def _patches(call: Call, rank: int) -> Output:
    image = Image.of(call, call.shape(0, rank))
    kernel = require_positive(in_space(call, "ksizes", rank), "a patch's size")
    space = slide(call, image.space, kernel, dilations=in_space(call, "rates", rank))
    return (image.batch, *space, product(kernel) * image.channels)


rules.update(
    {
        "Conv2D Conv3D DepthwiseConv2dNative": convolution,
        "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput": partial(
            _input_gradient, from_sizes=True
        ),
        "Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter": partial(
            _filter_gradient, from_sizes=True
        ),
        "Dilation2D": _dilation,
        "ExtractImagePatches": partial(_patches, rank=4),
        "ExtractVolumePatches": partial(_patches, rank=5),
    }
)
rules.update(
    {
        "_FusedConv2D _FusedConv3D _FusedDepthwiseConv2dNative": convolution,
        "FusedPadConv2D": partial(_padded_convolution, resized=False),
        "FusedResizeAndPadConv2D": partial(_padded_convolution, resized=True),
        "Conv2DBackpropInputV2 Conv3DBackpropInput": partial(_input_gradient, from_sizes=False),
        "Conv2DBackpropFilterV2 Conv3DBackpropFilter": partial(_filter_gradient, from_sizes=False),
    },
    complete=False,
)
