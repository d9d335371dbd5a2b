"""Chooses the subcommand, and turns whatever stops it into one line and an exit status."""

import gc
import sys
from argparse import REMAINDER, SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from graph.collector import paused_collector
from monoflow.cli.output import CommandError, Status, complain, describe_failure, prepare_streams, write

# Each is a module of this package, with `add_arguments(parser)` and `run(args)`.
_COMMANDS = {
    "infer": "print the dtype and shape of every tensor, then the diagnostics",
    "check": "print the diagnostics and the input sizes that a model accepts",
    "explain": "say why a tensor has its shape, or why the model has a requirement",
    "cost": "print a model's multiply-adds, weights and peak memory, as formulas or at given sizes",
    "diff": "prove that a second model keeps the sizes and shapes of a first, or show where not",
    "annotate": "write a model again with the results in it",
    "view": "draw the graph with shapes on its edges, in a .html or .dot file",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message} (see '{self.prog} --help')")

    def print_help(self, file: object = None) -> None:
        write(self.format_help())  # argparse would overlook a failure.


def main(argv: Sequence[str] | None = None) -> int:
    """Runs `monoflow` with these arguments, by default the process's. Returns the exit status."""
    streams = sys.stdout, sys.stderr
    try:
        prepare_streams()
        return _dispatch(argv)
    except KeyboardInterrupt:
        complain("interrupted")
        return Status.INTERRUPTED
    except BrokenPipeError:  # The reader has seen enough.
        return Status.PIPE_CLOSED
    except Exception as error:
        complain(describe_failure(error))
        return Status.UNUSABLE
    finally:
        sys.stdout, sys.stderr = streams
        if argv is None:  # The process is about to end, and need not search its objects for cycles first.
            gc.freeze()


def _dispatch(argv: Sequence[str] | None) -> Status:
    listed = "".join(f"\n  {name:10}{summary}" for name, summary in _COMMANDS.items())
    parser = _Parser(
        "monoflow",
        usage="monoflow COMMAND [OPTION...] MODEL...",
        description=f"Symbolic shapes and types of TensorFlow and ONNX models.\n\ncommands:{listed}",
        epilog="'monoflow COMMAND --help' lists a command's options.\n"
        "Exit status: 0 no error, 1 a model has an error, 2 a file could not be read or the call is wrong.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    parser.add_argument("command", nargs="?", choices=_COMMANDS, help=SUPPRESS)
    parser.add_argument("rest", nargs=REMAINDER, help=SUPPRESS)
    chosen = parser.parse_args(argv)
    if chosen.version:
        from importlib.metadata import version

        write(f"monoflow {version('monoflow')}\n")
        return Status.CLEAN
    if chosen.command is None:
        parser.error(f"name a command: {', '.join(_COMMANDS)}")
    with paused_collector():  # Imports make many objects, and no garbage.
        command = import_module(f"monoflow.cli.{chosen.command}")
    summary = f"{_COMMANDS[chosen.command].capitalize()}."
    parser = _Parser(f"monoflow {chosen.command}", description=summary, allow_abbrev=False)
    command.add_arguments(parser)
    return Status(command.run(parser.parse_intermixed_args(chosen.rest)))
