"""Diagnostics from a finished solution."""

from collections.abc import Iterator

from analyses.diagnostics import Diagnostic, Severity
from analyses.fulltypes.agreement import Side
from analyses.fulltypes.aliases import sources
from analyses.fulltypes.meetings import meetings
from analyses.fulltypes.order import make
from analyses.fulltypes.solution import Solution
from analyses.fulltypes.terms import ANY, EMPTY, NEVER, FullType

_LONGEST_TYPE = 200
_VARIANT = FullType("TENSOR", [FullType("LEGACY_VARIANT")])


def public(type_: FullType, empty: FullType = ANY) -> FullType:
    """The least supertype that TensorFlow can spell."""
    if type_ is NEVER or type_ is EMPTY:
        return ANY if type_ is NEVER else empty
    return make(type_.id, [public(arg, empty) for arg in type_.args], type_.label)


def findings(solution: Solution, strict: bool) -> tuple[Diagnostic, ...]:
    """Errors first, and then by name, so that the order of the file makes no difference."""
    path = solution.program.path
    severity: Severity = "error" if strict else "warning"
    found = {Diagnostic(severity, "type-conflict", path(node), text) for node, text in _conflicts(solution)}
    for node, text in solution.stored.malformed.items():
        found.add(Diagnostic("warning", "bad-stored-type", path(node), text))
    troubles = [(path(node), outcome.trouble) for node, outcome in solution.outcomes.items()]
    first = {text: place for place, text in sorted(troubles, reverse=True) if text}
    found.update(Diagnostic("warning", "rule-failed", place, text) for text, place in first.items())
    return tuple(sorted(found, key=lambda d: (d.severity, d.path, d.code, d.message)))


def _conflicts(solution: Solution) -> Iterator[tuple[int, str]]:
    program, types = solution.program, solution.types
    for node, first, second in meetings(program, types):
        one, other = (_sourced(solution, types[each.tensor], each.tensor) for each in (first, second))
        late = f" after {second.trips} iterations" if second.trips > 1 else ""
        yield node, f"{one} meets {other}{late}"
    for node, outcome in solution.outcomes.items():
        if outcome.conflict:
            one, other = (_side(solution, node, side) for side in outcome.conflict)
            yield node, f"{one} does not fit {other}"
    for tensor in solution.rejected:
        node, claim = program.producer(tensor), solution.stored.claims[tensor]
        inferred = _sourced(solution, types[tensor], tensor)
        if public(types[tensor]) is ANY:
            inferred = f"its dtype, {claim.dtype}"
        yield node, f"{_text(claim.type)}, stored for {program.tensor_name(tensor)!r}, contradicts {inferred}"


def _side(solution: Solution, node: int, side: Side) -> str:
    program = solution.program
    if side.input is None or (tensor := program.data(node)[side.input]) < 0:
        return f"{_text(side.type)}, which {program.node_name(node)!r} declares"
    return _sourced(solution, side.type, tensor)


def _sourced(solution: Solution, type_: FullType, tensor: int) -> str:
    """A type, and the nearest node upstream that made a value of its kind."""
    program, types = solution.program, solution.types
    pending, seen = [tensor], {tensor}
    for alias in pending:
        earlier = [source for source in sources(program, alias) if types[source].id == type_.id]
        if not earlier:
            tensor = alias
            break
        pending += [source for source in earlier if source not in seen]
        seen.update(earlier)
    return f"{_text(type_)} from {program.place(program.producer(tensor))!r}"


def _text(type_: FullType) -> str:
    text = str(public(type_, _VARIANT))
    return text if len(text) <= _LONGEST_TYPE else text[:_LONGEST_TYPE] + "..."
