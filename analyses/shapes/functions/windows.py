"""Sliding windows along one axis: convolution and pooling."""

from typing import Literal

from analyses.shapes.algebra import Size, at_most, ceil_divide, maximum, minimum
from analyses.shapes.algebra.expression import application_in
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
    if at_most(overhang, stride).holds:
        return (padded - span) // stride + 1
    # The count rises with the size, so it passes inside a `max`: a stack of windows then needs only one.
    extremum = application_in(size, "max")
    sizes = extremum.arguments if extremum else (size,)
    return maximum(0, *[(each + before + after - span) // stride + 1 for each in sizes])


def transposed_window(
    size: Size, kernel: Size, stride: Size = 1, dilation: Size = 1, padding: tuple[Size, Size] = (0, 0)
) -> Size:
    """The shortest axis on which a window takes `size` places."""
    return nonnegative((size - 1) * stride + (kernel - 1) * dilation + 1 - padding[0] - padding[1])
