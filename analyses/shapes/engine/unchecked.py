"""The nodes that may fail for a reason of size, although all that the model requires is met."""

from collections.abc import Iterator

from analyses.shapes.algebra import Condition
from analyses.shapes.engine.analysis import Analysis


def unchecked_nodes(analysis: Analysis) -> dict[int, str]:
    """Each of them with the first reason."""
    found = {}
    for node in range(len(analysis.last.outcomes)):
        if reason := next(_reasons(analysis, node), None):
            found[node] = reason
    return found


def _reasons(analysis: Analysis, node: int) -> Iterator[str]:
    outcome, inputs = analysis.last.outcomes[node], analysis.inputs.ranges

    def holds(condition: Condition) -> bool:
        return condition.map_sizes(analysis.unifier.simplified).holds

    if outcome.error:
        yield outcome.error.message
    yield from (reason for condition, reason in outcome.caveats if not holds(condition))
    for condition, reason in analysis.last.domain.demands(node):
        is_required = analysis.execution.is_sure(node) and all(a.name in inputs for a in condition.symbols)
        if not is_required and not holds(condition):
            yield reason
    for wanted in outcome.element_ranges:
        if analysis.program.operands[node][wanted.operand] not in analysis.inputs.facts:
            yield wanted.reason
