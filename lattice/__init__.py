"""Lattices and the solver. Knows no IR and no tensor.

All but the worklist is imported on first use, so a program pays only for what it names.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lattice.cells import Cells
from lattice.errors import ConvergenceError, MissingEquationError
from lattice.protocol import BoundedLattice, Direction, Graph, Lattice
from lattice.schedule import Schedule
from lattice.worklist import Worklist

if TYPE_CHECKING:
    from lattice.dense import Flow, solve_dense
    from lattice.domains.combinators import (
        UNREACHABLE,
        Dual,
        Lift,
        MapLattice,
        Product,
        ReducedProduct,
        Unreachable,
    )
    from lattice.domains.finite import Finite
    from lattice.domains.flat import BOTTOM, TOP, Extreme, Flat
    from lattice.domains.floats import FloatInterval, FloatIntervals
    from lattice.domains.intervals import Bound, Comparison, Interval, Intervals
    from lattice.domains.persistent import PersistentMap, PersistentMapLattice
    from lattice.domains.sets import BitSet, MaySet, MustSet
    from lattice.dot import to_dot
    from lattice.equations import Equations, Unknowns
    from lattice.explanation import Explanation, Origin, explain
    from lattice.incremental import Incremental, IncrementalFacts
    from lattice.laws import Counterexample, check_laws
    from lattice.sparse import Facts, solve_sparse
    from lattice.verification import Verifiable, Violation, verify
else:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_LAZY = {
    "dense": ("Flow", "solve_dense"),
    "domains.combinators": (
        "UNREACHABLE",
        "Dual",
        "Lift",
        "MapLattice",
        "Product",
        "ReducedProduct",
        "Unreachable",
    ),
    "domains.finite": ("Finite",),
    "domains.flat": ("BOTTOM", "TOP", "Extreme", "Flat"),
    "domains.floats": ("FloatInterval", "FloatIntervals"),
    "domains.intervals": ("Bound", "Comparison", "Interval", "Intervals"),
    "domains.persistent": ("PersistentMap", "PersistentMapLattice"),
    "domains.sets": ("BitSet", "MaySet", "MustSet"),
    "dot": ("to_dot",),
    "equations": ("Equations", "Unknowns"),
    "explanation": ("Explanation", "Origin", "explain"),
    "incremental": ("Incremental", "IncrementalFacts"),
    "laws": ("Counterexample", "check_laws"),
    "sparse": ("Facts", "solve_sparse"),
    "verification": ("Verifiable", "Violation", "verify"),
}

__all__ = [
    "BOTTOM",
    "TOP",
    "UNREACHABLE",
    "BitSet",
    "Bound",
    "BoundedLattice",
    "Cells",
    "Comparison",
    "ConvergenceError",
    "Counterexample",
    "Direction",
    "Dual",
    "Equations",
    "Explanation",
    "Extreme",
    "Facts",
    "Finite",
    "Flat",
    "FloatInterval",
    "FloatIntervals",
    "Flow",
    "Graph",
    "Incremental",
    "IncrementalFacts",
    "Interval",
    "Intervals",
    "Lattice",
    "Lift",
    "MapLattice",
    "MaySet",
    "MissingEquationError",
    "MustSet",
    "Origin",
    "PersistentMap",
    "PersistentMapLattice",
    "Product",
    "ReducedProduct",
    "Schedule",
    "Unknowns",
    "Unreachable",
    "Verifiable",
    "Violation",
    "Worklist",
    "check_laws",
    "explain",
    "solve_dense",
    "solve_sparse",
    "to_dot",
    "verify",
]
