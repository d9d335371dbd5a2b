"""Datasets and iterators.

An iterator checks each element against its declared shapes, and outlives the run, so those are all that
can be said. The functions that a dataset calls are not followed: the handles that they capture escape.
"""

from typing import Final

from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.facts import Fact
from analyses.shapes.patterns import scalars
from analyses.shapes.tensorflow.handles import stacked
from analyses.shapes.tensorflow.variants import declared_outputs, optional

rules = ShapeRules("tensorflow")

_DATASETS: Final = {
    "{}Dataset": (
        "AssertCardinality AssertNext AssertPrev AutoShard Batch BytesProducedStats CSV Cache "
        "ChooseFastestBranch ChooseFastest Concatenate DataService DenseToSparseBatch DirectedInterleave "
        "FilterByLastComponent Filter Finalize FixedLengthRecord FlatMap Generator GlobalShuffle "
        "GroupByReducer GroupByWindow IgnoreErrors IndexFlatMap Interleave LMDB LatencyStats List "
        "ListSnapshotChunks Load MapAndBatch Map MatchingFiles MaxIntraOpParallelism Model NonSerializable "
        "Optimize Options PaddedBatch ParallelBatch ParallelFilter ParallelInterleave ParallelMap "
        "ParseExample Prefetch PrivateThreadPool Random Range Rebatch Repeat Rewrite Sampling Scan "
        "SetStatsAggregator Shard ShuffleAndRepeat Shuffle Skip Sleep SlidingWindow SnapshotChunk Snapshot "
        "SparseTensorSlice Sql TFRecord Take TakeWhile Tensor TensorSlice TextLine ThreadPool Unbatch "
        "Unique WeightedFlatMap Window Zip"
    ),
    "{}DatasetV2": (
        "Batch CSV Cache DataService FixedLengthRecord LegacyParallelInterleave Optimize PaddedBatch "
        "ParallelInterleave ParallelMap ParseExample Random Rebatch Save ShuffleAndRepeat Shuffle Snapshot "
        "TFRecord"
    ),
    "{}DatasetV3": ("DataService ParallelInterleave Shuffle"),
    "{}DatasetV4": ("DataService ParallelInterleave"),
    "Experimental{}Dataset": (
        "AssertNext AutoShard BytesProducedStats CSV ChooseFastest DenseToSparseBatch DirectedInterleave "
        "GroupByReducer GroupByWindow IgnoreErrors LMDB LatencyStats MapAndBatch Map MatchingFiles "
        "MaxIntraOpParallelism NonSerializable ParallelInterleave ParseExample PrivateThreadPool Random "
        "Rebatch Scan SetStatsAggregator Sleep SlidingWindow Sql TakeWhile ThreadPool Unbatch Unique"
    ),
}


def _let_handles_escape(call: Call) -> None:
    for fact in call.inputs:
        if fact.contents:
            call.state.escape(fact)


@rules.register(*[form.format(name) for form, names in _DATASETS.items() for name in names.split()])
@rules.register("DatasetFromGraph", "SaveDataset", "SnapshotDatasetReader", "SnapshotNestedDatasetReader")
def _dataset(call: Call) -> Outputs:
    _let_handles_escape(call)
    return scalars(call)


@rules.register("ReduceDataset")
def _reduce(call: Call) -> Outputs:
    _let_handles_escape(call)
    return declared_outputs(call)


@rules.register("MapDefun")
def _map_over_rows(call: Call) -> Outputs:
    _let_handles_escape(call)
    rows = call.shape(0, min_rank=1)[0] if call.rank(0) is not None else None
    return [Fact(None, stacked(rows, fact.shape)) for fact in declared_outputs(call)]


rules.update(
    {
        "IteratorGetNext IteratorGetNextSync DatasetToSingleElement MultiDeviceIteratorGetNextFromShard": (
            declared_outputs
        ),
        "IteratorGetNextAsOptional": lambda call: optional(declared_outputs(call), is_present=None),
        "SerializeIterator": lambda call: (None,),
        "AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache "
        "AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3 AnonymousRandomSeedGenerator "
        "AnonymousSeedGenerator DatasetCardinality DatasetFingerprint DatasetToGraph DatasetToGraphV2 "
        "DatasetToTFRecord DeleteIterator DeleteMemoryCache DeleteMultiDeviceIterator DeleteSeedGenerator "
        "DeleteRandomSeedGenerator DeserializeIterator DummyIterationCounter DummyMemoryCache "
        "DummySeedGenerator ExperimentalDatasetCardinality ExperimentalDatasetToTFRecord "
        "ExperimentalIteratorGetDevice GetOptions Iterator IteratorV2 IteratorFromStringHandle "
        "IteratorFromStringHandleV2 IteratorGetDevice IteratorGetModelProto IteratorToStringHandle "
        "MakeIterator MultiDeviceIterator MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit "
        "MultiDeviceIteratorToStringHandle OneShotIterator RegisterDataset RegisterDatasetV2 "
        "ThreadPoolHandle UnwrapDatasetVariant WrapDatasetVariant": scalars,
    }
)
