"""Sizes that the user gives, assumes or needs, or that the model declares, and that it does not accept."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from analyses.diagnostics import Diagnostic
from analyses.shapes.algebra import lowest
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.algebra.proofs import implies, witness
from analyses.shapes.algebra.statements import Statement, all_of
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.frozen_axes import frozen_axes
from analyses.shapes.engine.requirements import Requirements


class Asked(NamedTuple):
    """The sizes that the user fixes, and the conditions under which the model must run."""

    sizes: Mapping[str, int]
    must_accept: Sequence[Statement]
    general: Callable[[], Analysis] | None
    """If the inputs are narrowed, it analyses the model as it is declared."""
    unlimited: Callable[[], Analysis] | None
    """If anything is narrowed or assumed, it analyses the model without any of that."""


def refusals(analysis: Analysis, requirements: Requirements, asked: Asked) -> Iterator[Diagnostic]:
    if asked.general:
        yield from _refused_sizes(analysis, asked.general())
    yield from _refused_assumptions(analysis, requirements)
    yield from frozen_axes(analysis, requirements, asked.unlimited)
    if asked.must_accept:
        yield from _unaccepted(analysis, requirements, asked.must_accept)


def _refused_sizes(narrowed: Analysis, general: Analysis) -> Iterator[Diagnostic]:
    """Each requirement of the general model that the numbers in the narrowed one do not meet."""
    origins, sizes = general.symbols.origins, {}
    for name, own in general.inputs.sizes.items():
        tensor, axis = origins[name].tensor, origins[name].axis
        declared, given = general.inputs.facts[tensor].shape, narrowed.inputs.facts[tensor].shape or ()
        is_whole_axis = declared is None or declared[axis] == own
        if is_whole_axis and axis < len(given) and isinstance(size := given[axis], int):
            sizes[name] = size
    requirements = Requirements(general)
    # Its requirements say nothing of sizes that it does not assume, such as 0.
    admits_more = not general.inputs.may_be_zero() >= narrowed.inputs.may_be_zero()
    if admits_more or any(assumption.is_false(sizes) for assumption in requirements.assumptions):
        return
    for condition in requirements.conditions:
        if condition.is_false(sizes) and (names := [name for name in condition.names if name in sizes]):
            found = " and ".join(f"{name} is {sizes[name]}" for name in names)
            path = general.program.path(origins[names[0]].node)
            yield Diagnostic("error", "input-refused", path, f"the model needs {condition}, but {found}")


def _refused_assumptions(analysis: Analysis, requirements: Requirements) -> Iterator[Diagnostic]:
    needed = [statement for statement in requirements.clash if statement in requirements.conditions]
    assumed = [statement for statement in requirements.clash if statement not in needed]
    if needed:
        message = f"the model needs {all_of(needed)}, but {all_of(assumed)} is assumed"
        yield Diagnostic("error", "input-refused", _place(analysis, requirements, needed[0]), message)


def _unaccepted(
    analysis: Analysis, requirements: Requirements, wanted: Sequence[Statement]
) -> Iterator[Diagnostic]:
    """An error for each requirement that is not proved for all the sizes that are wanted."""
    sizes, asked = analysis.inputs.sizes, all_of(wanted)
    premises = [clause for each in (asked, *requirements.assumptions) for clause in each.over(sizes)]
    if implies(premises, FALSE):
        node = analysis.symbols.origins[asked.names[0]].node if asked.names else 0
        related = [each for each in requirements.assumptions if not set(asked.names).isdisjoint(each.names)]
        assumed = f" where {all_of(related)} is assumed" if related else ""
        message = f"no size meets {asked}{assumed}, so nothing was checked"
        yield Diagnostic("warning", "nothing-to-accept", analysis.program.path(node), message)
        return
    for condition in requirements.conditions:
        if not (unproved := [clause for clause in condition.over(sizes) if not implies(premises, clause)]):
            continue
        place = _place(analysis, requirements, condition)
        examples = (found for clause in unproved if (found := witness(premises, clause)) is not None)
        if (example := next(examples, None)) is None:
            message = f"it needs {condition}, which was neither proved nor refuted for {asked}"
            yield Diagnostic("error", "acceptance-unproved", place, message)
        else:
            shown = _listed(analysis, sorted({*condition.names, *asked.names}), example)
            message = f"it needs {condition}, so it fails at {shown}, which must be accepted"
            yield Diagnostic("error", "not-accepted", place, message)


def _listed(analysis: Analysis, names: Sequence[str], example: Mapping[str, int]) -> str:
    """A symbol that the example leaves free gets its least size."""
    return ", ".join(f"{name}={example.get(name, lowest(analysis.inputs.sizes[name]))}" for name in names)


def _place(analysis: Analysis, requirements: Requirements, condition: Statement) -> tuple[str, ...]:
    first, *_ = requirements.claims[requirements.conditions.index(condition)]
    return analysis.program.path(first.node)
