"""Lowers the patterns of `match`. As in CPython, names are bound once the whole pattern has matched."""

import ast

from graph.python.cfg import Constant, Variable
from graph.python.emitter import Edge, Task
from graph.python.expressions import Expressions, operation
from graph.python.scopes import bound_name


def match_pattern(
    lowering: Expressions, pattern: ast.pattern, subject: Constant | Variable | None, failed: list[Edge]
) -> Task:
    captures: dict[str, ast.pattern] = {}
    yield _check(lowering, pattern, subject, failed, captures)
    for name, capture in captures.items():
        is_whole = capture is pattern and isinstance(pattern, ast.MatchAs)
        lowering.access("assign", capture, name, subject if is_whole else None)


def _check(
    lowering: Expressions,
    pattern: ast.pattern,
    subject: Constant | Variable | None,
    failed: list[Edge],
    captures: dict[str, ast.pattern],
) -> Task:
    match pattern:
        case ast.MatchValue():
            expected = lowering.operand(pattern, (yield lowering.evaluate(pattern.value)))
            lowering.branch(pattern, operation(ast.Eq(), subject, expected), False, failed)
        case ast.MatchSingleton():
            lowering.branch(pattern, operation(ast.Is(), subject, Constant(pattern.value)), False, failed)
        case ast.MatchAs(pattern=ast.pattern() as inner):
            yield _check(lowering, inner, subject, failed, captures)
        case ast.MatchOr():
            matched: list[Edge] = []
            for alternative in pattern.patterns:
                missed: list[Edge] = []
                yield _check(lowering, alternative, subject, missed, captures)
                matched += lowering.edges
                lowering.edges = missed
            failed += lowering.edges
            lowering.edges = matched
        case ast.MatchSequence() | ast.MatchMapping() | ast.MatchClass():
            if isinstance(pattern, ast.MatchMapping):  # Its keys are evaluated only for a mapping.
                lowering.branch(pattern, None, False, failed)
            parts = list(ast.iter_child_nodes(pattern))
            yield lowering.evaluate_all(part for part in parts if isinstance(part, ast.expr))
            lowering.branch(pattern, None, False, failed)
            for part in parts:
                if isinstance(part, ast.pattern):
                    yield _check(lowering, part, None, failed, captures)
    if name := bound_name(pattern):
        captures.setdefault(name, pattern)
