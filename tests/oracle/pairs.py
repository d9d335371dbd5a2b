"""Checks the verdict on a pair of models, and each witness, by running both. Knows no format."""

import re
from collections.abc import Callable
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

import analyses
import graph
from tests.oracle.refusals import NOT_FOR_SIZE, filled

_SIZES = (1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 33)
_DRAWS = 10
_MAX_ELEMENTS = 300_000
_NO_KERNEL = re.compile("NOT_IMPLEMENTED|No OpKernel|No registered")


class Pair(NamedTuple):
    """`runner` makes of a proto a function from a feed to each output's type, or to a failure's text."""

    before: object
    after: object
    feeds: list
    runner: Callable
    options: dict
    outputs: tuple = ()


def judge(pair, seed):
    """The verdict, and all that is wrong with it."""
    old = analyses.infer_shapes(graph.from_proto(pair.before), outputs=pair.outputs, **pair.options)
    new = analyses.infer_shapes(graph.from_proto(pair.after), outputs=pair.outputs)
    comparison, runs = analyses.compare(old, new), (pair.runner(pair.before), pair.runner(pair.after))
    found = []
    for change in comparison.changes:
        if change.witness is not None:
            first, second = runs[::-1] if change.kind == "widened" else runs
            found += _faults_of_witness(change, first, second, pair.feeds[0])
    if comparison.verdict == "broken" and not any(
        change.witness is not None for change in comparison.changes
    ):
        found.append("it is called broken, with no witness")
    if comparison.verdict == "preserved":
        for feed in (*pair.feeds, *_other_feeds(old, pair.feeds[0], Random(seed))):
            found += _faults_of_proof(*runs, feed) if _is_assumed(old, feed) else []
    return comparison.verdict, found[:1] and [*found, str(comparison)]


def _faults_of_witness(change, first, second, example):
    if max(map(prod, change.witness.values()), default=0) > _MAX_ELEMENTS:
        return []
    feed = example | {
        name: filled(example[name], shape) for name, shape in change.witness.items() if name in example
    }
    results = [(first(each), each) for each in (_zeroed(feed), feed)]
    if any(isinstance(result, dict) and result != second(each) for result, each in results):
        return []
    failures = [result for result, _ in results if isinstance(result, str)]
    if len(failures) == len(results) and any(map(_is_excused, failures)):
        return []
    return [f"the witness {change.witness} of a {change.kind} change shows nothing: {results[0][0]}"]


def _faults_of_proof(before, after, feed):
    """Which indices to feed is the caller's affair, so a failure counts only with zeros for them."""
    for each, may_fail in ((_zeroed(feed), False), (feed, True)):
        old = before(each)
        new = after(each) if isinstance(old, dict) else old
        if old != new and (isinstance(new, dict) or not (may_fail or _is_excused(new))):
            shapes = {name: np.shape(value) for name, value in each.items()}
            return [f"it is called preserved, but {shapes} gave {old}, and gives {new}"]
    return []


def _is_assumed(result, feed):
    origins = [(name, origin) for name, origin in result.symbols.items() if origin.tensor in feed]
    sizes = {name: size for name, at in origins for size in np.shape(feed[at.tensor])[at.axis :][:1]}
    return set(result.unmet(sizes)).isdisjoint(result.assumes)


def _other_feeds(result, example, rng):
    names = [name for name, origin in result.symbols.items() if origin.kind == "input"]
    for _ in range(_DRAWS if names else 0):
        sizes = {name: rng.choice(_SIZES) for name in names}
        shapes = {name: result.tensors[name].shape_at(sizes) for name in example if name in result.tensors}
        known = {
            name: shape for name, shape in shapes.items() if shape and None not in shape and min(shape) >= 0
        }
        if max(map(prod, [(), *known.values()])) < 9_000:
            yield example | {name: filled(example[name], shape) for name, shape in known.items()}


def _zeroed(feed):
    return {n: np.zeros_like(x) if x.dtype in (np.int32, np.int64) else x for n, x in feed.items()}


def _is_excused(failure):
    return bool(NOT_FOR_SIZE.search(failure) or _NO_KERNEL.search(failure))
