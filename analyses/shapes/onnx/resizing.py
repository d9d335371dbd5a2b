"""Resize and Upsample. Sizes are onnxruntime's, with a note where the specification gives others.

onnxruntime multiplies a size by a scale in float32. The specification, and onnx's inference, do not round.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Final

from analyses.shapes.algebra import Condition, Size, at_most, divides, equals, unknown
from analyses.shapes.algebra.conditions import FALSE, TRUE
from analyses.shapes.call import Call, ShapeRules, UnknownShape
from analyses.shapes.demands import may_fail, may_fail_if_empty, require
from analyses.shapes.facts import MAX_ELEMENTS, Element, Ratio, Shape
from analyses.shapes.functions.layout import distinct_axes
from analyses.shapes.onnx.operands import may_fail_if_unknown
from analyses.shapes.values import elements, ratios
from analyses.shapes.values.dtypes import round_float
from analyses.shapes.values.rounding import assume_at_most

rules = ShapeRules("ai.onnx", complete=True)

_TRANSFORMATION: Final = "coordinate_transformation_mode"
_CHOICES: Final = {
    _TRANSFORMATION: (
        *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
        *("tf_half_pixel_for_nn", "tf_crop_and_resize"),
    ),
    "nearest_mode": ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil", ""),
}
_ROUNDED = "onnxruntime rounds a size times its scale to float32, and other runtimes may give another size"


@rules.register("Upsample", complete=False)
def _upsample_image(call: Call) -> Shape:
    batch, channels, height, width = call.shape(0, 4)
    height = _scaled(call, height, call.attrs.real("height_scale"))
    return batch, channels, height, _scaled(call, width, call.attrs.real("width_scale"))


@rules.register("Upsample", since=7)
def _upsample_by_attribute(call: Call) -> Shape:
    scales = call.attrs.reals("scales")
    _expect_scale_for_each_axis(call, scales)
    _check_mode(call, [_is_one(scale) for scale in scales])
    return tuple([_scaled(call, size, scale) for size, scale in zip(call.shape(0, len(scales)), scales)])


@rules.register("Upsample", since=9)
@rules.register("Resize")
def _resize_by_scales(call: Call) -> Shape:
    _expect_scale_for_each_axis(call, call.input(1).elements or ())
    shape, axes = _resized_axes(call, 1)
    return _scale(call, 1, shape, axes)


@rules.register("Resize", since=11)
def _resize(call: Call) -> Shape:
    scales, sizes = _length(call, 2), _length(call, 3)
    require(scales != 0 or sizes != 0, "either scales or sizes must be given", code="missing-input")
    if scales != 0 and sizes != 0:
        may_fail("it may have both scales and sizes")
    if sizes == 0 or (scales and not sizes):
        _expect_scale_for_each_axis(call, call.input(2).elements or ())
        return _scale(call, 2, *_resized_axes(call, 2))
    shape, axes = _resized_axes(call, 3)
    if scales != 0 and not sizes:
        return _replace(shape, axes, [unknown() for _ in axes])
    may_fail_if_unknown(call, 3)
    policy = call.attrs.choice(
        "keep_aspect_ratio_policy", ("stretch", "not_larger", "not_smaller"), "stretch"
    )
    if sizes and sizes < len(axes) and (policy == "not_smaller" or 0 in shape[sizes:]):
        call.warn("shape-mismatch", "there are too few sizes, and onnxruntime may take 0 for the others")
        raise UnknownShape
    wanted = call.sizes(3, len(axes))
    if policy != "stretch":
        may_fail_if_empty(shape, wanted)
        wanted = _in_proportion(call, [shape[axis] for axis in axes], wanted, policy == "not_larger")
    else:
        for axis, size in zip(axes, wanted):
            require(at_most(1, size) | equals(shape[axis], 0), "only an empty axis can be resized to 0", size)
            require(at_most(1, shape[axis]) | equals(size, 0), "an empty axis must stay empty", size)
    result = _replace(shape, axes, wanted)
    _check_mode(call, list(map(equals, shape, result)))
    return result


def _check_mode(call: Call, is_kept: Sequence[Condition]) -> None:
    """onnxruntime interpolates only along the axes of an image that has its channels first or last."""
    if any(call.attrs.text(name, options[0]) not in options for name, options in _CHOICES.items()):
        may_fail("an attribute has an unknown value")
    mode, rank = call.attrs.text("mode", "nearest"), len(is_kept)
    is_smoothed, excludes = call.attrs.flag("antialias", False), call.attrs.flag("exclude_outside", False)
    if (is_smoothed and mode == "nearest") or (excludes and mode != "cubic" and not is_smoothed):
        may_fail("its attributes do not suit its mode")
    ranks = {"nearest": (rank or 1,), "linear": (2, 3, 4, 5), "cubic": (2, 4)}.get(mode, ())
    if rank not in ranks:
        may_fail("onnxruntime does not have this mode for this rank")
    elif mode != "nearest" and rank > 3:
        channels = is_kept[1] | is_kept[3] if (mode, rank) == ("linear", 4) else is_kept[1]
        for condition in (is_kept[0], channels):
            may_fail("onnxruntime does not interpolate batches or channels", unless=condition)


def _is_one(scale: Element) -> Condition:
    return TRUE if ratios.as_number(scale) == 1 else FALSE


def _length(call: Call, index: int) -> int | None:
    """An input that is left out counts as empty."""
    shape = call.input(index).static_shape if call.has(index) else (0,)
    return None if shape is None else math.prod(shape)


def _expect_scale_for_each_axis(call: Call, scales: Sequence[Element]) -> None:
    """Before opset 18, onnxruntime counts constant scales only once it has something to resize."""
    if call.operator.version < 18 and scales and len(call.shape(0)) != len(scales):
        call.warn("shape-mismatch", "there must be a scale for each axis, though onnxruntime may go on")
        raise UnknownShape


def _resized_axes(call: Call, target: int) -> tuple[Shape, Sequence[int]]:
    axes = call.attrs.integers("axes", ())
    rank = call.rank(0)
    if rank is None and (axes or not (rank := _length(call, target)) or rank > MAX_ELEMENTS):
        raise UnknownShape
    shape = call.shape(0, rank)
    resized = distinct_axes(axes, len(shape)) or range(len(shape))
    if call.attrs.text(_TRANSFORMATION, "") == "tf_crop_and_resize" and _length(call, 1) != 2 * len(resized):
        may_fail("the region of interest may not have two limits for each axis")
    return shape, resized


def _replace(shape: Shape, axes: Sequence[int], sizes: Sequence[Size]) -> Shape:
    changed = dict(zip(axes, sizes))
    return tuple([changed.get(axis, size) for axis, size in enumerate(shape)])


def _scale(call: Call, index: int, shape: Shape, axes: Sequence[int]) -> Shape:
    scales = call.input(index).elements or (None,) * len(axes)
    require(len(scales) == len(axes), "there must be a scale for each resized axis", len(scales), len(axes))
    kept = dict(zip(axes, map(_is_one, scales)))
    _check_mode(call, [kept.get(axis, TRUE) for axis in range(len(shape))])
    if _crops(call, len(axes)):
        call.depends_on_runtime(
            "onnxruntime scales the whole input, and the specification only the region of interest"
        )
    return _replace(shape, axes, [_scaled(call, shape[axis], scale) for axis, scale in zip(axes, scales)])


def _crops(call: Call, count: int) -> bool:
    """Whether the region of interest may be longer or shorter than the input."""
    if call.attrs.text(_TRANSFORMATION, "") != "tf_crop_and_resize" or _length(call, 1) == 0:
        return False
    region = call.input(1).elements or (None,) * (2 * count)
    return any(elements.subtract(end, start) != 1 for start, end in zip(region, region[count:]))


def _scaled(call: Call, size: Size, scale: Element) -> Size:
    if isinstance(scale := ratios.as_number(scale), float) and math.isfinite(scale):
        require(scale > 0, f"a scale must be positive, found {scale}")
    elif isinstance(scale, Ratio):
        for part in (scale.numerator, scale.denominator):
            may_fail("a scale may not be positive", unless=at_most(1, part))
    else:
        may_fail("a scale is not known")
        return unknown()
    if call.operator.type == "Upsample" and not (isinstance(scale, float) and scale >= 1):
        may_fail("a scale may be less than 1")
    if isinstance(size, int) and isinstance(scale, float):
        scaled = _whole(_single(_single(size) * scale))
        if isinstance(scaled, int) and scaled != math.floor(size * Fraction(scale)):
            call.depends_on_runtime(_ROUNDED)
        return scaled
    product = elements.multiply(ratios.from_size(size, "float32"), scale)
    result = elements.cast(product, "float32", "int64")
    if not isinstance(result, Size) or not isinstance(product, Ratio):
        return unknown()
    # 0.7 is stored as a little less than 7/10, so only the rounding makes 10 * 0.7 whole.
    is_short = isinstance(scale, float) and scale < ratios.meant_by(scale, "float32")
    if is_short and not divides(product.denominator, product.numerator).fails:
        call.depends_on_runtime(_ROUNDED)
    return result


def _in_proportion(call: Call, sizes: Sequence[Size], wanted: Shape, shrink: bool) -> Shape:
    """All axes take the smallest or the largest of the scales that they ask for."""
    pairs = [(a, b) for a, b in zip(sizes, wanted) if isinstance(a, int) and isinstance(b, int) and a]
    if len(pairs) < len(sizes):
        # a * (b / a) is rounded twice, which moves a size of up to 2**21 by less than a half.
        is_uniform = len(set(zip(sizes, wanted))) == 1 and assume_at_most(wanted[0], 2**21)
        return wanted if is_uniform else tuple([unknown() for _ in sizes])
    pick = min if shrink else max
    scale = pick(_single(_single(b) / _single(a)) for a, b in pairs)
    result = tuple([_whole(_single(scale * _single(a)) + 0.5) for a, _ in pairs])
    exact = pick(Fraction(b, a) for a, b in pairs)
    if result != tuple([(2 * exact * a + 1) // 2 for a, _ in pairs]):
        call.depends_on_runtime(_ROUNDED)
    return result


def _single(number: float) -> float:
    return round_float(float(number), "float32") or 0.0


def _whole(number: float) -> Size:
    return int(number) if number < 2**63 else unknown()
