"""Builds graphs, times monoflow beside the peers that are installed, and prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import peers, solver, tensorflow_graphs, whole_command
from benchmarks.contenders import measure

_NODES = 200_000


def scale(folder: Path, most: int = _NODES) -> Iterator[str]:
    yield f"| Graph | {most // 10:,} nodes | {most:,} nodes | Growth | Peak memory |\n|---|---|---|---|---|"
    for title, build in tensorflow_graphs.SHAPES_OF_GRAPH.items():
        models = {nodes: folder / f"{nodes}.pb" for nodes in (most // 10, most)}
        for nodes, model in models.items():
            model.write_bytes(build(nodes).graph.SerializeToString())
        (small, *_), (large, megabytes, _) = measure(*(("monoflow", m) for m in models.values()), runs=1)
        yield f"| {title} | {small:.2f} s | {large:.2f} s | {large / small:.1f} | {megabytes:,.0f} MB |"


PARTS: dict[str, Callable[[Path], Iterator[str]]] = {
    "ordinary": peers.ordinary,
    "large": peers.large,
    "scale": scale,
    "weights": whole_command.weights,
    "start-up": whole_command.start_up,
    "solver": lambda _: iter([*solver.HEADER, *solver.rows()]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--nodes", type=int, default=_NODES, help="of the larger graphs in `scale`")
    options = parser.parse_args()
    parts = PARTS | {"scale": partial(scale, most=options.nodes)}
    with tempfile.TemporaryDirectory() as folder:
        for part in options.only:
            for line in parts[part](Path(folder)):
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
