"""Valid uses of the ops that share a rule with a better known one, or are seldom met."""

import numpy as np

from tests.oracle.tensorflow_cases import Case, Family, apply
from tests.oracle.tensorflow_cases_data import KEYED, ONE_VALUE, SAMPLED, SEED, SET, SHAPE, SPLITS
from tests.oracle.tensorflow_harness import tf

ELEMENTWISE = [
    Case(
        """Rsqrt Inv Expm1 Log Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Erf Erfc Erfinv
        Ndtri Lgamma Digamma Dawsn Expint FresnelCos FresnelSin Spence BesselI0 BesselI0e BesselI1 BesselI1e
        BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 IsFinite Sigmoid LeakyRelu
        Elu Selu Softplus Softsign PreventGradient GuaranteeConst DeepCopy Copy CopyHost DebugGradientIdentity
        _EagerConst XlaSharding TensorSummary GetSessionHandle""",
        "n c",
    ),
    Family("DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount", input="n c", tensor_name="x:0"),
    Case("Real Imag Angle Conj ComplexAbs", "complex64: n c"),
    Case("LogicalNot", "bool: n c"),
    Case(
        "Add Xlogy Xlog1py Atan2 NextAfter Complex Igamma Igammac IgammaGradA RandomGammaGrad Zeta Polygamma",
        "n 1",
        "c",
    ),
    Case("TruncateMod BitwiseOr", "int32: n 1", [1, 2]),
    Case(
        "Relu6Grad LeakyReluGrad SeluGrad SoftsignGrad SigmoidGrad SqrtGrad ReciprocalGrad InvGrad Cross",
        "n 3",
        "n 3",
    ),
    Case("CheckNumerics CheckNumericsV2", "n c", message=""),
    Case("Bucketize", "n c", boundaries=[0.5]),
    Case("_HostCast", "n c", DstT=tf.int32),
    Case("DataFormatDimMap", "int32: n c"),
    Case("Print", "n c", ("c",), first_n=0),
    Case("PrintV2", b"", end=""),
    Case("Timestamp"),
    Case("DeviceIndex", device_names=["CPU"]),
    Case("HostConst", value=tf.make_tensor_proto([[1, 2]]), dtype=tf.int32),
]

ARRAYS = [
    Case("Empty", SHAPE, dtype=tf.float32, init=True),
    Case("Gather", "n c", "int32: k 2"),
    Case("TensorScatterMin TensorScatterMax ScatterNdNonAliasingAdd", "n c", "int32: k 1", "k c"),
    Case("InplaceUpdate InplaceAdd InplaceSub", "n c", "int32: k", "k c"),
    Case("TensorStridedSliceUpdate", "n c", [0], [1], [1], "1 c"),
    Family(
        """SegmentProd SegmentMin UnsortedSegmentProd UnsortedSegmentMin UnsortedSegmentMax SparseSegmentSqrtN
        SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad
        SparseSegmentSqrtNGrad SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2""",
        **dict.fromkeys(("data", "grad"), "n c"),
        **dict.fromkeys(("indices", "segment_ids"), "int32: n"),
        **dict.fromkeys(("num_segments", "output_dim0", "dense_output_dim0"), "size: k"),
    ),
    Case("ConjugateTranspose", "complex64: n c 2", [2, 0, 1]),
    Case("EuclideanNorm CumulativeLogsumexp", "n c", 1),
    Case("ParallelConcat", ("1 3", "1 3"), shape=[2, 3]),
    Case("_ArrayToList", ("n", "n c"), out_types=[tf.float32] * 2),
    Family("SparseMatMul BatchMatMulV3", a="m k", b="k n", x="m k", y="k n", Tout=tf.float32),
    Case("UpperBound", "n c", "n k"),
    Case("ApproxTopK", "n c+2", k=2),
    Case("IsotonicRegression", "n c"),
    Case("SparseBincount", *SET, "size: k", "0"),
    Case("RaggedBincount", SPLITS, "int32: 3", "size: k", "0"),
    Case("SparseCountSparseOutput", *SET, "0", binary_output=False),
    Case("RaggedCountSparseOutput", SPLITS, "int32: 3", "0", binary_output=False),
]


def _encoded(op, *inputs, **attrs):
    return lambda: apply(op, *inputs, **attrs)[0]


