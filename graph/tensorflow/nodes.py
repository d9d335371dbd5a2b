"""From encoded NodeDefs to columns.

Touching each field of each node from Python would cost more than the whole analysis. Instead a batch of nodes
is joined into one message, in which protobuf gathers every name and every input into a list. What is left of
a node, its op and attributes, is its form: real models have few, and each is decoded once.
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

# Small enough for the copies that a batch needs to stay in the processor's cache.
_BATCH_NODES = 512

# A field that no NodeDef has (number 2047), with bytes that none will hold by chance.
_FORM_END = b"\xfa\x7f\x0c" + bytes.fromhex("9e3779b97f4a7c15f39cc060")
# An empty name, the input END, and the field above.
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


_Form = tuple[Operator, tuple[bytes, ...], bytes]
"""A node's operator, notes and full type."""

_Columns = tuple[list[str], list[str], list[bytes]]
"""The names, the references and the encoded forms of a batch."""


def read_nodes(encoded: list[bytes], table: OperatorTable, file: str | None) -> Nodes:
    """Empties `encoded` as it goes, so that no weight is held more than twice."""
    nodes = Nodes([], [], [], [], [])
    known: dict[bytes, _Form] = {}
    for start in range(0, len(encoded), _BATCH_NODES):
        batch = encoded[start : start + _BATCH_NODES]
        encoded[start : start + len(batch)] = [b""] * len(batch)
        heavy = _take_weights(batch, start) if max(map(len, batch)) > WEIGHT_BYTES else {}
        names, references, rests = _gather(batch) or _gather_with_care(batch, start)
        forms = []
        try:
            for name, rest in zip(names, rests):
                if heavy and name in heavy:
                    form = _decode(*heavy.pop(name), table, file, name)
                elif rest in known:
                    form = known[rest]
                else:
                    form = known[rest] = _decode(*_fields(parse("NodeDef", rest)), table, file, name)
                forms.append(form)
        except GraphError as error:
            raise Place(file, name).locate(error) from None
        for column, values in zip(nodes, (names, references, *zip(*forms))):
            column.extend(values)  # type: ignore[attr-defined]  # Every field of Nodes is a list.
    return nodes


def _fields(message: Any) -> tuple[str, list[bytes], bytes]:
    # Slicing a repeated field is several times faster than iterating over it.
    return message.op, message.attr[:], message.experimental_type


def _decode(
    op: str, entries: list[bytes], full_type: bytes, table: OperatorTable, file: str | None, name: str
) -> _Form:
    attrs, notes = [], []
    for entry in entries:
        if entry[2:3] != b"_" or entry.startswith(_UNDERSCORED_ATTRS):
            attrs.append(entry)
        else:
            notes.append(entry)
    return table.operator(op, attrs, file, name), tuple(notes), full_type


def _take_weights(batch: list[bytes], start: int) -> dict[str, tuple[str, list[bytes], bytes]]:
    """Leaves each long node without its attributes, so that they are neither joined nor hashed."""
    heavy = {}
    for place in [place for place, size in enumerate(map(len, batch)) if size > WEIGHT_BYTES]:
        message = _parse_alone(batch[place], start + place)
        batch[place] = b""
        heavy[message.name] = _fields(message)
        message.ClearField("attr")
        batch[place] = message.SerializeToString()
    return heavy


def _parse_alone(encoded: bytes, node: int) -> Any:
    try:
        return parse("NodeDef", encoded)
    except GraphError:
        name = str(peek_bytes(encoded, 1)[:200], "utf-8", "replace")
        raise GraphError(f"the bytes of node number {node + 1} are damaged", node=name or None) from None


def _gather(batch: list[bytes]) -> _Columns | None:
    """None unless every node has exactly one name, and all three columns are closed once for each node."""
    try:
        message = parse("NodeColumns", _NODE_END.join([*batch, b""]))
    except GraphError:
        return None
    names, references = message.name[:], message.input[:]
    for gathered in ("name", "input", "device", "experimental_debug_info"):
        message.ClearField(gathered)
    *forms, _ = message.SerializeToString().split(_FORM_END)
    count = len(batch)
    if len(names) != 2 * count or not all(names[::2]) or not len(forms) == references.count(END) == count:
        return None
    # Most inputs are nearby nodes, and sharing their names halves the memory for text.
    names = names[::2]
    shared = dict(zip(names, names))
    return names, list(map(shared.setdefault, references, references)), forms


def _gather_with_care(batch: list[bytes], start: int) -> _Columns:
    """Some node is faulty, or is written in an unusual way that parsing it alone smooths out."""
    smoothed = []
    for node, encoded in enumerate(batch, start):
        message = _parse_alone(encoded, node)
        if not message.name:
            raise GraphError(f"node number {node + 1} has no name")
        if END in message.input:
            raise GraphError(f"input {END!r} is missing: there is no such node", node=message.name)
        message.DiscardUnknownFields()
        smoothed.append(message.SerializeToString())
    columns = _gather(smoothed)
    if columns is None:
        raise GraphError(f"the bytes of the nodes from number {start + 1} on are damaged")
    return columns
