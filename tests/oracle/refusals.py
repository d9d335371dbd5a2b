"""Checks what a report accepts against what a runtime does, on inputs of other shapes. Knows no format.

`REFUSAL_TRIALS` and `REFUSAL_SEED` in the environment try more shapes, or others.
"""

import os
import re
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

import analyses
from tests.oracle.isolation import failures

TRIALS = int(os.environ.get("REFUSAL_TRIALS", "8"))
_SEED = int(os.environ.get("REFUSAL_SEED", "0"))
_MAX_ELEMENTS = 100_000
NOT_FOR_SIZE = re.compile(
    "invertible|positive definite|decomposition|singular|not converge|timed out|deadline", re.IGNORECASE
)


class Verdict(NamedTuple):
    """What a runtime and a report say of one set of input shapes. `failure` is None if it ran."""

    shapes: dict
    failure: str | None
    objection: str | None
    is_complete: bool
    is_general: bool = False
    """Whether the report is for all sizes, and not for these alone."""

    @property
    def fault(self):
        if self.failure is None and self.objection:
            return f"{self.shapes} runs, but {self.objection}"
        if self.failure and self.is_complete and not self.objection:
            return f"called complete, but {self.shapes} fails: {self.failure}"
        return None


def _nearby(shapes, rng, odd):
    """One axis changes, or all axes of one size. If `odd`, a size may become 0, or an input change rank."""
    changed = {name: list(shape) for name, shape in shapes.items()}
    axes = [(name, axis) for name, shape in shapes.items() for axis in range(len(shape))]
    if odd and (not axes or rng.random() < 0.5):
        shape = changed[rng.choice(sorted(shapes))]
        if shape and rng.random() < 0.5:
            del shape[rng.randrange(len(shape))]
        else:
            shape.insert(rng.randint(0, len(shape)), rng.choice([1, 1, 2]))
    elif axes:
        name, axis = rng.choice(axes)
        old = shapes[name][axis]
        new = 0 if odd else max(1, rng.choice([1, old - 1, old + 1, old + 2, 2 * old, old // 2, old + 150]))
        for other, place in axes if rng.random() < 0.35 else [(name, axis)]:
            if changed[other][place] == old:
                changed[other][place] = new
    return changed


def verdicts(runner, model, loaded, feed, seed=0, trials=TRIALS):
    """Two for most trials: with every axis a symbol, and with the very sizes.

    `model` is for `runner`, and `loaded` is its graph, whose inputs declare no shapes. `feed` runs.
    Wide integers may be indices, so they become 0, which is one at any size. If that fails, they stay.
    """
    zeroed = {name: x * 0 if x.dtype in (np.int32, np.int64) else x for name, x in feed.items()}
    fixed = {}
    if failures(runner, model, [zeroed])[0]:
        fixed = {name: x for name, x in feed.items() if x is not zeroed[name]}
        if not fixed or failures(runner, model, [feed])[0]:
            return []
    first = {name: list(x.shape) for name, x in feed.items() if name not in fixed}
    rng = Random(seed + _SEED)
    drawn = [_nearby(first, rng, odd=k % 4 == 3) for k in range(trials if first else 0)]
    feeds = [
        {name: filled(zeroed[name], shape) for name, shape in shapes.items()} | fixed
        for k, shapes in enumerate(drawn)
        if shapes not in drawn[:k] and max(map(prod, shapes.values())) <= _MAX_ELEMENTS
    ]
    names = {name: [f"x{k}_{axis}" for axis in range(x.ndim)] for k, (name, x) in enumerate(feed.items())}
    general, found = analyses.infer_shapes(loaded, inputs=names), []
    for given, failure in zip(feeds, failures(runner, model, feeds)):
        if failure and NOT_FOR_SIZE.search(failure):
            continue
        shapes = {name: list(np.shape(x)) for name, x in given.items()}
        found.append(_verdict(analyses.infer_shapes(loaded, inputs=shapes), shapes, {}, failure))
        if all(len(shape) == len(names[name]) and 0 not in shape for name, shape in shapes.items()):
            sizes = {axis: size for name in shapes for axis, size in zip(names[name], shapes[name])}
            found.append(_verdict(general, shapes, sizes, failure))
    return found


def faults(found):
    return list(dict.fromkeys(verdict.fault for verdict in found if verdict.fault))


def _verdict(result, shapes, sizes, failure):
    """An error in a branch or a loop's body refuses nothing, since the node may not run."""
    if set(result.unmet(sizes)) & set(result.assumes):  # the report says nothing of these sizes
        return Verdict(shapes, failure, None, False)
    has_switch = any("Switch" in operator.type for operator in result.graph.operators)
    errors = [error.message for error in result.errors if failure or not (has_switch or error.path[1:])]
    unmet = [f"it requires {condition}" for condition in result.unmet(sizes)]
    return Verdict(shapes, failure, next(iter(errors + unmet), None), not result.unchecked, bool(sizes))


def filled(array, shape):
    if array.size:
        return np.resize(array, shape)
    return np.full(shape, "0" if array.dtype.kind in "OSU" else 0, array.dtype)
