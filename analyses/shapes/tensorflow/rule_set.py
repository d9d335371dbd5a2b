"""All the families of rules for TensorFlow, as the engine takes them."""

from functools import reduce
from operator import or_

from analyses.shapes.call import ShapeRules
from analyses.shapes.demands import ShapeError
from analyses.shapes.rule_set import RuleSet
from analyses.shapes.tensorflow import (
    assertions,
    blocks,
    boxes,
    convolution,
    creation,
    datasets,
    elementwise,
    extremes,
    gathering,
    identities,
    images,
    joining,
    layout,
    linear_algebra,
    normalization,
    optimizers,
    parsing,
    pooling,
    products,
    quantized,
    queues,
    ragged,
    recurrent,
    reductions,
    runtime,
    sampling,
    searching,
    segments,
    slicing,
    sparse,
    spectral,
    strings,
    tables,
    tensor_arrays,
    tensor_lists,
    variables,
    variants,
)
from analyses.shapes.tensorflow.element_shapes import VOID_AFTER
from analyses.shapes.tensorflow.idioms import implied, may_reshape
from analyses.shapes.tensorflow.import_ranks import checked_signature
from analyses.shapes.tensorflow.refinement import refine
from graph import Operator
from graph.tensorflow.allowed_values import forbidden_values

_FAMILIES: list[ShapeRules] = [
    assertions.rules,
    blocks.rules,
    boxes.rules,
    convolution.rules,
    creation.rules,
    datasets.rules,
    elementwise.rules,
    gathering.rules,
    identities.rules,
    images.rules,
    joining.rules,
    layout.rules,
    linear_algebra.rules,
    normalization.rules,
    optimizers.rules,
    parsing.rules,
    pooling.rules,
    products.rules,
    quantized.rules,
    queues.rules,
    ragged.rules,
    recurrent.rules,
    reductions.rules,
    runtime.rules,
    sampling.rules,
    searching.rules,
    segments.rules,
    slicing.rules,
    sparse.rules,
    spectral.rules,
    strings.rules,
    tables.rules,
    tensor_arrays.rules,
    tensor_lists.rules,
    variables.rules,
    variants.rules,
]


def _refusal(operator: Operator) -> ShapeError | None:
    for limits, message in forbidden_values(operator):
        return ShapeError(message, "dtype-mismatch" if limits.is_dtype else "bad-attribute")
    return None


RULE_SET = RuleSet(
    reduce(or_, _FAMILIES, ShapeRules()),
    dtypes=checked_signature,
    refusal=_refusal,
    refine=refine,
    idioms=implied,
    may_reshape=may_reshape,
    extremes=extremes.rules,
    void_after=VOID_AFTER,
)
