"""The differential fuzzer: runs seeded random graphs for real, and checks every claim against the runs.

    python -m tests.oracle.fuzz tensorflow --graphs 5000 --seed 0

Graph k has the seed `--seed` + k, so `--graphs 1 --seed S`, with the same `--only`, repeats one. A format's
side is the module `<format>_fuzz`. With `--refusals` each graph is run on other shapes instead, and what the
report accepts is checked. With `--pairs` it goes through a pass, and the verdict of `compare` is checked.
"""

import argparse
import gc
import multiprocessing
import os
import sys
import traceback
from collections import Counter
from functools import partial
from importlib import import_module
from typing import NamedTuple

from tests.oracle import pairs, refusals

_BATCH = 500
_PATIENCE_SECONDS = 60
_SHAPES_A_GRAPH = 16


class Trial(NamedTuple):
    """One graph: its generators, its faults, and (generator, reason) for each step taken back."""

    steps: list
    faults: list
    refused: list = ()
    counts: tuple = ()


def trials(trial, seeds, only):
    """Each seed with its `Trial`, or with None if it ended or stalled the child process that ran it."""
    context = multiprocessing.get_context("fork")
    while seeds:
        receiver, sender = context.Pipe(duplex=False)
        batch = seeds[:_BATCH]
        child = context.Process(target=_work, args=(trial, batch, only, sender))
        child.start()
        sender.close()
        for seed in batch:
            seeds = seeds[1:]
            try:
                result = receiver.recv() if receiver.poll(_PATIENCE_SECONDS) else None
            except EOFError:
                result = None
            yield seed, result
            if result is None:
                break
        child.kill()
        child.join()


def _work(trial, seeds, only, sender):
    gc.freeze()  # Else each full collection goes through all that the runtime has imported.
    for seed in seeds:
        try:
            sender.send(trial(seed, only))
        except Exception:
            sender.send(Trial([], [traceback.format_exc(limit=-4)]))


def _refusal_trial(side, seed, only):
    steps, found = side.verdicts(seed, only, _SHAPES_A_GRAPH)
    counts = ["predicted" if verdict.objection else "unchecked" for verdict in found if verdict.failure]
    return Trial(steps if found else [], refusals.faults(found), (), counts)


def _pair_trial(side, seed, only):
    steps, pair = side.random_pair(seed, only)
    if pair is None:
        return Trial([], [])
    verdict, faults = pairs.judge(pair, seed)
    return Trial(steps, faults, (), [verdict])


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("format", choices=("tensorflow", "onnx"))
    parser.add_argument("--graphs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=(), help="families or generators")
    parser.add_argument(
        "--refused", action="store_true", help="list the generators whose steps were taken back"
    )
    parser.add_argument("--refusals", action="store_true", help="check which shapes are accepted")
    parser.add_argument("--pairs", action="store_true", help="check comparisons before and after a pass")
    options = parser.parse_args(arguments)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    side = import_module(f"tests.oracle.{options.format}_fuzz")
    trial = partial(_refusal_trial, side) if options.refusals else side.trial
    if options.pairs:
        trial = partial(_pair_trial, import_module(f"tests.oracle.{options.format}_pairs"))

    totals, kept, refused = Counter(), Counter(), {}
    for seed, result in trials(trial, range(options.seed, options.seed + options.graphs), options.only):
        if result is None:
            print(f"seed {seed}: the process crashed or hung", flush=True)
            totals["lost"] += 1
            continue
        totals.update(checked=int(bool(result.steps)), faulty=int(bool(result.faults)))
        totals.update(result.counts)
        kept.update(result.steps)
        for name, reason in result.refused:
            refused.setdefault(name, []).append(reason)
        if result.faults:
            print(f"seed {seed}: {', '.join(result.steps)}", *result.faults[:3], sep="\n    ", flush=True)
    for name, reasons in sorted(refused.items()) if options.refused else ():
        print(f"{name}: {len(reasons)} of {len(reasons) + kept[name]} refused, such as: {reasons[-1][-200:]}")
    if options.refusals:
        print(f"{totals['predicted']} refusals predicted, and {totals['unchecked']} not")
    if options.pairs:
        print(", ".join(f"{totals[verdict]} {verdict}" for verdict in ("preserved", "broken", "unknown")))
    print(
        f"{totals['checked']} graphs of {kept.total()} steps checked, "
        f"{totals['faulty']} with faults, {totals['lost']} crashed or hung"
    )
    return int(bool(totals["faulty"]))


if __name__ == "__main__":
    sys.exit(main())
