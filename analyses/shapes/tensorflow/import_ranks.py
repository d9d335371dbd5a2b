"""Ranks that a kernel takes, but that its shape function refuses if the import can see them."""

from collections.abc import Mapping, Sequence

from analyses.shapes.call import Call
from analyses.shapes.demands import may_fail
from analyses.shapes.rule_set import declared_dtypes

_SCALAR, _VECTOR, _FLAT = (0,), (1,), (0, 1)
_TABLE: Mapping[str, Mapping[int, Sequence[int]]] = {
    "Concat": {0: _SCALAR},
    "ConcatV2 SplitV": {-1: _SCALAR},
    "Fill": {0: _VECTOR, 1: _SCALAR},
    "MatrixDiagPartV2 MatrixDiagPartV3": {2: _SCALAR},
    "MaxPoolV2 MaxPoolGradV2 MaxPoolGradGradV2": {-2: _VECTOR, -1: _VECTOR},
    "ParseExample Reshape Reverse": {1: _VECTOR},
    "All Any EuclideanNorm Max Mean Min ParseExampleV2 Prod ReduceJoin Sum": {1: _FLAT},
    "RaggedTensorToSparse": {0: _VECTOR},
    "Range": {0: _SCALAR, 1: _SCALAR, 2: _SCALAR},
    "Dequantize QuantizeV2 QuantizeAndDequantizeV2 QuantizeAndDequantizeV4 RequantizationRange": {
        1: _SCALAR,
        2: _SCALAR,
    },
}
_RANKS = {op: ranks for ops, ranks in _TABLE.items() for op in ops.split()}


def checked_signature(call: Call) -> Sequence[str | None]:
    """The output dtypes, once the inputs' dtypes and these ranks are checked."""
    # The table is for a whole tensor. With an axis, a quantiser has a range for each channel.
    if call.operator.type in _RANKS and call.attrs.integer("axis", -1) == -1:
        for index, ranks in _RANKS[call.operator.type].items():
            if call.inputs and call.rank(index := index % len(call.inputs)) not in (None, *ranks):
                may_fail(f"TensorFlow's import may refuse the rank of input {index}")
    return declared_dtypes(call)
