"""ONNX's ops. A sequence is an ARRAY and an optional an OPTIONAL; other ops go by their signatures."""

from analyses.attributes import BadAttributeError
from analyses.dialects.onnx.signatures import DtypeMismatchError, output_dtypes
from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import declared_type, join, join_all, make
from analyses.fulltypes.terms import ANY, ELEMENT_DTYPES, FullType, tensor_of
from graph.onnx.dtypes import DTYPES

rules = TypeRules("ai.onnx")

_CONSTANTS = {"float": "float32", "int": "int64", "string": "string"}


def by_signature(call: TypeCall) -> list[FullType] | None:
    """A node whose dtypes do not fit is the shape analysis's to report."""
    dtypes = tuple(map(_dtype, call.inputs))
    try:
        return list(map(tensor_of, output_dtypes(call.operator, dtypes, lambda index: index < len(dtypes))))
    except (DtypeMismatchError, BadAttributeError):
        return None


def _dtype(type_: FullType) -> str | None:
    return ELEMENT_DTYPES.get(type_.arg().id) if type_.id == "TENSOR" else None


def _element(type_: FullType) -> FullType:
    return type_.arg() if type_.id == "ARRAY" else ANY


@rules.register("Constant", "ConstantOfShape")
def _constant(call: TypeCall) -> FullType:
    for name in ("value", "sparse_value"):
        if name in call.attrs:
            return tensor_of(call.attrs.tensor(name).dtype)
    for kind, dtype in _CONSTANTS.items():
        if f"value_{kind}" in call.attrs or f"value_{kind}s" in call.attrs:
            return tensor_of(dtype)
    return tensor_of("float32") if call.operator.type == "ConstantOfShape" else ANY


@rules.register("Optional")
def _optional(call: TypeCall) -> FullType:
    if call.input(0) is ANY and "type" in call.attrs:
        return make("OPTIONAL", [declared_type(call.attrs.tensor_type("type"))])
    return make("OPTIONAL", [call.input(0)])


@rules.register("OptionalGetElement")
def _optional_element(call: TypeCall) -> FullType:
    return call.input(0).arg() if call.input(0).id == "OPTIONAL" else call.input(0)


rules.update(
    {
        "SequenceEmpty": lambda call: make("ARRAY", [tensor_of(DTYPES.get(call.attrs.integer("dtype", 1)))]),
        "SequenceConstruct": lambda call: make("ARRAY", [join_all(call.inputs)]),
        "SplitToSequence": lambda call: make("ARRAY", [call.input(0)]),
        "SequenceInsert": lambda call: make("ARRAY", [join(_element(call.input(0)), call.input(1))]),
        "SequenceErase": lambda call: make("ARRAY", [_element(call.input(0))]),
        "SequenceAt ConcatFromSequence": lambda call: _element(call.input(0)),
    }
)
