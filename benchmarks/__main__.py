"""Builds graphs, times monoflow beside the peers that are installed, and prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import graph
from benchmarks import solver, tensorflow_graphs, whole_command
from benchmarks.contenders import CONTENDERS, measure


def _models() -> Iterator[tuple[str, str, bytes, list[str]]]:
    """Each with its file's suffix, and the peers that read it."""
    if find_spec("tensorflow"):
        from benchmarks.training_graph import training_graph

        yield "Transformer training", ".pb", training_graph(95), ["Grappler"]
        yield (
            "Nested loops",
            ".pb",
            tensorflow_graphs.many_loops(10_000).graph.SerializeToString(),
            ["Grappler"],
        )
    if find_spec("onnx"):
        from benchmarks.onnx_graphs import decoder

        for layers in (700, 10):
            yield "ONNX decoder", ".onnx", decoder(layers), ["onnxruntime", "onnx-shape-inference", "onnx"]


def peers(folder: Path) -> Iterator[str]:
    yield "| Graph | Nodes | monoflow | Peer | Its time | Ratio |\n|---|---|---|---|---|---|"
    for title, suffix, data, rivals in _models():
        model = folder / f"model{suffix}"
        model.write_bytes(data)
        nodes = len(graph.load(model).nodes)
        installed = [name for name in rivals if all(map(find_spec, CONTENDERS[name].needs))]
        (ours, _), *theirs = measure(*((name, model) for name in ("monoflow", *installed)))
        for name, (seconds, _) in zip(installed, theirs):
            yield f"| {title} | {nodes:,} | {ours:.3f} s | {name} | {seconds:.3f} s | {seconds / ours:.2f} |"


def scale(folder: Path) -> Iterator[str]:
    yield "| Graph | 100,000 nodes | 1,000,000 nodes | Growth | Peak memory |\n|---|---|---|---|---|"
    for title, build in tensorflow_graphs.SHAPES_OF_GRAPH.items():
        models = {nodes: folder / f"{nodes}.pb" for nodes in (100_000, 1_000_000)}
        for nodes, model in models.items():
            model.write_bytes(build(nodes).graph.SerializeToString())
        (small, _), (large, megabytes) = measure(*(("monoflow", model) for model in models.values()), runs=1)
        yield f"| {title} | {small:.2f} s | {large:.2f} s | {large / small:.1f} | {megabytes:,.0f} MB |"


PARTS: dict[str, Callable[[Path], Iterator[str]]] = {
    "peers": peers,
    "scale": scale,
    "weights": whole_command.weights,
    "start-up": whole_command.start_up,
    "solver": lambda _: iter([*solver.HEADER, *solver.rows()]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    with tempfile.TemporaryDirectory() as folder:
        for part in parser.parse_args().only:
            for line in PARTS[part](Path(folder)):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
