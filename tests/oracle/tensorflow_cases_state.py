"""Valid uses of the ops with state, in their older forms too. Each op is given state that is ready for it."""

import numpy as np

from tests.oracle.tensorflow_cases import Case, Family, apply
from tests.oracle.tensorflow_harness import run_first, tf, v1

FLOAT, ROW, ROWS = tf.float32, np.ones(2, "f"), np.ones((3, 2), "f")
_KINDS = ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
_ND_KINDS = ("NdUpdate", "NdAdd", "NdSub", "NdMin", "NdMax")


def _made(op, *inputs, **attrs):
    return lambda: apply(op, *inputs, **attrs)[0]


def _filled(make, op, *inputs, **attrs):
    """State that `op` has written to, before the step that reads it."""

    def filled():
        handle = make()
        apply(op, handle, *inputs, **attrs)
        run_first(v1.get_default_graph().get_operations()[-1])
        return handle

    return filled


def _each(ops, suffix="", prefix=""):
    return " ".join(prefix + op + suffix for op in (ops.split() if isinstance(ops, str) else ops))


def _reference(value=ROWS, op="VariableV2"):
    return lambda: apply("Assign", apply(op, shape=value.shape, dtype=value.dtype)[0], value)[0]


def _resource(value=ROWS):
    return lambda: tf.Variable(value).handle


def _temporary():
    return apply("Assign", apply("TemporaryVariable", shape=[3, 2], dtype=FLOAT, var_name="t")[0], ROWS)[0]


VARIABLES = [
    Case(_each(_KINDS, prefix="Scatter"), _reference(), "int32: k", "k 2"),
    Case(_each(_ND_KINDS, prefix="Scatter"), _reference(), "int32: k 1", "k 2"),
    Case(_each(_KINDS, prefix="ResourceScatter"), _resource(), "int32: k", "k 2"),
    Case(_each(_ND_KINDS, prefix="ResourceScatter"), _resource(), "int32: k 1", "k 2"),
    Case("AssignAdd", _reference(op="Variable"), "3 2"),
    Case("AssignSubVariableOp", _resource(), "3 2"),
    Case("StridedSliceAssign", _reference(), [0], [1], [1], "1 2"),
    Case("ResourceStridedSliceAssign", _resource(), [0], [1], [1], "1 2"),
    Case("IsVariableInitialized RefIdentity DebugGradientRefIdentity", _reference()),
    Case("RefSelect", "int32:", (_reference(), _reference(ROW))),
    Case("DestroyTemporaryVariable", _temporary, var_name="t"),
    Case("CountUpTo", _reference(np.int32(0)), limit=9),
    Case("ResourceCountUpTo", _resource(np.int32(0)), limit=9, T=tf.int32),
    Case("DisableCopyOnRead", _resource()),
    Case("_ReadVariablesOp", (_resource(), _resource(ROW)), dtypes=[FLOAT] * 2),
    Case("ConsumeMutexLock", lambda: apply("MutexLock", apply("MutexV2")[0])[0]),
]

_DECLARED = {"dtype": FLOAT, "shape": [2]}
_PARTS = {"component_types": [FLOAT], "shapes": [[2]]}
QUEUES = [
    *[
        Family(
            _each("QueueDequeue QueueDequeueUpTo QueueSize QueueIsClosed", version),
            handle=_filled(_made(kind + version, **_PARTS), "QueueEnqueueMany" + version, [ROWS]),
            n=2,
            **_PARTS,
        )
        for kind in ("FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue")
        for version in ("", "V2")
    ],
    Case("QueueCloseV2 FakeQueue", _made("PriorityQueueV2", component_types=[FLOAT], shapes=[[2]])),
    Case("BarrierIncompleteSize BarrierReadySize", _made("Barrier", **_PARTS)),
    Family(
        "AccumulatorTakeGradient AccumulatorNumAccumulated",
        handle=_filled(_made("ConditionalAccumulator", **_DECLARED), "AccumulatorApplyGradient", 99, ROW),
        num_required=1,
        dtype=FLOAT,
    ),
    Case("ResourceAccumulatorNumAccumulated", _made("ResourceConditionalAccumulator", **_DECLARED)),
    Case(
        "SparseAccumulatorTakeGradient",
        _filled(
            _made("SparseConditionalAccumulator", dtype=FLOAT, shape=[3, 2]),
            "SparseAccumulatorApplyGradient",
            99,
            [1],
            ROWS[:1],
            [3, 2],
            has_known_shape=True,
        ),
        1,
        dtype=FLOAT,
    ),
]


def _after(write, value):
    """An argument, for an op that finds its state by name."""
    return lambda: (write(), value)[1]


_AREA = {"dtypes": [FLOAT], "shared_name": "area"}
STAGES = [
    *[
        Family(
            kind + op,
            key=np.int64(1),
            indices=_after(_filled(lambda: np.int64(1), kind + "Stage", [0], [ROW], **_AREA), [0]),
            **_AREA,
        )
        for kind in ("Map", "OrderedMap")
        for op in ("Unstage", "UnstageNoKey")
    ],
    Family("MapSize MapIncompleteSize OrderedMapSize OrderedMapIncompleteSize StageSize", dtypes=[FLOAT]),
    Case("StagePeek", _after(_filled(lambda: [ROW], "Stage", shared_name="area"), 0), **_AREA),
]

