"""Runs a GraphDef with TensorFlow's optimisers off, and records each tensor whenever it is computed."""

from functools import partial

import numpy as np
import pytest

from tests.oracle.claims import Seen

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

_CONFIG = v1.ConfigProto(
    inter_op_parallelism_threads=1, intra_op_parallelism_threads=1, operation_timeout_in_ms=20_000
)
_CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
_CONFIG.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0


def execute(graph_def, feeds, first=()):
    """For each mapping of `feeds`, a run as `claims` takes it, or the error with which it failed.

    A run is a step for each node named in `first`, then one for all the rest. State lives on between runs.
    """
    run = {}
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
        steps = [_with_ancestors([graph.get_operation_by_name(name)]) for name in first]
        steps.append(_with_ancestors(set(graph.get_operations()).difference(*steps)))
        probes = {op: [_probe(tensor, run) for tensor in op.outputs] for op in _watched(graph)}
    targets = []
    for step in steps:
        # Reading a reference variable fails until an earlier step has filled it.
        ops = [
            op for op in step if op.type not in ("Variable", "VariableV2") or (first and step is steps[-1])
        ]
        watching = [probe for op in ops for probe in probes.get(op, ())]
        targets.append([op for op in ops if op.type != "Placeholder"] + watching)
    outcomes = []
    with v1.Session(graph=graph, config=_CONFIG) as session:
        for feed in feeds:
            run.clear()
            try:
                for step in targets:
                    session.run(step, feed)
            except tf.errors.OpError as error:
                outcomes.append(error)
            else:
                outcomes.append(dict(run))
    return outcomes


def _watched(graph):
    return [op for op in graph.get_operations() if op.type != "Const"]


def _with_ancestors(ops):
    found, pending = set(), list(ops)
    while pending:
        if (op := pending.pop()) not in found:
            found.add(op)
            pending += [*(tensor.op for tensor in op.inputs), *op.control_inputs]
    return sorted(found, key=lambda op: op.name)


def _probe(tensor, run):
    """An op that notes the tensor. Unlike a fetch, it runs in each iteration and skips a dead tensor."""
    dtype = tensor.dtype.base_dtype
    has_value = dtype.is_bool or dtype.is_integer or dtype.name.startswith(("float", "complex"))
    watched = tensor if has_value else tf.raw_ops.Shape(input=tensor, out_type=tf.int64)
    return tf.numpy_function(
        partial(_note, run, tensor.name, None if has_value else dtype.name), [watched], []
    )


def _note(run, name, opaque_dtype, array):
    seen = Seen(opaque_dtype, tuple(array.tolist())) if opaque_dtype else Seen.of(np.asarray(array))
    run.setdefault(name, []).append(seen)
