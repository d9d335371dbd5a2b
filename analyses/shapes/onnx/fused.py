"""The rest of com.microsoft: fused activations and products, and forerunners of standard ops."""

from analyses.shapes import functions
from analyses.shapes.algebra import equals, highest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.products import gemm
from analyses.shapes.onnx.side_inputs import single
from analyses.shapes.patterns import Match, pattern

rules = ShapeRules("com.microsoft")
rules.update(
    {
        "Gelu QuickGelu SampleOp": like_first,
        "BiasGelu FastGelu": pattern("[... hidden] [hidden]? -> =0"),
        "MurmurHash3": lambda call: call.like(0, "uint32" if call.attrs.flag("positive", True) else "int32"),
    },
    complete=True,
)
rules.update(
    {
        "BiasSoftmax BitmaskDropout BitmaskBiasDropout": like_first,
        "BiasAdd": pattern("[batch length hidden] [hidden] [batch length hidden] -> =0"),
        "GroupNorm": pattern("[_ _ _ _] [channel] [channel] -> =0"),
        "SkipGroupNorm": pattern("[_ _ _ _] [channel] [channel] _ [channel]? -> =0 =0"),
        "IsAllFinite": lambda call: (),
        "ComplexMul ComplexMulConj": lambda call: functions.broadcast(call.shape(0), call.shape(1)),
        "GemmFloat8": gemm,
        "GemmFastGelu": lambda call: functions.matmul(call.shape(0), call.shape(1)),
        "MatMulFpQ4": lambda call: functions.matmul(call.shape(0), call.sizes(2, 2)),
        "TorchEmbedding": lambda call: functions.gather(call.shape(0, 2), call.shape(1)),
    }
)
rules.update({"MemcpyFromHost MemcpyToHost": like_first}, domain="ai.onnx", complete=True)

_ACTIVATIONS = "Relu Tanh Sigmoid HardSigmoid LeakyRelu Elu Selu Softplus Softsign ThresholdedRelu"


@rules.register("FusedGemm", complete=True)
def _activated_product(call: Call) -> Shape:
    if call.attrs.text("activation", "") not in _ACTIVATIONS.split():
        may_fail("onnxruntime may not know its activation")
    return gemm(call)


@rules.register("FusedMatMul", "TransposeMatMul", complete=True)
@rules.register("FusedMatMulActivation", "SparseToDenseMatMul")
def _fused_product(call: Call) -> Shape:
    def operand(index: int, side: str) -> Shape:
        if not call.attrs.flag(f"transBatch{side}", False):
            return call.shape(index)
        shape = call.shape(index, min_rank=3)
        call.shape(1 - index, len(shape))
        return (*shape[1:-1], shape[0], shape[-1])

    flags = call.attrs.flag("transA", False), call.attrs.flag("transB", False)
    return functions.matmul(operand(0, "A"), operand(1, "B"), *flags)


@rules.register("CDist", complete=True)
def _distances(call: Call) -> Outputs:
    sizes = Match(call, "[first feature] [second feature]")
    may_fail_if_empty((sizes["feature"],))
    if call.attrs.text("metric", "sqeuclidean") not in ("euclidean", "sqeuclidean"):
        may_fail("onnxruntime has only Euclidean distances")
    return sizes.outputs("[first second]")


@rules.register("Inverse", complete=True)
def _invert(call: Call) -> Fact:
    sizes = Match(call, "[... row column]")
    may_fail_if_empty((sizes["row"],))
    may_fail("the kernel does not check that a matrix is square", equals(sizes["row"], sizes["column"]))
    return call.like(0)


@rules.register("Trilu", complete=True)
def _triangle(call: Call) -> Outputs:
    single(call, "the diagonal", 1)
    return Match(call, "[... _ _]").outputs("=0")


@rules.register("ExpandDims", complete=True)
def _expand(call: Call) -> Shape:
    single(call, "the axis", 1)
    return functions.unsqueeze(call.shape(0), [call.constant(1)])


@rules.register("GatherND", complete=True)
def _gather(call: Call) -> Outputs:
    return call.delegate("GatherND", domain="ai.onnx")


@rules.register("BiasSplitGelu", "SwiGLU")
def _gate_halves(call: Call) -> Outputs:
    if call.operator.type == "SwiGLU" and call.has(1):
        return call.like(0)
    shape = call.shape(0, min_rank=1)
    return (*shape[:-1], shape[-1] // 2)


@rules.register("UnfoldTensor", complete=True)
def _unfold(call: Call) -> Shape:
    shape, size = call.shape(0), nonnegative(call.attrs.integer("size"), "attribute 'size'")
    axis = functions.normalize_axis(call.attrs.integer("dim", -1), len(shape))
    places = functions.window(shape[axis], size, positive(call, "step", 1))
    return (*functions.with_axis(shape, axis, places), size)


@rules.register("Unique", complete=True)
def _unique(call: Call) -> Outputs:
    shape = call.shape(0, 1)
    may_fail_if_empty(shape)
    distinct = (unknown(0, highest(shape[0])),)
    return [distinct, shape, distinct]


@rules.register("Pad")
def _pad(call: Call) -> Shape:
    shape = call.shape(0)
    pads = call.integers(1, 2 * len(shape))
    return functions.pad(shape, pads[: len(shape)], pads[len(shape) :])


@rules.register("Range")
def _range(call: Call) -> Shape:
    single(call, "a bound or step", 0, 1, 2)
    (start,), (limit,) = call.integers(0, 1), call.integers(1, 1)
    return (functions.range_length(start, limit, call.integers(2, 1)[0] if call.has(2) else 1),)
