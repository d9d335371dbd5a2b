"""The ways in which the fuzzer varies a finished model's declarations and the analysis's options."""

import numpy as np

from tests.oracle import claims
from tests.oracle.onnx_harness import LOCAL, analyse, onnx
from tests.oracle.onnx_runs import verify, watched

_ODD_NAMES = ["0", "1", "-2", "unk__1", "a-b", "a b", "a_b", "2*", "in", "lambda", "max", "größe", "批量"]
_PLACEHOLDERS = ["None", "?"]
"""Exporters give these to axes that have nothing to do with each other."""


def faults_of(model):
    """What is wrong for one random variant of the model."""
    rng, runs = model.rng, model.runs
    read = {operand.name for tensor in model.tensors for operand in tensor.operands}
    # The optimiser leaves alone what is an output.
    results = [x for x in model.tensors if x.is_computed]
    proto = model.proto([x for x in results if x.name not in read or rng.random() < 0.3], ranked=True)
    options, fed = {"aggressive": rng.random() < 0.4, "assume": model.assumptions()}, []
    match rng.choice(["plain", "static", "static", "names", "names", "feed", "outputs"]):
        case "static":
            runs = [rng.choice(runs)]
            # At these sizes, a body that the run does not enter may be sure to fail.
            options |= {"assume": [], "may_fail": lambda error: len(error.get("path", ())) > 1}
            for axis in _named_axes(proto):
                axis.dim_value = model.sizes[axis.dim_param][runs[0]]
        case "names" if not options["assume"]:
            _rename_axes(proto, rng)
        case "feed" if constants := [x for x in model.tensors if x.initializer and x.dtype != "string"]:
            fed = [rng.choice(constants)]
            _give_another_default(proto, *fed)
            options["feeds"] = [x.name for x in fed]
        case "outputs" if results:
            return _faults_of_part(model, rng.choice(results), options)
    # A function gets other arguments than it was built with, so a body in it that never runs may be broken.
    calls = {node.name for node in proto.graph.node if node.domain == LOCAL}
    options.setdefault("may_fail", lambda error: error["node"] in calls and len(error.get("path", ())) > 2)
    return verify(proto, model.feeds(runs, fed), model.values(runs), **options)[1]


def _named_axes(proto):
    return [axis for x in proto.graph.input for axis in x.type.tensor_type.shape.dim if axis.dim_param]


def _rename_axes(proto, rng):
    axes = _named_axes(proto)
    names = sorted({axis.dim_param for axis in axes})
    odd = dict(zip(names, rng.sample(_ODD_NAMES, len(names))))
    for axis in axes:
        axis.dim_param = rng.choice(_PLACEHOLDERS) if rng.random() < 0.25 else odd[axis.dim_param]


def _give_another_default(proto, constant):
    """An initializer that is also an input is all that onnxruntime lets one feed. It is fed its old value."""
    (stored,) = [tensor for tensor in proto.graph.initializer if tensor.name == constant.name]
    stored.CopyFrom(onnx.numpy_helper.from_array(np.ones(constant.shape, constant.dtype), stored.name))
    proto.graph.input.append(onnx.helper.make_tensor_value_info(stored.name, stored.data_type, stored.dims))


def _faults_of_part(model, wanted, options):
    """Only one tensor is asked for, so the runs count in which a node that it does not need has failed."""
    needed = {wanted}
    for tensor in reversed(model.tensors):
        if tensor in needed:
            needed.update(tensor.operands)
    runs = [watched({x.name: x.samples[run] for x in needed if x.is_plain}) for run in wanted.samples]
    return claims.faults(analyse(model, outputs=[wanted.name], **options), runs)
