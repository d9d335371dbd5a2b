"""Symbolic shapes: the lattice, the rule interface, and the analysis.

`algebra` has the arithmetic of sizes, and `functions` the format-free shape functions.
"""

from analyses.shapes import algebra, functions
from analyses.shapes.algebra import Expr, Size, symbol, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, UnknownShape, complete
from analyses.shapes.demands import Demand, ShapeError, recorded_demands, require, same_shape, same_size
from analyses.shapes.explanation import Explanation, Loss, Step, Trace
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.inference import infer_shapes
from analyses.shapes.result import ShapeResult
from analyses.shapes.union import ShapeLattice

__all__ = [
    "Call",
    "Demand",
    "Explanation",
    "Expr",
    "Fact",
    "Loss",
    "Outputs",
    "Shape",
    "ShapeError",
    "ShapeLattice",
    "ShapeResult",
    "ShapeRules",
    "Size",
    "Step",
    "Trace",
    "UnknownShape",
    "algebra",
    "complete",
    "functions",
    "infer_shapes",
    "recorded_demands",
    "require",
    "same_shape",
    "same_size",
    "symbol",
    "unknown",
]
