"""One node each for the ops that need no generator of their own.

A case is an op, its operands and its attributes. A tuple is a graph input's shape, with the dtype last if it
is not float32. An op is standard unless its name starts with a key of `DOMAINS` and a dot.
"""

import numpy as np

from tests.oracle.onnx_generators import Generators
from tests.oracle.onnx_harness import MICROSOFT, ML, NCHWC, Subgraph, onnx

generators = Generators()

DOMAINS = {"": "", "ms": MICROSOFT, "ml": ML, "nchwc": NCHWC}
_DTYPES = ("bool", "int16", "int32", "int64", "uint8", "string")


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def each(ops, *operands, **attributes):
    return [(op, operands, attributes) for op in ops.split()]


def i32(*numbers):
    return np.array(numbers, "int32")


X, ROWS, TOKENS, IMAGE, BLOCKED = ("n", "m"), ("n", 4), ("n", "m", 4), ("n", 2, "h", "w"), ("n", 16, "h", "w")
BYTES, SCALE, NO_OFFSET = ("n", "m", "uint8"), (0.5, np.uint8(1)), np.uint8(0)
BATCH = ("n", "m", "int64")
NGRAMS = {"max_ngram_size": 3, "n_head_per_ngram": 2, "pad_id": 0}
HEADS = {"q_num_heads": 2, "kv_num_heads": 1, "update_rule": "linear"}
STUMP = {
    "tree_roots": [0],
    "nodes_modes": np.zeros(1, "uint8"),
    "nodes_splits": ones(1),
    "leaf_weights": ones(2),
    "leaf_targetids": [0, 1],
    **{f"nodes_{name}": [0] for name in ("featureids", "truenodeids")},
    **{f"nodes_{name}": [1] for name in ("falsenodeids", "trueleafs", "falseleafs")},
}
DECODER = onnx.parser.parse_graph("""
    decoder (int32[b, s] input_ids, int32[b, s] position_ids, int32[b, t] attention_mask,
             float[2, b, 1, p, 1] past_0) => (float[b, s, 4] logits, float[2, b, 1, t, 1] present_0)
    <float[4, 4] table = {0, 99, 9, 9, 0, 9, 99, 9, 0, 9, 9, 99, 0, 99, 9, 9}, int64[3] axes = {0, 2, 4}> {
        logits = Gather (table, input_ids)
        real = Cast <to = 1> (input_ids)
        state = Unsqueeze (real, axes)
        both = Concat <axis = 0> (state, state)
        present_0 = Concat <axis = 3> (past_0, both)
    }
""")
SEARCH = {"decoder": Subgraph(DECODER, []), "eos_token_id": 0, "pad_token_id": 0}
"""It never ends early, which would leave part of the result unwritten."""

