"""TensorFlow's ops, mapped onto the shape functions. One module holds one family's `rules`."""

from functools import reduce
from operator import or_

from analyses.shapes.call import Dialect, ShapeRules
from analyses.shapes.tensorflow import (
    convolution,
    images,
    linear_algebra,
    normalization,
    parsing,
    pooling,
    quantized,
    ragged,
    recurrent,
    sampling,
    sparse,
    spectral,
    strings,
)

_FAMILIES: list[ShapeRules] = [
    convolution.rules,
    images.rules,
    linear_algebra.rules,
    normalization.rules,
    parsing.rules,
    pooling.rules,
    quantized.rules,
    ragged.rules,
    recurrent.rules,
    sampling.rules,
    sparse.rules,
    spectral.rules,
    strings.rules,
]

DIALECT = Dialect(reduce(or_, _FAMILIES, ShapeRules()))
