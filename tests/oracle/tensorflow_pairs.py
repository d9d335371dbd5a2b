"""Random TensorFlow graphs before and after a pass, which is Grappler or a random edit."""

from copy import deepcopy
from functools import partial
from random import Random

import numpy as np
from tensorflow.python.grappler import tf_optimizer

import graph
from tests.oracle import tensorflow_fuzz
from tests.oracle.pairs import Pair
from tests.oracle.tensorflow_harness import succeeded
from tests.oracle.tensorflow_runs import execute, node_of, tf, v1


def random_pair(seed, only=()):
    """The steps that made it, and the pair. There is none for a graph whose state must be set up first."""
    chain, rng = tensorflow_fuzz.random_graph(seed, only, steps=1 + seed % 2), Random(seed)
    runs = succeeded(chain.outcomes)
    if not runs or chain.model.first:
        return [], None
    before, loaded = chain.model.graph_def, chain.model.loaded
    dtypes = dict(zip(loaded.tensor_names, (d for op in loaded.operators for d in op.output_dtypes)))
    plain = [name for name in sorted(chain.results) if dtypes[name] not in ("variant", "resource")]
    if not (outputs := tuple(name for name in plain if all(name in run for run in runs))):
        return [], None
    typed = {name: tf.as_dtype(dtypes[name]).as_numpy_dtype for name in chain.model.feeds[0]}
    feeds = [{name: np.asarray(x, typed[name]) for name, x in feed.items()} for feed in chain.model.feeds]
    feeds = [feed for feed in feeds if all(x.size for x in feed.values())]
    after, edit = deepcopy(before), rng.choice(_EDITS)
    try:
        edit(after, outputs, rng)
        graph.from_proto(after)
    except (graph.GraphError, tf.errors.InvalidArgumentError):
        return [], None
    pair = Pair(before, after, feeds, partial(_runner, outputs), {}, outputs)
    return [*chain.steps, edit.__name__], pair if feeds else None


def _runner(outputs, graph_def):
    loaded = graph.from_proto(graph_def)
    declared = {loaded.tensor_names[tensor]: _declared(t.shape) for tensor, t in loaded.inputs.items()}

    def run(feed):
        feed = {name: x for name, x in feed.items() if name in declared}
        if not all(declared[name].is_compatible_with(x.shape) for name, x in feed.items()):
            return "a feed does not fit its placeholder"
        try:
            (outcome,) = execute(graph_def, loaded, [feed], watched=outputs, only_watched=True, patience=0.5)
        except (tf.errors.OpError, ValueError) as error:
            outcome = error
        if not isinstance(outcome, dict):
            return " ".join(str(outcome).split("[[")[0].split())[-300:]
        return {name: [(seen.dtype, seen.shape) for seen in outcome.get(name, ())] for name in outputs}

    return run


def _declared(shape):
    return tf.TensorShape(shape and [axis if isinstance(axis, int) else None for axis in shape])


def optimise(graph_def, outputs, rng):
    meta, config = v1.MetaGraphDef(graph_def=graph_def), v1.ConfigProto()
    fed = [node.name for node in graph_def.node if node.op == "Placeholder"]
    meta.collection_def["train_op"].node_list.value.extend([*map(node_of, outputs), *fed])
    config.graph_options.rewrite_options.min_graph_nodes = -1
    graph_def.CopyFrom(tf_optimizer.OptimizeGraph(config, meta))


def _nodes(graph_def):
    return [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]


def nudge_constant(graph_def, outputs, rng):
    stored = [node.attr["value"].tensor for node in _nodes(graph_def) if node.op == "Const"]
    if found := [x for x in stored if x.dtype in (tf.int32, tf.int64) and tf.make_ndarray(x).size]:
        tensor = rng.choice(found)
        array = np.array(tf.make_ndarray(tensor))
        array.reshape(-1)[rng.randrange(array.size)] += rng.choice([-1, 1])
        tensor.CopyFrom(tf.make_tensor_proto(array))


def nudge_attribute(graph_def, outputs, rng):
    values = [node.attr[name] for node in _nodes(graph_def) for name in sorted(node.attr) if name != "N"]
    if found := [value for value in values if value.list.i or value.WhichOneof("value") in ("i", "b")]:
        value = rng.choice(found)
        if value.list.i:
            value.list.i[rng.randrange(len(value.list.i))] += 1
        elif value.HasField("b"):
            value.b = not value.b
        else:
            value.i += 1


def swap_operands(graph_def, outputs, rng):
    if found := [node for node in _nodes(graph_def) if len(node.input) == 2 and "^" not in node.input[1]]:
        rng.choice(found).input.reverse()


_EDITS = [*[optimise, nudge_constant] * 2, nudge_attribute, swap_operands]
