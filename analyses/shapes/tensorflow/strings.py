"""Strings, files and summaries."""

import sys

from analyses.shapes import functions
from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, Output, ShapeRules, like_first
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_shape, same_size
from analyses.shapes.functions.layout import distinct_axes
from analyses.shapes.patterns import Match, pattern, scalars
from analyses.shapes.tensorflow.checks import attribute_in, if_not_empty
from analyses.shapes.tensorflow.operands import require_single, scalar_size
from analyses.shapes.tensorflow.ragged import require_splits
from analyses.shapes.tensorflow.sliding import require_positive
from analyses.shapes.tensorflow.sparse import sparse

rules = ShapeRules("tensorflow", complete=True)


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
        may_fail("the axes are not constants")
        return (None,) * len(shape)
    return functions.reduce(shape, distinct_axes(call.constants(1), len(shape)), keep)


@rules.register("UnsortedSegmentJoin")
def _join_segments(call: Call) -> Output:
    count, segments = scalar_size(call, 2), call.shape(1, min_rank=1)
    shape = call.shape(0, min_rank=len(segments))
    same_shape(shape[: len(segments)], segments, what="the sizes of the strings and their segments")
    call.require_indices(1, count)
    return (count, *shape[len(segments) :])


@rules.register("StringSplit", "StringSplitV2")
def _split(call: Call) -> list[Output]:
    return sparse(unknown(), (Match(call, "[row] []")["row"], None))


@rules.register("Substr")
def _substring(call: Call) -> Output:
    Match(call, "_ [*each] [*each]")
    if call.rank(1) == 0:
        return call.like(0)
    shape = functions.broadcast(call.shape(0), call.shape(1))
    if len(shape) > 2 and call.shape(0) != call.shape(1):
        may_fail("the kernel may refuse to broadcast more than two axes")
    return shape


def _require_replacement(call: Call) -> None:
    attribute_in(call, "replacement_char", range(sys.maxunicode + 1))


@rules.register("UnicodeTranscode")
def _transcode(call: Call) -> Output:
    _require_replacement(call)
    return call.like(0)


@rules.register("UnicodeDecode", "UnicodeDecodeWithOffsets")
def _decode_unicode(call: Call) -> list[Output]:
    _require_replacement(call)
    rows = unknown() if call.rank(0) is None else functions.product(call.shape(0))
    return [(rows + 1,), *[(unknown(),)] * (call.output_count - 1)]


@rules.register("UnicodeEncode")
def _encode_unicode(call: Call) -> Output:
    _require_replacement(call)
    require_splits(call, 1, call.shape(0, 1)[0])
    return (call.shape(1, 1)[0] - 1,)


@rules.register("StringNGrams", complete=False)
def _ngrams(call: Call) -> list[Output]:
    require_positive(call.attrs.integers("ngram_widths"), "the width of an n-gram")
    require_splits(call, 1, Match(call, "[token] [_]")["token"])
    return [(None,), call.like(1)]


@rules.register("StringToHashBucketStrong")
def _keyed_hash(call: Call) -> Output:
    same_size(len(call.attrs.integers("key")), 2, what="the lengths of attribute 'key' and of a key")
    return call.like(0)


@rules.register("AudioSummary", "AudioSummaryV2")
def _audio_summary(call: Call) -> Output:
    call.shape(0, 0)
    require(len(call.shape(1)) in (2, 3), "expected rank 2 or 3", len(call.shape(1)), code="rank-mismatch")
    may_fail_if_empty(call.shape(1))
    if call.has(2):
        require_single(call, 2)
    return ()


rules.update(
    {
        """AsString StringToNumber StringLength StringLower StringUpper StringStrip StaticRegexReplace
        StaticRegexFullMatch StringToHashBucket StringToHashBucketFast _TensorToHashBucketFast EncodeBase64
        DecodeBase64 UnicodeScript""": like_first,
        "RegexReplace RegexFullMatch": pattern("_ [] []? -> =0"),
        "Fingerprint": pattern("[batch ...] [] -> [batch 8]"),
        "MatchingFiles": pattern("-> [_]"),
        "ReadFile WriteFile": pattern("[] []? -> []"),
        "StringFormat TensorSummary MergeSummary": scalars,
        "ScalarSummary": pattern("[*each] [*each] -> []"),
        "HistogramSummary TensorSummaryV2": pattern("[] _ []? -> []"),
        "ImageSummary": if_not_empty(pattern("[] [_ _ _ 1|3|4] -> []")),
    }
)
rules.update(
    {
        "RecordInput": pattern("-> [$batch_size]"),
        """FileSystemSetConfiguration SummaryWriter CreateSummaryFileWriter CreateSummaryDbWriter
        FlushSummaryWriter CloseSummaryWriter ImportEvent WriteSummary WriteScalarSummary WriteImageSummary
        WriteHistogramSummary WriteAudioSummary WriteGraphSummary WriteRawProtoSummary""": scalars,
    },
    complete=False,
)
