"""Where each message stands in protobuf text, so that one can be changed and every other byte left alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_TOKEN = re.compile(
    r"""\#[^\n]* | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'?
    | (?P<name> \w+ | \[\s*+[\w.-]++/[\w./-]++\s*+\] ) | (?P<open> [{<] ) | (?P<close> [}>] )""",
    re.VERBOSE,
)


class Span(NamedTuple):
    """A message, from its opening brace to just after its closing one."""

    field: str
    """The field that it is a value of, or the bracketed type of an Any's content."""
    field_start: int
    start: int
    end: int
    children: list[Span]

    def values(self, field: str) -> list[Span]:
        return [child for child in self.children if child.field == field]


Edit = tuple[int, int, str]
"""A range of the text and what replaces it."""


def find_spans(text: str) -> Span:
    """The whole text as one message. Braces that do not match are left for the parser to report."""
    stack = [Span("", 0, 0, len(text), [])]
    field, field_start = "", 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "name":
            field, field_start = token[0], token.start()
        elif token.lastgroup == "open":
            stack.append(Span(field, field_start, token.start(), 0, []))
        elif token.lastgroup == "close" and len(stack) > 1:
            span = stack.pop()._replace(end=token.end())
            stack[-1].children.append(span)
            # In `field: [{...}, {...}]` the name is not repeated.
            field = span.field
    return stack[0]


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, kept = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text[kept:start], replacement]
        kept = end
    return "".join([*pieces, text[kept:]])
