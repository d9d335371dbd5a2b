"""Attribute values and full types, from their messages to the IR's plain values."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from math import prod
from typing import Any, Final, NamedTuple

from frozendict import frozendict
from google.protobuf.message import Message

from graph.attributes import Attribute, FunctionRef, Scalar, TensorData, TypeTree
from graph.errors import GraphError
from graph.tensorflow.schema import enum_values, message_class, parse
from graph.tensorflow.tensors import DTYPES, constant_shape, decode_elements, decode_shape
from graph.weights import Weights
from graph.wire import peek_bytes

EMPTY_LIST: Final = "list()"
UNSET: Final = "nothing"

_KINDS = {"s": "string", "i": "int", "f": "float", "b": "bool"}


class Place(NamedTuple):
    """Where a value stands, for its weights and for an error that is only found when the value is used."""

    file: str | None = None
    node: str | None = None
    weights: Weights | None = None

    def locate(self, error: GraphError) -> GraphError:
        return GraphError(error.cause, node=error.node or self.node, file=self.file)


class Value(NamedTuple):
    """An attribute's value with its kind, spelled as in an OpDef: `int`, `list(type)` and so on."""

    kind: str
    content: Attribute


Bindings = Mapping[str, Value]
"""The values of a function's attribute parameters."""


def entry_name(entry: bytes) -> str:
    """The key of an encoded map entry, or the name of an OpDef: the text in field 1."""
    if len(entry) > 1 and entry[0] == 0x0A and entry[1] < 0x80:
        return entry[2 : 2 + entry[1]].decode(errors="replace")
    return str(peek_bytes(entry, 1), "utf-8", "replace")


def decode_entry(entry: bytes, bindings: Bindings, place: Place) -> Value:
    try:
        return decode_value(parse("NodeDef_AttrEntry", entry).value, bindings, place)
    except GraphError as error:
        raise place.locate(GraphError(f"attribute {entry_name(entry)!r}: {error.cause}")) from None


def decode_value(value: Any, bindings: Bindings, place: Place) -> Value:
    field = value.WhichOneof("value")
    if field is None:
        return Value(UNSET, None)
    if field == "placeholder":
        if value.placeholder not in bindings:
            raise GraphError(f"nothing gives a value to the attribute parameter {value.placeholder!r}")
        return bindings[value.placeholder]
    if field != "list":
        return Value(_KINDS.get(field, field), _decode_item(field, getattr(value, field), bindings, place))
    lists = value.list.ListFields()
    if not lists:
        return Value(EMPTY_LIST, ())
    if len(lists) > 1:
        raise GraphError("a list attribute mixes values of several kinds")
    field, items = lists[0][0].name, lists[0][1][:]
    content = tuple([_decode_item(field, item, bindings, place) for item in items])
    return Value(f"list({_KINDS.get(field, field)})", content)


def _decode_item(field: str, item: Any, bindings: Bindings, place: Place) -> Attribute:
    match field:
        case "type":
            return DTYPES.get(item)
        case "s":
            return str(item, "utf-8", "surrogateescape")
        case "shape":
            return decode_shape(item)
        case "tensor":
            shape = constant_shape(item)
            return TensorData(DTYPES.get(item.dtype), shape, _Decoder(item, prod(shape), place))
        case "func":
            attrs = {entry.key: decode_value(entry.value, bindings, place).content for entry in item.attr}
            return FunctionRef(item.name, frozendict(attrs))
    number: bool | int | float = item
    return number


class _Decoder:
    """Gives the elements of a TensorProto. Its class is in no module, so it is pickled as its encoding."""

    __slots__ = ("_count", "_place", "_tensor")

    def __init__(self, tensor: Any, count: int, place: Place) -> None:
        self._tensor = tensor
        self._count = count
        self._place = place

    def __call__(self) -> tuple[Scalar, ...] | None:
        tensor = self._tensor
        if weights := self._place.weights:
            try:
                tensor = parse("TensorProto", weights.restored(tensor.SerializeToString(), "TensorProto"))
            except GraphError:  # The file is gone or has changed.
                return None
        try:
            return decode_elements(tensor, self._count)
        except GraphError as error:
            raise self._place.locate(error) from None

    def __getstate__(self) -> tuple[bytes, int, Place]:
        return self._tensor.SerializeToString(), self._count, self._place

    def __setstate__(self, state: tuple[bytes, int, Place]) -> None:
        encoded, self._count, self._place = state
        self._tensor = parse("TensorProto", encoded)


@cache
def type_ids() -> Mapping[int, str]:
    return {number: name.removeprefix("TFT_") for name, number in enum_values("FullTypeId").items()}


def decode_full_type(encoded: bytes) -> TypeTree:
    return _tree(parse("FullTypeDef", encoded))


def type_tree(message: Message) -> TypeTree:
    """A FullTypeDef, ours or TensorFlow's, as plain data. An id newer than our schema is its number."""
    return _tree(message)


def _tree(message: Any) -> TypeTree:
    label = message.WhichOneof("attr")
    return TypeTree(
        type_ids().get(message.type_id) or str(message.type_id),
        tuple(map(_tree, message.args)),
        message.s if label == "s" else None,
        message.i if label == "i" else None,
    )


def full_type_message(tree: TypeTree) -> Message:
    """The FullTypeDef of our own schema for a tree."""
    type_id = int(tree.id) if tree.id.lstrip("-").isdecimal() else "TFT_" + tree.id
    if isinstance(type_id, str) and tree.id not in type_ids().values():
        raise GraphError(f"there is no full type {tree.id!r}")
    args = [full_type_message(argument) for argument in tree.args]
    fields = {"type_id": type_id, "args": args, "s": tree.s, "i": tree.i}
    return message_class("FullTypeDef")(**fields)
