"""Control-flow graphs of Python functions."""

from graph.python.cfg import Constant, ControlFlowGraph, Operation, Step, Value, Variable
from graph.python.reader import read_file, read_source

__all__ = [
    "Constant",
    "ControlFlowGraph",
    "Operation",
    "Step",
    "Value",
    "Variable",
    "read_file",
    "read_source",
]
