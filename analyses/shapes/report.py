"""Facts and diagnostics in the JSON format."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from analyses.diagnostics import Diagnostic
from analyses.shapes.algebra import Expr, Size
from analyses.shapes.facts import Fact, Ratio, Value

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"


def fact_json(fact: Fact) -> dict[str, Json]:
    if fact.dead:
        return {"dtype": None, "shape": None, "dead": True}
    encoded: dict[str, Json] = {"dtype": fact.dtype, "shape": _encode(fact.shape)}
    if fact.elements == () or any(_encode(element) is not None for element in fact.elements or ()):
        encoded["value"] = _encode(fact.value)
    return encoded


def size_json(size: Size | None) -> Json:
    return str(size) if isinstance(size, Expr) else size


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Json]:
    severity, code, path, message = diagnostic
    return {
        "severity": severity,
        "code": code,
        "node": diagnostic.node,
        "path": list(path),
        "message": message,
    }


def _encode(value: Value) -> Json:
    """JSON has no strings of bytes, complex numbers or infinities, so these are unknown."""
    if isinstance(value, tuple):
        return value.number if isinstance(value, Ratio) else [_encode(item) for item in value]
    if isinstance(value, Expr):
        return str(value)
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else None
