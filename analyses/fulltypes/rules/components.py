"""What containers hold. An op's attributes fix each component's dtype, and only a handle's type says more."""

from collections.abc import Iterable, Sequence

from analyses.fulltypes.call import TypeCall
from analyses.fulltypes.order import make
from analyses.fulltypes.terms import ANY, NEVER, TENSORS, FullType, tensor_of


def held(declared: FullType, found: FullType) -> FullType:
    """One component's type, given what its dtype says and what was put in."""
    return found if declared is ANY and found.id not in TENSORS else declared


def product(dtypes: Iterable[str]) -> FullType:
    members = list(map(tensor_of, dtypes))
    return make("PRODUCT", members) if members else ANY


def members(found: FullType, count: int) -> Sequence[FullType]:
    """The members of what should be a PRODUCT of that many."""
    if found.id == "PRODUCT" and len(found.args) == count:
        return found.args
    return [NEVER if found is NEVER else ANY] * count


def refined(declared: FullType, found: FullType) -> FullType:
    """A declared PRODUCT, with the handles in it as they were found."""
    if declared.id != "PRODUCT":
        return declared
    return make("PRODUCT", map(held, declared.args, members(found, len(declared.args))))


def dtypes_only(found: FullType) -> FullType:
    """A PRODUCT without what its handles hold."""
    if found.id != "PRODUCT":
        return NEVER if found is NEVER else ANY
    return make("PRODUCT", [member if member.id == "TENSOR" else ANY for member in found.args])


def content(call: TypeCall, index: int, container: str) -> FullType:
    """What an input holds, which must be a container of this kind."""
    return call.require(index, FullType(container)).arg()


def pack(call: TypeCall) -> FullType:
    """The rule of an op that puts its inputs into a container."""
    declared = call.declared[0]
    return make(declared.id, [refined(declared.arg(), make("PRODUCT", call.inputs))])


def unpack(call: TypeCall, found: FullType) -> list[FullType]:
    """The outputs of an op that takes a PRODUCT apart."""
    return list(map(held, call.declared, members(found, len(call.declared))))
