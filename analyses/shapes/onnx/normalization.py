"""Normalisations and dropout."""

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import equals
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.demands import require
from analyses.shapes.facts import Fact
from analyses.shapes.onnx.operands import compare_runtimes, expect, expect_unless_empty

rules = ShapeRules("ai.onnx")
rules.update({"LRN LpNormalization MeanVarianceNormalization GroupNormalization": like_first})


@rules.register("Dropout")
@rules.register("BiasDropout", domain="com.microsoft")
def _dropout(call: Call) -> Outputs:
    return [call.like(0)] * call.output_count


@rules.register("BatchNormalization")
def _batch_normalization(call: Call) -> Outputs:
    shape = call.shape_if_ranked(0)
    statistics = call.input(3).shape
    if shape and call.attrs.flag("spatial", True):
        channels = shape[1:2] or (1,)
        for index in range(1, 5):
            channels = expect(call, index, channels, "the numbers of channels")
        if len(shape) > 1:
            return [functions.with_axis(shape, 1, *channels), *[channels] * 4]
    return [call.like(0), *[statistics] * 4]


@rules.register("InstanceNormalization")
def _instance_normalization(call: Call) -> Outputs:
    if call.rank(0) is None:
        return call.like(0)
    shape = call.shape(0, min_rank=2)
    channels = shape[1:2]
    for index in (1, 2):
        channels = expect(call, index, channels, "the numbers of channels")
    return functions.with_axis(shape, 1, *channels)


@rules.register("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")
def _layer_normalization(call: Call) -> Outputs:
    if call.rank(0) is None:
        return [call.like(0)]
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", -1), len(shape))
    for index in (1, 2):
        if call.has(index) and call.rank(index) == 1 and axis == len(shape) - 1:
            (size,) = call.shape(index)
            fits = equals(size, shape[-1]) | equals(size, 1) | equals(functions.product(shape), 0)
            require(fits, "a scale or bias must fit the normalised axis", size, shape[-1])
    if call.output_count > 1 and (call.operator.version < 17 or call.operator.type != "LayerNormalization"):
        compare_runtimes(call, "onnxruntime's own inference reduces only one axis", 1, *shape[axis + 1 :])
    stash = dtype_attribute(call.attrs, "stash_type") if "stash_type" in call.attrs else "float32"
    statistics = Fact(stash, functions.reduce(shape, range(axis, len(shape)), keep=True))
    return [call.like(0), statistics, statistics]


@rules.register("SkipLayerNormalization", "SkipSimplifiedLayerNormalization", domain="com.microsoft")
def _skip_normalization(call: Call) -> Outputs:
    shape = call.shape(0, min_rank=1)
    expect_unless_empty(call, 2, shape[-1], shape, "the hidden sizes of the input and the scale")
    statistics = (*shape[:-1], 1)
    return [shape, statistics, statistics, shape]


@rules.register("EmbedLayerNormalization", "QEmbedLayerNormalization", domain="com.microsoft")
def _embed(call: Call) -> Outputs:
    batch, length = expect(call, 1, call.shape(0, 2), "the shapes of the ids and the segments")
    embedded = (batch, length, call.shape(2, 2)[1])
    return [embedded, (batch,), embedded]
