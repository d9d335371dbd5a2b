"""What the analyses of values share: a fact for each variable, on the paths that can be taken."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from frozendict import frozendict

from graph.python import ControlFlowGraph, Step, Value
from lattice import UNREACHABLE, Flow, Lattice, Lift, MapLattice, Unreachable, solve_dense

T = TypeVar("T")

Environment: TypeAlias = frozendict[str, T]
"""What each variable holds if it is bound. One that is missing is sure to be unbound."""


def solve_values(
    cfg: ControlFlowGraph,
    values: Lattice[T],
    evaluate: Callable[[Value, Environment[T]], T],
    assume: Callable[[Value, bool, Environment[T]], Environment[T] | Unreachable],
) -> Flow[Step, Environment[T] | Unreachable]:
    """`evaluate` gives bottom for a value that is sure to raise. `assume` learns from a branch's outcome."""

    def transfer(step: Step, environment: Environment[T]) -> Environment[T] | Unreachable:
        if step.variable in cfg.shared:
            return environment.set(step.variable, evaluate(None, environment))
        if step.kind == "assign":
            fact = evaluate(step.value, environment)
            return UNREACHABLE if values.leq(fact, values.bottom()) else environment.set(step.variable, fact)
        if step.kind in ("delete", "unbind") and step.variable in environment:
            return environment.delete(step.variable)
        return environment

    def edge_transfer(
        step: Step, successor: Step, environment: Environment[T]
    ) -> Environment[T] | Unreachable:
        truth = step.outcome(successor)
        return environment if truth is None else assume(step.value, truth, environment)

    lattice: Lift[Environment[T]] = Lift(MapLattice(values))
    return solve_dense(
        cfg,
        lattice,
        lattice.transfer(transfer),
        boundary={cfg.entry: frozendict()},
        edge_transfer=lattice.edge_transfer(edge_transfer),
    )
