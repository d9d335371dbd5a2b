"""TensorFlow's full types as interned, immutable values."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, NoReturn, final

from analyses.interning import Interned
from graph import TypeTree

if TYPE_CHECKING:
    from google.protobuf.message import Message

_ELEMENT_IDS = {
    **{f"{sign}int{bits}": f"{sign.upper()}INT{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{dtype: dtype.upper() for dtype in ("bool", "string", "bfloat16", "complex64", "complex128")},
    "float16": "HALF",
    "float32": "FLOAT",
    "float64": "DOUBLE",
}
ELEMENT_DTYPES: Final = {name: dtype for dtype, name in _ELEMENT_IDS.items()}
TENSORS: Final = frozenset({"TENSOR", "SHAPE_TENSOR", "ENCODED"})
"""The ids of tensors whose elements are plain numbers or strings."""
VARIANTS: Final = frozenset({"ARRAY", "OPTIONAL", "DATASET", "RAGGED", "MUTEX_LOCK"})
CONTAINERS: Final = VARIANTS | {"ITERATOR"}
_OTHERS = {"UNSET", "ANY", "VAR", "FOR_EACH", "PRODUCT", "NAMED", "CALLABLE", "LITERAL", "LEGACY_VARIANT"}
_IDS = frozenset({*ELEMENT_DTYPES, *TENSORS, *CONTAINERS, *_OTHERS, "NEVER", "EMPTY"})
_MAX_NESTING = 128  # more than protobuf reads, and little enough to recurse over


@final
class FullType:
    """An id without `TFT_`, arguments, and a name or literal. Equal types are one object.

    An id newer than those known here is its number, as text.
    """

    __slots__ = ("__weakref__", "args", "depth", "id", "label", "size")
    id: str
    args: tuple[FullType, ...]
    label: str | int | None
    depth: int
    size: int
    """How many ids it has, written out."""

    def __new__(cls, id: str, args: Iterable[FullType] = (), label: str | int | None = None) -> FullType:
        args = tuple(args)
        if known := _TYPES.find((id, args, label)):
            return known
        if id not in _IDS and not id.removeprefix("-").isdecimal():
            raise ValueError(f"there is no full type {id!r}")
        depth = 1 + max([arg.depth for arg in args], default=0)
        if depth > _MAX_NESTING:
            raise ValueError(f"a full type may nest {_MAX_NESTING} deep at most")
        new = object.__new__(cls)
        size = 1 + sum([arg.size for arg in args])
        for name, value in (("id", id), ("args", args), ("label", label), ("depth", depth), ("size", size)):
            object.__setattr__(new, name, value)
        return _TYPES.add((id, args, label), new)

    def arg(self, index: int = 0) -> FullType:
        """An argument. One that is left out is ANY, and what holds nothing has NEVER for each."""
        if index < len(self.args):
            return self.args[index]
        return NEVER if self is NEVER or self is EMPTY else ANY

    @staticmethod
    def parse(text: str) -> FullType:
        """The type that prints as `text`. Raises ValueError if there is none."""
        try:
            return _from_syntax(ast.parse(text.strip(), mode="eval").body)
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(f"{text!r:.80} is not a full type") from None

    @staticmethod
    def from_tree(tree: TypeTree) -> FullType:
        return FullType(tree.id, map(FullType.from_tree, tree.args), tree.i if tree.s is None else tree.s)

    def to_tree(self) -> TypeTree:
        args = tuple([arg.to_tree() for arg in self.args])
        if isinstance(self.label, str):
            return TypeTree(self.id, args, s=self.label)
        return TypeTree(self.id, args, i=self.label)

    @staticmethod
    def from_proto(message: Message) -> FullType:
        """From a FullTypeDef, ours or TensorFlow's."""
        from graph.tensorflow import type_tree

        return FullType.from_tree(type_tree(message))

    def to_proto(self) -> Message:
        """A FullTypeDef. NEVER and EMPTY have none, and raise `GraphError`."""
        from graph.tensorflow import full_type_message

        return full_type_message(self.to_tree())

    def __str__(self) -> str:
        head = self.id if self.id in _IDS else f"ID({self.id})"
        parts = [*map(str, self.args), *([] if self.label is None else [repr(self.label)])]
        return f"{head}[{', '.join(parts)}]" if parts else head

    def __repr__(self) -> str:
        return f"FullType.parse({str(self)!r})"

    def __reduce__(self) -> tuple[type[FullType], tuple[object, ...]]:
        return FullType, (self.id, self.args, self.label)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a FullType is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a FullType is immutable")


_TYPES: Final = Interned[FullType]()

ANY: Final = FullType("ANY")
NEVER: Final = FullType("NEVER")
"""No value at all: the lattice's bottom, and the content of an optional that has none."""
EMPTY: Final = FullType("EMPTY")
"""A variant that was never set, as in a list that was only reserved. It passes for any kind of variant."""

_PLAIN: dict[str | None, FullType] = {
    **{dtype: FullType("TENSOR", [FullType(name)]) for dtype, name in _ELEMENT_IDS.items()},
    None: ANY,
    "variant": ANY,
    "resource": ANY,
}
_OTHER_TENSOR = FullType("TENSOR")


def tensor_of(dtype: str | None) -> FullType:
    """What a dtype alone says: `TENSOR[FLOAT]`, a bare TENSOR if it has no id, and ANY for a handle."""
    return _PLAIN.get(dtype, _OTHER_TENSOR)


def element_of(tensor: FullType) -> FullType:
    """The element type of one of the `TENSORS`."""
    return tensor.arg(tensor.id == "ENCODED")


def _from_syntax(node: ast.expr) -> FullType:
    match node:
        case ast.Name(id=name):
            return FullType(name)
        case ast.Call(func=ast.Name(id="ID"), args=[number], keywords=[]):
            return FullType(ast.unparse(number))
        case ast.Subscript(value=ast.Name() | ast.Call() as head, slice=inside):
            parts = inside.elts if isinstance(inside, ast.Tuple) else [inside]
            label = _label(parts[-1]) if parts else None
            args = parts if label is None else parts[:-1]
            return FullType(_from_syntax(head).id, map(_from_syntax, args), label)
    raise SyntaxError


def _label(node: ast.expr) -> str | int | None:
    match node:
        case ast.Constant(value=str() | int() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() as number)):
            return -number
    return None
