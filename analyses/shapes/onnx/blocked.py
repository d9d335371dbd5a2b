"""The ops of onnxruntime's highest optimisation level, which pads channels to the processor's block size."""

from analyses.shapes.algebra import ceil_divide, divides, highest, lowest, unknown
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.windows import channels_first, in_layout, per_axis

NCHWC = "com.microsoft.nchwc"
_LARGEST_BLOCK = 16
"""Every processor's block size divides this."""

rules = ShapeRules(NCHWC)


@rules.register("ReorderInput")
def _into_blocks(call: Call) -> Shape:
    batch, channels, *sizes = channels_first(call, call.shape(0, 4))
    if not divides(_LARGEST_BLOCK, channels).holds:
        channels = unknown(lowest(channels), highest(ceil_divide(channels, _LARGEST_BLOCK) * _LARGEST_BLOCK))
    return (batch, channels, *sizes)


@rules.register("ReorderOutput")
def _out_of_blocks(call: Call) -> Shape:
    batch, _, *sizes = call.shape(0, 4)
    return in_layout(call, (batch, positive(call, "channels", 0), *sizes))


@rules.register("Upsample")
def _upsample(call: Call) -> Shape:
    return tuple([size * scale for size, scale in zip(call.shape(0, 4), per_axis(call, "scales", 4, 1))])
