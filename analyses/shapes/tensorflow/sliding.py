"""What convolutions, pools and patches share: data formats, strides and padding."""

from collections.abc import Sequence
from typing import NamedTuple

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import Size, at_most
from analyses.shapes.call import Call, UnknownShape
from analyses.shapes.demands import may_fail, require
from analyses.shapes.facts import Shape
from analyses.shapes.functions import window

_CHANNELS_FIRST = ("NCHW", "NCDHW", "CHANNELS_FIRST")
_CHANNELS_LAST = ("NHWC", "NDHWC", "CHANNELS_LAST")
_SPACE = {1: slice(2, None), -1: slice(1, -1)}
"""The spatial axes, by the axis of the channels."""


def channel_axis(call: Call) -> int:
    """1 or -1, by the op's data format."""
    if (layout := call.attrs.text("data_format", "NHWC")) in _CHANNELS_LAST:
        return -1
    if layout == "NCHW_VECT_C":
        raise UnknownShape
    call.attrs.choice("data_format", _CHANNELS_LAST + _CHANNELS_FIRST)
    return 1


class Image(NamedTuple):
    """A shape, or an attribute with an entry for each axis, taken apart by the op's data format."""

    batch: Size
    space: Shape
    channels: Size

    @staticmethod
    def of(call: Call, shape: Shape) -> "Image":
        axis = channel_axis(call)
        return Image(shape[0], shape[_SPACE[axis]], shape[axis])

    def shape(self, call: Call) -> Shape:
        batch, space, channels = self
        return (batch, channels, *space) if channel_axis(call) == 1 else (batch, *space, channels)


def per_axis(call: Call, name: str, rank: int) -> Image:
    """An attribute such as `strides`. Where the op has none, each entry is 1."""
    entries = call.attrs.integers(name, (1,) * rank)
    if not entries and call.operator.type == "Conv":
        entries = (1,) * rank
    if len(entries) != rank:
        raise BadAttributeError(f"attribute {name!r} must have {rank} entries, found {list(entries)}")
    return Image.of(call, entries)


def in_space(call: Call, name: str, rank: int) -> Shape:
    """The spatial entries of an attribute whose others must be 1."""
    batch, space, channels = per_axis(call, name, rank)
    if (batch, channels) != (1, 1):
        raise BadAttributeError(f"attribute {name!r} must be 1 for the batch and the channels")
    return space


def slide(
    call: Call, space: Shape, kernel: Shape, strides: Shape | None = None, dilations: Shape | None = None
) -> Shape:
    """The places that a window takes along each spatial axis. By default the attributes say how it moves."""
    rank = len(space) + 2
    strides = strides or in_space(call, "strides", rank)
    dilations = dilations or in_space(call, "dilations", rank)
    padding = call.attrs.choice("padding", ("SAME", "VALID", "EXPLICIT"))
    pads = _explicit_padding(call, rank) if padding == "EXPLICIT" else [(0, 0)] * len(space)
    if padding != "EXPLICIT" and call.attrs.integers("explicit_paddings", ()):
        may_fail("most kernels refuse explicit paddings that are not used")
    if channel_axis(call) == 1:
        may_fail("the kernel for the CPU may need the channels last")
    # The kernels round the count towards zero, and refuse it only if it is then negative.
    return tuple(
        window(size, extent, stride, dilation, "same" if padding == "SAME" else pad, overhang=2 * stride - 1)
        for size, extent, stride, dilation, pad in zip(space, kernel, strides, dilations, pads)
    )


def require_positive(sizes: Shape, what: str) -> Shape:
    for size in sizes:
        require(at_most(1, size), f"{what} must be positive", size)
    return sizes


def _explicit_padding(call: Call, rank: int) -> Sequence[tuple[int, int]]:
    pads = call.attrs.integers("explicit_paddings")
    if len(pads) != 2 * rank or min(pads) < 0:
        raise BadAttributeError(
            f"attribute 'explicit_paddings' must have {2 * rank} sizes, found {list(pads)}"
        )
    if any(pads[:2]) or any(pads[2:4] if channel_axis(call) == 1 else pads[-2:]):
        raise BadAttributeError("attribute 'explicit_paddings' must be 0 for the batch and the channels")
    return list(zip(pads[::2], pads[1::2]))[_SPACE[channel_axis(call)]]
