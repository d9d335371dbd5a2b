"""Axes that a model declares dynamic, although it accepts one size there. Tracing often leaves them."""

from collections.abc import Callable, Iterator

from analyses.diagnostics import Diagnostic
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import split_assumptions
from analyses.shapes.engine.requirements import Requirements


def frozen_axes(
    analysis: Analysis, requirements: Requirements, as_declared: Callable[[], Analysis] | None
) -> Iterator[Diagnostic]:
    """`as_declared` analyses the model without the user's limits, which may be what leaves one size."""
    found = _frozen(analysis, requirements)
    if found and as_declared:
        own = _frozen(declared := as_declared(), Requirements(declared))
        found = {axis: index for axis, index in found.items() if axis in own}
    program = analysis.program
    for (tensor, axis), index in found.items():
        first, *_ = requirements.claims[index]
        message = (
            f"axis {axis} of {program.tensor_name(tensor)} is declared dynamic, "
            f"but the model runs only if {requirements.conditions[index]}"
        )
        yield Diagnostic("warning", "frozen-axis", program.path(first.node), message)


def _frozen(analysis: Analysis, requirements: Requirements) -> dict[tuple[int, int], int]:
    """Each such tensor and axis, with the index of the requirement that fixes it."""
    found = {}
    for index, requirement in enumerate(requirements.conditions):
        ranges, _ = split_assumptions([requirement])
        for name, accepted in ranges.items():
            origin = analysis.symbols.origins[name]
            if accepted.low == accepted.high and analysis.inputs.types[origin.tensor].shape is not None:
                found[origin.tensor, origin.axis] = index
    return found
