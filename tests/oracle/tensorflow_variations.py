"""Other ways to run a random graph: annotated and optimised, or in part and with more tensors fed."""

from copy import copy, deepcopy

import numpy as np

import analyses
from tests.oracle import tensorflow_round_trip as round_trip
from tests.oracle.tensorflow_harness import random_array, succeeded, tf
from tests.oracle.tensorflow_runs import node_of, with_ancestors


def optimized_faults(chain, **options):
    """Few tensors are watched, since the optimisers fuse only what has no other reader."""
    model, g = chain.model, chain.draw
    types = model.result(**options).annotations
    written = round_trip.annotated(
        model.graph_def, types, analyses.infer_full_types(model.loaded).node_types()
    )
    seen = dict.fromkeys(name for run in succeeded(chain.outcomes) for name in sorted(run))
    origins = {origin.tensor for origin in model.result(**options).symbols.values()}
    needed = {*model.feeds[0], *chain.results, *origins}
    watched = [name for name in seen if name in needed or g.flag(0.2)]
    # Grappler would fold the probe of a handle, to the shape that TensorFlow wrongly declares for some.
    watched = [name for name in watched if g.graph.get_tensor_by_name(name).dtype != "resource"]
    try:
        outcomes = model.execute(written, optimized=True, watched=watched)
    except tf.errors.OpError as error:
        return [f"refused once annotated: {error.message}"]
    found = model.faults(outcomes, chain.may_fail, **options)
    if found:
        again = model.execute(_with_unfoldable_shapes(written), optimized=True, watched=watched)
        found = [f"optimised: {fault}" for fault in model.faults(again, chain.may_fail, **options)]
    if len(succeeded(outcomes)) < len(succeeded(chain.outcomes)):
        before = model.execute(optimized=True, watched=watched)
        found += [
            f"fails once annotated: {new.message}"
            for old, new in zip(before, outcomes)
            if isinstance(old, dict) and not isinstance(new, dict) and not _may_vary(model)
        ]
    return found


def _with_unfoldable_shapes(graph_def):
    """Where Grappler infers a wrong shape, it folds a Shape to that, or drops a Reshape that is needed."""
    result = deepcopy(graph_def)
    bodies = [(function.node_def, ":serialized:0", ":output:0") for function in result.library.function]
    for nodes, *ports in [(result.node, "", ""), *bodies]:
        for node in [node for node in nodes if node.op in ("Shape", "ShapeN", "Size", "Rank", "Reshape")]:
            dtype = node.attr["T"]
            for place, name in enumerate(node.input[: 1 if node.op == "Reshape" else None]):
                if name[0] != "^" and (tf.as_dtype(dtype.type).is_numeric or dtype.type == tf.string):
                    for op, key, port in zip(("SerializeTensor", "ParseTensor"), ("T", "out_type"), ports):
                        added = nodes.add(
                            name=f"{node.name}/{op}_{place}", op=op, input=[name], attr={key: dtype}
                        )
                        name = node.input[place] = added.name + port
    return result


def _may_vary(model):
    """Whether a second run may fail where the first did not."""
    encoded = model.graph_def.SerializeToString()
    return any(op in encoded for op in (b"Random", b"Fractional", b"Unstage"))


def partial_faults(chain, **options):
    """Only some outputs are computed, at sizes that the rest of the graph may well refuse."""
    model, g = chain.model, chain.draw
    run = {name: seen for run in succeeded(chain.outcomes) for name, seen in run.items()}
    tensors = [t for t in map(g.graph.get_tensor_by_name, sorted(run)) if _is_reachable(t, model)]
    if not tensors:
        return []
    results = [tensor for tensor in tensors if tensor.name in chain.results] or tensors
    outputs = list({g.choice(*g.choice(results, results, tensors)).name: 0 for _ in range(g.integer(1, 2))})
    upstream = with_ancestors(model.loaded, map(node_of, outputs)) - set(map(node_of, outputs))
    feedable = [t for t in tensors if run[t.name][0].elements is not None and t.op.name in upstream]
    # A feed must not cut off a variable's first assignment, which the analysis takes for granted.
    writes = {node.name for node in model.graph_def.node if node.op == "AssignVariableOp"}
    feedable = [
        t for t in feedable if not writes or writes.isdisjoint(with_ancestors(model.loaded, [t.op.name]))
    ]
    flags = [tensor for tensor in feedable if tensor.dtype.is_bool] or feedable
    fed = {
        g.choice(*g.choice(flags, flags, feedable)).name: 0
        for _ in range(g.choice(0, 1, 1, 2) if feedable else 0)
    }
    feeds = [
        _resized(g, model, feed) | {name: _stand_in(g, run[name][0]) for name in fed}
        for feed in model.feeds * 2
    ]
    model = copy(model)
    model.feeds = feeds
    watched = [*dict.fromkeys([*outputs, *feeds[0]])]
    outcomes = model.execute(watched=watched, only_watched=True)
    # A dead output cannot be fetched, and an error may lie in what was not run.
    outcomes = [each if isinstance(each, dict) and each.keys() >= set(outputs) else None for each in outcomes]
    found = model.faults(
        outcomes, lambda error: error["code"] != "contradiction", outputs=outputs, feeds=[*fed], **options
    )
    return [f"with outputs {outputs} and feeds {[*fed]}: {fault}" for fault in found]


def _is_reachable(tensor, model):
    """Whether a run can fetch or feed it: it is no input, no reference, and outside every loop."""
    context = tensor.op._get_control_flow_context()
    in_loop = context is not None and context.GetWhileContext() is not None
    return not (in_loop or tensor.dtype._is_ref_dtype or tensor.name in model.feeds[0])


def _resized(g, model, feed):
    """Some dynamic axes grow by one, but none that may be at a limit. Those with one name stay equal."""
    names = sorted({axis for shape in g.declared.values() for axis in shape if isinstance(axis, str)})
    grown = [name for name in names if g.flag(0.25)]
    return {
        name: np.resize(
            array, [size + (axis in grown and size < 100) for size, axis in zip(array.shape, axes)]
        )
        if (axes := g.declared.get(node_of(name)))
        else array
        for name, array in feed.items()
    }


def _stand_in(g, seen):
    """Integers keep their values, since they may be sizes or indices on which a kernel would abort."""
    if "int" in seen.dtype:
        return np.array(seen.elements, seen.dtype).reshape(seen.shape)
    shape = [size + g.flag(0.2) for size in seen.shape]
    return random_array(np.random.default_rng(g.integer(0, 999)), shape, seen.dtype, 0, 3)
