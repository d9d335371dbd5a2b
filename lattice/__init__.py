"""Lattices and the solver. Knows no IR and no tensor."""

from lattice.cells import Cells
from lattice.errors import ConvergenceError
from lattice.protocol import Lattice
from lattice.worklist import Schedule, Worklist

__all__ = ["Cells", "ConvergenceError", "Lattice", "Schedule", "Worklist"]
