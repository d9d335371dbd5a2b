"""`monoflow cost`: multiply-adds, weights and peak memory."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from fractions import Fraction
from pathlib import Path

from analyses.cost import largest_size
from analyses.diagnostics import OptionError
from analyses.shapes.report import diagnostic_json
from analyses.shapes.result import problem_of
from analyses.text import printable
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.cost_report import CostReport
from monoflow.cli.figures import Figures, in_bytes
from monoflow.cli.files import write_file
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import CommandError, Status
from monoflow.cli.picture.chart import to_chart

_MEMORY = re.compile(r"(\d{1,30}(?:\.\d{1,30})?) ?(?:([KMGT])(I?))?B?", re.IGNORECASE | re.ASCII)


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_options(parser)
    parser.add_argument("--fit", metavar="NAME", help="find the largest input size of this name that fits")
    parser.add_argument(
        "--memory", type=_memory, metavar="BYTES", help="what the weights and the peak must fit, as in 2GiB"
    )
    parser.add_argument("-o", "--out", type=_target, help="draw the memory along the run in this .svg file")
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    if (args.fit is None) != (args.memory is None):
        raise CommandError("--fit and --memory go together, as in --fit batch --memory 2GiB")
    models = find_models(args.models)
    if args.out and len(models) > 1:
        raise CommandError("-o draws one model")
    return max(run_on(models, args, _report, args.jobs, "" if args.json else "\n"))


def _report(model: Model) -> str:
    """With `--fit`, the text and the chart are for the size that was found."""
    args = model.args
    shown = figures = Figures(model)
    symbol = args.fit and model.by_tensors(args.fit)
    if symbol in problem_of(model.shapes).sizes:
        raise OptionError(f"--size fixes {args.fit}, so there is nothing to --fit")
    size = None if symbol is None else largest_size(model.shapes, figures.cost, symbol, args.memory)
    if size is not None and (args.out or not args.json):
        shown = Figures(model.with_options(sizes=[*args.sizes, (symbol, size)]))
    if args.out:
        steps = [(" > ".join(node.path), live) for node, live in shown.by_node("live_bytes", "-o")]
        title = f"Memory of {Path(model.path).absolute().name}, without its weights"
        write_file(args.out, to_chart(title, steps, in_bytes).encode())
    if args.json:
        report = figures.cost.to_json() | {
            "model": model.path,
            "diagnostics": list(map(diagnostic_json, model.diagnostics)),
            "requires": list(model.shapes.requires),
            "assumes": list(model.shapes.assumes),
        }
        if args.fit is not None:
            report["fit"] = {"symbol": args.fit, "memory": args.memory, "size": size}
        return json.dumps(report) + "\n"
    if args.fit is None:
        return CostReport(shown).text()
    found = f"{args.fit}={size} is the largest that" if size is not None else f"No size of {args.fit}"
    return f"{CostReport(shown).text()}\n{printable(found)} fits into {in_bytes(args.memory)}.\n"


def _memory(text: str) -> int:
    if not (found := _MEMORY.fullmatch(text.strip())):
        raise ArgumentTypeError(f"expected bytes, as in 2GiB, 500MB or 1048576, found {text!r}")
    number, prefix, is_binary = found.groups("")
    power = "KMGT".index(prefix.upper()) + 1 if prefix else 0
    return int(Fraction(number) * (1024 if is_binary else 1000) ** power)


def _target(text: str) -> Path:
    if Path(text).suffix.lower() != ".svg":
        raise ArgumentTypeError(f"expected a name that ends in .svg, found {text!r}")
    return Path(text)
