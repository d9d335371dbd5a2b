"""Quantised and fake-quantised ops. Most give a float op's result, and then the two ends of its range."""

from collections.abc import Callable

from analyses.shapes import functions
from analyses.shapes.call import Call, Output, ShapeRule, ShapeRules, UnknownShape, like_first
from analyses.shapes.demands import is_empty
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.tensorflow.convolution import convolution
from analyses.shapes.tensorflow.images import resize
from analyses.shapes.tensorflow.normalization import add_bias
from analyses.shapes.tensorflow.pooling import pool
from analyses.shapes.tensorflow.runtime import plain_matmul

rules = ShapeRules("tensorflow")


def _with_range(rule: Callable[[Call], Output]) -> ShapeRule:
    def ranged(call: Call) -> list[Output]:
        try:
            return [rule(call), (), ()]
        except UnknownShape:
            return [None, (), ()]

    return ranged


def _broadcast(call: Call) -> Output:
    return functions.broadcast(call.shape(0), call.shape(1))


def _reshape(call: Call) -> Output:
    target = call.integers(1)
    return functions.reshape(call.shape_if_ranked(0) if is_empty(target).fails else None, target)


def _concat(call: Call) -> Output:
    return functions.concat([call.shape(1 + part) for part in range(len(call.inputs) // 3)], call.constant(0))


@rules.register("QuantizeV2")
def _quantize(call: Call) -> list[Output]:
    axis = call.attrs.integer("axis")
    if axis == -1:
        return [call.like(0), (), ()]
    shape = call.shape(0)
    return [call.like(0), *[(shape[functions.normalize_axis(axis, len(shape))],)] * 2]


@rules.register("QuantizeAndDequantizeV4Grad")
def _quantize_gradient(call: Call) -> list[Output]:
    ends = () if call.attrs.integer("axis") == -1 else call.shape_if_ranked(2)
    return [call.like(1), ends, ends]


rules.update(
    {
        """FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient FakeQuantWithMinMaxVars
        QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3
        QuantizeAndDequantizeV4 Dequantize UniformQuantize UniformDequantize UniformRequantize
        UniformQuantizedClipByValue""": like_first,
        "FakeQuantWithMinMaxVarsGradient": pattern("-> =1 [] []"),
        "FakeQuantWithMinMaxVarsPerChannel": pattern("[... channel] [channel] [channel] -> =0"),
        "FakeQuantWithMinMaxVarsPerChannelGradient": pattern(
            "_ [... channel] [channel] [channel] -> =1 [channel] [channel]"
        ),
        """Requantize RequantizePerChannel QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6
        QuantizedReluX QuantizedInstanceNorm QuantizedBatchNormWithGlobalNormalization""": _with_range(
            like_first
        ),
        "RequantizationRange RequantizationRangePerChannel": scalars,
        "QuantizedConv2D": _with_range(convolution),
        "QuantizedMaxPool QuantizedAvgPool": _with_range(pool),
        "QuantizedBiasAdd": _with_range(add_bias),
        "QuantizedResizeBilinear": _with_range(resize),
        "QuantizedMatMul": _with_range(plain_matmul),
        "QuantizedAdd QuantizedMul": _with_range(_broadcast),
        "QuantizedReshape": _with_range(_reshape),
        "QuantizedConcat": _with_range(_concat),
        "UniformQuantizedDot UniformQuantizedDotHybrid": plain_matmul,
        "UniformQuantizedAdd": _broadcast,
    }
)
