"""What the analyses of values share: a fact for each variable, on the paths that can be taken."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from frozendict import frozendict

from graph.python import ControlFlowGraph, Step, Value
from lattice import (
    UNREACHABLE,
    Flow,
    Lattice,
    Lift,
    MapLattice,
    PersistentMap,
    PersistentMapLattice,
    Unreachable,
    solve_dense,
)
from lattice.dense import converted

T = TypeVar("T")

Environment: TypeAlias = frozendict[str, T]
"""What each variable holds if it is bound. One that is missing is sure to be unbound."""
Bindings: TypeAlias = PersistentMap[str, T]
"""The same while solving, when a copy at each assignment would take quadratic time and memory."""


def solve_values(
    cfg: ControlFlowGraph,
    values: Lattice[T],
    evaluate: Callable[[Value, Bindings[T]], T],
    assume: Callable[[Value, bool, Bindings[T]], Bindings[T] | Unreachable],
) -> Flow[Step, Environment[T] | Unreachable]:
    """`evaluate` gives bottom for a value that is sure to raise. `assume` learns from a branch's outcome."""

    def transfer(step: Step, environment: Bindings[T]) -> Bindings[T] | Unreachable:
        if step.variable in cfg.shared:
            return environment.set(step.variable, evaluate(None, environment))
        if step.kind == "assign":
            fact = evaluate(step.value, environment)
            return UNREACHABLE if values.leq(fact, values.bottom()) else environment.set(step.variable, fact)
        if step.kind in ("delete", "unbind") and step.variable in environment:
            return environment.delete(step.variable)
        return environment

    def edge_transfer(step: Step, successor: Step, environment: Bindings[T]) -> Bindings[T] | Unreachable:
        truth = step.outcome(successor)
        return environment if truth is None else assume(step.value, truth, environment)

    lattice: Lift[Bindings[T]] = Lift(PersistentMapLattice(values))
    flow = solve_dense(
        cfg,
        lattice,
        lattice.transfer(transfer),
        boundary={cfg.entry: PersistentMap()},
        edge_transfer=lattice.edge_transfer(edge_transfer),
    )
    frozen: Lift[Environment[T]] = Lift(MapLattice(values))
    return converted(flow, frozen, lambda fact: fact if fact is UNREACHABLE else frozendict(fact.items()))
