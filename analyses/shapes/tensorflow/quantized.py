"""Quantised and fake-quantised ops. Most give a float op's result, and then the two ends of its range."""

from collections.abc import Callable

from analyses.shapes import functions
from analyses.shapes.algebra import lowest
from analyses.shapes.call import Call, Output, Outputs, ShapeRule, ShapeRules, UnknownShape, like_first
from analyses.shapes.demands import is_empty, may_fail, require, same_shape, same_size
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Shape
from analyses.shapes.patterns import Match, pattern, scalars
from analyses.shapes.tensorflow.checks import attribute_in, if_not_empty, taking
from analyses.shapes.tensorflow.convolution import convolution
from analyses.shapes.tensorflow.images import resize
from analyses.shapes.tensorflow.normalization import add_bias
from analyses.shapes.tensorflow.operands import require_single
from analyses.shapes.tensorflow.pooling import pool
from analyses.shapes.tensorflow.runtime import plain_matmul

rules = ShapeRules("tensorflow", complete=True)

_SCALED_PAIR = "_ _ [*left] [*left] [*right]? [*right]? [*result]? [*result]?"
"""Two operands, then scales and zero points."""


def _with_range(rule: Callable[[Call], Output], *ends: int) -> ShapeRule:
    """`ends` are inputs that each hold one end of a range."""

    def ranged(call: Call) -> list[Output]:
        for index in ends:
            require_single(call, index)
        try:
            return [rule(call), (), ()]
        except UnknownShape:
            may_fail("too little is known of its inputs")
            return [None, (), ()]

    return ranged


def _broadcast(call: Call) -> Output:
    return functions.broadcast(call.shape(0), call.shape(1))


def _reshape(call: Call) -> Output:
    target = call.integers(1)
    return functions.reshape(call.shape_if_ranked(0) if is_empty(target).fails else None, target)


def _concat(call: Call) -> Output:
    parts = len(call.inputs) // 3
    for index in range(1 + parts, len(call.inputs)):
        require_single(call, index)
    return functions.concat([call.shape(1 + part) for part in range(parts)], call.constant(0))


def _axis(call: Call, attribute: str = "axis") -> int:
    """The axis that has a range for each slice, or -1."""
    if (axis := call.attrs.integer(attribute, -1)) < -1:
        may_fail(f"most kernels refuse attribute {attribute!r} below -1")
    return max(axis, -1)


def _range_shape(call: Call, data: int = 0, attribute: str = "axis") -> Shape:
    """A tensor has one range, or one for each slice along an axis."""
    if (axis := _axis(call, attribute)) == -1:
        return ()
    return (call.shape(data, min_rank=axis + 1)[axis],)


def _require_ranges(call: Call, *indices: int, data: int = 0, attribute: str = "axis") -> None:
    if _axis(call, attribute) == -1 or call.rank(data) is not None:
        wanted = _range_shape(call, data, attribute)
        for index in indices:
            same_shape(call.shape(index, len(wanted)), wanted, what="the numbers of ranges and slices")


@rules.register("QuantizeV2")
def _quantize(call: Call) -> list[Output]:
    """A single range comes back as scalars, even if it is for an axis."""
    is_even = call.attrs.text("round_mode") == "HALF_TO_EVEN"
    require(
        not is_even or call.attrs.text("mode") == "SCALED", "only SCALED rounds to even", code="bad-attribute"
    )
    if _axis(call) == -1:
        require_single(call, 1)
        require_single(call, 2)
        return [call.like(0), (), ()]
    _require_ranges(call, 1, 2)
    count = call.shape(1, 1)[0]
    return [call.like(0), *[() if count == 1 else (count,) if lowest(count) > 1 else None] * 2]


@rules.register("Dequantize")
def _dequantize(call: Call) -> Output:
    if _axis(call) == -1 or call.rank(0) is not None:
        count = functions.product(_range_shape(call))
        for ends in filter(None, map(call.shape_if_ranked, (1, 2))):
            same_size(functions.product(ends), count, what="the numbers of ranges and slices")
    if _axis(call) != -1 and (call.attrs.text("mode") == "MIN_FIRST" or 0 in map(call.rank, (1, 2))):
        may_fail("the kernel may refuse such ranges for an axis")
    return call.like(0)


def _bit_counts(call: Call) -> range:
    return range(1, 62 if call.attrs.flag("signed_input") else 63)


