"""The protobuf text format, as in `.pbtxt` files."""

from __future__ import annotations

import re
from typing import Any

from graph.errors import GraphError
from graph.limits import MAX_NESTING
from graph.tensorflow.containers import CONTAINERS
from graph.tensorflow.schema import message_class

_FIRST_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*)*+([a-z_]+)(?:\s|#[^\n]*)*+[:{<]")
_LONGEST_CAUSE = 160


def text_container(data: bytes) -> str | None:
    """The container whose text this is, judged by its first field, or None if it is not such text."""
    match = _FIRST_FIELD.match(data)
    if match is None:
        return None
    field = match[1].decode()
    return next((name for name in CONTAINERS if field in message_class(name).DESCRIPTOR.fields_by_name), None)


def parse_text(data: bytes, container: str) -> Any:
    from google.protobuf import text_format

    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GraphError(f"the text is not UTF-8 (line {line}); save it as UTF-8") from None
    message = message_class(container)()
    try:
        text_format.Parse(text, message, descriptor_pool=message.DESCRIPTOR.file.pool)
    except RecursionError:
        raise GraphError(f"messages are nested more than {MAX_NESTING} deep") from None
    except (text_format.ParseError, ValueError) as error:
        raise GraphError(f"not a valid text {container}: {str(error)[:_LONGEST_CAUSE]!r}") from None
    return message
