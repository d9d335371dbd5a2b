"""The questions that a result answers: why this shape or requirement, and whence the sizes that clash."""

from collections.abc import Iterable

from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.engine.findings import Finding
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.unification import Claim, Contradiction
from analyses.shapes.explanation.blame import Blame
from analyses.shapes.explanation.losses import Gap, Losses
from analyses.shapes.explanation.probing import is_index_type
from analyses.shapes.explanation.records import TRACED_NEEDS, Explanation, Need, Requirement, Step, Trace
from analyses.shapes.explanation.tracing import Tracer
from analyses.shapes.facts import format_shape

_MAX_ELEMENTS = 8
"""A longer value is not explained."""


def explain(analysis: Analysis, name: str) -> Explanation:
    program = analysis.program
    tensor = analysis.request.find_anywhere(program, name, "outputs")
    fact, name = analysis.facts[tensor], program.tensor_place(tensor)
    if fact.dead:
        step = _step(analysis, _first_dead(analysis, tensor), "this way is never taken")
        return Explanation(name, fact, (Trace(name, "shape", "never computed", (step,)),))
    losses = Losses(analysis)

    def untraceable(gap: Gap, part: str) -> Trace:
        step = _step(analysis, losses.source(gap).tensor)
        return Trace(name, part, "unknown", (step,), (losses.behind(gap),))

    if fact.shape is None:
        return Explanation(name, fact, (untraceable(Gap(tensor, "rank"), "shape"),))
    tracer = Tracer(analysis, analysis.facts)
    has_short_value = is_index_type(fact) and len(fact.elements or ()) <= _MAX_ELEMENTS
    traces = []
    for place in tracer.places(tensor):
        if place.spot.part == "axis" or (place.spot.part == "element" and has_short_value):
            lost = tuple(dict.fromkeys(map(losses.behind, losses.gaps_in(place.size))))
            traces.append(Trace(name, str(place.spot), str(place.size), tracer.steps(place), lost))
    for axis, size in enumerate(fact.shape):
        if size is None:
            traces.insert(axis, untraceable(Gap(tensor, axis), f"axis {axis}"))
    return Explanation(name, fact, tuple(traces))


def causes(analysis: Analysis, finding: Finding, disputes: Iterable[Contradiction]) -> tuple[Trace, ...]:
    """A trace for each size of the node's inputs that takes part in its error."""
    if error := analysis.last.outcomes[finding.node].error:
        is_at_fault = finding.diagnostic.code in (error.code, "contradiction")
        return Blame(analysis, analysis.last, finding.node).for_error(error) if is_at_fault else ()
    conditions = [each.claim.demand.condition for each in disputes if each.claim.node == finding.node]
    return Blame(analysis, analysis.first, finding.node).for_symbols(conditions)


def explain_requirements(analysis: Analysis, subject: str | None = None) -> tuple[Requirement, ...]:
    """The requirement that `subject` spells, or else those on its input symbols. Without one, all of them."""
    requirements, program = Requirements(analysis), analysis.program
    chosen = list(enumerate(requirements.conditions))
    if subject is not None:
        asked = [] if subject.isidentifier() else read_conditions(subject, "explain")
        names = {name for each in asked for name in each.names} or {subject}
        analysis.inputs.check_names(names, "explain")
        clauses = {clause for each in asked for clause in each.clauses}
        spelled = [(i, each) for i, each in chosen if each.text == subject or set(each.clauses) == clauses]
        chosen = spelled or [(index, each) for index, each in chosen if not names.isdisjoint(each.names)]

    def need(claim: Claim, is_traced: bool) -> Need:
        (condition, reason), op = claim.demand, program.model_operator(claim.node).type
        traces = Blame.for_claim(analysis, claim) if is_traced else ()
        return Need(program.path(claim.node), op, reason, str(condition), traces)

    return tuple(
        Requirement(str(each), tuple(need(c, n < TRACED_NEEDS) for n, c in enumerate(requirements.claims[i])))
        for i, each in chosen
    )


def _first_dead(analysis: Analysis, tensor: int) -> int:
    """The dead tensor upstream whose node has no dead operand."""
    program, seen = analysis.program, {tensor}
    while True:
        operands = program.operands[program.producer(tensor)]
        dead = [operand for operand in operands if analysis.facts[operand].dead and operand not in seen]
        if not dead:
            return tensor
        seen.add(tensor := dead[0])


def _step(analysis: Analysis, tensor: int, note: str = "") -> Step:
    program, fact = analysis.program, analysis.facts[tensor]
    op = program.model_operator(program.producer(tensor)).type
    return Step(
        program.tensor_place(tensor), op, "shape", "dead" if fact.dead else format_shape(fact.shape), note
    )
