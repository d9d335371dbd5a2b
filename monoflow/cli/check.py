"""`monoflow check`: the diagnostics, the input sizes that a model accepts, and what it returns."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial

from analyses.diagnostics import errors_among
from analyses.shapes.display import by_reason, some_nodes
from analyses.shapes.report import diagnostic_json
from analyses.text import counted, printable
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.interface import Interface
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import Status, styled, write
from monoflow.cli.sections import (
    MAX_TRACED,
    by_signature,
    condition_lines,
    diagnostic_lines,
    joined,
    labelled,
    verdict,
)

_MAX_TENSORS = 12
_MAX_REASONS = 8
_OUTCOMES = {Status.CLEAN: "passed", Status.MODEL_ERROR: "with errors", Status.UNUSABLE: "not checked"}


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_options(parser)
    parser.add_argument(
        "--must-accept",
        action="append",
        metavar="CONDITION",
        help="an error unless the model accepts all sizes that meet this, as in 'past + seq <= 4096'",
    )
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    statuses = run_on(find_models(args.models), args, _as_json if args.json else _as_text, args.jobs)
    if len(statuses) > 1 and not args.json:
        counts = [
            f"{statuses.count(status):,} {text}" for status, text in _OUTCOMES.items() if status in statuses
        ]
        write(f"{counted(len(statuses), 'model')}: {', '.join(counts)}\n")
    return max(statuses)


def _as_json(model: Model) -> str:
    diagnostics = list(map(diagnostic_json, model.diagnostics))
    for encoded, diagnostic in zip(diagnostics, model.diagnostics[:MAX_TRACED]):
        if causes := model.shapes.causes(diagnostic):
            encoded["causes"] = [trace.to_json() for trace in causes]
    return json.dumps(model.to_json(model.tensors()) | {"diagnostics": diagnostics}) + "\n"


def _as_text(model: Model) -> str:
    summary = f"{styled(model.path, 'bold')}: {verdict(model)}"
    # If the sizes that were given are refused, it helps most to see which are not.
    shown = model if model.status is Status.CLEAN else model.unnarrowed
    accepted = by_signature(shown, partial(_accepted, shown)) if shown.status is Status.CLEAN else ()
    return joined([*diagnostic_lines(model), summary, *accepted])


def _accepted(model: Model, interface: Interface) -> Iterator[str]:
    yield from labelled("accepts", _capped(interface.typed(interface.inputs), "inputs"))
    yield from labelled("returns", _capped(interface.typed(interface.outputs), "outputs"))
    yield from condition_lines(interface.requires, interface.assumes)
    yield from _assurance(model, interface)


def _capped(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MAX_TENSORS
    return [*lines[:_MAX_TENSORS], f"and {rest:,} more {noun}"] if rest > 1 else lines


def _assurance(model: Model, interface: Interface) -> Iterator[str]:
    """Whether the conditions are all that the model needs."""
    unchecked = interface.unchecked
    groups = by_reason(unchecked)
    if ignored := errors_among((*model.shapes.diagnostics, *model.types.diagnostics)):
        yield f"  it may fail at these sizes too, with {counted(len(ignored), 'error')} ignored"
    elif interface.is_entangled:
        yield "  it shares tensors with another signature; check it alone with --signature"
    elif not groups:
        yield f"  {styled('these are exactly the sizes that it accepts', 'good')}"
    if groups:
        yield f"  could not vouch for {counted(len(unchecked), 'node')}, which may still fail:"
    for reason, paths in list(groups.items())[:_MAX_REASONS]:
        yield printable(f"    {some_nodes(paths)}: {reason}")
    if len(groups) > _MAX_REASONS:
        yield f"    and for {counted(len(groups) - _MAX_REASONS, 'more reason')}; --json lists every node"
