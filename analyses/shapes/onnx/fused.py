"""The rest of com.microsoft: fused activations and products, and forerunners of standard ops."""

from analyses.shapes import functions
from analyses.shapes.algebra import highest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.products import gemm

rules = ShapeRules("com.microsoft")
rules.update(
    {
        "Gelu FastGelu BiasGelu QuickGelu ScaledSiLU BiasAdd BiasSoftmax GatedAdd": like_first,
        "GroupNorm GatedRMSNorm BranchwiseRMSNorm LongformerAttention MoE QMoE": like_first,
        "Inverse Trilu BitmaskDropout BitmaskBiasDropout SampleOp": like_first,
        "SkipGroupNorm LinearAttentionGate": lambda call: [call.like(0)] * call.output_count,
        "NGramRepeatBlock": lambda call: call.like(1),
        "IsAllFinite": lambda call: (),
        "ComplexMul ComplexMulConj": lambda call: functions.broadcast(call.shape(0), call.shape(1)),
        "FusedGemm GemmFloat8": gemm,
        "GemmFastGelu": lambda call: functions.matmul(call.shape(0), call.shape(1)),
        "MatMulFpQ4": lambda call: functions.matmul(call.shape(0), call.sizes(2, 2)),
        "CDist": lambda call: functions.matmul(call.shape(0, 2), call.shape(1, 2), transpose_b=True),
        "ExpandDims": lambda call: functions.unsqueeze(call.shape(0), [call.constant(1)]),
        "GatherND": lambda call: functions.gather_nd(call.shape(0), call.shape(1)),
        "TorchEmbedding": lambda call: functions.gather(call.shape(0, 2), call.shape(1)),
        "MurmurHash3": lambda call: call.like(0, "uint32" if call.attrs.flag("positive", True) else "int32"),
    }
)
rules.update({"MemcpyFromHost MemcpyToHost": like_first}, domain="ai.onnx")


@rules.register("FusedMatMul", "FusedMatMulActivation", "SparseToDenseMatMul", "TransposeMatMul")
def _fused_product(call: Call) -> Shape:
    def operand(index: int, side: str) -> Shape:
        shape = call.shape(index)
        if call.attrs.flag(f"transBatch{side}", False) and len(shape) > 2:
            return (*shape[1:-1], shape[0], shape[-1])
        return shape

    flags = call.attrs.flag("transA", False), call.attrs.flag("transB", False)
    return functions.matmul(operand(0, "A"), operand(1, "B"), *flags)


@rules.register("BiasSplitGelu", "SwiGLU")
def _gate_halves(call: Call) -> Outputs:
    if call.operator.type == "SwiGLU" and call.has(1):
        return call.like(0)
    shape = call.shape(0, min_rank=1)
    return (*shape[:-1], shape[-1] // 2)


@rules.register("UnfoldTensor")
def _unfold(call: Call) -> Shape:
    shape, size = call.shape(0), positive(call, "size")
    axis = functions.normalize_axis(call.attrs.integer("dim", -1), len(shape))
    places = functions.window(shape[axis], size, positive(call, "step", 1))
    return (*functions.with_axis(shape, axis, places), size)


@rules.register("Unique")
def _unique(call: Call) -> Outputs:
    shape = call.shape(0, 1)
    distinct = (unknown(0, highest(shape[0])),)
    return [distinct, shape, distinct]


@rules.register("Pad")
def _pad(call: Call) -> Shape:
    shape = call.shape(0)
    pads = call.integers(1, 2 * len(shape))
    return functions.pad(shape, pads[: len(shape)], pads[len(shape) :])


@rules.register("Range")
def _range(call: Call) -> Shape:
    (start,), (limit,) = call.integers(0, 1), call.integers(1, 1)
    return (functions.range_length(start, limit, call.integers(2, 1)[0] if call.has(2) else 1),)
