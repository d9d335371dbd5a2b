"""`monoflow check`: the diagnostics, and the input sizes that a model accepts."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from analyses.diagnostics import errors_among
from analyses.shapes.display import by_reason, some_nodes
from analyses.shapes.report import diagnostic_json
from analyses.text import counted, printable
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import Status, styled, write
from monoflow.cli.sections import MAX_TRACED, condition_lines, diagnostic_lines, joined, labelled, verdict

_MAX_INPUTS = 12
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
    return joined(
        [*diagnostic_lines(model), summary, *(_accepted(shown) if shown.status is Status.CLEAN else ())]
    )


def _accepted(model: Model) -> Iterator[str]:
    shapes = model.shapes
    inputs = [f"{name} {shapes.tensors[name]}" for name in shapes.declared_inputs]
    if len(inputs) > _MAX_INPUTS + 1:
        inputs[_MAX_INPUTS:] = [f"and {len(inputs) - _MAX_INPUTS:,} more inputs"]
    yield from labelled("accepts", inputs)
    yield from condition_lines(shapes)
    yield from _assurance(model)


def _assurance(model: Model) -> Iterator[str]:
    """Whether the conditions are all that the model needs."""
    unchecked = model.shapes.unchecked
    groups = by_reason(unchecked)
    if ignored := errors_among((*model.shapes.diagnostics, *model.types.diagnostics)):
        yield f"  it may fail at these sizes too, with {counted(len(ignored), 'error')} ignored"
    elif not groups:
        yield f"  {styled('these are exactly the sizes that it accepts', 'good')}"
    if groups:
        yield f"  could not vouch for {counted(len(unchecked), 'node')}, which may still fail:"
    for reason, paths in list(groups.items())[:_MAX_REASONS]:
        yield printable(f"    {some_nodes(paths)}: {reason}")
    if len(groups) > _MAX_REASONS:
        yield f"    and for {counted(len(groups) - _MAX_REASONS, 'more reason')}; --json lists every node"
