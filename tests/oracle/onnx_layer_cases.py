"""Layers with each of their side inputs, in the notation of `onnx_ops_listed`."""

import numpy as np

from tests.oracle.onnx_ops_classical import stump
from tests.oracle.onnx_ops_listed import BATCH, BYTES, IMAGE, ROWS, STUMP, TOKENS, X, each, i32, ones


def codes(*shape):
    return ones(*shape, dtype="uint8")


ONE, CODE = ones(), codes()
SCALE = (ONE, CODE)
IDS, BYTE_ROWS, BYTE_TOKENS = ("n", "m", "int32"), (*ROWS, "uint8"), (*TOKENS, "uint8")
HEADS, PAST = ("n", 2, "m", 4), ("n", 2, "h", 4)
EMBEDDINGS = [ones(9, 4), ones(5, 4), ones(9, 4), ones(4), ones(4)]

NORMS = [
    *each("LRN", IMAGE, size=3),
    *each("LpNormalization", TOKENS, axis=1),
    *each("MeanVarianceNormalization", IMAGE),
    *each("MeanVarianceNormalization", TOKENS, axes=[1]),
    *each("GroupNormalization", ("n", 6, "h"), ones(6), ones(6), num_groups=2),
    *each("Dropout", X, np.float32(0.5), np.bool_(True), outputs=2),
    *each("Dropout", X, np.float32(0.5)),
    *each("BatchNormalization", IMAGE, *[ones(2)] * 4),
    *each("BatchNormalization", X[:1], *[ones(1)] * 4),
    *each("BatchNormalization", ROWS, *[ones(4)] * 4, training_mode=1, outputs=3),
    *each("BatchNormalization", ("n", 2, 3), *[ones(2, 3)] * 4, spatial=0, opset=7),
    *each("InstanceNormalization", ("n", 2, "h"), ones(2), ones(2)),
    *each("LayerNormalization", TOKENS, ones(4), ones(4), outputs=3),
    *each("LayerNormalization", TOKENS, ("m", 4), TOKENS, axis=1),
    *each("RMSNormalization SimplifiedLayerNormalization", TOKENS, ("m", 4), axis=-2),
    *each("ms.SkipLayerNormalization", TOKENS, TOKENS, *[ones(4)] * 3, outputs=4),
    *each("ms.SkipLayerNormalization", ROWS, ROWS, ones(4)),
    *each("ms.SkipSimplifiedLayerNormalization", TOKENS, ("m", 4), ones(4), ones(4)),
    *each("ms.EmbedLayerNormalization", IDS, IDS, *EMBEDDINGS, IDS, outputs=2),
    *each(
        "ms.QEmbedLayerNormalization",
        *[IDS, IDS, *[table.astype("uint8") for table in EMBEDDINGS], IDS, *[ONE] * 5, *[CODE] * 5],
        outputs=2,
    ),
]
QUANTIZED = [
    *each("QuantizeLinear ms.QuantizeLinear", X, *SCALE, opset=21),
    *each("QuantizeLinear ms.QuantizeLinear", TOKENS, ones(4), codes(4), axis=2, opset=21),
    *each("QuantizeLinear", X, *SCALE, opset=10),
    *each("QuantizeLinear", ("n", 5), ("n", 3), ("n", 3, "uint8"), block_size=2, opset=21),
    *each("DequantizeLinear ms.DequantizeLinear", BYTE_ROWS, ones(4), codes(4), opset=21),
    *each("DequantizeLinear", (5, "n", "uint8"), (3, "n"), axis=0, block_size=2, opset=21),
    *each("DynamicQuantizeLinear", X, outputs=3),
    *each("MatMulInteger", BYTE_TOKENS, codes(4, 3), CODE, codes(3)),
    *each("MatMulInteger", BYTE_TOKENS, ("n", 4, 3, "uint8"), CODE, ("n", 1, 3, "uint8")),
    *each("QLinearMatMul", BYTE_TOKENS, *SCALE, codes(4, 3), ones(3), codes(3), *SCALE),
    *each("QLinearMatMul", BYTE_ROWS, *SCALE, codes(2, 4, 3), *SCALE, *SCALE),
    *each("ms.DynamicQuantizeMatMul", TOKENS, codes(4, 3), ones(3), codes(3), ones(3)),
    *each("ms.MatMulIntegerToFloat", BYTE_TOKENS, codes(4, 3), ONE, ones(3), CODE, codes(3), ones(3)),
    *each("ms.MatMulInteger16", ("n", 4, "int16"), (4, "m", "int16")),
    *each("ms.QGemm", BYTE_ROWS, *SCALE, codes(4, 3), ones(3), codes(3), i32(0, 0, 0), *SCALE),
    *each("ms.QGemm", BYTE_ROWS, *SCALE, codes(3, 4), *SCALE, transB=1),
    *each("ms.QLinearAdd ms.QLinearMul", BYTES, *SCALE, ("m", "uint8"), *SCALE, *SCALE),
    *each("ms.QLinearSigmoid ms.QLinearLeakyRelu", BYTES, *SCALE, *SCALE),
    *each("ms.QLinearSoftmax", BYTE_ROWS, *SCALE, *SCALE, opset_attribute=13, axis=1),
    *each("ms.QLinearWhere", ("m", "bool"), BYTES, *SCALE, BYTES, *SCALE, *SCALE),
    *each("ms.QLinearConcat", *SCALE, BYTES, *SCALE, BYTE_ROWS, *SCALE, axis=1),
]
BLOCKS = {"K": 40, "N": 5, "block_size": 16}
PACKED = [
    *each("ms.MatMulNBits", ("n", 40), codes(5, 3, 8), ones(5, 3), codes(5, 2), **BLOCKS),
    *each("ms.MatMulNBits", ("n", 40), codes(5, 3, 8), ones(15), ones(15), i32(*[2] * 40), **BLOCKS),
    *each("ms.MatMulNBits", ("n", "m", 40), codes(5, 3, 16), ones(15), codes(15), bits=8, **BLOCKS),
    *each("ms.MatMulNBits", ("n", 40), codes(5, 3, 4), ones(5, 3), codes(5, 1), bits=2, **BLOCKS),
    *each("ms.MatMulBnb4", ("n", 40), codes(100), ones(13), quant_type=1, **BLOCKS),
    *each("ms.GatherBlockQuantized", codes(5, 24), BATCH, ones(5, 3), codes(5, 2), block_size=16),
    *each("ms.GatherBlockQuantized", codes(5, 24), [4], ones(5, 2), codes(5, 2), block_size=16, bits=8),
]
STATE, BOTH_STATES = (1, "m", 2), (2, "m", 2)
RECURRENT = [
    *each("RNN", TOKENS, ones(1, 2, 4), ones(1, 2, 2), ones(1, 4), ("m", "int32"), STATE, hidden_size=2),
    *each("GRU", ("n", 2, 4), ones(1, 9, 4), ones(1, 9, 3), ones(1, 18), i32(1, 1), hidden_size=3, outputs=2),
    *each(
        "LSTM",
        *[TOKENS, ones(2, 8, 4), ones(2, 8, 2), ones(2, 16), None, BOTH_STATES, BOTH_STATES, ones(2, 6)],
        hidden_size=2,
        direction="bidirectional",
        outputs=3,
    ),
    *each(
        "ms.DynamicQuantizeLSTM",
        *[TOKENS, codes(1, 4, 8), codes(1, 2, 8), ones(1, 16), ("m", "int32"), STATE, STATE, ones(1, 6)],
        *[ones(1), codes(1), ones(1, 8), codes(1, 8)],
        hidden_size=2,
        outputs=3,
    ),
]
LOSSES = [
    *each("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", ("n", 4, "m"), BATCH, ones(4)),
    *each("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", (2, 4), [3, 0], reduction="none"),
    *each("NegativeLogLikelihoodLoss", (2, 4), [-9, 3], ones(4), ignore_index=-9),
]
LABELS = {"classlabels_ints": [0, 1, 2], "outputs": 2}
SUPPORT = {"support_vectors": [0.5] * 12, "kernel_params": [0.1, 0.0, 3.0], "kernel_type": "RBF"}
CLASSICAL = [
    *each("ml.Binarizer", X),
    *each("ml.Normalizer", X, norm="L1"),
    *each("ml.Imputer", ROWS, imputed_value_floats=[0.0] * 4),
    *each("ml.Scaler", ROWS, scale=[2.0] * 4, offset=[1.0] * 4),
    *each("ml.Scaler", X, scale=[2.0], offset=[1.0]),
    *each("ml.OneHotEncoder", BATCH, cats_int64s=[0, 1, 2]),
    *each("ml.LabelEncoder", BATCH, keys_int64s=[0, 1], values_floats=[1.0, 2.0]),
    *each("ml.CategoryMapper", BATCH, cats_int64s=[0, 1], cats_strings=["a", "b"]),
    *each("ml.ZipMap", ("n", 2), classlabels_int64s=[3, 4]),
    *each("ml.ArrayFeatureExtractor", ROWS, [3, 0]),
    *each("ml.FeatureVectorizer", X, ROWS, inputdimensions=[2, 3]),
    *each("ml.LinearRegressor", ROWS, targets=2, coefficients=[0.5] * 8, intercepts=[0.0] * 2),
    *each("ml.LinearClassifier", ROWS, coefficients=[0.5] * 12, intercepts=[0.0] * 3, **LABELS),
    *each("ml.SVMRegressor", ROWS, coefficients=[0.5] * 4, rho=[0.0], kernel_params=[0.1, 0.0, 3.0]),
    *each("ml.SVMRegressor", ROWS, coefficients=[0.5] * 3, rho=[0.0], n_supports=3, **SUPPORT),
    *each(
        "ml.SVMClassifier", ROWS, coefficients=[0.5] * 12, rho=[0.0], kernel_params=[0.1, 0.0, 3.0], **LABELS
    ),
    *each(
        "ml.SVMClassifier",
        ROWS,
        **{"coefficients": [0.5] * 6, "rho": [0.0] * 3, "vectors_per_class": [1] * 3, **SUPPORT, **LABELS},
        **dict.fromkeys(["prob_a", "prob_b"], (0.5,) * 3),
    ),
    *each(
        "ml.TreeEnsembleRegressor", ROWS, n_targets=2, **stump("target", 2) | {"nodes_featureids": [3, 7, 0]}
    ),
    *each("ml.TreeEnsembleClassifier", ROWS, classlabels_int64s=[0, 1], outputs=2, **stump("class", 2)),
    *each("ml.TreeEnsemble", ROWS, n_targets=2, opset=5, **STUMP | {"nodes_featureids": [3]}),
]
TABLES = [ones(9, 2)] * 2
ROTARY = [
    *each("RotaryEmbedding", HEADS, *TABLES, BATCH),
    *each("RotaryEmbedding", (1, 2, 12), *TABLES, [[0, 8]], num_heads=2, rotary_embedding_dim=4),
    *each("RotaryEmbedding", HEADS, *[("n", "m", 2)] * 2, num_heads=2),
    *each("RotaryEmbedding", ("n", "m", 12), *[("n", "m", 2)] * 2, num_heads=2, rotary_embedding_dim=4),
    *each("ms.RotaryEmbedding", HEADS, BATCH, *TABLES),
    *each("ms.RotaryEmbedding", ("n", "m", 8), [5], *TABLES),
    *each("ms.RotaryEmbedding", ("n", "m", 8), BATCH, *TABLES, num_heads=2),
    *each("ms.RotaryEmbedding", (1, 2, 12), [[0, 8]], *TABLES, num_heads=2, rotary_embedding_dim=4),
    *each("ms.MRotaryEmbedding", ("n", 2, "m", 6), (3, *BATCH), *[ones(9, 3)] * 2, mrope_section=[1, 1, 1]),
]
PROJECTION = [TOKENS, ones(4, 12), ones(12)]
QUERIES, KEYS = ("n", "m", 8), ("n", "w", 8)
GROUPS, CACHE = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}, ("n", 2, 5, 16)
SHARED = {"q_num_heads": 4, "kv_num_heads": 2}
ATTENTION = [
    *[
        case
        for opset in (24, 25)
        for case in [
            *each("Attention", ("n", 4, "m", 4), *[PAST] * 2, ("n", 1, "m", "h"), opset=opset),
            *each("Attention", HEADS, *[PAST] * 2, None, *[("n", 2, "w", 4)] * 2, outputs=4, opset=opset),
            *each("Attention", QUERIES, ("n", 3, 4), ("n", 3, 6), ("m", 3), opset=opset, **SHARED),
            *each("Attention", (2, 2, "m", 4), *[(2, 1, 3, 4)] * 2, None, None, None, [3, 1], opset=opset),
        ]
    ],
    *each("Attention", HEADS, *[PAST] * 2, ("m", "h", "bool"), is_causal=1, left_window_size=2, opset=25),
    *[
        case
        for mask in [("n",), ("n", "m"), ("n", "m", "m")]
        for case in each("ms.Attention", *PROJECTION, (*mask, "int32"), None, (1, 2, "m", "m"), num_heads=2)
    ],
    *each("ms.Attention", *PROJECTION, None, (2, "n", 2, "h", 2), num_heads=2, outputs=2),
    *each("ms.Attention", TOKENS, ones(4, 14), ones(14), num_heads=2, qkv_hidden_sizes=[4, 4, 6]),
    *each(
        "ms.QAttention",
        *[BYTE_TOKENS, codes(4, 12), ones(12), ONE, ones(12), None, CODE, codes(12), (2, "n", 2, "h", 2)],
        num_heads=2,
        outputs=2,
    ),
    *[
        case
        for mask in [("n",), ("n", "w"), ("n", "m", "w")]
        for case in each(
            "ms.MultiHeadAttention",
            *[QUERIES, KEYS, ("n", "w", 6), ones(22), (*mask, "int32"), ("n", 1, "m", "w")],
            num_heads=2,
        )
    ],
    *each("ms.MultiHeadAttention", QUERIES, PAST, PAST, ones(24), num_heads=2),
    *each(
        "ms.MultiHeadAttention",
        *[QUERIES, *[("n", 2, 8)] * 2, None, ("n", 5, "int32"), (1, 2, "m", 5), *[("n", 2, 3, 4)] * 2],
        num_heads=2,
        outputs=3,
    ),
]
GROUPED = [
    *each("ms.GroupQueryAttention", (2, 3, 32), *[(2, 3, 16)] * 2, None, None, i32(2, 0), i32(3), **GROUPS),
    *each(
        "ms.GroupQueryAttention",
        *[(1, 3, 64), *[(1, 3, 32)] * 2, *[(1, 2, 5, 16)] * 2, i32(7), i32(8), *[ones(8, 8)] * 2],
        *[None, (1, 4, 3, 8), ones(4)],
        do_rotary=1,
        **GROUPS,
    ),
    *each(
        "ms.GroupQueryAttention",
        *[(2, 1, 128), None, None, *[(2, 2, 5, 16)] * 2, i32(3, 2), i32(4), *[ones(6, 8)] * 2, [[5], [0]]],
        do_rotary=1,
        **GROUPS,
    ),
    *each(
        "ms.GroupQueryAttention", (1, 2, 32), *[(1, 0, 16)] * 2, *[(1, 2, 5, 8)] * 2, i32(4), i32(5), **GROUPS
    ),
    *each(
        "ms.LinearAttention",
        *[QUERIES, TOKENS, ("n", "m", 6), ("n", 2, 2, 3), TOKENS, ("n", "m", 2)],
        outputs=2,
        **SHARED,
    ),
]
FUSED = [
    *each("ms.Gelu ms.QuickGelu ms.SampleOp", X),
    *each("ms.BiasGelu ms.FastGelu", TOKENS, ones(4)),
    *each("ms.FusedGemm", ROWS, ones(4, 3), ones(3), activation="Relu"),
    *each("ms.FusedMatMul", TOKENS, ("n", 3, 4), transB=1),
    *each("ms.FusedMatMul", TOKENS, (4, "m", 3), transBatchA=1, transBatchB=1),
    *each("ms.TransposeMatMul", X, ("n", 2), transA=1),
    *each("ms.CDist", ROWS, ("m", 4), metric="euclidean"),
    *each("ms.Inverse", ("n", 1, 1)),
    *each("ms.Trilu", X, 1),
    *each("ms.ExpandDims", X, np.int32(1)),
    *each("ms.GatherND", TOKENS, [[0, 0, 3]]),
    *each("ms.MurmurHash3", IDS),
    *each("ms.UnfoldTensor", ROWS, size=3),
    *each("ms.Unique", ("n",), outputs=3),
    *each("ms.NGramRepeatBlock", BATCH, ROWS, ngram_size=2),
    *each("ms.ScaledSiLU", X, ONE),
    *each("ms.GatedAdd", TOKENS, TOKENS, ("n", "m", 1)),
    *each("ms.GatedRMSNorm", TOKENS, ones(2), TOKENS),
    *each("ms.BranchwiseRMSNorm", ("n", 2, 4), ones(2, 4)),
    *each("ms.LinearAttentionGate", TOKENS, ones(4), ones(4), TOKENS, outputs=2),
    *each("ms.EngramGate", *[("n", "m", 2, 4)] * 2, TOKENS, *[ones(2, 4)] * 3, outputs=2),
    *each("ms.HyperConnectionPreMix", TOKENS, X),
    *each("ms.HyperConnectionPreMix", ROWS, ("n", 2), num_branches=2),
]
EXPERTS = [
    *each(
        "ms.QMoE",
        *[ROWS, ("n", 2), codes(2, 8, 4), ones(2, 8), ones(2, 8), codes(2, 4, 4), ones(2, 4), ones(2, 4)],
        k=1,
        expert_weight_bits=8,
        activation_type="swiglu",
        swiglu_fusion=1,
    ),
    *each(
        "ms.MoE",
        *[ROWS, ("n", 2), ones(2, 3, 4), ones(2, 3), ones(2, 4, 3), ones(2, 4)],
        k=2,
        activation_type="relu",
    ),
]
CASES = (
    NORMS
    + QUANTIZED
    + PACKED
    + RECURRENT
    + LOSSES
    + CLASSICAL
    + ROTARY
    + ATTENTION
    + GROUPED
    + FUSED
    + EXPERTS
)

NEEDING_SHAPES = [
    (
        *each(
            "ms.EmbedLayerNormalization", i32([8, 0]), i32([8, 0]), *EMBEDDINGS, None, i32([4, 0]), outputs=3
        ),
        [(0, i32([9, 0])), (1, i32([0])), (5, ones(3)), (8, i32([5, 0]))],
    ),
    (
        *each("ms.MatMulNBits", ones(2, 40), codes(5, 3, 8), ones(5, 3), None, None, ones(5), **BLOCKS),
        [(5, ones(4)), (5, ones(1, 5))],
    ),
    (
        *each(
            "LinearAttention",
            *[ones(2, 3, 8), ones(2, 3, 4), ones(2, 3, 6), None, ones(2, 3, 4), ones(2, 3, 2)],
            opset=27,
            outputs=2,
            **SHARED,
        ),
        [(2, ones(2, 4, 6)), (4, ones(2, 3, 6)), (5, ones(1, 3, 1))],
    ),
]
"""Cases that onnxruntime runs only if it is told the shapes, each with operands that it then refuses."""
