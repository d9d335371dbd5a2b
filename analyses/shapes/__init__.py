"""Symbolic shapes: the lattice, the rule interface, and the analysis.

`algebra` has the arithmetic of sizes, and `functions` the format-free shape functions.
"""

from analyses.shapes import algebra, functions
from analyses.shapes.algebra import Expr, Size, symbol, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRule, ShapeRules, UnknownShape, complete
from analyses.shapes.demands import (
    Demand,
    ShapeError,
    may_fail,
    recorded_demands,
    require,
    same_shape,
    same_size,
)
from analyses.shapes.explanation import Explanation, Loss, LossKind, Step, Trace
from analyses.shapes.facts import Axis, Element, Fact, Ratio, Shape, Value
from analyses.shapes.inference import infer_shapes
from analyses.shapes.lattice import ShapeLattice
from analyses.shapes.operations import Branch, HeldTensors, Loop, Operation, held_tensors
from analyses.shapes.origins import SymbolOrigin
from analyses.shapes.patterns import pattern
from analyses.shapes.report import Json
from analyses.shapes.result import ShapeResult

__all__ = [
    "Axis",
    "Branch",
    "Call",
    "Demand",
    "Element",
    "Explanation",
    "Expr",
    "Fact",
    "HeldTensors",
    "Json",
    "Loop",
    "Loss",
    "LossKind",
    "Operation",
    "Output",
    "Outputs",
    "Ratio",
    "Shape",
    "ShapeError",
    "ShapeLattice",
    "ShapeResult",
    "ShapeRule",
    "ShapeRules",
    "Size",
    "Step",
    "SymbolOrigin",
    "Trace",
    "UnknownShape",
    "Value",
    "algebra",
    "complete",
    "functions",
    "held_tensors",
    "infer_shapes",
    "may_fail",
    "pattern",
    "recorded_demands",
    "require",
    "same_shape",
    "same_size",
    "symbol",
    "unknown",
]
