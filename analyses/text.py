"""Small pieces of text for people."""

from collections.abc import Sequence

_WIDEST_COLUMN = 64


def printable(text: str) -> str:
    """The text with control and other invisible characters spelled out, so that a terminal obeys none."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Printable lines in columns. A very long cell pushes the rest of its own row aside, and no other."""
    if not rows:
        return []
    columns = [list(map(printable, column)) for column in zip(*rows)]
    widths = [
        max((length for length in set(map(len, column)) if length <= _WIDEST_COLUMN), default=1)
        for column in columns[:-1]
    ]
    layout = indent + "".join(f"%-{width}s  " for width in widths) + "%s"
    return [(layout % row).rstrip() for row in zip(*columns)]
