"""Symbolic sizes: integer polynomials over symbols, `//`, `%`, `min` and `max`, with ranges.

`terms`, `bounds` and `printing` work on plain polynomials. `expression` interns those as `Expr`, and the
other modules build on it.
"""

import copyreg

from analyses.shapes.algebra.conditions import Condition, at_most, below, differs, divides, equals, select
from analyses.shapes.algebra.division import ceil_divide, truncate_divide
from analyses.shapes.algebra.envelopes import upper_bound
from analyses.shapes.algebra.expression import Expr, Size, evaluate, highest, lowest, symbol, unknown
from analyses.shapes.algebra.extrema import clamp, maximum, minimum
from analyses.shapes.algebra.parsing import parse_size
from analyses.shapes.algebra.pickling import reduced
from analyses.shapes.algebra.terms import Bound
from analyses.shapes.algebra.unabridged import maximum_of, product_of, sum_of, undominated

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
    "maximum_of",
    "minimum",
    "parse_size",
    "product_of",
    "select",
    "sum_of",
    "symbol",
    "truncate_divide",
    "undominated",
    "unknown",
    "upper_bound",
]

copyreg.pickle(Expr, reduced)  # type: ignore[arg-type]  # Its functions are typed to give any size.
