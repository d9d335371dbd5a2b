"""Quantisation by a scale and a zero point, and the ops that compute on its codes."""

from collections.abc import Sequence

from analyses.shapes import functions
from analyses.shapes.algebra import ceil_divide, equals
from analyses.shapes.algebra.conditions import FALSE, TRUE
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, nonnegative, require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.arranging import concatenated
from analyses.shapes.onnx.operands import expect_unless_empty
from analyses.shapes.onnx.products import gemm
from analyses.shapes.onnx.side_inputs import SINGLE, given_shape, may_fail_unless_one_of, one_of, single

rules = ShapeRules("ai.onnx", complete=True)

_MICROSOFT = "com.microsoft"
_SCALING = "a scale or zero point"


def _check_scales(call: Call) -> None:
    """There is a scale for the whole tensor, for each place on an axis, or for each block along it."""
    block = nonnegative(call.attrs.integer("block_size", 0), "attribute 'block_size'")
    shape, scales = given_shape(call, 0), given_shape(call, 1)
    if shape is None or scales is None:
        return
    is_single = TRUE if scales in SINGLE else equals(scales[0], 1) if len(scales) == 1 else FALSE
    axis = call.attrs.integer("axis", 1)
    if block and not is_single.fails:
        may_fail("onnxruntime takes a lone scale for that of the whole tensor")
    if not is_single.holds:
        if not -len(shape) <= axis < len(shape):
            require(is_single, "the scales' axis must be one of the input's", axis, code="bad-attribute")
        elif block:
            blocks = functions.with_axis(shape, axis, ceil_divide(shape[axis], block))
            one_of(call, 1, "the scales", blocks, unless=is_single)
        else:
            one_of(call, 1, "the scales", (shape[axis],), unless=is_single)
    one_of(call, 2, "the zero points", scales, *(SINGLE if scales in SINGLE else [()]))
    one_of(call, 2, "the zero points", scales, unless=is_single)


@rules.register("QuantizeLinear", "DequantizeLinear")
@rules.register("DequantizeLinear", domain=_MICROSOFT)
def _rescale(call: Call) -> Fact:
    _check_scales(call)
    return call.like(0)


@rules.register("QuantizeLinear", domain=_MICROSOFT)
def _quantize(call: Call) -> Fact:
    _check_scales(call)
    return Fact(None if call.has(2) else "uint8", call.input(0).shape)


@rules.register("DynamicQuantizeLinear")
def _quantize_dynamically(call: Call) -> list[Output]:
    return [call.like(0), (), ()]


def _columns(matrix: Shape) -> list[Shape]:
    """The shapes of a scale or zero point for a right-hand matrix."""
    each = [(*matrix[:-2], 1, matrix[-1])] if len(matrix) > 1 else []
    return [*SINGLE, *each, matrix[-1:]] if len(matrix) == 2 else [*SINGLE, *each]


def _product(call: Call, right: int, by_row: Sequence[int] = (), by_column: Sequence[int] = ()) -> Shape:
    """The inputs `by_row` are the scale and zero point of the left matrix, and `by_column` of the right."""
    a, b = call.shape(0), call.shape(right)
    result = functions.matmul(a, b)
    may_fail_if_empty(a, b)
    for index in by_row:
        one_of(call, index, _SCALING, *SINGLE, a[-2:-1], (*a[:-1], 1), unless=is_empty(result))
        may_fail_unless_one_of(call, index, *SINGLE)
    for index in by_column:
        one_of(call, index, _SCALING, *_columns(b), unless=is_empty(result))
    return result


def _real_product(call: Call, scale: int, by_row: Sequence[int], zero_point: int) -> Shape:
    """Scales of another shape than that of the columns are broadcast with the result."""
    result, b = _product(call, 1, by_row, [zero_point]), call.shape(1)
    may_fail_unless_one_of(call, scale, *_columns(b))
    if call.rank(scale) == 1 and len(b) > 1:
        one_of(call, scale, "the scales", (1,), b[-1:], unless=is_empty(result) | equals(b[-1], 1))
    expect_unless_empty(call, zero_point + 1, b[-1], result, "the numbers of columns and biases")
    return result


