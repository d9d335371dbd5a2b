"""Normalisations and dropout."""

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import at_most, equals
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, require
from analyses.shapes.facts import Fact
from analyses.shapes.functions.layout import normalize_axes, share
from analyses.shapes.onnx.operands import compare_runtimes, expect, positive
from analyses.shapes.onnx.side_inputs import (
    given_shape,
    may_fail_unless_one_of,
    one_of,
    require_attribute,
    single,
    together,
)
from analyses.shapes.patterns import Match

rules = ShapeRules("ai.onnx", complete=True)


@rules.register("LRN")
def _local_response(call: Call) -> Fact:
    is_odd = positive(call, "size") % 2
    if call.rank(0) != 4 or not is_odd or min(call.attrs.real(name, 1.0) for name in ("alpha", "beta")) <= 0:
        may_fail("onnxruntime takes only images, an odd size, and a positive alpha and beta")
    return call.like(0)


@rules.register("LpNormalization")
def _unit_norm(call: Call) -> Fact:
    require_attribute(call.attrs.integer("p", 2) in (1, 2), "p", "be 1 or 2")
    if (rank := call.rank(0)) is not None:
        functions.normalize_axis(call.attrs.integer("axis", -1), rank)
    return call.like(0)


@rules.register("MeanVarianceNormalization")
def _standardize(call: Call) -> Fact:
    axes = call.attrs.integers("axes", (0, 2, 3))
    if not axes:
        may_fail("onnxruntime needs an axis")
    if (rank := call.rank(0)) is not None and axes != (0, 2, 3):
        normalize_axes(axes, rank)
    elif (rank or 0) < 4:
        may_fail("the default axes are those of images")
    return call.like(0)


@rules.register("GroupNormalization")
def _group_normalization(call: Call) -> Fact:
    """onnxruntime runs the op's definition, which flattens the scale and the bias, and broadcasts them."""
    groups = positive(call, "num_groups")
    if call.rank(0) is not None:
        shape = call.shape(0, min_rank=2)
        share(shape[1], groups, "the number of channels")
        may_fail_if_empty(shape)
        for index in (1, 2):
            size = functions.product(given_shape(call, index) or ())
            functions.broadcast_to((size,), (shape[1] if call.operator.version >= 21 else groups,))
    return call.like(0)


@rules.register("Dropout")
def _dropout(call: Call) -> Outputs:
    ratios = functions.product(given_shape(call, 1) or ())
    require(equals(ratios, 1), "the ratio must have one element", ratios)
    for index in (1, 2):
        may_fail_unless_one_of(call, index, ())
    return [call.like(0)] * call.output_count


@rules.register("BiasDropout", domain="com.microsoft", complete=False)
def _biased_dropout(call: Call) -> Outputs:
    return [call.like(0)] * call.output_count


@rules.register("BatchNormalization")
def _batch_normalization(call: Call) -> Outputs:
    if call.operator.version >= 14:
        outputs = 3 if call.attrs.flag("training_mode", False) else 1
        require_attribute(call.output_count == outputs, "training_mode", "be set just if there are 3 outputs")
    elif call.output_count > 1:
        may_fail("onnxruntime trains only some forms of the older op")
    if call.rank(0) is None:
        return [call.like(0), *[call.input(3).shape] * 4]
    shape = call.shape(0, min_rank=1)
    statistics = (shape[1:2] if call.attrs.integer("spatial", 1) == 1 else shape[1:]) or (1,)
    for index in range(1, 5):
        statistics = expect(call, index, statistics, "the numbers of channels")
    return [(shape[0], *statistics, *shape[1 + len(statistics) :])[: len(shape)], *[statistics] * 4]


@rules.register("InstanceNormalization")
def _instance_normalization(call: Call) -> Outputs:
    if call.rank(0) is None:
        return call.like(0)
    if call.rank(0) == 2:
        may_fail("onnxruntime needs a spatial axis")
    return Match(call, "[batch channel *space] [channel] [channel]").outputs("[batch channel *space]")


@rules.register("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")
def _layer_normalization(call: Call) -> Outputs:
    if call.rank(0) is None:
        return [call.like(0)]
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", -1), len(shape))
    may_fail_if_empty(shape[axis:])
    for index in (1, 2):
        if 0 in (weights := given_shape(call, index) or ()):
            may_fail("onnxruntime ignores some empty weights, and refuses others")
        else:
            functions.broadcast_to(weights, shape)
    if call.output_count > 1 and (call.operator.version < 17 or call.operator.type != "LayerNormalization"):
        compare_runtimes(call, "onnxruntime's own inference reduces only one axis", 1, *shape[axis + 1 :])
    stash = dtype_attribute(call.attrs, "stash_type") if "stash_type" in call.attrs else "float32"
    statistics = Fact(stash, functions.reduce(shape, range(axis, len(shape)), keep=True))
    return [call.like(0), statistics, statistics]


@rules.register("SkipLayerNormalization", "SkipSimplifiedLayerNormalization", domain="com.microsoft")
def _skip_normalization(call: Call) -> Outputs:
    shape = call.shape(0)
    require(len(shape) in (2, 3), "the input must have rank 2 or 3", len(shape), code="rank-mismatch")
    repeats = (given_shape(call, 1) or ())[:-2][: len(shape) - 2]  # the kernel cycles through any batch
    one_of(call, 1, "the skip", shape[-2:], (*repeats, *shape[-2:]))
    may_fail_if_empty(repeats, shape[-1:])
    for index in (2, 3, 4):
        one_of(call, index, "a scale or bias", shape[-1:])
    statistics = (*shape[:-1], 1)
    return [shape, statistics, statistics, shape]


@rules.register("EmbedLayerNormalization", "QEmbedLayerNormalization", domain="com.microsoft")
def _embed(call: Call) -> Outputs:
    tables = "[words hidden] [positions hidden] [segments hidden]?"
    sizes = Match(call, f"[batch length] [batch length]? {tables} [hidden] [hidden] [batch length]?")
    batch, length = tokens = sizes["batch"], sizes["length"]
    if call.output_count < 2 or not isinstance(sizes["hidden"], int) or not sizes["hidden"]:
        may_fail("onnxruntime's own inference needs two outputs and a fixed hidden size")
    call.require_indices(0, sizes["words"])
    if call.has(1):
        together(call, "the segments and their table", 1, 4)
        call.require_indices(1, sizes["segments"])
    if is_quantized := call.operator.type.startswith("Q"):
        together(call, "the segments, their table, its scale and its zero point", 1, 4, 10, 15)
        single(call, "a scale or zero point", *range(8, 18))
    if call.has(8) and not is_quantized:
        Match(call, "_ " * 8 + "[batch|1 length ...]", batch=batch, length=length)
        may_fail_unless_one_of(call, 8, tokens, (1, length))
        call.require_indices(8, sizes["positions"], unless=is_empty(tokens))
    else:
        fits = at_most(length, sizes["positions"]) | is_empty(tokens)
        require(fits, "the table of positions must cover the sequence", sizes["positions"], length)
    return sizes.outputs("[batch length hidden] [batch] [batch length hidden]")
