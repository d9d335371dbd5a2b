"""Runs a GraphDef, with TensorFlow's optimisers off or on, and records tensors whenever they are computed."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest

from tests.oracle.claims import Seen

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1
CallableOptions = pytest.importorskip("tensorflow.core.protobuf.config_pb2").CallableOptions
c_api = pytest.importorskip("tensorflow.python.client.pywrap_tf_session")
c_api_util = pytest.importorskip("tensorflow.python.framework.c_api_util")

OPS_RUN = set()
"""The ops whose kernels have given results in this process."""

_OPTIMIZED = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
PLAIN = deepcopy(_OPTIMIZED)
PLAIN.graph_options.rewrite_options.disable_meta_optimizer = True
PLAIN.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0

_WITH_VALUES = ("bool", "int", "uint", "float16", "float32", "float64", "complex", "string")
"""Other tensors are probed through Shape, which Grappler may fold to a wrong size."""

_sightings = []
"""What the probes have seen in the current run, each with its probe's number."""
_CALLBACKS = tf.Graph()


def imported(graph_def):
    """`tf.import_graph_def` without the Python object for each node, which costs more than running it."""
    result, options = tf.Graph(), c_api_util.ScopedTFImportGraphDefOptions()
    with result._c_graph.get() as c_graph, c_api_util.tf_buffer(graph_def.SerializeToString()) as buffer:
        c_api.TF_DeleteImportGraphDefResults(
            c_api.TF_GraphImportGraphDefWithResults(c_graph, buffer, options.options)
        )
    return result


def execute(
    graph_def, model, feeds, first=(), *, optimized=False, watched=None, only_watched=False, patience=4
):
    """For each mapping of `feeds`, a run as `claims` takes it, or the error with which it failed.

    A run is a step for each node named in `first`, then one for all the rest, or with `only_watched` for what
    the watched tensors need. State lives on between runs. By default all tensors but constants are watched.
    `model` is the graph as we read it, which only says what to probe.
    """
    ops = dict(zip(model.node_names, (operator.type for operator in model.operators)))
    dtypes = dict(
        zip(model.tensor_names, (d for operator in model.operators for d in operator.output_dtypes))
    )
    if is_thorough := watched is None:
        watched = [name for name in dtypes if ops[node_of(name)] != "Const"]
    probed = deepcopy(graph_def) if optimized else _unoptimized(graph_def)
    probes = [(node_of(name), _probe(probed, name, dtypes[name], k)) for k, name in enumerate(watched)]
    steps = [with_ancestors(model, [name]) for name in first]
    rest = map(node_of, watched) if only_watched else set(ops).difference(*steps)
    steps.append(with_ancestors(model, rest))
    targets = []
    for step in steps:
        # Reading a reference variable fails until an earlier step has filled it.
        unfilled = () if first and step is steps[-1] else ("Variable", "VariableV2")
        names = [] if only_watched and step is steps[-1] else sorted(step)
        targets.append(
            [name for name in names if ops[name] not in ("Placeholder", *unfilled)]
            + [probe for name, probe in probes if name in step and ops[name] not in unfilled]
        )
    with v1.Session(graph=imported(probed), config=_OPTIMIZED if optimized else PLAIN) as session:
        outcomes = list(_outcomes(session, targets, feeds, watched, dtypes, patience))
    if is_thorough:
        _note_ops(model, [run for run in outcomes if isinstance(run, dict)])
    return outcomes


def node_of(tensor):
    return tensor.rpartition(":")[0]


def _note_ops(model, runs):
    """An op has run if a result of it was seen, or if it has none to see and its operands were there."""
    seen = {model.tensor_numbers[name] for run in runs for name in run}
    seen.update(model.outputs(n)[0] for n, operator in enumerate(model.operators) if operator.type == "Const")
    for node, operator in enumerate(model.operators if runs else ()):
        outputs = model.outputs(node)
        if seen.intersection(outputs) if outputs else seen.issuperset(model.operands[node]):
            OPS_RUN.add(operator.type)


def _unoptimized(graph_def):
    """A call has a configuration of its own, with which Grappler would fold wrong shapes into its body."""
    copy = deepcopy(graph_def)
    for nodes in (copy.node, *(function.node_def for function in copy.library.function)):
        for node in nodes:
            if node.op.endswith("PartitionedCall"):
                node.attr["config_proto"].s = PLAIN.SerializeToString()
    return copy


def _outcomes(session, targets, feeds, watched, dtypes, seconds):
    fed = {name: tf.as_dtype(dtypes[name]).as_numpy_dtype for name in feeds[0]}
    try:
        # `Session.run` would go through all the targets again at each call.
        steps = [
            session._make_callable_from_options(
                CallableOptions(
                    feed=fed, target=t, run_options=v1.RunOptions(timeout_in_ms=int(1000 * seconds))
                )
            )
            for t in targets
        ]
    except tf.errors.OpError as error:
        yield from [error] * len(feeds)
        return
    for done, feed in enumerate(feeds):
        _sightings.clear()
        try:
            for step in steps:
                step(*[np.asarray(feed[name], dtype) for name, dtype in fed.items()])
        except tf.errors.DeadlineExceededError as error:
            yield from [error] * (len(feeds) - done)
            return
        except tf.errors.OpError as error:
            yield error
            continue
        run = {}
        for number, array in _sightings:
            dtype = dtypes[watched[number]]
            seen = Seen.of(array) if dtype.startswith(_WITH_VALUES) else Seen(dtype, tuple(array.tolist()))
            run.setdefault(watched[number], []).append(seen)
        yield run


def with_ancestors(model, names):
    found, pending = set(), [model.node_numbers[name] for name in names]
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += [*map(model.producer, model.operands[node]), *model.controls.get(node, ())]
    return {model.node_names[node] for node in found}


def _probe(graph_def, tensor, dtype, number):
    """Adds an op that notes the tensor. Unlike a fetch, it runs in each iteration and skips a dead tensor."""
    if not dtype.startswith(_WITH_VALUES):
        shape = graph_def.node.add(name=f"probe_{number}_shape", op="Shape", input=[tensor])
        shape.attr["T"].type = tf.as_dtype(dtype).as_datatype_enum
        tensor, dtype = shape.name, "int32"
    graph_def.node.append(_callback(number, dtype))
    graph_def.node[-1].input.append(tensor)
    return f"probe_{number}"


@cache
def _callback(number, dtype):
    """Registering a Python function is slow, so all graphs share these."""
    with _CALLBACKS.as_default():
        op = tf.numpy_function(lambda array: _sightings.append((number, np.array(array))), [0], [])
    probe = v1.NodeDef(name=f"probe_{number}", op="PyFunc", attr=op.node_def.attr)
    probe.attr["Tin"].list.type[0] = tf.as_dtype(dtype).as_datatype_enum
    return probe
