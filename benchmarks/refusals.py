"""How many of the sizes that a runtime refuses are predicted by one report for all sizes.

Each of the fuzzer's generators makes a few small graphs, whose inputs and weights are then given other sizes.
"""

import argparse
import os
import sys
from collections import defaultdict
from functools import partial
from importlib import import_module
from statistics import mean
from types import ModuleType

from tests.oracle import fuzz, refusals
from tests.oracle.refusals import Verdict

_SHAPES_A_GRAPH = 16


def _trial(side: ModuleType, names: list[str], seed: int, only: object) -> tuple[str, list[Verdict]]:
    name = names[seed % len(names)]
    steps, verdicts = side.verdicts(seed, [name], _SHAPES_A_GRAPH, steps=1)
    return name, verdicts if steps else []


def row(title: str, side: ModuleType, graphs: int, seed: int) -> str:
    names = side.generator_names()
    predicted, complete, faults = defaultdict(list), [], 0
    seeds = range(seed, seed + graphs * len(names))
    for number, outcome in fuzz.trials(partial(_trial, side, names), seeds, ()):
        if isinstance(outcome, fuzz.Trial):
            raise RuntimeError(outcome.faults[0])
        name, verdicts = outcome or ("", [])
        general = [verdict for verdict in verdicts if verdict.is_general]
        if wrong := refusals.faults(verdicts):
            print(f"seed {number}, {name}: {wrong[0]}", file=sys.stderr)
            faults += 1
        complete += [verdict.is_complete for verdict in general[:1]]
        for verdict in general:
            predicted[name] += [bool(verdict.objection)] if verdict.failure else []
    shares = [mean(found) for found in predicted.values() if found]
    counts = f"{len(complete):,} | {sum(map(len, predicted.values())):,}"
    return f"| {title} | {counts} | {mean(shares):.1%} | {mean(complete):.1%} | {faults} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=10, help="for each generator")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    print("| Format | Graphs | Refusals | Predicted | Complete | With faults |\n|---|---|---|---|---|---|")
    for title in ("ONNX", "TensorFlow"):
        side = import_module(f"tests.oracle.{title.lower()}_fuzz")
        print(row(title, side, options.graphs, options.seed), flush=True)


if __name__ == "__main__":
    main()
