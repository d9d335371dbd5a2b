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

    def transfer(step: Step, known: Environment[T]) -> Environment[T] | Unreachable:
        if step.variable in cfg.shared:
            return known.set(step.variable, evaluate(None, known))
        if step.kind == "assign":
            fact = evaluate(step.value, known)
            return UNREACHABLE if values.leq(fact, values.bottom()) else known.set(step.variable, fact)
        if step.kind in ("delete", "unbind") and step.variable in known:
            return known.delete(step.variable)
        return known

    def along(step: Step, successor: Step, known: Environment[T]) -> Environment[T] | Unreachable:
        truth = step.outcome(successor)
        return known if truth is None else assume(step.value, truth, known)

    lattice: Lift[Environment[T]] = Lift(MapLattice(values))
    return solve_dense(
        cfg,
        lattice,
        lattice.transfer(transfer),
        boundary={cfg.entry: frozendict()},
        edge_transfer=lattice.edge_transfer(along),
    )
