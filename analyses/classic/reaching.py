"""Reaching definitions: a forward analysis of what may have happened."""

from graph.python import ControlFlowGraph, Step
from lattice import Flow, MaySet, solve_dense


def reaching_definitions(cfg: ControlFlowGraph) -> Flow[Step, frozenset[Step]]:
    """The steps that may have given each variable its value. A `share` step stands for the closures."""
    assignments: dict[str, set[Step]] = {variable: set() for variable in cfg.variables}
    for step in cfg:
        if step.kind == "assign" and step.variable in assignments:
            assignments[step.variable].add(step)

    def transfer(step: Step, reaching: frozenset[Step]) -> frozenset[Step]:
        if step.kind == "share":
            return reaching | {step}
        if step.kind == "assign" and step.variable in assignments:
            return reaching - assignments[step.variable] | {step}
        if step.kind in ("delete", "unbind"):
            return reaching - assignments[step.variable]
        return reaching

    nothing: frozenset[Step] = frozenset()
    return solve_dense(cfg, MaySet(cfg), transfer, boundary={cfg.entry: nothing}, reachable_only=True)
