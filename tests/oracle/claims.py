"""Checks a report, in its JSON form, against runs that succeeded. Knows no format.

A run maps a tensor's name to a list of `Seen`, one for each time that it was computed. A tensor that is
missing from a run was dead there, or was not watched.
"""

from functools import cache
from itertools import product
from math import isclose, isnan
from typing import NamedTuple

_FUNCTIONS = {"__builtins__": {}, "min": min, "max": max}
_TOLERANCES = {"float64": 1e-14, "float32": 1e-6}


class Seen(NamedTuple):
    """A tensor as it ran. `elements` are flat Python numbers, or None if they were not recorded."""

    dtype: str | None
    shape: tuple[int, ...]
    elements: tuple | None = None

    @classmethod
    def of(cls, array):
        """From a NumPy array or scalar."""
        if array.dtype.kind in "OSU":
            return cls("string", array.shape)
        elements = tuple(array.ravel().tolist()) if array.size <= 128 else None
        return cls(_dtype_name(array.dtype), array.shape, elements)


@cache
def _dtype_name(dtype):
    """NumPy works it out anew each time."""
    return dtype.name


def faults(report, runs, may_fail=None):
    """A line for each claim that a run contradicts, each false error, and each rule that crashed.

    `may_fail` picks the errors that the runs cannot refute, since their node may not have run.
    """
    found = [
        f"{entry['severity']} {entry['code']} at {entry['node']}: {entry['message']}"
        for entry in report["diagnostics"]
        if entry["code"] == "rule-failed"
        or (runs and entry["severity"] == "error" and not (may_fail and may_fail(entry)))
    ]
    for run in runs:
        sizes = _symbol_sizes(report, run)
        inputs = {name: min(sizes[name]) for name in input_symbols(report) if name in sizes}
        found += [f"{fault} (with {inputs})" for fault in _faults_of_run(report, run, sizes)]
    return list(dict.fromkeys(found))


def assert_sound(report, runs):
    found = faults(report, runs)
    assert not found, "\n".join(found[:20])


def input_symbols(report):
    return [name for name, origin in report["symbols"].items() if origin["kind"] == "input"]


def is_resolved(report, tensor):
    """Whether its dtype is known, and each axis is a number or an expression over input symbols."""
    claim, known = report["tensors"][tensor], set(input_symbols(report))
    return (
        claim["dtype"] is not None
        and claim["shape"] is not None
        and all(axis is not None and _names(axis) <= known for axis in claim["shape"])
    )


def _faults_of_run(report, run, sizes):
    for heading in ("assumes", "requires"):
        for condition in report[heading]:
            if not _satisfiable([(condition, True)], sizes):
                yield f"{heading} {condition}, which is false in a run that succeeded"
    for tensor, sightings in run.items():
        claim = report["tensors"].get(tensor)
        for seen in sightings if claim else ():
            if contradiction := _contradiction(claim, seen, sizes):
                yield f"{tensor}: {contradiction}"
                break


def _contradiction(claim, seen, sizes):
    if claim.get("dead"):
        return "claimed dead, but it ran"
    if seen.dtype and claim["dtype"] not in (None, seen.dtype):
        return f"claimed {claim['dtype']}, ran as {seen.dtype}"
    shape = claim["shape"]
    if shape is not None and (
        len(shape) != len(seen.shape) or not _satisfiable(zip(shape, seen.shape), sizes)
    ):
        return f"claimed {shape}, ran as {list(seen.shape)}"
    if "value" in claim and not _satisfiable(_pairs(claim, seen), sizes, _TOLERANCES.get(seen.dtype, 0)):
        return f"claimed the value {claim['value']}, ran as {list(seen.elements)}"
    return None


def _pairs(claim, seen):
    """Each claimed axis and element, with what it really was."""
    if claim["shape"] is None or len(claim["shape"]) != len(seen.shape):
        return []
    pairs = list(zip(claim["shape"], seen.shape))
    if claim.get("value") is not None and seen.elements is not None:
        pairs += zip(_flat(claim["value"]), seen.elements)
    return pairs


def _flat(value):
    return [element for row in value for element in _flat(row)] if isinstance(value, list) else [value]


def _symbol_sizes(report, run):
    """The sizes that each symbol may have in a run, read off the places where it stands alone.

    It has one, unless it is made in a loop and some tensor shows it changing.
    """
    places = {}
    for tensor, sightings in run.items():
        taken = {}
        for seen in sightings if tensor in report["tensors"] else ():
            for position, (claimed, actual) in enumerate(_pairs(report["tensors"][tensor], seen)):
                if isinstance(claimed, str) and claimed.isidentifier():
                    taken.setdefault((claimed, position), set()).add(actual)
        for (name, _), actual in taken.items():
            is_origin = report["symbols"].get(name, {}).get("tensor") == tensor
            places.setdefault(name, []).insert(0 if is_origin else len(run), actual)
    inputs = input_symbols(report)
    return {
        name: {min(taken[0])} if name in inputs or max(map(len, taken)) == 1 else set().union(*taken)
        for name, taken in places.items()
    }


def _satisfiable(pairs, sizes, tolerance=0):
    """Whether one choice of sizes makes all claims true. A claim over a symbol that was never seen passes."""
    pairs = [(claim, actual) for claim, actual in pairs if claim is not None and claim != actual]
    if not pairs:
        return True
    pairs = [(claim, actual) for claim, actual in pairs if _names(claim) <= sizes.keys()]
    names = sorted({name for claim, _ in pairs for name in _names(claim)})
    return any(
        all(_agrees(claim, actual, dict(zip(names, choice)), tolerance) for claim, actual in pairs)
        for choice in product(*(sizes[name] for name in names))
    )


def _agrees(claim, actual, sizes, tolerance):
    try:
        claimed = eval(_compiled(claim), _FUNCTIONS, sizes) if isinstance(claim, str) else claim
    except ZeroDivisionError:
        return False
    if isinstance(actual, float):
        return isclose(claimed, actual, rel_tol=tolerance) or (isnan(claimed) and isnan(actual))
    return claimed == actual


@cache
def _compiled(expression):
    return compile(expression, "<claim>", "eval")


@cache
def _names(claim):
    return frozenset(_compiled(claim).co_names if isinstance(claim, str) else ()).difference(_FUNCTIONS)
