"""The forms that ops had in opsets 1 to 6, and the experimental ops that onnxruntime still runs."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, unknown
from analyses.shapes.call import Call, ShapeRule, ShapeRules, like_first
from analyses.shapes.demands import nonnegative, require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import compare_runtimes
from analyses.shapes.onnx.windows import per_axis
from analyses.shapes.values import elements, tensors
from analyses.shapes.values.dtypes import FLOATS


def _one_way(operation: elements.Binary | None, dtype: str | None = None) -> ShapeRule:
    """Only the second operand stretches. Its axes lie at the end of the first's, or from `axis` on."""

    def rule(call: Call) -> Fact:
        a, b = call.input(0), call.input(1)
        if a.shape is None or b.shape is None:
            return call.like(0, dtype)
        shape, other = call.shape(0), call.shape(1)
        if call.attrs.flag("broadcast", False) and "axis" in call.attrs and shape:
            axis = functions.normalize_axis(call.attrs.integer("axis"), len(shape))
            other += (1,) * (len(shape) - axis - len(other))
        functions.broadcast_to(other, shape)
        exact = None if a.dtype in FLOATS else operation
        return tensors.elementwise(exact, (a, b.with_shape(other)), dtype or a.dtype).with_shape(shape)

    return rule


rules = ShapeRules("ai.onnx")
rules.update(
    {
        "Add": _one_way(elements.add),
        "Sub": _one_way(elements.subtract),
        "Mul": _one_way(elements.multiply),
        "Div": _one_way(elements.divide),
        "And Or Xor Pow": _one_way(None),
        "Equal Greater Less": _one_way(None, "bool"),
        "PRelu Affine ImageScaler ParametricSoftplus Scale ScaledTanh": like_first,
    }
)


@rules.register("Pad")
def _pad(call: Call) -> Shape:
    pads = call.attrs.integers("paddings")
    rank = len(pads) // 2
    require(len(pads) % 2 == 0, "there must be two pads for each axis", len(pads))
    shape = call.shape(0, rank)
    result = functions.pad(shape, pads[:rank], pads[rank:])
    for size, before, after, padded in zip(shape, pads[::2], pads[1::2], result):
        reason = "the specification lists all pads at the front first, but its example goes axis by axis"
        compare_runtimes(call, reason, padded, before + size + after)
    return result


@rules.register("Tile")
def _tile(call: Call) -> Shape:
    """The count and the axis have the dtype of the data."""
    shape = call.shape(0)
    count, axis = (tensors.only_element(tensors.cast(call.input(index), "int64")) for index in (1, 2))
    if not (isinstance(axis, int) and isinstance(count, Size)):
        return tuple([unknown() for _ in shape])
    return functions.tile(shape, functions.with_axis((1,) * len(shape), axis, count))


@rules.register("Crop")
def _crop(call: Call) -> Shape:
    batch, channels, height, width = call.shape(0, 4)
    left, top, right, bottom = per_axis(call, "border", 4, 0)
    is_scaled = call.attrs.integers("scale", ())
    sizes = per_axis(call, "scale", 2, 0) if is_scaled else (height - top - bottom, width - left - right)
    return (batch, channels, *map(nonnegative, sizes))
