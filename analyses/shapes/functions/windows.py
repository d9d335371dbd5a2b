"""Sliding windows along one axis: convolution and pooling."""

from typing import Literal

from analyses.shapes.algebra import Size, at_most, ceil_divide, minimum, truncate_divide
from analyses.shapes.demands import nonnegative, require


def window(
    size: Size,
    kernel: Size,
    stride: Size = 1,
    dilation: Size = 1,
    padding: tuple[Size, Size] | Literal["same"] = (0, 0),
    *,
    ceil: bool = False,
    overhang: Size = 0,
) -> Size:
    """How many places a window takes.

    With `ceil`, a last window that sticks out counts if it starts before the padding at the end.
    Otherwise the window may be up to `overhang` longer than the padded axis, which gives no places.
    """
    require(at_most(1, stride), "a stride must be positive", stride, code="bad-attribute")
    require(at_most(1, dilation), "a dilation must be positive", dilation, code="bad-attribute")
    if isinstance(padding, str):
        return ceil_divide(size, stride)
    before, after = padding
    padded, span = size + before + after, (kernel - 1) * dilation + 1
    if ceil:
        places = minimum(ceil_divide(padded - span, stride) + 1, ceil_divide(size + before, stride))
        return nonnegative(places, "the number of windows")
    require(at_most(span, padded + overhang), "the window must fit the padded axis", span, padded)
    reach = padded - span + stride
    return reach // stride if at_most(overhang, stride).holds else truncate_divide(reach, stride)


def transposed_window(
    size: Size, kernel: Size, stride: Size = 1, dilation: Size = 1, padding: tuple[Size, Size] = (0, 0)
) -> Size:
    """The shortest axis on which a window takes `size` places."""
    return nonnegative((size - 1) * stride + (kernel - 1) * dilation + 1 - padding[0] - padding[1])
