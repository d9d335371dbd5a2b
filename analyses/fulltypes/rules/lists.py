"""TensorLists. Every kernel refuses a list whose dtype is not its `element_dtype`."""

from functools import partial

from analyses.fulltypes.agreement import ConflictError, Side, contradicts
from analyses.fulltypes.call import TypeCall, TypeRules
from analyses.fulltypes.order import join, make
from analyses.fulltypes.rules.components import content, held
from analyses.fulltypes.terms import CONTAINERS, EMPTY, FullType, tensor_of

rules = TypeRules("tensorflow")


def _array(element: FullType) -> FullType:
    return make("ARRAY", [element])


def _least(call: TypeCall) -> FullType:
    """The element type of a list into which nothing was put."""
    dtype = call.attrs.text("element_dtype")
    return EMPTY if dtype == "variant" else tensor_of(dtype)


def _elements(call: TypeCall, index: int = 0) -> FullType:
    call.require(index, _array(_least(call)))
    return _item(call, content(call, index, "ARRAY"))


def _item(call: TypeCall, found: FullType) -> FullType:
    return held(tensor_of(call.attrs.text("element_dtype")), found)


def _grown(call: TypeCall, index: int, added: FullType) -> FullType:
    present = _elements(call)
    if present.id != added.id and {present.id, added.id} <= CONTAINERS:
        call.report(index, 0)
    return _array(join(join(present, added), _least(call)))


def _add(index: int, call: TypeCall) -> FullType:
    item, target = call.input(index), call.input(0)
    if contradicts(item, _least(call)):
        raise ConflictError(Side(item, index), Side(_array(_least(call))))
    if target.id == "ARRAY" and contradicts(target.arg(), _least(call)):
        raise ConflictError(Side(item, index), Side(target, 0))
    return _grown(call, index, _item(call, item))


@rules.register("TensorListFromTensor", "TensorListScatter", "TensorListScatterV2", "TensorListSplit")
def _from_tensor(call: TypeCall) -> FullType:
    return _array(join(_item(call, call.input(0)), _least(call)))


@rules.register("TensorListPopBack")
def _pop(call: TypeCall) -> list[FullType]:
    element = _elements(call)
    return [_array(element), element]


@rules.register("TensorListLength", "TensorListElementShape")
def _inspect(call: TypeCall) -> None:
    content(call, 0, "ARRAY")


rules.update(
    {
        "EmptyTensorList TensorListReserve": lambda call: _array(_least(call)),
        "TensorListPushBack TensorListPushBackBatch TensorListScatterIntoExistingList": partial(_add, 1),
        "TensorListSetItem": partial(_add, 2),
        "TensorListConcatLists": lambda call: _grown(call, 1, _elements(call, 1)),
        "TensorListGetItem TensorListGather TensorListStack TensorListConcat TensorListConcatV2": _elements,
        "TensorListResize": lambda call: _array(content(call, 0, "ARRAY")),
    }
)
