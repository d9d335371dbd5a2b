"""Full types: what a tensor holds beyond its dtype, such as `ARRAY[TENSOR[FLOAT]]` for a list of floats."""

from analyses.fulltypes.call import TypeCall, TypeOutputs, TypeRule, TypeRules
from analyses.fulltypes.inference import TypeResult, infer_full_types
from analyses.fulltypes.order import FullTypes
from analyses.fulltypes.terms import ANY, NEVER, FullType, tensor_of

__all__ = [
    "ANY",
    "NEVER",
    "FullType",
    "FullTypes",
    "TypeCall",
    "TypeOutputs",
    "TypeResult",
    "TypeRule",
    "TypeRules",
    "infer_full_types",
    "tensor_of",
]
