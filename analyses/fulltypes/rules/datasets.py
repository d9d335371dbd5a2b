"""Datasets, iterators, and their encodings as strings."""

from analyses.fulltypes.agreement import ConflictError, Side, contradicts
from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import join, make, meet
from analyses.fulltypes.rules.components import content, dtypes_only, pack, product, refined, unpack
from analyses.fulltypes.terms import ANY, FullType

rules = TypeRules("tensorflow")

CREATORS = frozenset(
    {
        *("Iterator", "IteratorV2", "AnonymousIterator", "AnonymousIteratorV2", "AnonymousIteratorV3"),
        *("MultiDeviceIterator", "AnonymousMultiDeviceIterator", "AnonymousMultiDeviceIteratorV3"),
    }
)
INITIALISERS = frozenset({"MakeIterator", "MultiDeviceIteratorInit"})

_STRING = FullType("STRING")
_SAME_ELEMENTS = """
    BatchDataset BatchDatasetV2 ParallelBatchDataset RebatchDataset RebatchDatasetV2 UnbatchDataset
    AutoShardDataset ShardDataset TakeDataset SkipDataset RepeatDataset FilterDataset TakeWhileDataset
    ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2
    PrefetchDataset OptionsDataset ModelDataset OptimizeDataset OptimizeDatasetV2 FinalizeDataset
    MaxIntraOpParallelismDataset PrivateThreadPoolDataset AssertCardinalityDataset IgnoreErrorsDataset
"""


def _dataset(call: TypeCall, element: FullType) -> FullType:
    """Such a kernel takes its dtypes from its input, so a conflict with the attribute must show."""
    declared = call.declared[0].arg()
    return make("DATASET", [element if _differ(element, declared) else refined(declared, element)])


def _differ(element: FullType, other: FullType) -> bool:
    return contradicts(dtypes_only(element), dtypes_only(other))


def _declared_element(call: TypeCall) -> FullType:
    return product(call.attrs.texts("output_types", ()))


@rules.register("ZipDataset")
def _zip(call: TypeCall) -> FullType:
    elements = [content(call, index, "DATASET") for index in range(len(call.inputs))]
    if all(element.id == "PRODUCT" for element in elements):
        return _dataset(call, make("PRODUCT", [member for element in elements for member in element.args]))
    return _dataset(call, ANY)


def _iterator(call: TypeCall) -> FullType:
    return make("ITERATOR", [_declared_element(call)])


@rules.register(*INITIALISERS)
def _initialise(call: TypeCall) -> None:
    if _differ(content(call, 0, "DATASET"), content(call, 1, "ITERATOR")):
        raise ConflictError(Side(call.input(0), 0), Side(call.input(1), 1))


def _next(call: TypeCall) -> FullType:
    found, declared = content(call, 0, "ITERATOR"), _declared_element(call)
    if _differ(found, declared):
        raise ConflictError(Side(call.input(0), 0), Side(make("ITERATOR", [declared])))
    return refined(declared, found)


def _encode(call: TypeCall, container: str) -> FullType:
    return make("ENCODED", [call.require(0, FullType(container)), _STRING])


def _decode(call: TypeCall, declared: FullType) -> FullType:
    encoded = call.require(0, make("ENCODED", [FullType(declared.id), _STRING]))
    return meet(encoded.arg(), FullType(declared.id))


@rules.register(
    "IteratorFromStringHandle", "IteratorFromStringHandleV2", "MultiDeviceIteratorFromStringHandle"
)
def _from_string(call: TypeCall) -> FullType:
    declared = _iterator(call)
    found = _decode(call, declared)
    return make("ITERATOR", [refined(declared.arg(), found.arg())]) if declared.args else found


rules.update(
    {
        " ".join([*CREATORS, "OneShotIterator"]): _iterator,
        "TensorDataset TensorSliceDataset": pack,
        _SAME_ELEMENTS: lambda call: _dataset(call, content(call, 0, "DATASET")),
        "ConcatenateDataset": lambda call: _dataset(
            call, join(content(call, 0, "DATASET"), content(call, 1, "DATASET"))
        ),
        "DatasetToSingleElement": lambda call: unpack(call, content(call, 0, "DATASET")),
        "IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard": lambda call: unpack(
            call, _next(call)
        ),
        "IteratorGetNextAsOptional": lambda call: make("OPTIONAL", [_next(call)]),
        "DatasetToGraph DatasetToGraphV2": lambda call: _encode(call, "DATASET"),
        "IteratorToStringHandle MultiDeviceIteratorToStringHandle": lambda call: _encode(call, "ITERATOR"),
        "DatasetFromGraph": lambda call: _decode(call, call.declared[0]),
    }
)
