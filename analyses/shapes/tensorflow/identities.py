"""Constants, ops that pass their inputs on, and ops that report a shape."""

from analyses.shapes import functions
from analyses.shapes.call import Call, Outputs, ShapeRules, complete
from analyses.shapes.demands import same_shape
from analyses.shapes.facts import Axis, Fact
from analyses.shapes.patterns import pattern, scalars
from analyses.shapes.state import dereferenced
from analyses.shapes.tensorflow.operands import reported, result_dtype, unchanged
from analyses.shapes.values import tensors

rules = ShapeRules("tensorflow", complete=True)

rules.update(
    {
        "Const HostConst": lambda call: tensors.constant(call.attrs.tensor("value")),
        "Identity StopGradient PreventGradient Snapshot GuaranteeConst DeepCopy Copy CopyHost Print "
        "CheckNumerics CheckNumericsV2 DebugGradientIdentity DebugIdentity DebugIdentityV2 DebugIdentityV3": (
            unchanged
        ),
        "RefIdentity DebugGradientRefIdentity": lambda call: call.forward(0),
        "IdentityN": lambda call: [dereferenced(fact) for fact in call.inputs],
        "NoOp": scalars,
        "PrintV2": pattern("[] ->"),
        "Timestamp DeviceIndex": lambda call: (),
        "DebugNanCount": lambda call: (1,),
        "Rank": lambda call: tensors.scalar("int32", call.input(0).rank),
    }
)
rules.update(
    {"MakeUnique CopyToMesh CopyToMeshGrad Relayout RelayoutLike": unchanged, "Abort": scalars},
    complete=False,
)


def _declared(call: Call) -> list[Axis] | None:
    shape = call.attrs.tensor_type("shape").shape
    return None if shape is None else [axis if isinstance(axis, int) else None for axis in shape]


@rules.register("PlaceholderWithDefault", "ImmutableConst")
def _declared_only(call: Call) -> Outputs:
    return Fact(None, _declared(call))


@rules.register("EnsureShape")
def _ensure_shape(call: Call) -> Outputs:
    if (declared := _declared(call)) is None:
        return unchanged(call)
    found = call.shape(0, len(declared))
    wanted = complete([size if axis is None else axis for size, axis in zip(found, declared)])
    return dereferenced(call.input(0)).with_shape(same_shape(wanted, found, what="declared and actual sizes"))


@rules.register("Shape", "ShapeN")
def _shape(call: Call) -> Outputs:
    return [Fact(result_dtype(call), (fact.rank,), reported(call, fact.shape)) for fact in call.inputs]


@rules.register("Size")
def _size(call: Call) -> Outputs:
    if call.input(0).shape is None:
        return ()
    return Fact(result_dtype(call), (), reported(call, (functions.product(call.shape(0)),)))


@rules.register("FakeParam")
def _fake_parameter(call: Call) -> Outputs:
    """The kernel takes an open axis for an empty one, and an open rank for a scalar's."""
    return tuple([axis or 0 for axis in _declared(call) or ()])
