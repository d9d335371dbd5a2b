"""The one pass over a graph's NodeDefs, which leaves columns that no longer need the parsed file."""

from __future__ import annotations

from typing import Any, NamedTuple

from graph.errors import GraphError
from graph.ir import Operator
from graph.tensorflow.operators import WEIGHT_BYTES, OperatorTable, is_note
from graph.tensorflow.values import Place


class RawNodes(NamedTuple):
    """Nodes with the same op and attribute bytes have one form, which is decoded once."""

    names: list[str]
    inputs: list[list[str]]
    form_numbers: list[int]
    forms: list[tuple[Any, ...]]
    """The first node of the form, its op, and then its encoded attributes."""
    full_types: dict[int, bytes]


class Nodes(NamedTuple):
    names: list[str]
    inputs: list[list[str]]
    operators: list[Operator]
    notes: list[tuple[bytes, ...]]
    full_types: dict[int, bytes]


def scan(messages: Any) -> RawNodes:
    raw = names, inputs, form_numbers, forms, full_types = RawNodes([], [], [], [], {})
    known: dict[tuple[Any, ...], int] = {}
    # Slicing a repeated field is several times faster than iterating over it.
    for node, message in enumerate(messages):
        names.append(message.name)
        inputs.append(message.input[:])
        if message.experimental_type:
            full_types[node] = message.experimental_type
        op = message.op
        form = (op, *message.attr[:])
        if op == "Const" and sum(map(len, form)) > WEIGHT_BYTES:
            number = len(forms)
        else:
            number = known.setdefault(form, len(forms))
        if number == len(forms):
            forms.append((node, *form))
        form_numbers.append(number)
    return raw


def decode(raw: RawNodes, table: OperatorTable, file: str | None) -> Nodes:
    operators, notes = [], []
    forms = raw.forms
    forms.reverse()
    while forms:
        # Each form is let go as it is decoded, so that no weight is held twice.
        node, op, *entries = forms.pop()
        place = Place(file, raw.names[node])
        try:
            noted = tuple(filter(is_note, entries))
            operators.append(table.operator(op, [entry for entry in entries if entry not in noted], place))
        except GraphError as error:
            raise place.locate(error) from None
        notes.append(noted)
    return Nodes(
        raw.names,
        raw.inputs,
        list(map(operators.__getitem__, raw.form_numbers)),
        list(map(notes.__getitem__, raw.form_numbers)),
        raw.full_types,
    )
