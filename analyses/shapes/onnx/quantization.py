"""Quantised ops, and the packing of codes into words."""

from collections.abc import Callable

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import ceil_divide
from analyses.shapes.call import Call, Output, Outputs, ShapeRules, UnknownShape, like_first
from analyses.shapes.demands import nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.arranging import concatenated
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.products import gemm

_MICROSOFT = "com.microsoft"


def _product(right: int) -> Callable[[Call], Shape]:
    return lambda call: functions.matmul(call.shape(0), call.shape(right))


def _broadcast(*operands: int) -> Callable[[Call], Shape]:
    return lambda call: functions.broadcast(*map(call.shape, operands))


rules = ShapeRules("ai.onnx")
rules.update(
    {
        "QuantizeLinear DequantizeLinear": like_first,
        "MatMulInteger": _product(1),
        "QLinearMatMul": _product(3),
    }
)
rules.update(
    {
        "QuantizeLinear": lambda call: Fact(None if call.has(2) else "uint8", call.input(0).shape),
        "DequantizeLinear QLinearLeakyRelu QLinearSigmoid QLinearSoftmax": like_first,
        "DynamicQuantizeMatMul MatMulIntegerToFloat": _product(1),
        "QLinearAdd QLinearMul": _broadcast(0, 3),
        "QLinearWhere": _broadcast(0, 1, 4),
        "MulInteger": _broadcast(0, 2),
    },
    domain=_MICROSOFT,
)


@rules.register("DynamicQuantizeLinear")
def _quantize_dynamically(call: Call) -> list[Output]:
    return [call.like(0), (), ()]


@rules.register("MatMulInteger16", domain=_MICROSOFT)
def _wide_product(call: Call) -> Fact:
    is_signed = "int16" in (call.input(0).dtype, call.input(1).dtype)
    return Fact("int32" if is_signed else None, _product(1)(call))


@rules.register("QGemm", domain=_MICROSOFT)
def _general_product(call: Call) -> Fact:
    return Fact(call.input(8).dtype if call.has(8) else "float32", gemm(call, right=3, addend=6))


@rules.register("QLinearConcat", domain=_MICROSOFT)
def _concat(call: Call) -> Fact:
    """After the result's scale and zero point, each part comes with its own."""
    parts = [call.shape(index) for index in range(2, max(len(call.inputs), 3), 3)]
    return concatenated([Fact()] * len(parts), parts, call.attrs.integer("axis"))


@rules.register("QLinearReduceMean", domain=_MICROSOFT)
def _mean(call: Call) -> Shape:
    return functions.reduce(call.shape(0), call.attrs.integers("axes"), call.attrs.flag("keepdims"))


def _project(call: Call, rows: str, columns: str) -> Shape:
    """A product with packed weights, whose sizes are attributes."""
    shape = call.shape(0, min_rank=1)
    same_size(shape[-1], positive(call, rows), what="inner sizes")
    return (*shape[:-1], positive(call, columns))


@rules.register("MatMulNBits", "MatMulBnb4", domain=_MICROSOFT)
def _packed_product(call: Call) -> Shape:
    return _project(call, "K", "N") if call.attrs.flag("transB", True) else _project(call, "N", "K")


@rules.register("MatMulNBitsMlp", domain=_MICROSOFT)
def _packed_perceptron(call: Call) -> Outputs:
    return [_project(call, "K", "N"), call.shape(0)]


@rules.register("MatMulNBitsQkv", domain=_MICROSOFT)
def _packed_projections(call: Call) -> Outputs:
    projections = [_project(call, "K", columns) for columns in ("Nq", "Nkv", "Nkv")]
    return [*projections, call.shape(0)]


@rules.register("GatherBlockQuantized", domain=_MICROSOFT)
def _gather_blocks(call: Call) -> Shape:
    """A uint8 element holds several codes, which spread along the last axis."""
    shape = functions.gather(call.shape(0), call.shape(1), call.attrs.integer("gather_axis", 0))
    if (dtype := call.input(0).dtype) is None or not shape:
        raise UnknownShape
    return (*shape[:-1], shape[-1] * (8 // positive(call, "bits", 4) if dtype == "uint8" else 1))


@rules.register("Pack")
def _pack(call: Call) -> Fact:
    shape = call.shape(0)
    axis = functions.normalize_axis(call.attrs.integer("axis", -1), len(shape))
    dtype = dtype_attribute(call.attrs, "output_type") if "output_type" in call.attrs else "uint8"
    if "bits" in call.attrs:
        bits = shape[axis] * positive(call, "bits")
    else:
        radix, group = positive(call, "radix"), positive(call, "group_size")
        require(group < 64, "a group must fit 63 bits", group, code="bad-attribute")
        bits = ceil_divide(shape[axis], group) * (radix**group - 1).bit_length()
    return Fact(dtype, functions.with_axis(shape, axis, ceil_divide(bits, 32 if dtype == "uint32" else 8)))


@rules.register("Unpack")
def _unpack(call: Call) -> Shape:
    return functions.with_axis(call.shape(0), call.attrs.integer("axis", -1), *call.sizes(1, 1))


@rules.register("DequantizePacked")
def _dequantize_packed(call: Call) -> Fact:
    dtype = dtype_attribute(call.attrs, "output_dtype") if "output_dtype" in call.attrs else "float32"
    return Fact(dtype, [nonnegative(size) for size in call.attrs.integers("shape")])