@rules.register("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
def _round_trip(call: Call) -> Output:
    attribute_in(call, "num_bits", _bit_counts(call))
    _require_ranges(call)
    if call.attrs.flag("range_given") and call.has(1):
        with excused(call):
            Match(call, "_ [] []")
            _require_ranges(call, 1, 2)
    return call.like(0)


@rules.register("QuantizeAndDequantizeV3")
def _round_trip_in_given_bits(call: Call) -> Output:
    Match(call, "[... _] _ _ []")
    call.require_elements(3, 1, _bit_counts(call)[-1], "the number of bits must fit")
    _require_ranges(call, *(1, 2) * call.attrs.flag("range_given"))
    return call.like(0)


@rules.register("QuantizeAndDequantizeV4Grad")
def _round_trip_gradient(call: Call) -> list[Output]:
    Match(call, "[*each] [*each]")
    _require_ranges(call, 2, 3, data=1)
    ends = () if _axis(call) == -1 else call.shape_if_ranked(2)
    return [call.like(1), ends, ends]


def _fake(text: str) -> ShapeRule:
    def rule(call: Call) -> Outputs:
        attribute_in(call, "num_bits", range(2, 17))
        is_ordered = call.attrs.real("min", 0.0) < call.attrs.real("max", 1.0)
        require(is_ordered, "attribute 'min' must be below 'max'", code="bad-attribute")
        return pattern(text)(call)

    return rule


@rules.register("UniformQuantize", "UniformDequantize", "UniformQuantizedClipByValue")
def _uniform(call: Call) -> Output:
    _require_ranges(call, *range(1, len(call.inputs)), attribute="quantization_axis")
    return call.like(0)


@rules.register("UniformRequantize")
def _requantize(call: Call) -> Output:
    _require_ranges(call, 1, 2, attribute="input_quantization_axis")
    _require_ranges(call, 3, 4, attribute="output_quantization_axis")
    if len({_axis(call, f"{side}_quantization_axis") for side in ("input", "output")} - {-1}) > 1:
        may_fail("the kernel may refuse to change the axis")
    return call.like(0)


rules.update(
    {
        "FakeQuantWithMinMaxArgs": _fake("-> =0"),
        "FakeQuantWithMinMaxArgsGradient": _fake("[*each] [*each] -> =0"),
        "FakeQuantWithMinMaxVars": _fake("_ [] [] -> =0"),
        "FakeQuantWithMinMaxVarsGradient": _fake("[*each] [*each] [] [] -> =1 [] []"),
        "FakeQuantWithMinMaxVarsPerChannel": _fake("[... channel] [channel] [channel] -> =0"),
        "FakeQuantWithMinMaxVarsPerChannelGradient": _fake(
            "[*each channel] [*each channel] [channel] [channel] -> =1 [channel] [channel]"
        ),
        "Requantize QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6": pattern(
            "_ [] [] []? []? -> =0 [] []"
        ),
        "RequantizationRange": if_not_empty(scalars),
        "QuantizedMaxPool QuantizedAvgPool": taking("_ [] []", _with_range(pool)),
        "QuantizedBiasAdd": if_not_empty(taking("_ _ [] [] [] []", _with_range(add_bias))),
        "QuantizedResizeBilinear": if_not_empty(taking("_ _ [] []", _with_range(resize))),
    }
)
rules.update(
    {
        "RequantizePerChannel QuantizedReluX": _with_range(like_first),
        "QuantizedInstanceNorm": pattern("[_ _ _ _] [] [] -> =0 [] []"),
        "QuantizedBatchNormWithGlobalNormalization": pattern(f"[_ _ _ c] {'_ _ [c] ' * 4} -> =0 [] []"),
        "RequantizationRangePerChannel": scalars,
        "QuantizedConv2D": taking("_ _ [] [] [] []", _with_range(convolution)),
        "QuantizedMatMul": _with_range(plain_matmul, 2, 3, 4, 5),
        "QuantizedAdd QuantizedMul": taking("_ _ [] [] [] []", _with_range(_broadcast)),
        "QuantizedReshape": _with_range(_reshape, 2, 3),
        "QuantizedConcat": _with_range(_concat),
        "UniformQuantizedDot UniformQuantizedDotHybrid": taking(_SCALED_PAIR, plain_matmul),
        "UniformQuantizedAdd": taking(_SCALED_PAIR, _broadcast),
    },
    complete=False,
)
