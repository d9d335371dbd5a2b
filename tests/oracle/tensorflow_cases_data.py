"""Valid uses of the random, sparse, ragged, parsing and string ops, for any positive sizes."""

import numpy as np

from tests.oracle.tensorflow_cases import Case
from tests.oracle.tensorflow_harness import tf

SHAPE, SEED = "shape: n 2*m", [1, 2]
KEYED = (np.uint64([1]), np.uint64([1, 2]), 1)
SAMPLED = {"num_true": 2, "num_sampled": 3, "unique": True}


def _generator():
    return tf.Variable(np.int64([1, 2, 3])).handle


SAMPLING = [
    Case("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform", _generator, 1, SHAPE),
    Case("StatefulUniformInt", _generator, 1, SHAPE, 0, 5),
    Case("RngReadAndSkip", _generator, 1, 1),
    Case("RandomUniform RandomStandardNormal TruncatedNormal", SHAPE, dtype=tf.float32),
    Case("RandomUniformInt", SHAPE, 0, 5),
    Case("NonDeterministicInts", SHAPE),
    Case("ParameterizedTruncatedNormal", SHAPE, 0.0, 1.0, -1.0, 1.0),
    Case(
        "StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformFullInt",
        SHAPE,
        SEED,
    ),
    Case("StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2", SHAPE, *KEYED),
    Case("StatelessRandomUniformInt", SHAPE, SEED, 0, 5),
    Case("StatelessRandomUniformIntV2", SHAPE, *KEYED, 0, 5),
    Case("StatelessParameterizedTruncatedNormal", SHAPE, SEED, 0.0, 1.0, -1.0, 1.0),
    Case("StatelessRandomBinomial", SHAPE, SEED, 5.0, 0.5),
    Case("StatelessRandomPoisson", SHAPE, SEED, "2*m", dtype=tf.int32),
    Case("StatelessRandomGammaV2", SHAPE, SEED, "2*m"),
    Case("StatelessRandomGammaV3", SHAPE, *KEYED, "2*m"),
    Case("RandomGamma RandomPoissonV2", SHAPE, "k 2"),
    Case("Multinomial", "n c", "size: k"),
    Case("StatelessMultinomial", "n c", 4, SEED),
    Case("RandomShuffle", "n c"),
    Case("StatelessShuffle", "n c", *KEYED),
    Case("SobolSample", "size: n", "size: k", 0),
    Case("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", SEED),
    Case("StatelessRandomGetAlg"),
    Case("AllCandidateSampler", "int64: n 2", **SAMPLED),
    Case(
        "UniformCandidateSampler LogUniformCandidateSampler LearnedUnigramCandidateSampler",
        "int64: n 2",
        range_max=9,
        **SAMPLED,
    ),
    Case("ComputeAccidentalHits", "int64: n 2", "int64: k", num_true=2, open=range(3)),
]

