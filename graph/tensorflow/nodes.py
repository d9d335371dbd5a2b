"""From encoded NodeDefs to columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, count
from operator import not_
from typing import Any, NamedTuple

from graph.batches import BATCH_NODES, END, gather, only_names, shared
from graph.errors import GraphError
from graph.ir import Operator
from graph.tensorflow.operators import WEIGHT_BYTES, OperatorTable
from graph.tensorflow.schema import lean_class, parse
from graph.tensorflow.values import Place
from graph.wire import peek_bytes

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


def read_nodes(encoded: Sequence[bytes], table: OperatorTable, file: str | None) -> Nodes:
    nodes = Nodes([], [], [], [], [])
    known: dict[bytes, _Form] = {}
    for start in range(0, len(encoded), BATCH_NODES):
        batch = list(encoded[start : start + BATCH_NODES])
        heavy = _take_weights(batch, start) if max(map(len, batch)) > WEIGHT_BYTES else {}
        names, references, rests = _gather(batch) or _gather_with_care(batch, start)
        forms = list(map(known.get, rests))
        try:
            for place in sorted({*compress(count(), map(not_, forms)), *heavy}):
                if place in heavy:
                    forms[place] = _decode(*heavy.pop(place), table, file, names[place])
                    continue
                if (rest := rests[place]) not in known:
                    known[rest] = _decode(*_fields(parse("NodeDef", rest)), table, file, names[place])
                forms[place] = known[rest]
        except GraphError as error:
            raise Place(file, names[place]).locate(error) from None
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


def _take_weights(batch: list[bytes], start: int) -> dict[int, tuple[str, list[bytes], bytes]]:
    """Leaves each long node without its attributes, so that they are neither joined nor hashed."""
    heavy = {}
    for place in [place for place, size in enumerate(map(len, batch)) if size > WEIGHT_BYTES]:
        message = _parse_alone(batch[place], start + place)
        batch[place] = b""
        heavy[place] = _fields(message)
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
    """None unless every node has exactly one name."""
    if not (found := gather(lean_class("NodeColumns"), ("name", "input"), batch)):
        return None
    columns, forms = found
    if not (names := only_names(columns["name"], len(batch))) or not all(names):
        return None
    return names, shared(columns["input"], names), forms


def _gather_with_care(batch: list[bytes], start: int) -> _Columns:
    """Some node is faulty, or is written in an unusual way that parsing it alone smooths out."""
    smoothed = []
    for node, encoded in enumerate(batch, start):
        message = _parse_alone(encoded, node)
        if not message.name:
            raise GraphError(f"node number {node + 1} has no name")
        if message.name == END:
            raise GraphError("this is not a valid name", node=END)
        if END in message.input:
            raise GraphError(f"input {END!r} is missing: there is no such node", node=message.name)
        message.DiscardUnknownFields()
        smoothed.append(message.SerializeToString())
    columns = _gather(smoothed)
    if columns is None:
        raise GraphError(f"the bytes of the nodes from number {start + 1} on are damaged")
    return columns
