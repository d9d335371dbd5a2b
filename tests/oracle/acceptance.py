"""Holds what a result accepts against runs at given sizes, in this process."""

from itertools import product

import numpy as np

import analyses
import graph


def grid(**sizes):
    return [dict(zip(sizes, choice)) for choice in product(*sizes.values())]


def judged(proto, runs, shapes, points, **options):
    """The result, and how many points fail although it accepts them. `runs` tells whether a feed runs.

    Asserts that it accepts each point that runs, and misses none if it leaves nothing unchecked.
    """
    result, missed = analyses.infer_shapes(graph.from_proto(proto), inputs=shapes, **options), 0
    has_sure_error = any(len(error.path) == 1 for error in result.errors)
    for sizes in points:
        unmet = result.unmet({name: size for name, size in sizes.items() if name in result.symbols})
        if runs(
            {name: np.zeros([sizes.get(axis, axis) for axis in shape]) for name, shape in shapes.items()}
        ):
            assert not (unmet or has_sure_error), f"{sizes} runs, but: {unmet or result.errors}"
        elif not (unmet or has_sure_error):
            assert result.unchecked, f"{sizes} fails, and meets {result.requires}"
            missed += 1
    return result, missed


def judged_in_onnx(proto, points, **options):
    from tests.oracle.onnx_runs import onnx, session_for

    types = {value.name: value.type.tensor_type for value in proto.graph.input}
    shapes = {name: [d.dim_param or d.dim_value for d in kind.shape.dim] for name, kind in types.items()}
    dtypes = {name: onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type) for name, kind in types.items()}
    session = session_for(proto.SerializeToString())

    def runs(feed):
        try:
            session.run(None, {name: x.astype(dtypes[name]) for name, x in feed.items()})
        except Exception:  # onnxruntime's errors have no narrower base
            return False
        return True

    return judged(proto, runs, shapes, points, **options)


def judged_in_tensorflow(build, shapes, points, optimized=False, **options):
    """`build` takes a float placeholder for each of `shapes`, and only what it returns is fetched."""
    from tests.oracle.tensorflow_runs import tf, v1

    with tf.Graph().as_default() as built:
        inputs = [v1.placeholder("float32", [None] * len(shape), name) for name, shape in shapes.items()]
        fetched = tf.identity(build(*inputs), "fetched")
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = not optimized
    with v1.Session(graph=built, config=config) as session:

        def runs(feed):
            try:
                session.run(fetched, {f"{name}:0": x for name, x in feed.items()})
            except tf.errors.OpError:
                return False
            return True

        return judged(built.as_graph_def(), runs, shapes, points, outputs=["fetched"], **options)
