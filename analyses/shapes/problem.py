"""A program with the options of `infer_shapes`. A result keeps it, to analyse the model at other sizes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.shapes.algebra.statements import Statement
from analyses.shapes.call import ShapeRules
from analyses.shapes.engine.analysis import Analysis, analyse
from analyses.shapes.engine.assumptions import fixed_sizes
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.input_types import input_types
from analyses.shapes.engine.refusals import Asked
from analyses.shapes.engine.summaries import Summaries
from analyses.shapes.rule_sets import BUILT_IN
from graph import TensorType
from graph.collector import paused_collector


class Problem(NamedTuple):
    program: Program
    request: Request
    inputs: Mapping[str, Sequence[int | str | None]]
    sizes: Mapping[str, int]
    assumed: Sequence[Statement]
    must_accept: Sequence[Statement]
    aggressive: bool
    rules: ShapeRules | None

    def solve(self) -> Analysis:
        types = input_types(self.program, self.request, self.inputs)
        return self.solve_for(types, [*self.assumed, *fixed_sizes(self.sizes)])

    def solve_for(self, types: Mapping[int, TensorType], assumed: Sequence[Statement]) -> Analysis:
        """With these types for the inputs and these assumptions, in the place of its own."""
        evaluator = Evaluator(BUILT_IN, self.rules, self.program.dialect, self.aggressive, Summaries)
        with paused_collector():
            return analyse(self.program, self.request, types, assumed, evaluator)

    @property
    def asked(self) -> Asked:
        as_declared = partial(self.solve_for, self.program.graph.inputs)
        # `assume` may use names that only `inputs` gives.
        general = partial(as_declared, [] if self.inputs else self.assumed)
        is_narrowed = bool(self.inputs or self.sizes)
        unlimited = partial(as_declared, []) if is_narrowed or self.assumed else None
        return Asked(self.sizes, self.must_accept, general if is_narrowed else None, unlimited)
