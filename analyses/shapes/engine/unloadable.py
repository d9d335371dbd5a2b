"""The nodes whose attributes the runtime refuses when it loads them. Their facts stand."""

from collections.abc import Iterator

from analyses.shapes.demands import ShapeError
from analyses.shapes.engine.analysis import Analysis


def unloadable_nodes(analysis: Analysis) -> Iterator[tuple[int, ShapeError]]:
    """Those whose rule has already failed are left out."""
    program, evaluator = analysis.program, analysis.last.domain.setting.evaluator
    refused = {
        operator: error
        for operator in program.distinct_operators
        if (error := evaluator.rule_set(operator.domain).refusal(operator))
        and not evaluator.is_custom(operator)
    }
    for node, operator in enumerate(program.operators if refused else ()):
        if operator in refused and not analysis.last.outcomes[node].error:
            yield node, refused[operator]
