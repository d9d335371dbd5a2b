"""Strings, files and summaries."""

from analyses.shapes import functions
from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.demands import same_shape
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.tensorflow.sparse import sparse

rules = ShapeRules("tensorflow")


@rules.register("StringJoin")
def _join(call: Call) -> Output:
    """Scalars stretch, and the other inputs have one shape."""
    shapes = [call.shape_if_ranked(index) for index in range(len(call.inputs))]
    if tensors := [shape for shape in shapes if shape]:
        return same_shape(*tensors)
    return None if None in shapes else ()


@rules.register("ReduceJoin")
def _reduce_join(call: Call) -> Output:
    shape, keep = call.shape(0), call.attrs.flag("keep_dims")
    if keep and call.constants_if_known(1) is None:
        return (None,) * len(shape)
    return functions.reduce(shape, call.constants(1), keep)


@rules.register("UnsortedSegmentJoin")
def _join_segments(call: Call) -> Output:
    return (*call.sizes(2, 1), *call.shape(0)[len(call.shape(1)) :])


@rules.register("StringSplit", "StringSplitV2")
def _split(call: Call) -> list[Output]:
    return sparse(unknown(), (*call.shape(0, 1), None))


@rules.register("Substr")
def _substring(call: Call) -> Output:
    return call.like(0) if call.rank(1) == 0 else functions.broadcast(call.shape(0), call.shape(1))


@rules.register("UnicodeDecode", "UnicodeDecodeWithOffsets")
def _decode_unicode(call: Call) -> list[Output]:
    rows = unknown() if call.rank(0) is None else functions.product(call.shape(0))
    return [(rows + 1,), *[(unknown(),)] * (call.output_count - 1)]


@rules.register("UnicodeEncode")
def _encode_unicode(call: Call) -> Output:
    return (call.shape(1, 1)[0] - 1,)


rules.update(
    {
        """AsString StringToNumber StringLength StringLower StringUpper StringStrip RegexReplace
        RegexFullMatch StaticRegexReplace StaticRegexFullMatch StringToHashBucket
        StringToHashBucketFast StringToHashBucketStrong _TensorToHashBucketFast EncodeBase64
        DecodeBase64 UnicodeScript UnicodeTranscode""": like_first,
        "StringNGrams": pattern("[_] [_] -> [_] =1"),
        "Fingerprint": pattern("[batch ...] -> [batch 8]"),
        "MatchingFiles": pattern("-> [_]"),
        "RecordInput": pattern("-> [$batch_size]"),
        """StringFormat ReadFile WriteFile FileSystemSetConfiguration
        ScalarSummary HistogramSummary ImageSummary AudioSummary AudioSummaryV2 TensorSummary TensorSummaryV2
        MergeSummary SummaryWriter CreateSummaryFileWriter CreateSummaryDbWriter FlushSummaryWriter
        CloseSummaryWriter ImportEvent WriteSummary WriteScalarSummary WriteHistogramSummary WriteImageSummary
        WriteAudioSummary WriteGraphSummary WriteRawProtoSummary""": scalars,
    }
)
