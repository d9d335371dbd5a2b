"""`monoflow check`: the diagnostics, and the input sizes that a model accepts."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from analyses.shapes.report import diagnostic_json
from analyses.text import counted
from monoflow.cli.batch import find_models, run_on
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options, add_batch_options
from monoflow.cli.output import Status, styled, write
from monoflow.cli.sections import MAX_TRACED, condition_lines, diagnostic_lines, joined, labelled, verdict

_MAX_INPUTS = 12
_OUTCOMES = {Status.CLEAN: "passed", Status.MODEL_ERROR: "with errors", Status.UNUSABLE: "not checked"}


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_options(parser)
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
