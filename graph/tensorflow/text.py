"""The protobuf text format, as in `.pbtxt` files."""

from __future__ import annotations

import re
from typing import Any

from graph.errors import GraphError
from graph.limits import MAX_NESTING
from graph.tensorflow.containers import CONTAINERS
from graph.tensorflow.schema import message_class
from graph.tensorflow.spans import edited, find_spans

TOO_DEEP = f"messages are nested more than {MAX_NESTING} deep"

_FIRST_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*)*+([a-z_]+)(?:\s|#[^\n]*)*+[:{<]")
_TYPE_URL = re.compile(r"\[\s*+[\w.-]++/")
_QUOTED_LINE = re.compile(r"^'.*': (?=[A-Z])", re.DOTALL)
_LONGEST_CAUSE = 160


def text_container(data: bytes | memoryview) -> str | None:
    """The container whose text this is, judged by its first field, or None if it is not such text."""
    match = _FIRST_FIELD.match(data)
    if match is None:
        return None
    field = str(match[1], "ascii")
    return next((name for name in CONTAINERS if field in message_class(name).DESCRIPTOR.fields_by_name), None)


def decode_text(data: bytes) -> str:
    """A byte order mark is kept, so that it can be written back."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GraphError(f"the text is not UTF-8 (line {line}); save it as UTF-8") from None


def parse_text(text: str, container: str) -> Any:
    from google.protobuf import text_format

    message = message_class(container)()
    try:
        text_format.Parse(_without_any_contents(text.removeprefix("\ufeff")), message)
    except RecursionError:
        raise GraphError(TOO_DEEP) from None
    except (text_format.ParseError, ValueError) as error:
        raise GraphError(_cause(str(error), text, container)) from None
    return message


def _without_any_contents(text: str) -> str:
    """An Any can hold a message of whatever type, and nothing that we read. Line numbers are kept."""
    if not _TYPE_URL.search(text):
        return text
    edits = []
    pending = [find_spans(text)]
    while pending:
        span = pending.pop()
        if span.field.startswith("["):
            edits.append((span.field_start, span.end, "\n" * text.count("\n", span.field_start, span.end)))
        else:
            pending += span.children
    return edited(text, edits)


def _cause(report: str, text: str, container: str) -> str:
    """The parser reports `line:column : 'the whole line': cause`, or only a cause."""
    place = re.match(r"(\d+):\d+ : ", report)
    cause = _QUOTED_LINE.sub("", report[place.end() :] if place else report)[:_LONGEST_CAUSE]
    printable = "".join(letter if letter.isprintable() else "?" for letter in cause)
    if place is None:
        return f"this text {container} is not valid: {printable}"
    fault = "is cut off or not valid" if int(place[1]) > text.rstrip().count("\n") else "is not valid"
    return f"this text {container} {fault} at line {place[1]}: {printable}"
