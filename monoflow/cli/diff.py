"""`monoflow diff`: whether a second model keeps the accepted sizes and the output shapes of a first."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import graph
from analyses.comparison import Comparison, Verdict, compare
from analyses.comparison.records import MEANINGS
from analyses.diagnostics import OptionError
from analyses.framework.request import Request
from graph.collector import paused_collector
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options
from monoflow.cli.output import CommandError, Status, Style, describe_failure, styled, write
from monoflow.cli.sections import joined, labelled

_OUTCOMES: dict[Verdict, tuple[Status, Style]] = {
    "preserved": (Status.CLEAN, "good"),
    "broken": (Status.MODEL_ERROR, "error"),
    "unknown": (Status.UNDECIDED, "warning"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE")
    parser.add_argument("after", metavar="AFTER")
    parser.add_argument(
        "--match",
        action="append",
        default=[],
        type=_pair,
        metavar="OLD=NEW",
        help="an input or output that has another name in AFTER",
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    add_analysis_options(parser)
    parser.epilog = (
        "Options use BEFORE's names. Exit status: 0 preserved, 1 broken, 3 unknown, 2 not compared."
    )


def run(args: Namespace) -> Status:
    if len(match := dict(args.match)) < len(args.match):
        raise OptionError("--match names the same tensor twice")
    with paused_collector():
        first, second = _loaded(args.before, args), _loaded(args.after, args)
        if first.graph.signatures or second.graph.signatures:  # else the first says that there is none
            first, second = (
                m if m.graph.signatures else m.with_options(signature=None) for m in (first, second)
            )
        with _blamed(args.before):
            before = first.shapes
        with _blamed(args.after):
            after = _as_second(second, match).shapes
        comparison = compare(before, after, match=match)
    write(json.dumps(comparison.to_json()) + "\n" if args.json else joined(_lines(comparison)))
    return _OUTCOMES[comparison.verdict][0]


def _loaded(path: str, args: Namespace) -> Model:
    """The two may be of different formats, and only TensorFlow's has tags."""
    with _blamed(path):
        return Model(path, Namespace(**vars(args) | {"tags": args.tags * (graph.format_of(path) != "onnx")}))


def _as_second(model: Model, match: dict[str, str]) -> Model:
    """It gets its sizes from the first model. A tensor that it lacks is for the comparison to report."""

    def renamed(names: list[str]) -> Iterator[str]:
        news = {old.removesuffix(":0"): new for old, new in match.items()}
        for name in (news.get(name.removesuffix(":0"), name) for name in names):
            yield from [spelling for spelling in (name, name.removesuffix(":0")) if _has(model, spelling)][:1]

    outputs, feeds = list(renamed(model.args.outputs)), list(renamed(model.args.feeds))
    return model.with_options(inputs=[], sizes=[], assume=[], outputs=outputs, feeds=feeds)


def _has(model: Model, name: str) -> bool:
    with suppress(OptionError):
        Request(model.graph, outputs=[name], signature=model.args.signature)
        return True
    return False


def _lines(comparison: Comparison) -> Iterator[str]:
    for change in comparison.changes:
        style: Style = "note" if change.kind == "widened" else "error" if change.witness else "warning"
        first, *details = str(change).splitlines()
        yield from (styled(change.kind, style) + first.removeprefix(change.kind), *details)
    yield f"{styled(comparison.verdict, _OUTCOMES[comparison.verdict][1])}: {MEANINGS[comparison.verdict]}"
    if comparison.verdict == "preserved" and comparison.assumes:
        yield from labelled("assumes", [", ".join(comparison.assumes)])


@contextmanager
def _blamed(path: str) -> Iterator[None]:
    try:
        yield
    except (graph.GraphError, OptionError) as error:
        raise CommandError(f"{path}: {describe_failure(error)}") from None


def _pair(text: str) -> tuple[str, str]:
    old, _, new = text.partition("=")
    if not (old and new):
        raise ArgumentTypeError(f"expected OLD=NEW, as in logits=output_0, found {text!r}")
    return old, new
