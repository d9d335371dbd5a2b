"""`monoflow annotate`: the same model with the results written in.

Runtimes trust what is written, so it has to hold in every run that the written model permits.
"""

from argparse import ArgumentParser, Namespace
from filecmp import cmp
from pathlib import Path

import graph
from analyses.diagnostics import OptionError
from analyses.text import printable
from monoflow.cli.batch import run_on
from monoflow.cli.files import is_standard_output, write_file, write_graph, write_saved_model
from monoflow.cli.model import Model
from monoflow.cli.options import add_analysis_options
from monoflow.cli.output import Status, complain
from monoflow.cli.sections import diagnostic_lines, joined, verdict


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "-o", "--out", required=True, type=Path, help="where to write, which may be the model itself"
    )
    add_analysis_options(parser)


def run(args: Namespace) -> Status:
    return max(run_on([args.model], args, _annotate))


def _annotate(model: Model) -> str:
    source, target = Path(model.path), model.args.out
    # Reported first, so that nothing can fail once the file is replaced.
    report = joined([*diagnostic_lines(model), f"{printable(str(target))}: written, {verdict(model)}"])
    general, inputs = _general(model), _narrowed_inputs(model)
    if graph.format_of(source) == "onnx":
        data = graph.onnx.annotate(source, general.shapes.annotations, inputs=inputs)
        absent = _absent_weights(data, source, target)
        write_file(target, data)
        if absent:
            complain(
                f"warning: {target} keeps weights in {', '.join(absent)}: copy that from beside {source}"
            )
        return report
    types = (_with_all_branches(general) if inputs else general).shapes.annotations
    full_types, tags = model.types.node_types(), model.args.tags or None
    data = graph.tensorflow.annotate(source, types, full_types, inputs=inputs, tags=tags, exhaustive=True)
    if source.is_dir() and target.suffix.lower() not in (".pb", ".pbtxt") and not is_standard_output(target):
        write_saved_model(source, target, data)
    else:
        write_graph(target, data)
    return report


def _general(model: Model) -> Model:
    """The model without the options that hold only in some runs, and that its file cannot record."""
    if (unlimited := model.without_limits()) is not model:
        complain("note: a model cannot record limits on its sizes, so what is written does not use --assume")
        model = unlimited
    if model.args.aggressive and any("_output_shape_vector" in op.attrs for op in model.graph.operators):
        complain("note: recorded shapes describe one run, so what is written does not use --aggressive")
        model = model.with_options(aggressive=False)
    return model


def _narrowed_inputs(model: Model) -> dict[str, graph.TensorType]:
    """What `--input` changed. The written model declares it, and so refuses other sizes."""
    narrowed = {}
    for name, declared in model.shapes.declared_inputs.items():
        tensor = model.graph.tensor_numbers[name]
        if tensor not in model.graph.inputs:
            raise OptionError(f"{name!r} has a default, so a narrower shape for it cannot be written")
        if declared != model.graph.inputs[tensor]:
            narrowed[name] = declared
    return narrowed


def _with_all_branches(model: Model) -> Model:
    """TensorFlow's import also checks a branch that is never taken, so narrower inputs have to suit it."""
    nodes, facts = model.graph.nodes.values(), model.shapes.tensors
    untaken = {
        node.inputs[1] for node in nodes if "Switch" in node.op and any(facts[t].dead for t in node.outputs)
    }
    return model.with_options(feeds=[*model.args.feeds, *untaken]) if untaken else model


def _absent_weights(data: bytes, source: Path, target: Path) -> list[str]:
    """The files of external data that an ONNX model will not find from its new place."""
    old, new = source.parent.resolve(), target.parent.resolve()
    if old == new:
        return []
    return [
        name
        for name in graph.onnx.external_files(data)
        if not (new / name).is_file() or ((old / name).is_file() and not cmp(old / name, new / name))
    ]
