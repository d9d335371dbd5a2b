"""A model as one flat dataflow program, which is what the shape and full-type analyses both solve.

Every call and region is expanded in place, and every format's control flow becomes the same few `Role`s. So
each use of a body has its own facts, and one run of the solver covers loops, calls and state together.

This package is internal. `analyses` exports the two names that results show, `GraphFacts` and `Stats`.
"""

from analyses.flow.expansion import expand
from analyses.flow.program import Program
from analyses.flow.roles import FLOW, Role
from analyses.flow.view import GraphFacts, Stats, program_of

__all__ = ["FLOW", "GraphFacts", "Program", "Role", "Stats", "expand", "program_of"]