READERS = [
    Family(
        "FixedLengthRecordReaderV2 TextLineReaderV2 TFRecordReaderV2 WholeFileReader WholeFileReaderV2",
        record_bytes=1,
    ),
    *[
        Family(
            _each(
                "Read ReadUpTo NumRecordsProduced NumWorkUnitsCompleted SerializeState",
                version,
                "Reader",
            ),
            reader_handle=_made(reader),
            queue_handle=_filled(
                _made("FIFOQueue" + version, component_types=[tf.string], shapes=[[]]),
                "QueueEnqueueMany" + version,
                [[__file__.encode()] * 3],
            ),
            num_records=np.int64(2),
        )
        for version, reader in [("", "WholeFileReader"), ("V2", "IdentityReaderV2")]
    ],
]

_KEYS, _TYPES = np.int64([1, 2]), {"key_dtype": tf.int64, "value_dtype": FLOAT}
_DENSE = {"value_dtype": FLOAT, "initial_num_buckets": 8}
_USES = {"keys": "int64: n", "default_value": 0.0, "values": "n", "Tkeys": tf.int64, "Tvalues": FLOAT}
_READS = "LookupTableFind LookupTableExport LookupTableSize"
TABLES = [
    *[
        Family(_each(_READS, version), table_handle=_filled(table, fill + version, _KEYS, ROW), **_USES)
        for version, fill, table in [
            ("", "InitializeTable", _made("HashTable", **_TYPES)),
            ("V2", "InitializeTable", _made("HashTableV2", **_TYPES)),
            ("", "LookupTableImport", _made("MutableHashTable", **_TYPES)),
            ("V2", "LookupTableInsert", _made("MutableHashTableV2", **_TYPES)),
            (
                "V2",
                "LookupTableInsert",
                _made("MutableDenseHashTableV2", np.int64(-1), np.int64(-2), **_DENSE),
            ),
            ("V2", "LookupTableInsert", _made("AnonymousMutableHashTable", **_TYPES)),
            (
                "V2",
                "LookupTableInsert",
                _made("AnonymousMutableDenseHashTable", np.int64(-1), np.int64(-2), **_DENSE),
            ),
        ]
    ],
    Case(
        "LookupTableInsert", _made("MutableHashTableOfTensors", value_shape=[2], **_TYPES), "int64: n", "n 2"
    ),
    Case(
        "LookupTableRemoveV2",
        _made("AnonymousMutableHashTableOfTensors", value_shape=[2], **_TYPES),
        "int64: n",
    ),
    Case("AnonymousHashTable", **_TYPES),
]


def _pushed():
    handle = apply("Stack", elem_type=FLOAT)[0]
    with tf.control_dependencies(apply("StackPush", handle, ROW)):
        return apply("RefIdentity", handle)[0]


def _map():
    return apply("TensorMapInsert", apply("EmptyTensorMap")[0], 1, ROW)[0]


_LIST = _made("TensorListFromTensor", ROWS, [2])
CONTAINERS = [
    Family(
        """TensorListPopBack TensorListResize TensorListGather TensorListConcatV2 TensorListConcatLists
        TensorListElementShape TensorListScatter TensorListScatterV2""",
        **dict.fromkeys(("input_handle", "input_a", "input_b"), _LIST),
        element_shape=[2],
        size="size: n",
        indices=[0, 2],
        leading_dims=np.int64([]),
        tensor="2 2",
        num_elements=4,
        element_dtype=FLOAT,
        shape_type=tf.int32,
    ),
    Case("TensorListSplit", "3 c", [-1, -1], np.int64([1, 2])),
    Case("TensorListPushBackBatch", lambda: tf.stack([_LIST(), _LIST()]), "2 2"),
    Family(
        "TensorMapErase TensorMapStackKeys TensorMapHasKey TensorMapSize",
        input_handle=_map,
        key=1,
        key_dtype=tf.int32,
        value_dtype=FLOAT,
    ),
    Case("OptionalHasValue", _made("OptionalFromValue", [ROW])),
    Case("OptionalHasValue", _made("OptionalNone")),
    Case("StackPop", _pushed, elem_type=FLOAT),
]

_ELEMENTS = {"output_types": [FLOAT], "output_shapes": [[2]]}
_SLICES = _made("TensorSliceDataset", [ROWS], output_shapes=[[2]])


def _iterator():
    run_first(
        tf.raw_ops.MakeIterator(
            dataset=_SLICES(),
            iterator=(handle := apply("Iterator", shared_name="", container="", **_ELEMENTS)[0]),
        )
    )
    return handle


ITERATORS = [
    Case("UnwrapDatasetVariant", lambda: apply("WrapDatasetVariant", _SLICES())[0]),
    Case("DatasetFromGraph", lambda: apply("DatasetToGraphV2", _SLICES())[0]),
    Case("SummaryWriter"),
    Family(
        "IteratorGetNextSync IteratorGetDevice ExperimentalIteratorGetDevice SerializeIterator",
        **dict.fromkeys(("iterator", "resource", "resource_handle"), _iterator),
        **_ELEMENTS,
    ),
    Case(
        "IteratorFromStringHandle IteratorFromStringHandleV2",
        lambda: apply("IteratorToStringHandle", _iterator())[0],
    ),
    Family(
        """AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache
        AnonymousSeedGenerator DummyIterationCounter DummyMemoryCache DummySeedGenerator GetOptions
        ThreadPoolHandle DatasetCardinality DatasetToGraph DatasetToGraphV2 WrapDatasetVariant
        ExperimentalDatasetCardinality DatasetFingerprint TensorDataset PrefetchDataset ZipDataset""",
        **dict.fromkeys(("input_dataset", "input_handle"), _SLICES),
        components=(ROW,),
        input_datasets=(_SLICES,),
        buffer_size=1,
        seed=1,
        seed2=2,
        reshuffle=False,
        num_threads=1,
        display_name="pool",
        **_ELEMENTS,
    ),
]

CASES = VARIABLES + QUEUES + STAGES + READERS + TABLES + CONTAINERS + ITERATORS
