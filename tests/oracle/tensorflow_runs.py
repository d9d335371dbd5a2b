"""Runs a GraphDef with TensorFlow's optimisers off, and records each tensor whenever it is computed."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest

from tests.oracle.claims import Seen

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1
CallableOptions = pytest.importorskip("tensorflow.core.protobuf.config_pb2").CallableOptions

_CONFIG = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
_CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
_CONFIG.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0


_PATIENCE = v1.RunOptions(timeout_in_ms=20_000)

_sightings = []
"""What the probes have seen in the current run, each with its probe's number."""
_CALLBACKS = tf.Graph()


def execute(graph_def, feeds, first=()):
    """For each mapping of `feeds`, a run as `claims` takes it, or the error with which it failed.

    A run is a step for each node named in `first`, then one for all the rest. State lives on between runs.
    """
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(_unoptimized(graph_def), name="")
    ops = graph.get_operations()
    steps = [_with_ancestors([graph.get_operation_by_name(name)]) for name in first]
    steps.append(_with_ancestors(set(ops).difference(*steps)))
    watched = [tensor for op in ops if op.type != "Const" for tensor in op.outputs]
    probes = [(tensor.op, _probe(tensor, number)) for number, tensor in enumerate(watched)]
    targets = []
    for step in steps:
        # Reading a reference variable fails until an earlier step has filled it.
        unfilled = () if first and step is steps[-1] else ("Variable", "VariableV2")
        names = sorted(op.name for op in step if op.type not in ("Placeholder", *unfilled))
        targets.append(names + [probe.name for op, probe in probes if op in step and op.type not in unfilled])
    with v1.Session(graph=graph, config=_CONFIG) as session:
        return list(_outcomes(session, targets, feeds, watched))


def _unoptimized(graph_def):
    """A call has a configuration of its own, with which Grappler would fold wrong shapes into its body."""
    copy = deepcopy(graph_def)
    for nodes in (copy.node, *(function.node_def for function in copy.library.function)):
        for node in nodes:
            if node.op.endswith("PartitionedCall"):
                node.attr["config_proto"].s = _CONFIG.SerializeToString()
    return copy


def _outcomes(session, targets, feeds, watched):
    dtypes = {name: session.graph.get_tensor_by_name(name).dtype.as_numpy_dtype for name in feeds[0]}
    try:
        # `Session.run` would go through all the targets again at each call.
        steps = [
            session._make_callable_from_options(CallableOptions(feed=dtypes, target=t, run_options=_PATIENCE))
            for t in targets
        ]
    except tf.errors.OpError as error:
        yield from [error] * len(feeds)
        return
    for feed in feeds:
        _sightings.clear()
        try:
            for step in steps:
                step(*[np.asarray(feed[name], dtype) for name, dtype in dtypes.items()])
        except tf.errors.OpError as error:
            yield error
            continue
        run = {}
        for number, array in _sightings:
            tensor = watched[number]
            seen = (
                Seen.of(array)
                if _has_value(tensor)
                else Seen(tensor.dtype.base_dtype.name, tuple(array.tolist()))
            )
            run.setdefault(tensor.name, []).append(seen)
        yield run


def _with_ancestors(ops):
    found, pending = set(), list(ops)
    while pending:
        if (op := pending.pop()) not in found:
            found.add(op)
            pending += [*(tensor.op for tensor in op.inputs), *op.control_inputs]
    return found


def _has_value(tensor):
    return tensor.dtype.name.startswith(("bool", "int", "uint", "float16", "float32", "float64", "complex"))


def _probe(tensor, number):
    """An op that notes the tensor. Unlike a fetch, it runs in each iteration and skips a dead tensor."""
    if not _has_value(tensor):
        shape = v1.NodeDef(name=f"probe_{number}_shape", op="Shape")
        tensor = tf.Operation.from_node_def(shape, tensor.graph, [tensor]).outputs[0]
    probe = v1.NodeDef(name=f"probe_{number}", op="PyFunc", attr=_callback(number))
    probe.attr["Tin"].list.type.append(tensor.dtype.base_dtype.as_datatype_enum)
    return tf.Operation.from_node_def(probe, tensor.graph, [tensor])


@cache
def _callback(number):
    """Registering a Python function is slow, so all graphs share these."""
    with _CALLBACKS.as_default():
        op = tf.numpy_function(lambda array: _sightings.append((number, np.array(array))), [0], [])
    return {name: op.node_def.attr[name] for name in ("token", "Tout")}