STANDARD = [
    *each("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Log Sin Sinh Tan Celu Elu Gelu HardSigmoid", X),
    *each("HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus ThresholdedRelu", X),
    *each("Abs Ceil Exp Floor IsInf IsNaN Reciprocal Relu Round Sign Softsign Sqrt Tanh", X),
    *each("Swish", X, opset=24),
    *each("Bernoulli RandomNormalLike RandomUniformLike", X, opset=21),
    *each("Trilu MemcpyFromHost MemcpyToHost", X),
    *each("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", X, [1]),
    *each("Sum Mean Pow PRelu GreaterOrEqual LessOrEqual", X, ("m",)),
    *each("BitwiseAnd BitwiseOr BitwiseXor", BYTES, ("m", "uint8")),
    *each("BitwiseNot", BYTES),
    *each("BitShift", BYTES, np.uint8(2), direction="LEFT"),
    *each("BitCast", X, to=onnx.TensorProto.INT32),
    *each("Gemm", ROWS, ("m", 4), ("m",), transB=1),
    *each("Gemm", X, ROWS, ones(4), transA=1),
    *each("Einsum", TOKENS, ROWS, equation="bij,bj->ib"),
    *each("Det", ("n", "m", "m")),
    *each("EyeLike ml.Normalizer", X),
    *each("ml.OneHotEncoder", BATCH, cats_int64s=[0, 1, 2]),
    *each("CumProd", X, 1),
    *each("Constant", value_ints=[4, 2]),
    *each("RandomNormal RandomUniform", shape=[2, 3], opset=21),
    *each("MeanVarianceNormalization", IMAGE),
    *each("GroupNormalization", ("n", 4, "h"), ones(4), ones(4), num_groups=2),
    *each("ReverseSequence", ("m", 2), [1, 1]),
    *each("TensorScatter", (2, "m", 3), (2, 1, 3)),
    *each("RotaryEmbedding", ("n", 2, "m", 4), ones(9, 2), ones(9, 2), BATCH),
    *each("ml.TreeEnsemble", ROWS, n_targets=2, opset=5, **STUMP),
    *each("ml.LabelEncoder", BATCH, classes_strings=["a"], opset=1),
    *each("ml.ZipMap", ("n", 2), classlabels_int64s=[3, 4]),
    *each("ml.CastMap", {1: 2.0}, map_form="SPARSE", max_map=3),
]
OLD = [
    *each("Reshape", TOKENS, shape=[0, -1], opset=4),
    *each("Affine ParametricSoftplus ScaledTanh", X, alpha=1.0, beta=1.0, opset=9),
    *each("Scale", X, scale=2.0, opset=9),
    *each("ImageScaler", IMAGE, bias=[1.0, 2.0], scale=2.0, opset=9),
    *each("Crop", IMAGE, border=[1, 0, 0, 2], opset=9),
    *each("Crop", IMAGE, border=[1, 0, 0, 0], scale=[1, 2], opset=9),
    *each("DynamicSlice", X, [1], [-1], [1], opset=9),
    *each("Scatter", X, [[0]], [[1.0]], opset=9),
]
CONTRIBUTED = [
    *each("ms.SampleOp ms.Trilu ms.ScaledSiLU", X),
    *each("ms.Inverse", ("n", 1, 1)),
    *each("ms.MurmurHash3", ("n", "m", "int32")),
    *each("ms.Range", np.int32(1), np.int32(8), np.int32(3)),
    *each("ms.GatherND", TOKENS, [[0]]),
    *each("ms.TransposeMatMul", X, ("n", 2), transA=1),
    *each("ms.GridSample", IMAGE, ("n", "m", 3, 2)),
    *each("ms.CropAndResize", (3, 2, 3, 3), ("m", 4), ("m", "int32"), i32(2, 3)),
    *each("ms.MaxpoolWithMask", (1, 1, "h", "w"), (1, 1, "h", "w", "int32"), kernel_shape=[2, 1]),
    *each("ms.ConvTransposeWithDynamicPads", IMAGE, ones(2, 1, 3, 3), [0, 1, 1, 0], strides=[2, 1]),
    *each("ms.MatMulInteger16", ("n", 4, "int16"), (4, "m", "int16")),
    *each("ms.MatMulBnb4", ROWS, ones(8, dtype="uint8"), ones(1), K=4, N=4, block_size=16, quant_type=1),
    *each("ms.QLinearSoftmax", BYTES, *SCALE, *SCALE, opset_attribute=13),
    *each("ms.QLinearLeakyRelu", BYTES, *SCALE, *SCALE),
    *each("ms.QGemm", BYTES, *SCALE, ("m", 3, "uint8"), *SCALE),
    *each("ms.QLinearWhere", ("m", "bool"), BYTES, *SCALE, BYTES, *SCALE, *SCALE),
    *each(
        "ms.QAttention",
        *[("n", "m", 4, "uint8"), ones(4, 12, dtype="uint8"), ones(12), 0.5, 0.5],
        *[None, None, None, (2, "n", 2, "h", 2)],
        num_heads=2,
        outputs=2,
    ),
    *each(
        "ms.QEmbedLayerNormalization",
        *[("n", "m", "int32"), None, *[ones(9, 4, dtype="uint8")] * 2, None, *[ones(4, dtype="uint8")] * 2],
        *[None, 0.5, 0.5, None, 0.5, 0.5, NO_OFFSET, NO_OFFSET, None, NO_OFFSET, NO_OFFSET],
        outputs=2,
    ),
    *each(
        "ms.DynamicQuantizeLSTM",
        *[TOKENS, ones(1, 4, 8, dtype="uint8"), ones(1, 2, 8, dtype="uint8"), *[None] * 5],
        *[ones(1), ones(1, dtype="uint8")] * 2,
        hidden_size=2,
        outputs=3,
    ),
    *each(
        "ms.AttnLSTM",
        *[TOKENS, ones(1, 8, 7), ones(1, 8, 2), *[None] * 5, ones(1, 2, 5), ones(1, 3, 5), ones(1, 5)],
        ("m", "h", 3),
        hidden_size=2,
        outputs=3,
    ),
    *each("ms.MRotaryEmbedding", ("n", 2, "m", 6), (3, *BATCH), *[ones(9, 3)] * 2, mrope_section=[1, 1, 1]),
    *each("ms.DecoderMaskedMultiHeadAttention", ("n", 1, 4), *[("n", 2, "m", 2)] * 2, num_heads=2),
    *each("ms.LinearAttention", TOKENS, ("n", "m", 2), ("n", "m", 3), outputs=2, **HEADS),
    *each("ms.LinearAttentionGate", TOKENS, ones(4), ones(4), TOKENS, outputs=2),
    *each("ms.CausalConvWithState", ("n", 3, "m"), ones(3, 1, 4), outputs=2),
    *each("ms.VarlenCausalConvWithState", (3, 4), ones(4, 1, 3), i32(0, 1, 3), None, (2, 4, 2), outputs=3),
    *each(
        "ms.GatedDeltaNet",
        *[("n", 1, 4), ("n", 1, 4), ("n", 2, 3), None, ("n", 2), ("n", 2), (1, 2, 3, 4)],
        outputs=2,
    ),
    *each("ms.GatedDeltaNet", ("n", 14), None, None, None, ("n", 2), ("n", 2), (1, 2, 3, 4), outputs=2),
    *each("ms.GatedDeltaNet", *[(3, 1, 4)] * 2, (3, 2, 5), i32(0, 1, 3), (3, 2), (3, 2), outputs=2),
    *each("ms.GatedAdd", TOKENS, TOKENS, ("n", "m", 1)),
    *each("ms.GatedRMSNorm", TOKENS, ones(2), TOKENS),
    *each("ms.BranchwiseRMSNorm", TOKENS),
    *each("ms.HyperConnectionPreMix", TOKENS, X),
    *each("ms.HyperConnectionPreMix", ROWS, ("n", 2), num_branches=2),
    *each("ms.HyperConnectionPostMix", TOKENS, ROWS, X),
    *each("ms.EngramGate", *[("n", "m", 2, 4)] * 2, TOKENS, *[ones(2, 4)] * 3, outputs=2),
    *each("ms.NGramHashMapping", BATCH, [1, 3, 5], [7] * 4, outputs=2, **NGRAMS),
    *each(
        "ms.VarlenNGramHashMapping",
        *[(3, "int64"), [1, 3, 5], [7] * 4, i32(0, 1, 3), None, None, None, i32(0, 0, 1), None, i32(1, 1)],
        state_update_capacity=3,
        outputs=4,
        **NGRAMS,
    ),
    *each("ms.MoEGroupRouter", TOKENS, ones(4), top_k=1, n_group=2, topk_group=1),
    *each("ms.MoE", ROWS, ("n", 2), ones(2, 3, 4), None, ones(2, 4, 3), k=1, activation_type="relu"),
    *each(
        "ms.QMoE",
        *[ROWS, ("n", 2), ones(2, 8, 4, dtype="uint8"), ones(2, 8), None],
        *[ones(2, 4, 4, dtype="uint8"), ones(2, 4)],
        k=1,
        expert_weight_bits=8,
        activation_type="swiglu",
        swiglu_fusion=1,
    ),
    *each("ms.GatherPacked", ones(3, 34, dtype="uint8"), BATCH, K=32, packed_type=8, output_dtype=1),
    *each("ms.NGramRepeatBlock", BATCH, ROWS, ngram_size=2),
    *each("ms.GreedySearch ms.Sampling", ("n", "m", "int32"), i32(12), **SEARCH),
    *each(
        "ms.BeamSearch", ("n", "m", "int32"), i32(12), i32(1), i32(2), i32(2), ones(1), outputs=2, **SEARCH
    ),
    *each("ms.WordConvEmbedding", ones(3, 5, dtype="int32"), ones(6, 1, 2, 3), ones(6), ones(4, 3)),
]
UNRESOLVED = [
    *each("ml.DictVectorizer", {1: 2.0}, int64_vocabulary=[1, 5]),
    *each("ms.Tokenizer", ("n", "m", "string"), mark=1, mincharnum=1, pad_value="#", separators=["1"]),
    *each("ms.Tokenizer", ("n", "string"), mark=0, mincharnum=1, pad_value="#", tokenexp="1"),
    *each("ms.DynamicTimeWarping", X),
    *each("ms.BifurcationDetector", ("n", "int64"), ("m", "int64"), [0], outputs=2),
]
BLOCKED_CHANNELS = [
    *each("nchwc.ReorderInput nchwc.GlobalAveragePool nchwc.GlobalMaxPool", BLOCKED),
    *each("nchwc.ReorderOutput", BLOCKED, channels=13),
    *each("nchwc.AveragePool nchwc.MaxPool", BLOCKED, kernel_shape=[1, 1], strides=[2, 1]),
    *each("nchwc.Conv", BLOCKED, ones(16, 16, 1, 1), strides=[1, 2]),
    *each("nchwc.Upsample", BLOCKED, scales=[1, 1, 2, 3]),
]
CASES = [*STANDARD, *OLD, *CONTRIBUTED, *UNRESOLVED, *BLOCKED_CHANNELS]


def add_case(model, name, operands, attributes):
    """The node's outputs. `opset` is the model's, so an attribute of that name is `opset_attribute`."""
    prefix, _, op = name.rpartition(".")
    attributes = {key.removesuffix("_attribute"): x for key, x in attributes.items() if key != "opset"}
    made = model.op(op, *[_operand(model, x) for x in operands], domain=DOMAINS[prefix], **attributes)
    return made if isinstance(made, list) else [made]


def _operand(model, given):
    if isinstance(given, dict):
        return model.mapping(given)
    if not isinstance(given, tuple):
        return given
    return model.input(given[:-1], given[-1]) if given[-1] in _DTYPES else model.input(given)


@generators.add(weight=8)
def listed(model, rng):
    add_case(model, *rng.choice(CASES))
