"""Diagnostics from a finished solution."""

from collections.abc import Iterator, Sequence

from analyses.diagnostics import Diagnostic, Severity
from analyses.framework.program import Program
from analyses.fulltypes.agreement import Side
from analyses.fulltypes.domain import TypeDomain
from analyses.fulltypes.evaluation import Outcome
from analyses.fulltypes.merge_conflicts import merge_conflicts
from analyses.fulltypes.order import make
from analyses.fulltypes.terms import ANY, EMPTY, NEVER, FullType

_LONGEST_TYPE = 200
_VARIANT = FullType("TENSOR", [FullType("LEGACY_VARIANT")])


def spelled(type_: FullType, empty: FullType = ANY) -> FullType:
    """The least supertype that TensorFlow can spell."""
    if type_ is NEVER or type_ is EMPTY:
        return ANY if type_ is NEVER else empty
    return make(type_.id, [spelled(arg, empty) for arg in type_.args], type_.label)


def findings(domain: TypeDomain, types: Sequence[FullType], strict: bool) -> tuple[Diagnostic, ...]:
    """Errors first, and then by name, so that the order of the file makes no difference."""
    program, path = domain.program, domain.program.path
    outcomes = {
        node: outcome for node, outcome in enumerate(domain.outcomes) if outcome.fails
    } | domain.survived
    severity: Severity = "error" if strict else "warning"
    conflicts = _conflicts(domain, types, outcomes)
    found = {Diagnostic(severity, "type-conflict", path(node), text) for node, text in conflicts}
    found.update(program.diagnostic(*each) for each in program.unexplained())
    for node, text in domain.stored.malformed.items():
        found.add(Diagnostic("warning", "bad-stored-type", path(node), text))
    failures = [(path(node), outcome.rule_failure) for node, outcome in outcomes.items()]
    first = {text: place for place, text in sorted(failures, reverse=True) if text}
    found.update(Diagnostic("warning", "rule-failed", place, text) for text, place in first.items())
    return tuple(sorted(found, key=lambda d: (d.severity, d.path, d.code, d.message)))


def _conflicts(
    domain: TypeDomain, types: Sequence[FullType], outcomes: dict[int, Outcome]
) -> Iterator[tuple[int, str]]:
    program = domain.program
    for node, first, second in merge_conflicts(program, types):
        one, other = (
            _with_origin(program, types, types[each.tensor], each.tensor) for each in (first, second)
        )
        late = f" after {second.trips} iterations" if second.trips > 1 else ""
        yield node, f"{one} meets {other}{late}"
    for node, outcome in outcomes.items():
        if outcome.conflict:
            one, other = (_side(program, types, node, side) for side in outcome.conflict)
            yield node, f"{one} does not fit {other}"
    for tensor in domain.rejected:
        node, claim = program.producer(tensor), domain.stored.claims[tensor]
        inferred = _with_origin(program, types, types[tensor], tensor)
        if spelled(types[tensor]) is ANY:
            inferred = f"its dtype, {claim.dtype}"
        yield node, f"{_text(claim.type)}, stored for {program.tensor_name(tensor)!r}, contradicts {inferred}"


def _side(program: Program, types: Sequence[FullType], node: int, side: Side) -> str:
    if side.input is None or (tensor := program.data(node)[side.input]) < 0:
        return f"{_text(side.type)}, which {program.node_name(node)!r} declares"
    return _with_origin(program, types, side.type, tensor)


def _with_origin(program: Program, types: Sequence[FullType], type_: FullType, tensor: int) -> str:
    """A type, and the nearest node upstream that made a value of its kind."""
    pending, seen = [tensor], {tensor}
    for alias in pending:
        earlier = [source for source in program.sources(alias) if types[source].id == type_.id]
        if not earlier:
            tensor = alias
            break
        pending += [source for source in earlier if source not in seen]
        seen.update(earlier)
    return f"{_text(type_)} from {program.place(program.producer(tensor))!r}"


def _text(type_: FullType) -> str:
    text = str(spelled(type_, _VARIANT))
    return text if len(text) <= _LONGEST_TYPE else text[:_LONGEST_TYPE] + "..."
