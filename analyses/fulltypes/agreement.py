"""Whether two accounts of one value can both be true, and what one adds to the other."""

from typing import NamedTuple

from analyses.fulltypes.order import are_alike, make, meet, pairs
from analyses.fulltypes.terms import (
    ANY,
    CONTAINERS,
    ELEMENT_DTYPES,
    EMPTY,
    NEVER,
    TENSORS,
    VARIANTS,
    FullType,
    element_of,
    tensor_of,
)

_UNDERSTOOD = frozenset({*CONTAINERS, *TENSORS, *ELEMENT_DTYPES, "PRODUCT", "EMPTY"})
_OF_COMPONENTS = frozenset({"DATASET", "ITERATOR", "OPTIONAL"})


class Side(NamedTuple):
    """One party to a conflict: the type, and the input that brought it. None stands for the node itself."""

    type: FullType
    input: int | None = None


class ConflictError(Exception):
    """The node fails on these types."""

    def __init__(self, found: Side, wanted: Side) -> None:
        self.sides = found, wanted


class UnsetError(Exception):
    """The node opens a variant that was never set. It gives nothing, but no type is at fault."""


def contradicts(a: FullType, b: FullType) -> bool:
    """Whether they describe different things. An id with no meaning at run time contradicts nothing."""
    if a is b or a.id not in _UNDERSTOOD or b.id not in _UNDERSTOOD:
        return False
    if a is EMPTY or b is EMPTY:
        return a.id not in VARIANTS and b.id not in VARIANTS
    if not are_alike(a, b):
        if "TENSOR" in (a.id, b.id) and a.id in TENSORS and b.id in TENSORS:
            return contradicts(element_of(a), element_of(b))
        return True
    if a.id in _OF_COMPONENTS and (a.arg().id == "PRODUCT") != (b.arg().id == "PRODUCT"):
        return False  # file readers leave the PRODUCT out
    return any(contradicts(*pair) for pair in pairs(a, b))


def filled(known: FullType, claim: FullType) -> FullType:
    """`known` with its gaps filled from a claim that does not contradict it.

    A bare TENSOR is no gap: it is where tensors of different dtypes met.
    """
    if claim is ANY:
        return known
    if known in (ANY, EMPTY, NEVER):
        return claim
    if known.id == "TENSOR":
        return meet(known, claim) if known.args and claim.id in TENSORS else known
    if are_alike(known, claim):
        return make(known.id, [filled(*pair) for pair in pairs(known, claim)], known.label)
    return known


def as_output(type_: FullType, dtype: str | None) -> FullType:
    """A type that is handed on as this dtype. An edge with two dtypes is the shape analysis's to report."""
    plain = tensor_of(dtype)
    if plain is ANY:
        return ANY if dtype and type_.id in TENSORS else type_
    return meet(type_, plain) if type_.id in (*TENSORS, "NEVER") and not contradicts(type_, plain) else plain
