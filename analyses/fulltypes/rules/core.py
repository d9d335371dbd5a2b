"""The ops of no format: constants, inputs, and the helpers that expansion adds."""

from analyses.flow import FLOW
from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import limited, make
from analyses.fulltypes.terms import NEVER, FullType, tensor_of
from graph import CORE, TensorType

rules = TypeRules(FLOW)

_CONTAINER_IDS: dict[str | None, str] = {"sequence": "ARRAY", "optional": "OPTIONAL"}


def declared_input(declared: TensorType) -> FullType:
    if declared.container in _CONTAINER_IDS and declared.element:
        return limited(make(_CONTAINER_IDS[declared.container], [declared_input(declared.element)]))
    return tensor_of(declared.dtype)


@rules.register("Constant", domain=CORE)
def _constant(call: TypeCall) -> FullType:
    return tensor_of(call.attrs.tensor("value").dtype)


@rules.register("Item")
def _item(call: TypeCall) -> FullType:
    """SequenceMap hands a tensor to each iteration whole."""
    return call.input(0).arg() if call.input(0).id == "ARRAY" else call.input(0)


rules.update(
    {
        "Scalar": lambda call: tensor_of(call.attrs.text("dtype")),
        "Number": lambda call: tensor_of("int64"),
        "Counted Filled Grown Slice": lambda call: call.input(0),
        "Stack": lambda call: call.input(1),
        "EmptyStack": lambda call: NEVER,  # it has the dtype of the Stack that it is merged with
        "Collect": lambda call: make("ARRAY", call.inputs[1:] or [NEVER]),
    }
)