MATRIX = ("int64: k 2", "k", "shape64: m n")
ONE_VALUE = ([[0, 0]], [1.0], "shape64: m n")
SET = ([[0, 0]], [1], "shape64: m n")
_CROSSED = ((ONE_VALUE[0],), ([b"a"],), (ONE_VALUE[2],), ("string: m 2",))
SPARSE = [
    Case("SparseToDense", "int64: k 2", "shape64: m n", "k", 0.0, validate_indices=False),
    Case("SparseReduceSum SparseReduceMax", *MATRIX, [-1]),
    Case("SparseReduceSum", *MATRIX, [0], keep_dims=True),
    Case("SparseReduceSum", *MATRIX, [0, 1]),
    Case("SparseReduceSumSparse SparseReduceMaxSparse", *MATRIX, [1], open=[0, 1]),
    Case("SparseReshape", "int64: k 2", "shape64: m 2*n", [-1, 2, 1]),
    Case("SparseReorder SparseSoftmax SerializeSparse", *MATRIX),
    Case("AddSparseToTensorsMap AddManySparseToTensorsMap SerializeManySparse", *ONE_VALUE),
    Case("SparseConcat", *zip(MATRIX, ("int64: j 2", "j", "shape64: m 3")), concat_dim=-1),
    Case("SparseSplit", 1, *MATRIX[:2], "shape64: m n+2", num_split=3, open=range(6)),
    Case("SparseSlice", *MATRIX, [0, 2], [1, 2], open=[0, 1]),
    Case("SparseSliceGrad", [1.0], [[0, 0]], [0, 0], [[0, 0]]),
    Case("SparseAdd", *MATRIX, *ONE_VALUE, 0.0, open=[0, 1]),
    Case("SparseAddGrad", "k", "int64: k 2", "int64: j 2", "int64: k 2"),
    Case("SparseSparseMaximum SparseSparseMinimum", *MATRIX, *ONE_VALUE, open=[0, 1]),
    Case("SparseTensorDenseAdd SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", *MATRIX, "m n"),
    Case("SparseTensorDenseMatMul", *MATRIX, "n c"),
    Case("SparseTensorDenseMatMul", *MATRIX, "c m", adjoint_a=True, adjoint_b=True),
    Case("SparseFillEmptyRows", *MATRIX, 0.0, open=[0, 1]),
    Case("SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad", "int64: k", "j"),
    Case("SparseCrossV2", *_CROSSED, b"x", open=[0, 1]),
    Case("SparseCrossHashed", (), (), (), ("string: m 2",), 5, False, SEED, open=[0, 1]),
    Case("DenseToDenseSetOperation", "int32: m a", "int32: m b", set_operation="union", open=[0, 1]),
    Case("DenseToSparseSetOperation", "int32: m a", *SET, set_operation="a-b", open=[0, 1]),
    Case("SparseToSparseSetOperation", *SET, *SET, set_operation="intersection", open=[0, 1]),
    Case("SetSize", *SET),
    Case("EditDistance", *SET, *SET[:2], "shape64: k 2"),
    Case("DenseCountSparseOutput", "int32: m n", "0", binary_output=False, open=range(3)),
    Case(
        "DeserializeSparse", lambda: tf.io.serialize_sparse(tf.sparse.eye(2)), dtype=tf.float32, open=range(3)
    ),
]

SPLITS = np.int64([0, 1, 3])
_PARTITIONED = ("3 c", 0.0, (SPLITS,))
RAGGED = [
    Case("RaggedRange", "int32: n", 3, 1, open=[1]),
    Case("RaggedRange", 0, 3, 1, open=[1]),
    Case("RaggedGather", (SPLITS,), "3 c", "int32: m n", OUTPUT_RAGGED_RANK=2, open=[2]),
    Case("RaggedTensorToSparse", (SPLITS,), "3 c"),
    Case("RaggedTensorToTensor", -1, *_PARTITIONED, row_partition_types=["ROW_SPLITS"], open=[0]),
    Case("RaggedTensorToTensor", [-1, 4, -1], *_PARTITIONED, row_partition_types=["ROW_SPLITS"]),
    Case(
        "RaggedTensorToTensor",
        [-1, 4],
        "k",
        0.0,
        ("size64: n", "int64: k"),
        row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS"],
    ),
    Case("RaggedTensorToVariant", (SPLITS,), "3 c", batched_input=True),
    Case("RaggedTensorToVariant", (SPLITS,), "3 c", batched_input=False),
    Case("RaggedTensorToVariant", (), "n c", batched_input=True),
    Case("RaggedFillEmptyRows", "int64: k", "k", "size64: n", 0.0, open=[0, 1]),
]

STRINGS = [
    Case("AsString SerializeTensor", "n c"),
    Case("StringToNumber StringLength StringLower StringUpper StringStrip EncodeBase64", "string: n c"),
    Case("StringToHashBucket StringToHashBucketFast", "string: n c", num_buckets=3),
    Case("RegexReplace", "string: n c", b"0", b"1"),
    Case("RegexFullMatch", "string: n c", b"0"),
    Case("StringJoin", ("string:", "string: n c", "string: n c")),
    Case("ReduceJoin", "string: n c", [-1]),
    Case("ReduceJoin", "string: n c", 0, keep_dims=True),
    Case("StringSplit StringSplitV2", "string: n", b" ", open=[0, 1]),
    Case("Substr", "string: n c", 0, 1),
    Case("Substr", "string: n 1", "int32: c", "int32: c"),
    Case("UnicodeDecode UnicodeDecodeWithOffsets", "string: n c", input_encoding="UTF-8", open=[1, 2]),
    Case("UnicodeEncode", [65, 66, 67], SPLITS, output_encoding="UTF-8"),
    Case("UnicodeScript", "int32: n c"),
    Case(
        "StringNGrams",
        "string: 3",
        SPLITS,
        separator=" ",
        ngram_widths=[2],
        left_pad="",
        right_pad="",
        pad_width=0,
        preserve_short_sequences=False,
        open=[0],
    ),
    Case("Fingerprint", "n c", b"farmhash64"),
    Case("UnsortedSegmentJoin", "string: n c", "int32: n", "size: k"),
    Case("StringFormat", ("n c",)),
    Case("ShardedFilename", b"a", 0, 1),
    Case("ScalarSummary HistogramSummary", b"tag", ""),
    Case("ImageSummary", b"tag", "n h w 3"),
    Case("AudioSummaryV2", b"tag", "n t", 8000.0),
]


