"""ONNX's ops, mapped onto the shape functions. One module holds one family's `rules`."""

from functools import reduce
from operator import or_

from analyses.shapes.call import Dialect, ShapeRules
from analyses.shapes.onnx.signatures import output_dtypes

_FAMILIES: list[ShapeRules] = []

DIALECT = Dialect(reduce(or_, _FAMILIES, ShapeRules()), output_dtypes)
