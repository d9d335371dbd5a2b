"""`monoflow infer`: every tensor's facts, then the diagnostics and what is still unknown."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial

from analyses.fulltypes import ANY, FullType, tensor_of
from analyses.shapes import Fact
from analyses.shapes.display import some_nodes
from analyses.shapes.facts import format_shape
from analyses.text import aligned, counted, printable
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.interface import Interface
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import Status, styled
from monoflow.cli.sections import (
    alike_interfaces,
    by_signature,
    condition_lines,
    diagnostic_lines,
    joined,
    verdict,
)

_MAX_VALUE_LENGTH = 60
_MAX_LOSSES = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_options(parser)
    parser.add_argument(
        "--filter",
        dest="filters",
        action="append",
        default=[],
        metavar="PATTERN",
        help="list only tensors whose names contain this text, or match it as a pattern with * and ?",
    )
    parser.add_argument(
        "--bodies", action="store_true", help="also list the tensors in functions and subgraphs"
    )
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    reporter, between = (_as_json, "") if args.json else (_as_text, "\n")
    return max(run_on(find_models(args.models), args, reporter, args.jobs, between))


def _listed(model: Model) -> Mapping[str, tuple[Fact, FullType]]:
    tensors = model.tensors(model.args.bodies)
    if not (filters := model.args.filters):
        return tensors
    return {
        name: tensors[name] for name in tensors if any(f in name or fnmatchcase(name, f) for f in filters)
    }


def _as_json(model: Model) -> str:
    return json.dumps(model.to_json(_listed(model))) + "\n"


def _as_text(model: Model) -> str:
    tensors = _listed(model)
    cells = {known: tuple(map(model.by_keys, _cells(*known))) for known in set(tensors.values())}
    heading, *rows = aligned([("tensor", "dtype", "shape"), *((n, *cells[k]) for n, k in tensors.items())])
    count = counted(len(tensors), "matching tensor" if model.args.filters else "tensor")
    sections = [
        [styled(heading, "bold"), *rows] if rows else [],
        list(diagnostic_lines(model)),
        [
            f"{styled(model.path, 'bold')}: {count}, {verdict(model)}",
            *by_signature(model, partial(_conditions, model)),
        ],
        list(_loss_lines(model)),
    ]
    return "\n".join(joined(lines) for lines in sections if lines)


def _conditions(model: Model, interface: Interface) -> Iterator[str]:
    yield from condition_lines(interface.requires, interface.assumes)
    if model.status is Status.CLEAN and interface.unchecked:
        yield printable(f"  could not vouch for {some_nodes(interface.unchecked)} (see 'monoflow check')")


def _cells(fact: Fact, type_: FullType) -> tuple[str, str]:
    if fact.dead:
        return "", "never computed"
    value = repr(fact).partition(" = ")[2]
    if len(value) > _MAX_VALUE_LENGTH:
        value = f"{value[:_MAX_VALUE_LENGTH]}..."
    full_type = "" if type_ in (ANY, tensor_of(fact.dtype)) else f"  {type_}"
    return fact.dtype or "?", format_shape(fact.shape) + (value and f" = {value}") + full_type


def _loss_lines(model: Model) -> Iterator[str]:
    shown = [first for first, *_ in alike_interfaces(model)]
    losses = [
        (loss, cost)
        for loss, cost in model.shapes.losses.items()
        # Of an op with no rule, one node stands for those in every signature.
        if loss.kind == "no-rule" or any(interface.reaches(loss.path) for interface in shown)
    ]
    if not losses:
        return
    yield styled("Sources of unknown axes ('monoflow explain' traces one tensor):", "bold")
    width = len(counted(losses[0][1], "tensor"))
    for loss, cost in losses[:_MAX_LOSSES]:
        yield f"  {counted(cost, 'tensor'):{width}}  {loss._replace(cause=model.by_keys(loss.cause))}"
        if loss.kind in ("no-rule", "feed", "input-rank"):  # These have a sure cure.
            yield f"  {'':{width}}  {printable(loss.remedy)}"
    if len(losses) > _MAX_LOSSES:
        yield f"  and {counted(len(losses) - _MAX_LOSSES, 'more source')}"
