"""Fourier transforms, and their windows and filter banks. The last axis holds a number's parts."""

from analyses.shapes import functions
from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.facts import Shape

rules = ShapeRules("ai.onnx")
rules.update(
    {
        "BlackmanWindow HammingWindow HannWindow": lambda call: call.sizes(0, 1),
        "MelWeightMatrix": lambda call: (call.integers(1, 1)[0] // 2 + 1, *call.sizes(0, 1)),
    }
)


@rules.register("DFT")
def _transform(call: Call) -> Shape:
    shape = call.shape(0, min_rank=2)
    onesided, inverse = call.attrs.flag("onesided", False), call.attrs.flag("inverse", False)
    parts = 1 if onesided and inverse else 2
    if call.has(2) and call.constants_if_known(2) is None:
        return (*[unknown() for _ in shape[:-1]], parts)
    default = call.attrs.integer("axis", 1) if call.operator.version < 20 else -2
    axis = functions.normalize_axis(call.constant(2) if call.has(2) else default, len(shape))
    if call.has(1):
        (length,) = call.sizes(1, 1)
    else:
        length = 2 * (shape[axis] - 1) if onesided and inverse else shape[axis]
    bins = length // 2 + 1 if onesided and not inverse else length
    return (*functions.with_axis(shape, axis, bins)[:-1], parts)


@rules.register("STFT")
def _short_time_transform(call: Call) -> Shape:
    batch, length = call.shape(0, min_rank=2)[:2] if call.rank(0) is not None else (unknown(), unknown())
    (frame,) = call.shape(2, 1) if call.has(2) else call.sizes(3, 1) if call.has(3) else (length,)
    frames = functions.window(length, frame, call.sizes(1, 1)[0])
    return (batch, frames, frame // 2 + 1 if call.attrs.flag("onesided", True) else frame, 2)