_MATRIX = _encoded("DenseToCSRSparseMatrix", np.eye(2, dtype="f"), np.int64([[0, 0], [1, 1]]))
_RAGGED = _encoded("RaggedTensorToVariant", [SPLITS], np.ones((3, 2), "f"), batched_input=True)
_STORED = ([[0, 0]], [1.0], [2, 3])
_BITMAP = b"BM" + np.int32([58, 0, 54, 40, 1, 1, 24 << 16 | 1, 0, 4, 0, 0, 0, 0, 0]).tobytes()
ENCODED = [
    Case("SparseTensorToCSRSparseMatrix", *ONE_VALUE),
    Family(
        """CSRSparseMatrixToSparseTensor CSRSparseMatrixComponents SparseMatrixTranspose
        SparseMatrixSparseMatMul SparseMatrixSparseCholesky""",
        **dict.fromkeys(("sparse_matrix", "csr_sparse_matrix", "input", "a", "b"), _MATRIX),
        index=0,
        permutation=[0, 1],
        type=tf.float32,
    ),
    Case("DeserializeManySparse", _encoded("SerializeManySparse", *_STORED), dtype=tf.float32),
    Case(
        "TakeManySparseFromTensorsMap",
        _encoded("AddManySparseToTensorsMap", *_STORED, shared_name="m"),
        dtype=tf.float32,
        shared_name="m",
    ),
    Case("RaggedTensorFromVariant", _RAGGED, input_ragged_rank=0, output_ragged_rank=1, Tvalues=tf.float32),
    Case("RaggedTensorToVariantGradient", _RAGGED, SPLITS, [3, 2], Tvalues=tf.float32),
    Case(
        "SparseCross",
        (),
        (),
        (),
        ("string: m 2",),
        hashed_output=True,
        num_buckets=5,
        hash_key=1,
        out_type=tf.int64,
        internal_type=tf.string,
    ),
    Case(
        "RaggedCross",
        *[()] * 5,
        ("string: m 2",),
        input_order="D",
        hashed_output=True,
        num_buckets=5,
        hash_key=1,
        out_values_type=tf.int64,
        out_row_splits_type=tf.int64,
    ),
    Case("ParseTensor", _encoded("SerializeTensor", [1.0]), out_type=tf.float32),
    Case(
        "ParseSequenceExample",
        [b"", b""],
        [b"", b""],
        (np.float32([0, 0]),),
        feature_list_dense_missing_assumed_empty=[],
        context_sparse_keys=[],
        context_dense_keys=["a"],
        feature_list_sparse_keys=[],
        feature_list_dense_keys=[],
        Ncontext_dense=1,
        context_dense_shapes=[[2]],
    ),
    Case("DecodeJSONExample", [[b"{}"] * 3] * 2),
    Case(
        "EncodeProto",
        np.int32([[1], [1]]),
        ([[True], [True]],),
        field_names=["unknown_rank"],
        message_type="tensorflow.TensorShapeProto",
    ),
    Case("DecodeBase64", [[b"YQ"] * 3] * 2),
    Case("DecodeBmp", _BITMAP),
    Family(
        "StaticRegexReplace StaticRegexFullMatch StringToHashBucketStrong UnicodeTranscode",
        input="string: n c",
        pattern="0",
        rewrite="1",
        num_buckets=3,
        key=SEED,
        input_encoding="UTF-8",
        output_encoding="UTF-8",
    ),
    Case("_TensorToHashBucketFast", "int32: n c", num_buckets=3),
    Case("ShardedFilespec", b"a", 2),
    Case("ReadFile MatchingFiles", __file__.encode()),
    Case("TensorSummaryV2", b"tag", "n", b""),
    Case("MergeSummary", (_encoded("ScalarSummary", b"tag", 1.0),)),
]


def _generator():
    return tf.Variable(np.int64([1, 2, 3])).handle


def _quantized(dtype, *shape):
    return lambda: tf.bitcast(tf.ones(shape, dtype.name[1:]), dtype)


_QUANTIZED = {"quantization_min_val": -128, "quantization_max_val": 127}
NUMERIC = [
    Case("StatelessRandomUniformFullIntV2", SHAPE, *KEYED),
    Case("StatefulUniformFullInt", _generator, 1, SHAPE),
    Case("StatefulRandomBinomial", _generator, 1, SHAPE, 5.0, 0.5),
    Case(
        "QuantizedBatchNormWithGlobalNormalization",
        _quantized(tf.quint8, 1, 2, 2, 3),
        0.0,
        1.0,
        *(_quantized(tf.quint8, 3), 0.0, 1.0) * 4,
        out_type=tf.qint32,
        variance_epsilon=0.1,
        scale_after_normalization=True,
    ),
    Case("RngSkip", _generator, 1, 1),
    Case("StochasticCastToInt", "n c", *KEYED, Tout=tf.int32),
    Case("ThreadUnsafeUnigramCandidateSampler", "int64: n 2", range_max=9, **SAMPLED),
    Case("FixedUnigramCandidateSampler", "int64: n 2", range_max=4, unigrams=[1.0] * 4, **SAMPLED),
    Case(
        "FractionalMaxPoolGrad",
        np.ones((1, 4, 4, 3), "f"),
        np.ones((1, 2, 2, 3), "f"),
        "1 2 2 3",
        [0, 2, 4],
        [0, 2, 4],
    ),
    Case(
        "UniformQuantizedClipByValue",
        _quantized(tf.qint32, 2, 2),
        *[_quantized(tf.qint32)] * 2,
        1.0,
        0,
        **_QUANTIZED,
    ),
    Case(
        "UniformRequantize",
        _quantized(tf.qint32, 2, 2),
        1.0,
        0,
        1.0,
        0,
        Tout=tf.qint8,
        **{f"{side}_{name}": limit for side in ("input", "output") for name, limit in _QUANTIZED.items()},
    ),
    *[
        Case(
            op,
            *[_quantized(dtype, 2, 2)] * 2,
            *(1.0, 0) * 3,
            **more,
            **{
                f"{side}_{name}": limit
                for side in ("lhs", "rhs", "output")
                for name, limit in _QUANTIZED.items()
            },
        )
        for op, dtype, more in [
            ("UniformQuantizedAdd", tf.qint32, {}),
            ("UniformQuantizedDot", tf.qint8, {"Tout": tf.qint32}),
        ]
    ],
]

CASES = ELEMENTWISE + ARRAYS + ENCODED + NUMERIC
