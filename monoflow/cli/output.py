"""What the command writes, and how it ends."""

import os
import sys
from contextlib import suppress
from enum import IntEnum
from io import RawIOBase, TextIOWrapper
from typing import Literal, TextIO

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


def prepare_streams() -> None:
    """Python has None for a closed stream, and overlooks a short write to an unbuffered one."""
    sys.stderr = sys.stderr or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    if not sys.stdout:
        raise CommandError("the output cannot be written: it is closed")
    if isinstance(out := sys.stdout, TextIOWrapper):
        out.reconfigure(errors="backslashreplace")
        if isinstance(out.buffer, RawIOBase):
            sys.stdout = open(out.fileno(), "w", 1, out.encoding, out.errors, closefd=False)  # noqa: SIM115


def styled(text: str, style: Style) -> str:
    """Printable text, in colour if it goes to a terminal."""
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        return f"\x1b[{_COLOURS[style]}m{printable(text)}\x1b[0m"
    return printable(text)


def write(text: str) -> None:
    try:
        _send(text, sys.stdout)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"the output cannot be written: {error.strerror}") from None


def complain(message: str) -> None:
    with suppress(OSError):  # The work goes on, and the exit status still tells.
        _send(f"monoflow: {printable(message)}\n", sys.stderr)


def _send(text: str, stream: TextIO) -> None:
    try:
        print(text, end="", file=stream, flush=True)
    except OSError:
        # Python flushes once more when it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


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
