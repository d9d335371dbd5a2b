"""Resize and Upsample. A size times a scale is taken in float32, as onnxruntime takes it."""

import math
from collections.abc import Sequence

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, equals, unknown
from analyses.shapes.call import Call, ShapeRules, UnknownShape
from analyses.shapes.demands import require
from analyses.shapes.facts import MAX_ELEMENTS, Element, Ratio, Shape
from analyses.shapes.values.dtypes import round_float
from analyses.shapes.values.ratios import HALF_STEP, decimal_behind

rules = ShapeRules("ai.onnx")


@rules.register("Upsample")
def _upsample_by_attribute(call: Call) -> Shape:
    scales = call.attrs.reals("scales")
    return tuple(map(_scaled, call.shape(0, len(scales)), scales))


@rules.register("Upsample", since=9)
@rules.register("Resize")
def _resize_by_scales(call: Call) -> Shape:
    shape, axes = _resized_axes(call, 1)
    return _scale(call, 1, shape, axes)


@rules.register("Resize", since=11)
def _resize(call: Call) -> Shape:
    scales, sizes = _length(call, 2), _length(call, 3)
    require(scales != 0 or sizes != 0, "either scales or sizes must be given", code="missing-input")
    if sizes == 0 or (scales and not sizes):
        return _scale(call, 2, *_resized_axes(call, 2))
    shape, axes = _resized_axes(call, 3)
    if scales != 0 and not sizes:
        return _replace(shape, axes, [unknown() for _ in axes])
    wanted = call.sizes(3, len(axes))
    policy = call.attrs.choice(
        "keep_aspect_ratio_policy", ("stretch", "not_larger", "not_smaller"), "stretch"
    )
    if policy != "stretch":
        wanted = _in_proportion([shape[axis] for axis in axes], wanted, policy == "not_larger")
    else:
        for axis, size in zip(axes, wanted):
            require(at_most(1, size) | equals(shape[axis], 0), "only an empty axis can be resized to 0", size)
    return _replace(shape, axes, wanted)


def _length(call: Call, index: int) -> int | None:
    """An input that is left out counts as empty."""
    shape = call.input(index).static_shape if call.has(index) else (0,)
    return None if shape is None else math.prod(shape)


def _resized_axes(call: Call, target: int) -> tuple[Shape, Sequence[int]]:
    axes = call.attrs.integers("axes", ())
    rank = call.rank(0)
    if rank is None and (axes or not (rank := _length(call, target)) or rank > MAX_ELEMENTS):
        raise UnknownShape
    shape = call.shape(0, rank)
    return shape, functions.normalize_axes(axes, len(shape)) or range(len(shape))


def _replace(shape: Shape, axes: Sequence[int], sizes: Sequence[Size]) -> Shape:
    changed = dict(zip(axes, sizes))
    return tuple([changed.get(axis, size) for axis, size in enumerate(shape)])


def _scale(call: Call, index: int, shape: Shape, axes: Sequence[int]) -> Shape:
    scales = call.input(index).elements or (None,) * len(axes)
    require(len(scales) == len(axes), "there must be a scale for each resized axis", len(scales), len(axes))
    return _replace(shape, axes, [_scaled(shape[axis], scale) for axis, scale in zip(axes, scales)])


def _scaled(size: Size, scale: Element) -> Size:
    if isinstance(scale, Ratio) and scale.exact:
        return size * scale.numerator // scale.denominator
    if not isinstance(scale, float) or not math.isfinite(scale):
        return unknown()
    require(scale > 0, f"a scale must be positive, found {scale}")
    if isinstance(size, int):
        return _whole(_single(_single(size) * scale))
    if (decimal := decimal_behind(scale)) and decimal.excess > -HALF_STEP:
        return size * decimal.numerator // decimal.denominator
    numerator, denominator = scale.as_integer_ratio()
    return size * numerator if denominator == 1 else unknown()


def _in_proportion(sizes: Sequence[Size], wanted: Shape, shrink: bool) -> Shape:
    """All axes take the smallest or the largest of the scales that they ask for."""
    pairs = [(a, b) for a, b in zip(sizes, wanted) if isinstance(a, int) and isinstance(b, int) and a]
    if len(pairs) < len(sizes):
        return wanted if len(set(zip(sizes, wanted))) == 1 else tuple([unknown() for _ in sizes])
    scale = (min if shrink else max)(_single(_single(b) / _single(a)) for a, b in pairs)
    return tuple([_whole(_single(scale * _single(a)) + 0.5) for a, _ in pairs])


def _single(number: float) -> float:
    return round_float(float(number), "float32") or 0.0


def _whole(number: float) -> Size:
    return int(number) if number < 2**63 else unknown()
