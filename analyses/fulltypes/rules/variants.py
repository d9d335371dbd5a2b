"""Optionals, ragged tensors, and the ordinary ops through which variants pass."""

from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import join_all, make
from analyses.fulltypes.rules.components import content, held, pack, unpack
from analyses.fulltypes.terms import NEVER, FullType

rules = TypeRules("tensorflow")


@rules.register("OptionalHasValue")
def _has_value(call: TypeCall) -> None:
    content(call, 0, "OPTIONAL")


@rules.register("AddN", "Pack")
def _combine(call: TypeCall) -> FullType:
    return held(call.declared[0], join_all(call.inputs))


@rules.register("ZerosLike", "Snapshot", "StopGradient", "PreventGradient", "EnsureShape", "DeepCopy")
@rules.register("Reshape", "ExpandDims", "Squeeze", "StridedSlice", "Slice", "GatherV2", "Tile", "Unpack")
def _rearrange(call: TypeCall) -> list[FullType]:
    """The type of a tensor of variants is that of each of them, whatever its shape."""
    return [held(declared, call.input(0)) for declared in call.declared]


rules.update(
    {
        "OptionalFromValue": pack,
        "OptionalNone": lambda call: make("OPTIONAL", [NEVER]),
        "OptionalGetValue": lambda call: unpack(call, content(call, 0, "OPTIONAL")),
    }
)
