"""`monoflow check`: the diagnostics, and the input sizes that a model accepts."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from analyses.diagnostics import errors_among
from analyses.framework.program import SEPARATOR
from analyses.shapes.report import diagnostic_json
from analyses.text import counted, printable
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import Status, styled, write
from monoflow.cli.sections import MAX_TRACED, assumption_lines, diagnostic_lines, joined, labelled, verdict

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
    needs = zip(shapes.requires, shapes.required_by)
    yield from labelled("requires", [f"{condition}  (for {_nodes(paths)})" for condition, paths in needs])
    yield from assumption_lines(shapes)
    yield from _assurance(model)


def _assurance(model: Model) -> Iterator[str]:
    """Whether the conditions are all that the model needs."""
    by_reason: dict[str, list[tuple[str, ...]]] = {}
    unchecked = model.shapes.unchecked
    for path, reason in unchecked.items():
        by_reason.setdefault(reason, []).append(path)
    if ignored := errors_among((*model.shapes.diagnostics, *model.types.diagnostics)):
        yield f"  it may fail at these sizes too, with {counted(len(ignored), 'error')} ignored"
    elif not by_reason:
        yield f"  {styled('these are exactly the sizes that it accepts', 'good')}"
    if by_reason:
        yield f"  could not vouch for {counted(len(unchecked), 'node')}, which may still fail:"
    for reason in sorted(by_reason, key=lambda reason: -len(by_reason[reason]))[:_MAX_REASONS]:
        yield printable(f"    {_nodes(by_reason[reason])}: {reason}")
    if len(by_reason) > _MAX_REASONS:
        yield f"    and for {counted(len(by_reason) - _MAX_REASONS, 'more reason')}; --json lists every node"


def _nodes(paths: Sequence[tuple[str, ...]]) -> str:
    first, *others = (SEPARATOR.join(path) for path in paths)
    return f"{first} and {counted(len(others), 'more node')}" if others else first
