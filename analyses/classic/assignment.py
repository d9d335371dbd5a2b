"""Definite assignment: a forward analysis of what must have happened."""

from graph.python import ControlFlowGraph, Step
from lattice import Flow, MustSet, solve_dense


def definite_assignment(cfg: ControlFlowGraph) -> Flow[Step, frozenset[str]]:
    """The variables that are sure to be bound. To read any other may raise UnboundLocalError."""
    tracked = cfg.variables - cfg.deletable  # a closure may delete the others at any time

    def transfer(step: Step, bound: frozenset[str]) -> frozenset[str]:
        if step.kind == "assign" and step.variable in tracked:
            return bound | {step.variable}
        if step.kind in ("delete", "unbind"):
            return bound - {step.variable}
        return bound

    lattice = MustSet(cfg.variables)
    return solve_dense(cfg, lattice, transfer, boundary={cfg.entry: lattice.top()}, reachable_only=True)
