"""`monoflow explain`: the chain behind each axis of a tensor."""

import json
from argparse import ArgumentParser, Namespace

from monoflow.cli.batch import run_on
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options
from monoflow.cli.output import Status, styled
from monoflow.cli.sections import verdict


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "tensor", metavar="TENSOR", help="a tensor or node; in a body, as 'loop > body > add:0'"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON, with every step")
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    return max(run_on([args.model], args, _report))


def _report(model: Model) -> str:
    explanation = model.shapes.explain(model.args.tensor)
    if model.args.json:
        return json.dumps({"format": 1, "model": model.path, **explanation.to_json()}) + "\n"
    if model.status is Status.CLEAN:
        return f"{explanation}\n"
    return f"{explanation}\n\n{styled(model.path, 'bold')}: {verdict(model)} (see 'monoflow check')\n"
