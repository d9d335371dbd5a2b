"""ONNX's ops, mapped onto the shape functions. One module holds one family's `rules`."""

from functools import reduce
from operator import or_

from analyses.shapes.call import Dialect, ShapeRules
from analyses.shapes.onnx import (
    arithmetic,
    arranging,
    attention,
    classical,
    containers,
    convolution,
    creation,
    fused,
    fused_attention,
    images,
    indexing,
    normalization,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    reshaping,
    resizing,
    searching,
    signals,
    text,
    training,
)
from analyses.shapes.onnx.signatures import output_dtypes

_FAMILIES: list[ShapeRules] = [
    arithmetic.rules,
    arranging.rules,
    attention.rules,
    classical.rules,
    containers.rules,
    convolution.rules,
    creation.rules,
    fused.rules,
    fused_attention.rules,
    images.rules,
    indexing.rules,
    normalization.rules,
    pooling.rules,
    products.rules,
    quantization.rules,
    recurrent.rules,
    reductions.rules,
    reshaping.rules,
    resizing.rules,
    searching.rules,
    signals.rules,
    text.rules,
    training.rules,
]

DIALECT = Dialect(reduce(or_, _FAMILIES, ShapeRules()), output_dtypes)
