"""Diagnostics, read off the final facts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analyses.diagnostics import Diagnostic, Severity
from analyses.shapes.call import OMITTED
from analyses.shapes.demands import ShapeError
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.believed_types import stored_types
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.stored import stale_types
from analyses.shapes.engine.unification import Claim
from analyses.shapes.engine.unloadable import unloadable_nodes
from analyses.shapes.facts import Fact, format_shape
from graph.ir import NEWEST

_MAX_LISTED = 6
_SEVERITIES = ("error", "warning", "note")


class Finding(NamedTuple):
    """A diagnostic with the program's own numbers, from which its causes can be traced."""

    diagnostic: Diagnostic
    node: int


def findings(analysis: Analysis, requirements: Requirements) -> list[Finding]:
    """Errors first, each kind in the order of the model's nodes."""
    found = [*_of_rules(analysis), *_missing_rules(analysis), *_stale(analysis), *_trusted_names(analysis)]
    found += (*_unloadable(analysis), *_unknown_versions(analysis))
    for claim, others in (*analysis.unifier.contradictions, *requirements.contradictions):
        found.append(_contradiction(analysis, claim, others))
    numbers = analysis.program.graph.node_numbers if found else {}
    distinct = {finding.diagnostic: finding for finding in reversed(found)}

    def order(finding: Finding) -> tuple[int, int, int, Diagnostic]:
        diagnostic = finding.diagnostic
        return _SEVERITIES.index(diagnostic.severity), numbers[diagnostic.node], finding.node, diagnostic

    return sorted(distinct.values(), key=order)


def _finding(analysis: Analysis, severity: Severity, code: str, node: int, message: str) -> Finding:
    return Finding(Diagnostic(severity, code, analysis.program.path(node), message), node)


def _of_rules(analysis: Analysis) -> Iterator[Finding]:
    for node, remark in analysis.program.unexplained():
        yield Finding(analysis.program.diagnostic(node, remark), node)
    for node, outcome in enumerate(analysis.last.outcomes):
        for severity, code, message in outcome.remarks:
            yield _finding(analysis, severity, code, node, message)
        if outcome.error and not analysis.execution.is_replaced(node):
            yield _error(analysis, node, outcome.error)


def _error(analysis: Analysis, node: int, error: ShapeError) -> Finding:
    severity: Severity = "error"
    code, message = (
        error.code,
        f"{_operation(analysis, node, analysis.last.solution.inputs(node))}: {error.message}",
    )
    if not analysis.first.outcomes[node].error:
        # It fails only on what other nodes demand, which proves nothing unless it is sure to run too.
        severity, code = "error" if analysis.execution.is_sure(node) else "warning", "contradiction"
        message += f", given what {_listed(_demanders(analysis, node)) or 'other nodes'} must have"
    return _finding(analysis, severity, code, node, message)


def _demanders(analysis: Analysis, node: int) -> list[str]:
    """The nodes whose demands changed this node's inputs."""
    program, first, last = analysis.program, analysis.first.facts, analysis.last.facts
    changed, pending = set[int](), list(program.data(node))
    while pending:
        if (tensor := pending.pop()) not in changed and first[tensor] is not last[tensor]:
            changed.add(tensor)
            pending += program.data(program.producer(tensor))
    names = {atom.name for tensor in changed for atom in first[tensor].symbols}
    nodes = {claim.node for claim in analysis.unifier.causes(names)}
    nodes.update(analysis.ranks[tensor][1] for tensor in changed if tensor in analysis.ranks)
    return [_quoted(analysis, other) for other in sorted(nodes - {node})]


def _contradiction(analysis: Analysis, claim: Claim, others: Iterable[Claim]) -> Finding:
    """The error for a claim that cannot hold together with others."""
    rivals = _listed([f"{_quoted(analysis, other.node)} needs {other.demand.condition}" for other in others])
    operation = _operation(analysis, claim.node, analysis.first.solution.inputs(claim.node))
    needs = f"{operation}: {claim.demand.reason}, which needs {claim.demand.condition}"
    message = f"{needs}, but {rivals}" if rivals else f"{needs}, and no size gives that"
    if claim.demand.condition.fails:
        message = f"{operation}: {claim.demand.reason}"
    return _finding(analysis, "error", "contradiction" if rivals else "shape-mismatch", claim.node, message)


def _missing_rules(analysis: Analysis) -> Iterator[Finding]:
    program = analysis.program
    by_type: dict[str, list[int]] = {}
    for node, outcome in enumerate(analysis.last.outcomes):
        if not outcome.has_rule and outcome.facts:
            by_type.setdefault(program.operators[node].type, []).append(node)
    for op, nodes in by_type.items():
        nodes.sort(key=program.dependency_order)
        count = f"{len(nodes)} node{'s' * (len(nodes) > 1)}"
        yield _finding(analysis, "warning", "no-rule", nodes[0], f"there is no shape rule for {op} ({count})")
        for node in nodes:
            if any(stored and stored.shape is not None for stored in stored_types(program, node)):
                message = f"the stored shapes of {op} are believed"
                yield _finding(analysis, "note", "stored-shape-used", node, message)
                break


def _unloadable(analysis: Analysis) -> Iterator[Finding]:
    """All of the top-level graph is loaded, but of a function only what may run."""
    for node, error in unloadable_nodes(analysis):
        is_loaded = node < len(analysis.program.graph.operators) or analysis.execution.is_sure(node)
        message = f"{analysis.program.model_operator(node).type}: {error.message}"
        yield _finding(analysis, "error" if is_loaded else "warning", error.code, node, message)


def _stale(analysis: Analysis) -> Iterator[Finding]:
    for node, remark in stale_types(analysis):
        yield Finding(analysis.program.diagnostic(node, remark), node)


def _unknown_versions(analysis: Analysis) -> Iterator[Finding]:
    program, evaluator = analysis.program, analysis.last.domain.setting.evaluator
    for domain, version in {(operator.domain, operator.version) for operator in program.distinct_operators}:
        if (newest := evaluator.rule_set(domain).newest.get(domain, version)) < version < NEWEST:
            node = next(
                n for n, op in enumerate(program.operators) if (op.domain, op.version) == (domain, version)
            )
            message = (
                f"opset {version} of {domain} may have changed its ops, which are read as in opset {newest}"
            )
            yield _finding(analysis, "warning", "unknown-opset", node, message)


def _trusted_names(analysis: Analysis) -> Iterator[Finding]:
    if names := analysis.inputs.trusted_names():
        node = analysis.program.producer(min(names.values()))
        message = (
            f"input axes named {_listed(list(map(repr, names)))} are taken to agree, which no runtime checks"
        )
        yield _finding(analysis, "note", "axis-names-trusted", node, message)


def _operation(analysis: Analysis, node: int, inputs: Iterable[Fact]) -> str:
    listed = _listed([_describe(fact) for fact in inputs if fact is not OMITTED])
    op = analysis.program.model_operator(node).type
    return f"{op} of {listed}" if listed else op


def _describe(fact: Fact) -> str:
    has_short_value = fact.elements and len(fact.elements) <= _MAX_LISTED and "int" in (fact.dtype or "")
    return repr(fact) if has_short_value else f"{fact.dtype or ''}{format_shape(fact.shape)}"


def _quoted(analysis: Analysis, node: int) -> str:
    return repr(analysis.program.place(node))


def _listed(items: list[str]) -> str:
    if len(items) > _MAX_LISTED:
        items = [*items[:_MAX_LISTED], f"{len(items) - _MAX_LISTED} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
