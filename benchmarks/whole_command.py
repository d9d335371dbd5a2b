"""The command as a process of its own: how soon it is done, and its memory on models that hold weights."""

import resource
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from benchmarks import tensorflow_graphs
from benchmarks.contenders import Timing
from graph.tensorflow import message_class

_MEGABYTES = 1000
_COMMAND = """
import sys
from benchmarks.contenders import peak_megabytes
from monoflow.cli import main
assert main(sys.argv[1:]) == 0
print(peak_megabytes())
"""


def start_up(folder: Path) -> Iterator[str]:
    model = folder / "small.pb"
    model.write_bytes(tensorflow_graphs.chain(20).graph.SerializeToString())
    check = ["-m", "monoflow", "check"]
    processes = {"`monoflow check`, TensorFlow, 21 nodes": [*check, model]}
    if find_spec("onnx"):
        from benchmarks.onnx_graphs import decoder

        (model := folder / "small.onnx").write_bytes(decoder(10))
        processes["`monoflow check`, ONNX decoder, 791 nodes"] = [*check, model]
        processes['`python -c "import onnx"`'] = ["-c", "import onnx"]
    rounds = [[run_python(*arguments)[0] for arguments in processes.values()] for _ in range(9)]
    yield "| Process | Time |\n|---|---|"
    yield from (f"| {title} | {median(times):.2f} s |" for title, times in zip(processes, zip(*rounds)))


def weights(folder: Path) -> Iterator[str]:
    yield f"| With {_MEGABYTES:,} MB of weights | `check` | `annotate` |\n|---|---|---|"
    model, written = folder / "frozen", folder / "annotated"
    for title, data in _frozen_models():
        model.write_bytes(data)
        timings = _command("check", model), _command("annotate", model, "-o", written)
        yield f"| {title} | {' | '.join(f'{t.seconds:.1f} s, {t.megabytes:,.0f} MB' for t in timings)} |"


def _frozen_models() -> Iterator[tuple[str, bytes]]:
    graph = tensorflow_graphs.frozen(_MEGABYTES).graph
    yield "GraphDef", graph.SerializeToString()
    yield "SavedModel", message_class("SavedModel")(meta_graphs=[{"graph_def": graph}]).SerializeToString()
    if find_spec("onnx"):
        from onnx import TensorProto, helper

        x = helper.make_tensor_value_info("y0", TensorProto.FLOAT, ["batch", 1024])
        model = helper.make_model(helper.make_graph([], "frozen", [x], []))
        for n in range(_MEGABYTES // 4):
            model.graph.initializer.add(name=f"w{n}", data_type=1, dims=[1024, 1024], raw_data=bytes(2**22))
            model.graph.node.add(op_type="MatMul", input=[f"y{n}", f"w{n}"], output=[f"y{n + 1}"])
        yield "ONNX", model.SerializeToString()


def _command(*arguments: str | Path) -> Timing:
    seconds, output = run_python("-c", _COMMAND, *arguments)
    return Timing(seconds, float(output.split()[-1]), seconds)


def run_python(*arguments: str | Path) -> tuple[float, str]:
    """The processor time of a Python process, and what it prints."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, *arguments], text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output
