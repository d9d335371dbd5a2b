"""From encoded NodeDefs to columns.

Touching each field of each node from Python would cost more than the whole analysis. Instead the nodes are
joined into one message, in which protobuf gathers every name and every input into a list. What is left of a
node, its op and attributes, is its form: real models have few, and each is decoded once.
"""

from __future__ import annotations

from typing import Any, Final, NamedTuple

from graph.errors import GraphError
from graph.ir import Operator
from graph.tensorflow.operators import WEIGHT_BYTES, OperatorTable
from graph.tensorflow.schema import parse
from graph.tensorflow.values import Place
from graph.wire import peek_bytes

END: Final = "\0"
"""Closes the inputs of one node."""

# A field that no NodeDef has (number 2047), with bytes that none will hold by chance.
_FORM_END = b"\xfa\x7f\x0c" + bytes.fromhex("9e3779b97f4a7c15f39cc060")
_NODE_END = b"\x0a\x00" + b"\x1a\x01" + END.encode() + _FORM_END

# An attribute's entry starts with a tag, the length of its name, and the name.
_UNDERSCORED_ATTRS = tuple(
    b"\x0a%c%b" % (len(name), name) for name in (b"_output_shape_vector", b"_same_output_for_iterations")
)


class Nodes(NamedTuple):
    names: list[str]
    references: list[str]
    """The inputs of all the nodes, with END after those of each."""
    operators: list[Operator]
    notes: list[tuple[bytes, ...]]
    """The encoded attributes that are only bookkeeping."""
    full_types: list[bytes]


_Form = tuple[str, list[bytes], bytes]
"""An op, its encoded attributes and its encoded full type."""


def read_nodes(encoded: list[bytes], table: OperatorTable, file: str | None) -> Nodes:
    """Empties `encoded` as it goes, so that no weight is held more than twice."""
    heavy = _set_weights_aside(encoded)
    names, references, rests = _split(encoded)
    # Each node stands for the first one with its form. A node with weights has a form of its own.
    keys: list[bytes | int] = list(rests)
    for node in heavy:
        keys[node] = node
    first_nodes: dict[bytes | int, int] = {}
    models = list(map(first_nodes.setdefault, keys, range(len(keys))))
    operators, notes, full_types = {}, {}, {}
    for node in first_nodes.values():
        try:
            op, entries, full_types[node] = heavy.pop(node, None) or _form(parse("NodeDef", rests[node]))
            attrs, noted = [], []
            for entry in entries:
                if entry[2:3] != b"_" or entry.startswith(_UNDERSCORED_ATTRS):
                    attrs.append(entry)
                else:
                    noted.append(entry)
            notes[node] = tuple(noted)
            operators[node] = table.operator(op, attrs, file, names[node])
        except GraphError as error:
            raise Place(file, names[node]).locate(error) from None
    return Nodes(
        names,
        references,
        list(map(operators.__getitem__, models)),
        list(map(notes.__getitem__, models)),
        list(map(full_types.__getitem__, models)),
    )


def _form(message: Any) -> _Form:
    # Slicing a repeated field is several times faster than iterating over it.
    return message.op, message.attr[:], message.experimental_type


def _set_weights_aside(encoded: list[bytes]) -> dict[int, _Form]:
    heavy = {}
    for node in [node for node, size in enumerate(map(len, encoded)) if size > WEIGHT_BYTES]:
        message = _parse_alone(encoded, node)
        encoded[node] = b""
        heavy[node] = _form(message)
        message.ClearField("attr")
        encoded[node] = message.SerializeToString()
    return heavy


def _parse_alone(encoded: list[bytes], node: int) -> Any:
    try:
        return parse("NodeDef", encoded[node])
    except GraphError:
        name = str(peek_bytes(encoded[node], 1)[:200], "utf-8", "replace")
        raise GraphError(f"the bytes of node number {node + 1} are damaged", node=name or None) from None


def _split(encoded: list[bytes]) -> tuple[list[str], list[str], list[bytes]]:
    """The names, the inputs and the encoded forms."""
    columns = _gather(encoded)
    if columns is None:
        # Some node is faulty, or is written in an unusual way that parsing it alone smooths out.
        for node in range(len(encoded)):
            message = _parse_alone(encoded, node)
            if not message.name:
                raise GraphError(f"node number {node + 1} has no name")
            if END in message.input:
                raise GraphError(f"input {END!r} is missing: there is no such node", node=message.name)
            message.DiscardUnknownFields()
            encoded[node] = message.SerializeToString()
        columns = _gather(encoded)
    if columns is None:
        raise GraphError("the bytes of the nodes are damaged")
    encoded.clear()
    return columns


def _gather(encoded: list[bytes]) -> tuple[list[str], list[str], list[bytes]] | None:
    """None unless every node has exactly one name, and all three columns are closed once for each node."""
    try:
        message = parse("NodeColumns", _NODE_END.join([*encoded, b""]))
    except GraphError:
        return None
    names, references = message.name[:], message.input[:]
    for known in ("name", "input", "device", "experimental_debug_info"):
        message.ClearField(known)
    *forms, _ = message.SerializeToString().split(_FORM_END)
    count = len(encoded)
    if len(names) != 2 * count or not all(names[::2]) or not len(forms) == references.count(END) == count:
        return None
    return names[::2], references, forms
