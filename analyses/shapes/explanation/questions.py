"""The questions that a result answers: why this shape, and whence the sizes that clash."""

from collections import Counter
from collections.abc import Iterable, Iterator

from analyses.shapes.algebra import Expr
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.findings import Finding
from analyses.shapes.engine.unification import Contradiction
from analyses.shapes.explanation.losses import Gap, Losses
from analyses.shapes.explanation.probing import (
    has_rule,
    holds_indices,
    is_index_type,
    reapply,
    with_stand_ins,
)
from analyses.shapes.explanation.records import Explanation, Step, Trace
from analyses.shapes.explanation.tracing import Place, Tracer
from analyses.shapes.facts import format_shape

_MAX_ELEMENTS = 8
"""A longer value is not explained."""
_MAX_SUSPECTS = 32
_MAX_CAUSES = 6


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
    claims = [dispute.claim for dispute in disputes if dispute.claim.node == finding.node]
    is_own = analysis.last.outcomes[finding.node].error is not None
    tracer = Tracer(analysis, (analysis.last if is_own else analysis.first).facts)
    places = [
        (i, p) for i, tensor in enumerate(analysis.program.data(finding.node)) for p in tracer.places(tensor)
    ]
    if is_own:
        clashing = list(_clashing(analysis, finding, places))
    else:
        names = {atom.name for claim in claims for atom in claim.demand.condition.symbols}
        clashing = [p for _, p in places if isinstance(p.size, Expr) and p.size.names & names]
    return tuple(
        Trace(
            analysis.program.tensor_place(place.tensor),
            str(place.spot),
            str(place.size),
            tracer.steps(place),
        )
        for place in list(dict.fromkeys(clashing))[:_MAX_CAUSES]
    )


def _clashing(analysis: Analysis, finding: Finding, places: list[tuple[int, Place]]) -> Iterator[Place]:
    """A size takes part if the error goes or changes once that size is left open."""
    node, error = finding.node, analysis.last.outcomes[finding.node].error
    if not (error and finding.sizes and has_rule(analysis.program, node)):
        return
    inputs = analysis.last.solution.inputs(node)
    suspects: list[tuple[int, Place]] = []
    lengths: list[tuple[int, Place]] = []
    for operand, place in places:
        # A symbol for the length of a value hides the value too, so a length is the last to be suspected.
        if holds_indices(inputs[operand]):
            (lengths if place.spot.part == "axis" else suspects).append((operand, place))
        elif place.spot.part == "axis":
            suspects.append((operand, place))
    unseen = Counter(finding.sizes) - Counter(place.size for _, place in suspects)
    suspects += [(operand, place) for operand, place in lengths if place.size in unseen]
    if unseen.keys() <= {place.size for _, place in suspects}:
        suspects = [(operand, place) for operand, place in suspects if place.size in finding.sizes]
    for operand, place in suspects[:_MAX_SUSPECTS]:
        after = reapply(analysis, node, with_stand_ins(inputs, [(operand, place.spot)])).error
        if after is None or after.message != error.message:
            yield place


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
