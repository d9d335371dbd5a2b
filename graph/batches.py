"""Reads encoded nodes by the batch, since touching each field from Python would cost more than the analysis.

A batch is joined into one message, in which protobuf gathers every name and every input into a list. What is
left of a node, its op and attributes, is its form: real models have few, and each is decoded once.
"""

from collections.abc import Mapping, Sequence
from typing import Final

from google.protobuf.message import DecodeError, Message

END: Final = "\0"
"""Closes the names that one node has in a column."""

BATCH_NODES: Final = 512
"""Few enough for the copies that a batch needs to stay in the processor's cache."""

# A field that no node has (number 2047), with bytes that none will hold by chance.
_FORM_END: Final = b"\xfa\x7f\x0c" + bytes.fromhex("9e3779b97f4a7c15f39cc060")


def gather(
    kind: type[Message], columns: Sequence[str], batch: Sequence[bytes]
) -> tuple[Mapping[str, list[str]], list[bytes]] | None:
    """The columns and the forms, which are the fields that `kind` lacks.

    None if a node is damaged, or has END for a name.
    """
    closing = kind(**{column: [END] for column in columns}).SerializeToString() + _FORM_END
    try:
        message = kind.FromString(closing.join([*batch, b""]))
    except (DecodeError, UnicodeDecodeError):
        return None
    gathered = {column: getattr(message, column)[:] for column in columns}
    for field, _ in message.ListFields():
        message.ClearField(field.name)
    *forms, _ = message.SerializeToString().split(_FORM_END)
    is_whole = all(names.count(END) == len(forms) == len(batch) for names in gathered.values())
    return (gathered, forms) if is_whole else None


def only_names(column: list[str], nodes: int) -> list[str] | None:
    """The name that each node has in a column, if each has exactly one."""
    return column[::2] if column[1::2] == [END] * nodes else None


def shared(references: list[str], names: list[str]) -> list[str]:
    """The references as the very strings in `names`. Most are to nearby nodes, so that halves the text."""
    known = dict(zip(names, names))
    return list(map(known.get, references, references))
