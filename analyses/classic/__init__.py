"""The textbook analyses, on the control-flow graphs of Python functions."""

from analyses.classic.assignment import definite_assignment
from analyses.classic.constants import propagate_constants
from analyses.classic.environments import Environment
from analyses.classic.intervals import Range, integer_ranges
from analyses.classic.liveness import live_variables
from analyses.classic.reaching import reaching_definitions

__all__ = [
    "Environment",
    "Range",
    "definite_assignment",
    "integer_ranges",
    "live_variables",
    "propagate_constants",
    "reaching_definitions",
]
