"""ONNX's ops, mapped onto the shape functions. One module holds one family's `rules`."""

from functools import reduce
from operator import or_

from analyses.shapes.call import Dialect, ShapeRules
from analyses.shapes.onnx import (
    arithmetic,
    arranging,
    containers,
    creation,
    indexing,
    products,
    reductions,
    reshaping,
    searching,
)
from analyses.shapes.onnx.signatures import output_dtypes

_FAMILIES: list[ShapeRules] = [
    arithmetic.rules,
    arranging.rules,
    containers.rules,
    creation.rules,
    indexing.rules,
    products.rules,
    reductions.rules,
    reshaping.rules,
    searching.rules,
]

DIALECT = Dialect(reduce(or_, _FAMILIES, ShapeRules()), output_dtypes)
