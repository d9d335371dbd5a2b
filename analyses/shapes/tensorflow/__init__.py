"""TensorFlow's ops, mapped onto the shape functions. One module holds one family's `rules`."""

from functools import reduce
from operator import or_

from analyses.shapes.call import Dialect, ShapeRules
from analyses.shapes.tensorflow import (
    blocks,
    convolution,
    creation,
    elementwise,
    gathering,
    identities,
    images,
    joining,
    layout,
    linear_algebra,
    normalization,
    parsing,
    pooling,
    products,
    quantized,
    ragged,
    recurrent,
    reductions,
    sampling,
    searching,
    slicing,
    sparse,
    spectral,
    strings,
)
from analyses.shapes.tensorflow.refinement import refine

_FAMILIES: list[ShapeRules] = [
    blocks.rules,
    convolution.rules,
    creation.rules,
    elementwise.rules,
    gathering.rules,
    identities.rules,
    images.rules,
    joining.rules,
    layout.rules,
    linear_algebra.rules,
    normalization.rules,
    parsing.rules,
    pooling.rules,
    products.rules,
    quantized.rules,
    ragged.rules,
    recurrent.rules,
    reductions.rules,
    sampling.rules,
    searching.rules,
    slicing.rules,
    sparse.rules,
    spectral.rules,
    strings.rules,
]

DIALECT = Dialect(reduce(or_, _FAMILIES, ShapeRules()), refine=refine)
