"""Biases, normalisation, softmax and losses."""

from analyses.shapes.algebra import lowest
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative, require, require_rank, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions import broadcast, with_axis
from analyses.shapes.patterns import Match, pattern, scalars
from analyses.shapes.tensorflow.sliding import channel_axis

rules = ShapeRules("tensorflow", complete=True)


def add_bias(call: Call) -> Output:
    (count,) = call.shape(1, 1)
    if call.rank(0) is None:
        return call.like(0)
    shape, axis = call.shape(0, min_rank=2), channel_axis(call)
    return with_axis(shape, axis, same_size(shape[axis], count, what="the channels and the biases"))


@rules.register("BiasAddGrad")
def _bias_gradient(call: Call) -> Output:
    return (None if call.rank(0) is None else call.shape(0, min_rank=2)[channel_axis(call)],)


def _normalized(call: Call, data: int, scale: int) -> tuple[Output, Shape]:
    """The shapes of a batch and of its statistics."""
    (count,) = call.shape(scale, 1)
    if (rank := call.rank(data)) is None:
        return call.like(data), (count,)
    require(rank in (4, 5), "expected rank 4 or 5", rank, code="rank-mismatch")
    if rank != len(call.attrs.text("data_format", "NHWC")):
        may_fail("TensorFlow's import may refuse a rank that is not that of the data format")
    shape, axis = call.shape(data), channel_axis(call)
    count = same_size(shape[axis], count, what="the channels and the scales")
    return with_axis(shape, axis, count), (count,)


@rules.register("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
@rules.register("_FusedBatchNormEx", complete=False)
def _batch_norm(call: Call) -> list[Output]:
    """The shape of a sixth output, the kernel's workspace, depends on the device."""
    shape, statistics = _normalized(call, 0, 1)
    same_size(*statistics, *call.shape(2, 1), what="the scales and the offsets")
    is_fresh = call.attrs.flag("is_training") and call.attrs.real("exponential_avg_factor", 1.0) == 1
    Match(call, "_ _ _ [_] [_]" if is_fresh else "_ [channel] _ [channel] [channel]")
    return [shape, *[statistics] * 4]


@rules.register("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
@rules.register("_FusedBatchNormGradEx", complete=False)
def _batch_norm_gradient(call: Call) -> list[Output]:
    """The last two outputs are unused: empty vectors from most kernels, and scalars from oneDNN's."""
    shape, statistics = _normalized(call, 1, 2)
    Match(call, "[*batch] [*batch] [channel] [channel] [channel]")
    return [shape, statistics, statistics]


@rules.register("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(call: Call) -> list[Output]:
    if None in (call.rank(0), call.rank(1)):
        known = call.shape_if_ranked(0) or call.shape_if_ranked(1) or ()
        rows, classes = (size if lowest(size) > 1 else None for size in (1, 1, *known)[-2:])
        return [(rows,), (rows, classes)]
    shape = broadcast(call.shape(0), call.shape(1))
    require_rank(shape, 2)
    return [shape[:1], shape]


@rules.register("SparseSoftmaxCrossEntropyWithLogits")
def _cross_entropy_with_labels(call: Call) -> list[Output]:
    match = Match(call, "[batch class] [batch]")
    may_fail_if_empty((match["class"],))
    call.require_elements(1, 0, match["class"] - 1, "a label must be one of the classes")
    return match.outputs("[batch] [batch class]")


@rules.register("LRN", "LRNGrad")
def _local_response(call: Call) -> list[Output]:
    nonnegative(call.attrs.integer("depth_radius"), "attribute 'depth_radius'")
    return Match(call, "[n h w c] [n h w c]? [n h w c]?").outputs("[n h w c]")


rules.update(
    {
        "BiasAdd BiasAddV1": add_bias,
        "Softmax LogSoftmax": pattern("[... _] -> =0"),
        "L2Loss": scalars,
        "InTopK InTopKV2": pattern("[batch _] [batch] []? -> [batch]"),
    }
)
rules.update(
    {
        "BatchNormWithGlobalNormalization": pattern("[_ _ _ _] [_] [_] [_] [_] -> =0"),
        "BatchNormWithGlobalNormalizationGrad": pattern("[_ _ _ _] [_] [_] [_] [_ _ _ _] -> =0 =1 =2 =1 =3"),
    },
    complete=False,
)
