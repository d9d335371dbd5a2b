"""Live variables: a backward analysis of what may happen."""

from graph.python import ControlFlowGraph, Step
from lattice import Flow, MaySet, solve_dense


def live_variables(cfg: ControlFlowGraph) -> Flow[Step, frozenset[str]]:
    """The variables that may be read or deleted before they are next assigned."""

    def transfer(step: Step, live: frozenset[str]) -> frozenset[str]:
        if step.kind in ("read", "delete"):
            return live | {step.variable}
        if step.kind in ("assign", "unbind") and step.variable not in cfg.captured:
            return live - {step.variable}
        return live

    everywhere = dict.fromkeys(cfg, cfg.captured) if cfg.captured else None
    return solve_dense(cfg, MaySet(cfg.variables), transfer, boundary=everywhere, direction="backward")
