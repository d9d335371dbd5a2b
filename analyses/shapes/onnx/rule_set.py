"""All the families of rules for ONNX, as the engine takes them."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from analyses.dialects.onnx.signatures import NEWEST_OPSETS, DtypeMismatchError, output_dtypes
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.demands import ShapeError
from analyses.shapes.onnx import (
    arithmetic,
    arranging,
    attention,
    blocked,
    classical,
    containers,
    convolution,
    creation,
    estimators,
    extremes,
    fused,
    fused_attention,
    grouped_attention,
    images,
    indexing,
    language,
    legacy,
    normalization,
    packing,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    reshaping,
    resizing,
    rotary,
    searching,
    signals,
    text,
    training,
)
from analyses.shapes.rule_set import RuleSet

_FAMILIES: list[ShapeRules] = [
    arithmetic.rules,
    arranging.rules,
    attention.rules,
    blocked.rules,
    classical.rules,
    containers.rules,
    convolution.rules,
    creation.rules,
    estimators.rules,
    fused.rules,
    fused_attention.rules,
    grouped_attention.rules,
    images.rules,
    indexing.rules,
    language.rules,
    legacy.rules,
    normalization.rules,
    packing.rules,
    pooling.rules,
    products.rules,
    quantization.rules,
    recurrent.rules,
    reductions.rules,
    reshaping.rules,
    resizing.rules,
    rotary.rules,
    searching.rules,
    signals.rules,
    text.rules,
    training.rules,
]


def _dtypes(call: Call) -> Sequence[str | None]:
    try:
        return output_dtypes(call.operator, tuple([fact.dtype for fact in call.inputs]), call.has)
    except DtypeMismatchError as error:
        raise ShapeError(str(error), "dtype-mismatch") from None


RULE_SET = RuleSet(
    reduce(or_, _FAMILIES, ShapeRules()), _dtypes, newest=NEWEST_OPSETS, extremes=extremes.rules
)
