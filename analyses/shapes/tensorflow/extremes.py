"""The extremes of the results of TensorFlow's ops."""

from analyses.shapes.extremes import computing, moving
from analyses.shapes.extremes.query import ExtremeRules, Extremes, Query
from analyses.shapes.tensorflow.slicing import plain_selection, strided_selection

rules = ExtremeRules("tensorflow")

rules.update(
    {
        "Const HostConst": computing.constant,
        "ZerosLike": lambda query: Extremes.uniform(0),
        "OnesLike": lambda query: Extremes.uniform(1),
        "Fill": lambda query: query.taken_from(1),
        "Range": computing.counted,
        "Cumsum": computing.accumulated,
        "Add AddV2 Sub Mul Div FloorDiv TruncateDiv FloorMod TruncateMod Neg Abs Sign Minimum Maximum "
        "ClipByValue Relu SelectV2 Cast LogicalNot LogicalAnd LogicalOr "
        "Less LessEqual Greater GreaterEqual Equal NotEqual": computing.elementwise,
        "Where": lambda query: computing.coordinates(query, 1),
        "ArgMax ArgMin": lambda query: computing.places(query.call.shape(0)[query.call.constant(1)]),
        "StringToHashBucket StringToHashBucketFast StringToHashBucketStrong": lambda query: computing.places(
            query.call.attrs.integer("num_buckets")
        ),
        "Reshape ExpandDims Squeeze StopGradient PreventGradient EnsureShape Snapshot": moving.reshaped,
        "BroadcastTo Tile": moving.repeated,
        "Transpose": lambda query: moving.transposed(query, query.call.constants(1)),
        "Slice": lambda query: moving.sliced(query, plain_selection(query.call)),
        "StridedSlice": lambda query: moving.sliced(query, strided_selection(query.call)[0]),
        "Split": lambda query: moving.split(query, 1, query.call.constant(0)),
        "SplitV": lambda query: moving.split(query, 0, query.call.constant(2)),
        "Unpack": lambda query: moving.split(query, 0, query.call.attrs.integer("axis", 0)),
        "Gather": lambda query: moving.gathered(query, 0),
        "GatherNd": moving.selected,
        "ReverseV2 ReverseSequence Roll RandomShuffle": moving.reordered,
    }
)


@rules.register("ConcatV2")
def _joined(query: Query) -> Extremes:
    count = len(query.call.inputs) - 1
    return moving.joined(query, range(count), query.call.constant(count))


@rules.register("Pack")
def _stacked(query: Query) -> Extremes:
    return moving.joined(query, range(len(query.call.inputs)), query.call.attrs.integer("axis", 0))


@rules.register("GatherV2")
def _gathered(query: Query) -> Extremes:
    if query.call.attrs.integer("batch_dims", 0):
        return moving.selected(query)
    return moving.gathered(query, query.call.constant(2))


@rules.register("TopKV2")
def _top(query: Query) -> Extremes:
    return computing.places(query.call.shape(0)[-1]) if query.port else moving.selected(query)
