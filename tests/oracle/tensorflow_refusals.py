"""TensorFlow's side of `refusals`: a graph with its shapes left open, and its weights turned into inputs."""

from copy import deepcopy

import numpy as np

import graph
from tests.oracle import isolation, refusals
from tests.oracle.tensorflow_runs import execute, tf, v1

isolation.preload(__name__)


def verdicts(model, given, **options):
    """For a `Model` of the harness, and one of its feeds that runs."""
    opened, feed = deepcopy(model.graph_def), {}
    for node in opened.node:
        name = f"{node.name}:0"
        if name in given:
            feed[name] = np.asarray(given[name], tf.as_dtype(node.attr["dtype"].type).as_numpy_dtype)
            node.attr.pop("shape", None)
        elif _is_weight(node):
            node.op, feed[name] = "Placeholder", tf.make_ndarray(node.attr["value"].tensor)
            del node.attr["value"]
    runnable = opened.SerializeToString(), model.first
    return refusals.verdicts(runner, runnable, graph.from_proto(opened), feed, **options)


def _is_weight(node):
    if node.op != "Const" or node.input:
        return False
    tensor = node.attr["value"].tensor
    return tf.as_dtype(tensor.dtype).is_floating and len(tensor.tensor_shape.dim) > 0


def runner(runnable):
    graph_def, first = v1.GraphDef.FromString(runnable[0]), runnable[1]
    loaded = graph.from_proto(graph_def)

    def run(feed):
        """Each run has a session of its own, so that no state is left from the one before."""
        try:
            (outcome,) = execute(graph_def, loaded, [feed], first, watched=[], patience=0.5)
        except tf.errors.OpError as error:
            outcome = error
        return None if isinstance(outcome, dict) else " ".join(outcome.message.split("[[")[0].split())[-300:]

    return run