def _read_scalars(call: Call, *indices: int) -> None:
    """The kernel reads the first element of each. onnxruntime's own inference may ask for scalars."""
    if not all(given_shape(call, index) == () for index in indices):
        may_fail(f"{_SCALING} is omitted, or is no scalar")


@rules.register("MatMulInteger")
def _integer_product(call: Call) -> Shape:
    return _product(call, 1, [2], [3])


@rules.register("QLinearMatMul")
def _linear_product(call: Call) -> Shape:
    single(call, _SCALING, 6, 7)
    return _product(call, 3, [1, 2], [4, 5])


@rules.register("DynamicQuantizeMatMul", domain=_MICROSOFT)
def _dynamic_product(call: Call) -> Shape:
    return _real_product(call, 2, [], 3)


@rules.register("MatMulIntegerToFloat", domain=_MICROSOFT)
def _scaled_product(call: Call) -> Shape:
    may_fail_unless_one_of(call, 2, *SINGLE)
    return _real_product(call, 3, [4], 5)


@rules.register("MatMulInteger16", domain=_MICROSOFT)
def _wide_product(call: Call) -> Fact:
    is_signed = "int16" in (call.input(0).dtype, call.input(1).dtype)
    return Fact("int32" if is_signed else None, _product(call, 1))


@rules.register("QGemm", domain=_MICROSOFT)
def _general_product(call: Call) -> Fact:
    result = gemm(call, right=3, addend=6)
    single(call, _SCALING, 1, 2, 7, 8)
    one_of(call, 4, "the scales", *SINGLE, result[-1:])
    if (scales := given_shape(call, 4)) is not None:
        one_of(call, 5, "the zero points", scales)
    return Fact(call.input(8).dtype if call.has(8) else "float32", result)


@rules.register("QLinearLeakyRelu", "QLinearSigmoid", domain=_MICROSOFT)
def _activate(call: Call) -> Fact:
    single(call, _SCALING, 1, 2, 3, 4)
    _read_scalars(call, 1, 2, 3, 4)
    return call.like(0)


@rules.register("QLinearSoftmax", domain=_MICROSOFT)
def _softmax(call: Call) -> Fact:
    default = -1 if call.attrs.integer("opset") >= 13 else 1
    if (shape := given_shape(call, 0)) is not None:
        axis = call.attrs.integer("axis", default)
        if not -len(shape) <= axis < len(shape):
            require(is_empty(shape), "the axis must be one of the input's", axis, code="bad-attribute")
            may_fail("onnxruntime's own inference checks the axis")
    _read_scalars(call, 1, 2, 3, 4)
    return call.like(0)


@rules.register("QLinearAdd", "QLinearMul", domain=_MICROSOFT)
def _combine(call: Call) -> Shape:
    single(call, _SCALING, 1, 2, 4, 5, 6, 7)
    _read_scalars(call, 1, 2, 4, 5, 6, 7)
    return functions.broadcast(call.shape(0), call.shape(3))


@rules.register("MulInteger", domain=_MICROSOFT, complete=False)
def _multiply(call: Call) -> Shape:
    single(call, "a zero point", 1, 3)
    return functions.broadcast(call.shape(0), call.shape(2))


@rules.register("QLinearWhere", domain=_MICROSOFT)
def _choose(call: Call) -> Shape:
    _read_scalars(call, 2, 3, 5, 6, 7, 8)
    return functions.broadcast(*map(call.shape, (0, 1, 4)))


@rules.register("QLinearConcat", domain=_MICROSOFT)
def _concat(call: Call) -> Fact:
    """After the result's scale and zero point, each part comes with its own."""
    count = len(call.inputs)
    require(count >= 5 and count % 3 == 2, f"each part must come with {_SCALING}", code="missing-input")
    _read_scalars(call, *[index for index in range(count) if index % 3 != 2])
    parts = [call.shape(index) for index in range(2, count, 3)]
    return concatenated([Fact()] * len(parts), parts, call.attrs.integer("axis"))


@rules.register("QLinearReduceMean", domain=_MICROSOFT, complete=False)
def _mean(call: Call) -> Shape:
    single(call, _SCALING, 1, 2, 3, 4)
    return functions.reduce(call.shape(0), call.attrs.integers("axes"), call.attrs.flag("keepdims"))
