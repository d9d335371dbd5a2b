"""Annotates a GraphDef, and asks TensorFlow whether it still imports."""

from pathlib import Path
from tempfile import TemporaryDirectory

import graph
from tests.oracle.tensorflow_runs import imported, tf, v1


def annotated(graph_def, types, full_types=(), **options):
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.pb")
        path.write_bytes(graph_def.SerializeToString())
        return v1.GraphDef.FromString(
            graph.tensorflow.annotate(path, types, dict(full_types), exhaustive=True, **options)
        )


def faults_of_true_shapes(graph_def, run):
    """Writes all that a run showed, which is the most that any analysis could find at these sizes."""
    types = {}
    for name, sightings in run.items():
        shapes = {seen.shape for seen in sightings}
        types[name] = graph.TensorType(None, shapes.pop() if len(shapes) == 1 else None)
    for node in graph_def.node:
        if node.op == "Const":
            sizes = tuple(axis.size for axis in node.attr["value"].tensor.tensor_shape.dim)
            types[f"{node.name}:0"] = graph.TensorType(None, sizes)
    try:
        imported(annotated(graph_def, types))
    except tf.errors.OpError as error:
        return [f"refused with the shapes of a run: {error.message}"]
    return []
