"""Fourier transforms, and their windows and filter banks. The last axis holds a number's parts."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, equals, unknown
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import may_fail_if_left_out, may_fail_unless_scalar

rules = ShapeRules("ai.onnx", complete=True)


@rules.register("BlackmanWindow", "HammingWindow", "HannWindow")
def _window(call: Call) -> Shape:
    may_fail_unless_scalar(call, 0)
    may_fail_if_empty(shape := call.sizes(0, 1))
    return shape


@rules.register("MelWeightMatrix", complete=False)
def _filter_bank(call: Call) -> Shape:
    return (call.integers(1, 1)[0] // 2 + 1, *call.sizes(0, 1))


def _require_parts(parts: Size) -> None:
    require(equals(parts, 1) | equals(parts, 2), "a number must have 1 or 2 parts", parts)


@rules.register("DFT")
def _transform(call: Call) -> Shape:
    shape = call.shape(0, min_rank=2)
    onesided, inverse = call.attrs.flag("onesided", False), call.attrs.flag("inverse", False)
    parts = 1 if onesided and inverse else 2
    may_fail_unless_scalar(call, 1, 2)
    may_fail_if_left_out(call, 2)
    may_fail_if_empty(shape)
    if len(shape) == 2:
        may_fail("onnxruntime takes a matrix as real signals")
    else:
        _require_parts(shape[-1])
    if onesided and not inverse:
        may_fail("only a real signal has a one-sided transform", unless=equals(shape[-1], 1))
    if onesided and inverse:
        same_size(shape[-1], 2, what="the parts of a spectrum and 2")
    if call.has(2) and call.constants_if_known(2) is None:
        may_fail("its axis is not known")
        return (*[unknown() for _ in shape[:-1]], parts)
    default = call.attrs.integer("axis", 1) if call.operator.version < 20 else -2
    axis = functions.normalize_axis(call.constant(2) if call.has(2) else default, len(shape))
    require(axis < len(shape) - 1, "the last axis cannot be transformed", code="bad-axis")
    if call.has(1):
        (length,) = call.sizes(1, 1)
    else:
        length = 2 * (shape[axis] - 1) if onesided and inverse else shape[axis]
    may_fail_if_empty((length,))
    bins = length // 2 + 1 if onesided and not inverse else length
    return (*functions.with_axis(shape, axis, bins)[:-1], parts)


def _window_length(call: Call) -> Shape:
    if (call.rank(2) or 1) == 1:
        return call.shape(2, 1)
    may_fail("only onnxruntime takes a window that is no vector")
    return call.shape(2)[:1]


@rules.register("STFT")
def _short_time_transform(call: Call) -> Shape:
    batch, length = call.shape(0, min_rank=2)[:2] if call.rank(0) is not None else (unknown(), unknown())
    (frame,) = _window_length(call) if call.has(2) else call.sizes(3, 1) if call.has(3) else (length,)
    may_fail_unless_scalar(call, 1, 3)
    may_fail_if_empty((batch, frame))
    if call.has(2) and call.has(3):
        (given,) = call.integers(3, 1)
        same_size(frame, given, what="the lengths of the window and of a frame")
    if call.rank(0) == 3:
        _require_parts(call.shape(0)[2])
    elif call.rank(0) != 2 or not (call.has(2) or call.has(3)):
        may_fail("the signal must have rank 3")
    frames = functions.window(length, frame, call.sizes(1, 1)[0])
    return (batch, frames, frame // 2 + 1 if call.attrs.flag("onesided", True) else frame, 2)
