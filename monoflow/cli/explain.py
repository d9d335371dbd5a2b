"""`monoflow explain`: the chain behind each axis of a tensor, or behind a requirement."""

import json
import re
from argparse import ArgumentParser, Namespace

from analyses.diagnostics import OptionError
from analyses.shapes.explanation.questions import explain_requirements
from analyses.shapes.report import Json
from analyses.shapes.result import analysis_of
from analyses.text import printable
from monoflow.cli.batch import run_on
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options
from monoflow.cli.output import Status, styled
from monoflow.cli.sections import verdict

_COMPARISON = re.compile(r"[<=]|> *\d+ *$")
"""Any other `>` may lead into a body."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "subject",
        nargs="?",
        metavar="TENSOR",
        help="a tensor or node (in a body, as 'loop > body > add:0'), or else a requirement or input symbol "
        "(default: every requirement)",
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON, with every step")
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    return max(run_on([args.model], args, _report))


def _report(model: Model) -> str:
    fields, text = _answer(model)
    if model.args.json:
        return json.dumps({"format": 1, "model": model.path, **fields}) + "\n"
    if model.status is Status.CLEAN:
        return f"{text}\n"
    return f"{text}\n\n{styled(model.path, 'bold')}: {verdict(model)} (see 'monoflow check')\n"


def _answer(model: Model) -> tuple[dict[str, Json], str]:
    """A name is a tensor's before it is a symbol's."""
    subject, analysis = model.args.subject, analysis_of(model.shapes)
    if subject is not None:
        try:
            explanation = model.shapes.explain(subject)
            return explanation.to_json(), str(explanation)
        except OptionError:
            subject = model.by_tensors(subject)
            if subject.partition(">")[0].strip() not in analysis.inputs.sizes and not _COMPARISON.search(
                subject
            ):
                raise
    found = explain_requirements(analysis, subject)
    nothing = "no requirement is known" + ("" if subject is None else f" for {printable(subject)}")
    return {"requirements": [each.to_json() for each in found]}, "\n\n".join(map(str, found)) or nothing
