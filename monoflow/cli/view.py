"""`monoflow view`: a picture of the graph, with shapes on its edges."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from analyses.text import printable
from monoflow.cli.batch import run_on
from monoflow.cli.figures import Figures, amount, in_bytes
from monoflow.cli.files import write_file
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, count
from monoflow.cli.output import CommandError, Status, complain
from monoflow.cli.picture import Shading, compose, find_node, opened_groups, to_dot, to_html
from monoflow.cli.sections import diagnostic_lines, joined, verdict

# The most boxes, and the most where no error calls for them. A page can unfold later, so it starts small.
_FORMATS = {".html": (to_html, 80, 30), ".dot": (to_dot, 500, 500)}
_RADIUS = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "-o", "--out", required=True, type=_target, help="where to write: a .html or .dot file"
    )
    parser.add_argument(
        "--around",
        metavar="NODE",
        help="show only what is near a node or tensor; in a body, as 'loop > body > add'",
    )
    parser.add_argument(
        "--radius", type=count, metavar="N", help=f"how many edges are near (default: {_RADIUS})"
    )
    defaults = ", ".join(f"{boxes} in {suffix}" for suffix, (_, _, boxes) in _FORMATS.items())
    parser.add_argument(
        "--boxes", type=count, metavar="N", help=f"unfold groups to at most N boxes (default: {defaults})"
    )
    parser.add_argument(
        "--shade", choices=("macs", "memory"), help="shade nodes by their cost, at the sizes that are given"
    )
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    if args.radius is not None and args.around is None:
        raise CommandError("--radius needs --around")
    return max(run_on([args.model], args, _view))


def _view(model: Model) -> str:
    args = model.args
    render, *limits = _FORMATS[args.out.suffix.lower()]
    centre = None if args.around is None else find_node(model.shapes, args.around)
    radius = _RADIUS if args.radius is None else args.radius
    picture = compose(model, centre, radius, _shading(model) if args.shade else None)
    opened = opened_groups(picture, *(limits if args.boxes is None else [args.boxes] * 2))
    report = joined([*diagnostic_lines(model), f"{printable(str(args.out))}: written, {verdict(model)}"])
    write_file(args.out, render(picture, opened).encode())
    if render is to_dot and any(g.parent in opened and n not in opened for n, g in enumerate(picture.groups)):
        complain("note: parts of the graph are folded; --boxes, --around or a .html file shows more")
    return report


def _shading(model: Model) -> Shading:
    figures = Figures(model)
    if model.args.shade == "macs":
        return Shading(
            figures.by_node("macs", "--shade"), sum, lambda count: f"{amount(count)} multiply-adds"
        )
    return Shading(figures.by_node("live_bytes", "--shade"), max, lambda count: f"{in_bytes(count)} live")


def _target(text: str) -> Path:
    if Path(text).suffix.lower() not in _FORMATS:
        raise ArgumentTypeError(f"expected a name that ends in {' or '.join(_FORMATS)}, found {text!r}")
    return Path(text)
