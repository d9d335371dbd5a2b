"""Times one contender on one file, in a process of its own so that no cache is warm.

Imports are done before the clock starts. It prints the fields of a `Timing`.
"""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Job = Callable[[], object]
_LONG = 5  # seconds


def _monoflow(model: Path) -> Job:
    from analyses import infer_shapes
    from graph import load

    return lambda: [fact.shape for fact in infer_shapes(load(model)).tensors.values()]


def _grappler(model: Path) -> Job:
    """It gets the file already parsed. Its binding keeps an input's shape only on an InfeedDequeue."""
    import tensorflow as tf
    from tensorflow.python.grappler import _pywrap_tf_item
    from tensorflow.python.grappler.item import Item

    container = tf.compat.v1.MetaGraphDef(graph_def=tf.compat.v1.GraphDef.FromString(model.read_bytes()))
    wanted = container.collection_def["train_op"].node_list.value
    for node in container.graph_def.node:
        wanted.append(node.name)
        if node.op == "Placeholder":
            node.op = "InfeedDequeue"
    return lambda: _pywrap_tf_item.TF_GetOpProperties(Item(container).tf_item)


def _onnx(model: Path) -> Job:
    from onnx.shape_inference import infer_shapes

    return lambda: infer_shapes(model.read_bytes(), data_prop=True)


def _tract(model: Path) -> Job:
    import tract

    return lambda: tract.onnx().load(str(model)).analyse()


def _onnxruntime(model: Path) -> Job:
    from onnx import load
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    return lambda: SymbolicShapeInference.infer_shapes(load(model), auto_merge=True)


def _onnx_shape_inference(model: Path) -> Job:
    from onnx_ir import load
    from onnx_shape_inference import infer_symbolic_shapes

    return lambda: infer_symbolic_shapes(load(model))


class Contender(NamedTuple):
    prepare: Callable[[Path], Job]
    needs: tuple[str, ...] = ()


CONTENDERS = {
    "monoflow": Contender(_monoflow),
    "Grappler": Contender(_grappler, ("tensorflow",)),
    "onnx": Contender(_onnx, ("onnx",)),
    "tract": Contender(_tract, ("tract",)),
    "onnxruntime": Contender(_onnxruntime, ("onnxruntime", "sympy")),
    "onnx-shape-inference": Contender(_onnx_shape_inference, ("onnx_shape_inference",)),
}


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    with_imports: float
    """The seconds of the whole process, up to the end of the job."""


def measure(*entries: tuple[str, Path], runs: int = 3) -> list[Timing]:
    """The median of each contender on its file. They take turns, so that a busy spell hits them all.

    One that takes long is run only once.
    """
    # Not at the top, where they would count towards each contender's process.
    import subprocess
    from statistics import median

    def once(name: str, model: Path) -> list[float]:
        command = [sys.executable, "-m", __name__, name, str(model)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return [float(figure) for figure in output.split()[-3:]]

    samples: list[list[list[float]]] = [[] for _ in entries]
    for entry, taken in list(zip(entries, samples)) * runs:
        if not taken or taken[0][0] < _LONG:
            taken.append(once(*entry))
    return [Timing(*map(median, zip(*taken))) for taken in samples]


def peak_megabytes() -> float:
    """On Linux `getrusage` starts from the parent's peak, so the process's own is read from /proc."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    job = CONTENDERS[sys.argv[1]].prepare(Path(sys.argv[2]))
    start = time.process_time()
    job()
    end = time.process_time()
    print(end - start, peak_megabytes(), end)
