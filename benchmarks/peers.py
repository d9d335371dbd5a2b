"""monoflow beside the peers that are installed, on ordinary networks and on large graphs."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import graph
from benchmarks import tensorflow_graphs
from benchmarks.contenders import CONTENDERS, Timing, measure
from benchmarks.whole_command import run_python

_KERAS_NETWORKS = ("ResNet50", "MobileNetV2", "InceptionV3", "EfficientNetB0")
_ONNX_NETWORKS = ("densenet121", "inception_v2", "resnet50", "shufflenet", "squeezenet")


class _Model(NamedTuple):
    title: str
    suffix: str
    data: bytes
    peers: tuple[str, ...]

    def timed(self, folder: Path) -> tuple[Path, str, Timing, dict[str, Timing]]:
        """Its file, the first cells of its row, and the times of monoflow and of each installed peer."""
        (path := folder / f"model{self.suffix}").write_bytes(self.data)
        installed = [name for name in self.peers if all(map(find_spec, CONTENDERS[name].needs))]
        ours, *theirs = measure(*((name, path) for name in ("monoflow", *installed)))
        return path, f"{self.title} | {len(graph.load(path).nodes):,}", ours, dict(zip(installed, theirs))


def _ordinary_models() -> Iterator[_Model]:
    """Keras's have any batch and image size. Those that `onnx` ships for its tests have fixed sizes."""
    if find_spec("tensorflow"):
        from benchmarks.training_graph import keras_network, training_graph

        for name in _KERAS_NETWORKS:
            yield _Model(f"Keras {name}", ".pb", keras_network(name), ("Grappler",))
        yield _Model("Transformer training, 1 layer", ".pb", training_graph(1), ("Grappler",))
    if find_spec("onnx"):
        from benchmarks.onnx_graphs import decoder

        for name in _ONNX_NETWORKS:
            data = (files("onnx") / f"backend/test/data/light/light_{name}.onnx").read_bytes()
            yield _Model(f"ONNX {name}", ".onnx", data, ("onnx", "tract"))
        yield _Model("ONNX decoder, 10 layers", ".onnx", decoder(10), ("onnx", "tract"))


def _large_models() -> Iterator[_Model]:
    if find_spec("tensorflow"):
        from benchmarks.training_graph import training_graph

        yield _Model("Transformer training", ".pb", training_graph(95), ("Grappler",))
        loops = tensorflow_graphs.many_loops(10_000).graph.SerializeToString()
        yield _Model("Nested loops", ".pb", loops, ("Grappler",))
    if find_spec("onnx"):
        from benchmarks.onnx_graphs import decoder

        peers = "onnx", "tract", "onnxruntime", "onnx-shape-inference"
        yield _Model("ONNX decoder", ".onnx", decoder(700), peers)


def ordinary(folder: Path) -> Iterator[str]:
    """First the analysis alone, then the whole process with its imports."""
    yield "| Model | Nodes | monoflow | Fastest peer | Ratio | `monoflow check` | Fastest process | Ratio |"
    yield "|---" * 8 + "|"
    ratios: dict[str, list[tuple[float, float]]] = {}
    for model in _ordinary_models():
        path, cells, ours, theirs = model.timed(folder)
        command = median(run_python("-m", "monoflow", "check", path)[0] for _ in range(3))
        call, caller = min((timing.seconds, name) for name, timing in theirs.items())
        process, starter = min((timing.with_imports, name) for name, timing in theirs.items())
        ratios.setdefault(model.suffix, []).append((call / ours.seconds, process / command))
        yield (
            f"| {cells} | {ours.seconds:.3f} s | {caller} {call:.3f} s | {call / ours.seconds:.2f} "
            f"| {command:.2f} s | {starter} {process:.2f} s | {process / command:.1f} |"
        )
    for suffix, pairs in ratios.items():
        call, process = map(geometric_mean, zip(*pairs))
        title = "ONNX" if suffix == ".onnx" else "TensorFlow"
        yield f"| {title}, geometric mean | | | | {call:.2f} | | | {process:.1f} |"


def large(folder: Path) -> Iterator[str]:
    yield "| Graph | Nodes | monoflow | Peer | Its time | Ratio |\n|---|---|---|---|---|---|"
    for model in _large_models():
        _, cells, (ours, *_), theirs = model.timed(folder)
        for name, (seconds, *_) in theirs.items():
            yield f"| {cells} | {ours:.3f} s | {name} | {seconds:.3f} s | {seconds / ours:.2f} |"
