"""The options that subcommands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError

from analyses.shapes.algebra import parse_size

_COMMA_BETWEEN_AXES = re.compile(r",(?![^(]*\))")


def add_analysis_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("analysis")

    def repeatable(flag: str, name: str, metavar: str, summary: str) -> None:
        group.add_argument(flag, dest=name, action="append", default=[], metavar=metavar, help=summary)

    group.add_argument(
        "--input",
        dest="inputs",
        action="append",
        default=[],
        type=_input,
        metavar="NAME=AXES",
        help="narrow an input, as in x=1,h,w,3; a ? keeps an axis as declared",
    )
    group.add_argument(
        "--size",
        dest="sizes",
        action="append",
        default=[],
        type=_size,
        metavar="NAME=N",
        help="fix an input size by its name, as in seq=512",
    )
    repeatable("--output", "outputs", "NAME", "a tensor or node that must run (default: a signature, or all)")
    group.add_argument("--signature", metavar="KEY", help="the signature of a SavedModel that must run")
    repeatable("--tag", "tags", "TAG", "choose among the graphs of a SavedModel")
    repeatable("--assume", "assume", "CONDITION", "a condition on input sizes, as in 'past >= 0'")
    repeatable("--feed", "feeds", "TENSOR", "a tensor that is fed, so that only its dtype is known")
    group.add_argument("--assume-valid-feeds", action="store_true", help="fed tensors keep their shapes")
    group.add_argument(
        "--aggressive", action="store_true", help="also evaluate small ops, and use recorded annotations"
    )
    group.add_argument("--strict", action="store_true", help="full-type conflicts are errors, not warnings")
    repeatable("--rules", "rules", "MODULE", "a module or .py file with rules or a dialect for custom ops")
    repeatable("--ignore", "ignored", "CODE", "leave out the diagnostics that have this code")
    parser.set_defaults(must_accept=[])  # Only `check` has the flag.


def add_batch_options(parser: ArgumentParser) -> None:
    """For a subcommand that reports on any number of models."""
    parser.add_argument(
        "models", nargs="+", metavar="MODEL", help="a model, or a folder to search for models"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each model")
    parser.add_argument(
        "-j",
        "--jobs",
        type=count,
        default=1,
        metavar="N",
        help="analyse N models at once; 0 is one for each CPU",
    )


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text)


def _size(text: str) -> tuple[str, int]:
    name, _, size = (part.strip() for part in text.partition("="))
    if not name or not size.isdecimal():
        raise ArgumentTypeError(f"expected NAME=N, as in seq=512, found {text!r}")
    return name, int(size)


def _input(text: str) -> tuple[str, list[int | str | None]]:
    name, _, axes = text.rpartition("=")
    if not name:
        raise ArgumentTypeError(f"expected NAME=AXES, as in x=1,h,w,3, found {text!r}")
    axes = axes.strip().removeprefix("[").removesuffix("]")
    return name, [_axis(axis.strip()) for axis in _COMMA_BETWEEN_AXES.split(axes)] if axes else []


def _axis(text: str) -> int | str | None:
    if text in ("?", "-1", "None"):
        return None
    try:
        size = parse_size(text)
    except ValueError:
        raise ArgumentTypeError(f"an axis is a number, a name, an expression or ?, not {text!r}") from None
    return size if isinstance(size, int) else text
