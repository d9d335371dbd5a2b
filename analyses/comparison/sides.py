"""One model of a comparison, analysed for some inputs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from analyses.shapes.accepted_sizes import AcceptedSizes, sure_failures
from analyses.shapes.algebra import Condition, Expr, Size
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.stored import untrue_stored_shapes
from analyses.shapes.engine.unchecked import unchecked_nodes
from analyses.shapes.facts import Axis
from analyses.shapes.problem import Problem
from graph import TensorType
from graph.literals import input_shape


class Side:
    def __init__(self, problem: Problem, analysis: Analysis) -> None:
        self.problem = problem
        self.analysis = analysis
        self.program = analysis.program
        self.facts = analysis.facts
        self.guards = analysis.execution.guards

    @cached_property
    def requirements(self) -> Requirements:
        return Requirements(self.analysis)

    @cached_property
    def accepted(self) -> AcceptedSizes:
        return AcceptedSizes.of(self.analysis, self.requirements)

    @cached_property
    def failures(self) -> dict[int, str]:
        return sure_failures(self.analysis, self.requirements)

    @cached_property
    def unchecked(self) -> dict[int, str]:
        return unchecked_nodes(self.analysis, self.requirements)

    @property
    def always_runs(self) -> bool:
        return not (self.failures or self.requirements.conditions or self.unchecked)

    def untrue_stored_types(self, node: int) -> list[TensorType | None] | None:
        """The stored types of a node's outputs, if a runtime relies on one that is not proved true."""
        instance, own = self.program.locate(node)
        graph = instance.graph
        stored = [graph.stored_types.get(tensor, graph.inputs.get(tensor)) for tensor in graph.outputs(own)]
        return stored if node in self._untrue else None

    @cached_property
    def _untrue(self) -> dict[int, str]:
        return untrue_stored_shapes(self.analysis)

    def has_built_in_rule(self, node: int) -> bool:
        last = self.analysis.last
        is_custom = last.domain.setting.evaluator.is_custom(self.program.operators[node])
        return last.outcomes[node].has_rule and not is_custom

    def given(self, shapes: Mapping[int, Sequence[Axis] | None], premises: Sequence[Condition] = ()) -> Self:
        """The same model for inputs of these shapes, whatever it declares. Other inputs lose their names."""
        types = {
            tensor: own._replace(
                shape=own.shape and tuple(a if isinstance(a, int) else None for a in own.shape)
            )
            for tensor, own in self.analysis.inputs.types.items()
        }
        for tensor, shape in shapes.items():
            if tensor in types and shape is not None and not types[tensor].container:
                types[tensor] = types[tensor]._replace(shape=input_shape(shape))
        names = names_in(
            [size for tensor, shape in shapes.items() if tensor in types for size in shape or ()]
        )
        related = [each for each in premises if names.issuperset(atom.name for atom in each.symbols)]
        return type(self)(self.problem, self.problem.solve_for(types, read_conditions(related, "assume")))


def names_in(sizes: Sequence[Size | None]) -> set[str]:
    return {name for size in sizes if isinstance(size, Expr) for name in size.names}
