"""Lattices and the solver. Knows no IR and no tensor."""

from lattice.cells import Cells
from lattice.dense import Flow, solve_dense
from lattice.errors import ConvergenceError
from lattice.protocol import Lattice
from lattice.schedule import Schedule
from lattice.worklist import Worklist

__all__ = ["Cells", "ConvergenceError", "Flow", "Lattice", "Schedule", "Worklist", "solve_dense"]
