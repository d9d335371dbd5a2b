"""What ONNX's convolutions and pools share: the attributes of a window, and the order of an image's axes."""

from typing import NamedTuple

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import Size
from analyses.shapes.call import Call
from analyses.shapes.demands import may_fail
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import note_difference


class Window(NamedTuple):
    """A window along one axis. With `same`, the padding is whatever gives one place for each stride."""

    kernel: Size
    stride: int
    dilation: int
    padding: tuple[Size, Size]
    same: bool


def windows(call: Call, kernel: Shape) -> list[Window]:
    rank = len(kernel)
    mode = call.attrs.choice("auto_pad", ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""), "NOTSET")
    is_explicit, given = mode in ("NOTSET", ""), call.attrs.integers("pads", ())
    pads = per_axis(call, "pads", 2 * rank, 0) if is_explicit else (0,) * 2 * rank
    if given and not is_explicit and (any(given) or mode != "VALID"):
        note_difference(call, "onnxruntime puts auto_pad before pads")
    if min((0, *given)) < 0 or (given and not is_explicit):
        may_fail("its pads are negative, or stand beside auto_pad")
    strides, dilations = per_axis(call, "strides", rank, 1), per_axis(call, "dilations", rank, 1)
    if min((1, *strides, *dilations)) < 1:
        raise BadAttributeError(f"strides and dilations must be positive, found {strides} and {dilations}")
    return [
        Window(*window, same=mode.startswith("SAME"))
        for window in zip(kernel, strides, dilations, zip(pads, pads[rank:]))
    ]


def per_axis(call: Call, name: str, count: int, default: int) -> tuple[int, ...]:
    if name in call.attrs and not call.attrs.integers(name):
        may_fail(f"attribute {name!r} is empty")
    values = call.attrs.integers(name, ()) or (default,) * count
    if len(values) != count:
        raise BadAttributeError(f"attribute {name!r} must have {count} values, found {list(values)}")
    return values


def channels_first(call: Call, shape: Shape) -> Shape:
    """An image's shape in ONNX's own order, from the op's."""
    return (shape[0], shape[-1], *shape[1:-1]) if _has_channels_last(call) else shape


def in_layout(call: Call, shape: Shape) -> Shape:
    """The inverse of `channels_first`."""
    return (shape[0], *shape[2:], shape[1]) if _has_channels_last(call) else shape


def _has_channels_last(call: Call) -> bool:
    return call.operator.type.startswith("Nhwc") or call.attrs.flag("channels_last", False)
