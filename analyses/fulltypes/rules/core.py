"""The ops of no format: constants, inputs, and the helpers that expansion adds."""

from analyses.framework.roles import HELPER
from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import declared_type, make
from analyses.fulltypes.terms import NEVER, FullType, tensor_of
from graph import CORE, TensorType

rules = TypeRules(HELPER)


@rules.register("Item")
def _item(call: TypeCall) -> FullType:
    """SequenceMap hands a tensor to each iteration whole."""
    return call.input(0).arg() if call.input(0).id == "ARRAY" else call.input(0)


rules.update({"Constant": lambda call: tensor_of(call.attrs.tensor("value").dtype)}, domain=CORE)
rules.update(
    {
        "Unknown": lambda call: declared_type(call.attrs.tensor_type("declared", TensorType())),
        "True": lambda call: tensor_of("bool"),
        "Number": lambda call: tensor_of("int64"),
        "Counted Counter Filled Grown Single Slice Stack Unrolled WithRows": lambda call: call.input(0),
        "EmptyStack": lambda call: NEVER,  # it has the dtype of the Stack that it is merged with
        "Collect": lambda call: make("ARRAY", [NEVER if "is_empty" in call.attrs else call.input(0)]),
    }
)
