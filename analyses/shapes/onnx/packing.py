"""Weights that are quantised in blocks, and the packing of codes into words."""

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import at_most, ceil_divide
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape
from analyses.shapes.demands import is_empty, may_fail, nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.side_inputs import given_shape, one_of, require_attribute

rules = ShapeRules("ai.onnx")

_MICROSOFT = "com.microsoft"


def _project(call: Call, rows: str, columns: str) -> Shape:
    """A product with packed weights, whose sizes are attributes."""
    shape = call.shape(0, min_rank=1)
    same_size(shape[-1], positive(call, rows), what="inner sizes")
    return (*shape[:-1], positive(call, columns))


def _block_size(call: Call, default: int | None = None) -> int:
    size = call.attrs.integer("block_size", default)
    require_attribute(size >= 16 and size.bit_count() == 1, "block_size", "be a power of 2, and at least 16")
    if size > 256:
        may_fail("onnxruntime has no kernel for such large blocks")
    return size


def _bits(call: Call) -> int:
    bits = positive(call, "bits", 4)
    if bits not in (2, 4, 8):
        may_fail("onnxruntime has kernels for 2, 4 and 8 bits")
    return bits


@rules.register("MatMulNBits", domain=_MICROSOFT, complete=True)
def _packed_product(call: Call) -> Shape:
    """Each column has a scale and a zero point for each block. Zero points that are bytes are packed too."""
    result = _project(call, "K", "N")
    rows, columns, size, bits = positive(call, "K"), positive(call, "N"), _block_size(call), _bits(call)
    blocks = ceil_divide(rows, size)
    if call.attrs.integer("weight_prepacked", 0) or not is_empty(given_shape(call, 1) or ()).fails:
        may_fail("the weights are laid out for a GPU, or may be empty")
        return result
    one_of(call, 1, "the weights", (columns, blocks, size * bits // 8))
    one_of(call, 2, "the scales", (columns, blocks), (columns * blocks,))
    if call.has(3):
        if (dtype := call.input(3).dtype) is None:
            may_fail("the dtype of the zero points is unknown")
        else:
            points = ceil_divide(blocks * bits, 8) if dtype == "uint8" else blocks
            one_of(call, 3, "the zero points", (columns, points), (columns * points,))
    if call.has(4):
        one_of(call, 4, "the groups", (rows,), (blocks * size,))
        call.require_indices(4, blocks)
    one_of(call, 5, "the bias", (columns,))
    return result


@rules.register("MatMulBnb4", domain=_MICROSOFT, complete=True)
def _four_bit_product(call: Call) -> Shape:
    require_attribute(call.attrs.integer("quant_type") in (0, 1), "quant_type", "be 0 or 1")
    codes = positive(call, "K") * positive(call, "N")
    for index, per_element in ((1, 2), (2, _block_size(call))):
        if (shape := given_shape(call, index)) is not None:
            needed, found = ceil_divide(codes, per_element), functions.product(shape)
            require(at_most(needed, found), "the codes and scales must cover the matrix", found, needed)
    return _project(call, "K", "N") if call.attrs.flag("transB", True) else _project(call, "N", "K")


@rules.register("MatMulNBitsMlp", domain=_MICROSOFT)
def _packed_perceptron(call: Call) -> Outputs:
    return [_project(call, "K", "N"), call.shape(0)]


@rules.register("MatMulNBitsQkv", domain=_MICROSOFT)
def _packed_projections(call: Call) -> Outputs:
    projections = [_project(call, "K", columns) for columns in ("Nq", "Nkv", "Nkv")]
    return [*projections, call.shape(0)]


@rules.register("GatherBlockQuantized", domain=_MICROSOFT, complete=True)
def _gather_blocks(call: Call) -> Shape:
    """A uint8 element holds several codes, which spread along the last axis. Any index will do."""
    if (dtype := call.input(0).dtype) is None:
        raise UnknownShape
    table, codes = call.shape(0, min_rank=1), 8 // _bits(call) if dtype == "uint8" else 1
    axis = functions.normalize_axis(call.attrs.integer("gather_axis", 0), len(table))
    blocked = functions.normalize_axis(call.attrs.integer("quantize_axis", 1), len(table))
    if dtype == "uint8":
        require_attribute(axis == 0, "gather_axis", "be 0 for bytes")
        require_attribute(blocked == len(table) - 1, "quantize_axis", "be the last for bytes")
    blocks = ceil_divide(table[blocked] * codes, _block_size(call, 128))
    one_of(call, 2, "the scales", functions.with_axis(table, blocked, blocks))
    one_of(call, 3, "the zero points", functions.with_axis(table, blocked, ceil_divide(blocks, codes)))
    return functions.gather((*table[:-1], table[-1] * codes), call.shape(1), axis)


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
