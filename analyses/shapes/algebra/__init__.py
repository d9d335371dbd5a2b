"""Symbolic sizes: integer polynomials over symbols, `//`, `%`, `min` and `max`, with ranges."""

from analyses.shapes.algebra.bounds import highest, lowest
from analyses.shapes.algebra.conditions import Condition, at_most, below, differs, divides, equals, select
from analyses.shapes.algebra.division import ceil_divide, truncate_divide
from analyses.shapes.algebra.expression import Expr, Size, symbol, unknown
from analyses.shapes.algebra.extrema import clamp, maximum, minimum
from analyses.shapes.algebra.parsing import parse_size
from analyses.shapes.algebra.substitution import evaluate
from analyses.shapes.algebra.terms import Bound

__all__ = [
    "Bound",
    "Condition",
    "Expr",
    "Size",
    "at_most",
    "below",
    "ceil_divide",
    "clamp",
    "differs",
    "divides",
    "equals",
    "evaluate",
    "highest",
    "lowest",
    "maximum",
    "minimum",
    "parse_size",
    "select",
    "symbol",
    "truncate_divide",
    "unknown",
]