def _blank(count):
    """Examples with no feature."""
    return np.array([b""] * count, object)


_FEATURES = {"sparse_types": [tf.int64], "dense_shapes": [[2], [None, 3]]}
_DEFAULTS = (np.float32([0, 0]), np.float32(0))
_RAGGED = {"ragged_value_types": [tf.int64], "ragged_split_types": [tf.int64]}
_SEQUENCES = {
    "context_sparse_types": [tf.int64],
    "context_dense_shapes": [[2]],
    "feature_list_sparse_types": [tf.int64],
    "feature_list_dense_types": [tf.float32],
    "feature_list_dense_shapes": [[3]],
}
_SEQUENCES_V2 = {
    **_SEQUENCES,
    **{f"{part}_{name}": types for part in ("context", "feature_list") for name, types in _RAGGED.items()},
    **dict.fromkeys(("Ncontext_sparse", "Nfeature_list_sparse", "Nfeature_list_dense"), 1),
}
_SEQUENCE_KEYS = (_blank(0), [b"a"], [b"b"], [b"c"], [b"d"], [b"e"], [b"f"], [True], _DEFAULTS[:1])
PARSING = [
    Case("ParseExample", _blank(3), _blank(0), (b"s",), (b"a", b"b"), _DEFAULTS, **_FEATURES, open=[0, 1, 4]),
    *[
        Case(
            "ParseExampleV2",
            serialized,
            _blank(0),
            [b"s"],
            [b"a", b"b"],
            [b"r"],
            _DEFAULTS,
            num_sparse=1,
            **_FEATURES,
            **_RAGGED,
            open=[0, 1, 4, 5, *splits],
        )
        for serialized, splits in [(_blank(3), []), (b"", [6])]
    ],
    Case(
        "ParseSingleExample",
        b"",
        _DEFAULTS,
        num_sparse=1,
        sparse_keys=["s"],
        dense_keys=["a", "b"],
        **_FEATURES,
        open=[0, 1, 4],
    ),
    Case(
        "ParseSingleSequenceExample",
        b"",
        [b"d"],
        (b"a",),
        (b"b",),
        (b"c",),
        (b"d",),
        _DEFAULTS[:1],
        b"",
        **_SEQUENCES,
        open=[0, 1, 4, 5, 7],
    ),
    *[
        Case(
            "ParseSequenceExampleV2",
            serialized,
            *_SEQUENCE_KEYS,
            **_SEQUENCES_V2,
            open=[0, 1, 4, 6, 7, 9, 11, 13, *splits],
        )
        for serialized, splits in [(_blank(3), []), (b"", [5, 12])]
    ],
    Case("DecodeCSV", "string: n c", ([0.0],)),
    Case("DecodeRaw", "string: n c", out_type=tf.uint8, open=[0]),
    Case("DecodePaddedRaw", "string: n c", 8, out_type=tf.int16),
    Case("DecodeCompressed", "string: n c"),
    Case(
        "DecodeProtoV2",
        _blank(2),
        message_type="tensorflow.TensorShapeProto",
        field_names=["unknown_rank"],
        output_types=[tf.bool],
        open=[1],
    ),
]

RUNTIME = [
    Case("_FusedMatMul", "m k", "n k", ("n",), transpose_b=True, fused_ops=["BiasAdd"]),
    Case("_UnaryOpsComposition", "n c", op_names=["Relu", "Tanh"]),
    Case("_ListToArray", ("n", "n c"), T=tf.float32, N=2),
]

CASES = RUNTIME + SAMPLING + SPARSE + RAGGED + STRINGS + PARSING
