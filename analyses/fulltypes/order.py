"""The lattice of full types.

TensorFlow's own subtyping is no order: it is not reflexive on ENCODED, and ignores the length of a PRODUCT.
The functions here take and return normal forms, in which equivalent types are one object.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Final

from analyses.fulltypes.terms import ANY, EMPTY, NEVER, TENSORS, VARIANTS, FullType, element_of, tensor_of
from graph import TensorType

MAX_DEPTH: Final = 12
_MAX_SIZE = 20_000
_CONTAINER_IDS: dict[str | None, str] = {"sequence": "ARRAY", "optional": "OPTIONAL"}


class FullTypes:
    """NEVER is the bottom and ANY the top. Equal ids compare argument by argument, and others are unrelated.

    But SHAPE_TENSOR[T] and ENCODED[..., T] lie below TENSOR[T], and EMPTY below each kind of variant.
    UNSET, TENSOR[LEGACY_VARIANT] and a missing argument all mean ANY.
    """

    def __init__(self, depth: int = MAX_DEPTH) -> None:
        self._depth = depth

    def bottom(self) -> FullType:
        return NEVER

    def top(self) -> FullType:
        return ANY

    def leq(self, a: FullType, b: FullType) -> bool:
        """Whether `a` is a subtype of `b`."""
        return self.join(a, b) is normal(b)

    def join(self, a: FullType, b: FullType) -> FullType:
        return join(normal(a), normal(b))

    def meet(self, a: FullType, b: FullType) -> FullType:
        return meet(normal(a), normal(b))

    def widen(self, old: FullType, new: FullType) -> FullType:
        """The join, with ANY for what lies more than `depth` levels down."""
        return limited(self.join(old, new), self._depth)


def make(id: str, args: Iterable[FullType], label: str | int | None = None) -> FullType:
    """The normal form, given normal arguments."""
    kept = list(args)
    while kept and kept[-1] is ANY and id != "PRODUCT":
        kept.pop()
    return FullType(id, kept, label)


def declared_type(declared: TensorType) -> FullType:
    if declared.container in _CONTAINER_IDS and declared.element:
        return limited(make(_CONTAINER_IDS[declared.container], [declared_type(declared.element)]))
    return tensor_of(declared.dtype)


def normal(type_: FullType) -> FullType:
    if type_.id in ("NEVER", "EMPTY"):
        return FullType(type_.id)
    if type_.id in ("ANY", "UNSET", "LEGACY_VARIANT"):
        return ANY
    if type_.id == "TENSOR" and type_.arg().id == "LEGACY_VARIANT":
        return ANY
    return make(type_.id, map(normal, type_.args), type_.label)


def pairs(a: FullType, b: FullType) -> Iterator[tuple[FullType, FullType]]:
    return ((a.arg(index), b.arg(index)) for index in range(max(len(a.args), len(b.args))))


def are_alike(a: FullType, b: FullType) -> bool:
    """Whether they can be compared argument by argument."""
    return a.id == b.id and (a.id != "PRODUCT" or len(a.args) == len(b.args))


def join(a: FullType, b: FullType) -> FullType:
    if a is b or b is NEVER or (b is EMPTY and a.id in VARIANTS):
        return a
    if a is NEVER or (a is EMPTY and b.id in VARIANTS):
        return b
    if are_alike(a, b):
        return make(a.id, [join(*pair) for pair in pairs(a, b)], a.label if a.label == b.label else None)
    if a.id in TENSORS and b.id in TENSORS:
        return make("TENSOR", [join(element_of(a), element_of(b))])
    return ANY


def join_all(types: Iterable[FullType]) -> FullType:
    return reduce(join, types, NEVER)


def meet(a: FullType, b: FullType) -> FullType:
    if a is b or b is ANY:
        return a
    if a is ANY:
        return b
    if are_alike(a, b) and (a.label is None or b.label is None or a.label == b.label):
        return make(a.id, [meet(*pair) for pair in pairs(a, b)], b.label if a.label is None else a.label)
    for special, plain in ((a, b), (b, a)):
        if plain.id == "TENSOR" != special.id in TENSORS and plain.label is None and len(plain.args) < 2:
            place = special.id == "ENCODED"
            return meet(special, make(special.id, [*[ANY] * place, plain.arg()]))
    return EMPTY if all(type_ is EMPTY or type_.id in VARIANTS for type_ in (a, b)) else NEVER


def height_above(type_: FullType) -> int:
    """How often a type can rise: each id from NEVER through ENCODED and TENSOR to ANY, and by its label."""
    return 4 * max(type_.size, MAX_DEPTH)


def limited(type_: FullType, depth: int = MAX_DEPTH) -> FullType:
    """A supertype of bounded depth and size. Pairing a value with itself doubles its type at each level."""
    while (cut := _cut(type_, depth, {})).size > _MAX_SIZE:
        depth -= 1
    return cut


def _cut(type_: FullType, depth: int, done: dict[tuple[FullType, int], FullType]) -> FullType:
    if type_.depth <= depth:
        return type_
    if depth <= 0:
        return ANY
    if (type_, depth) not in done:
        done[type_, depth] = make(type_.id, [_cut(arg, depth - 1, done) for arg in type_.args], type_.label)
    return done[type_, depth]
