"""What the command writes, and how it ends."""

import os
import sys
from enum import IntEnum
from typing import Literal

from analyses.diagnostics import OptionError
from analyses.text import printable
from graph import GraphError
from lattice import ConvergenceError

Style = Literal["bold", "error", "warning", "note", "good"]
_COLOURS: dict[Style, str] = {"bold": "1", "error": "1;31", "warning": "1;33", "note": "1;36", "good": "1;32"}


class Status(IntEnum):
    """Of several, the highest counts. The last two are what a shell reports for those signals."""

    CLEAN = 0
    MODEL_ERROR = 1
    UNUSABLE = 2
    UNDECIDED = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class CommandError(Exception):
    """The call is wrong, or its output cannot be written."""


def styled(text: str, style: Style) -> str:
    """Printable text, in colour if it goes to a terminal."""
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        return f"\x1b[{_COLOURS[style]}m{printable(text)}\x1b[0m"
    return printable(text)


def write(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Python flushes once more when it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise CommandError(f"the output cannot be written: {error.strerror}") from None


def complain(message: str) -> None:
    print(f"monoflow: {printable(message)}", file=sys.stderr)


def describe_failure(error: Exception) -> str:
    """One line, without the model's name."""
    if isinstance(error, GraphError):
        return str(GraphError(error.cause, node=error.node))
    if isinstance(error, (CommandError, OptionError, ConvergenceError)):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} at {frame.filename}:{frame.lineno}: {error}"
