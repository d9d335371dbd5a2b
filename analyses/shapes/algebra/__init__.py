"""Symbolic sizes: integer polynomials over symbols, `//`, `%`, `min` and `max`, with ranges.

`terms`, `bounds` and `printing` work on plain polynomials. `expression` interns those as `Expr`, and the
other modules build on it.
"""

import copyreg

from analyses.shapes.algebra.conditions import Condition, at_most, below, differs, divides, equals, select
from analyses.shapes.algebra.division import ceil_divide, truncate_divide
from analyses.shapes.algebra.expression import Expr, Size, evaluate, highest, lowest, symbol, unknown
from analyses.shapes.algebra.extrema import clamp, maximum, minimum
from analyses.shapes.algebra.parsing import parse_size
from analyses.shapes.algebra.pickling import reduced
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

copyreg.pickle(Expr, reduced)  # type: ignore[arg-type]  # Its functions are typed to give any size.
