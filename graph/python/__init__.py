"""Control-flow graphs of Python functions."""

from graph.python.cfg import (
    Constant,
    ControlFlowGraph,
    FunctionNode,
    Operation,
    Step,
    StepKind,
    Value,
    Variable,
)
from graph.python.reader import read_file, read_source

__all__ = [
    "Constant",
    "ControlFlowGraph",
    "FunctionNode",
    "Operation",
    "Step",
    "StepKind",
    "Value",
    "Variable",
    "read_file",
    "read_source",
]
