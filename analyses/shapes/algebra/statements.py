"""Conditions as a person reads and writes them, with `and`, `or`, `not` and chains."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from math import inf, prod
from typing import NamedTuple

from analyses.shapes.algebra.clauses import either
from analyses.shapes.algebra.conditions import FALSE, MAX_CLAUSES, Condition, at_most, below, differs, equals
from analyses.shapes.algebra.expression import Size, symbol
from analyses.shapes.algebra.parsing import read_size

_COMPARISONS: Mapping[type[ast.cmpop], Callable[[Size, Size], Condition]] = {
    ast.Eq: equals,
    ast.NotEq: differs,
    ast.Lt: below,
    ast.LtE: at_most,
    ast.Gt: lambda a, b: below(b, a),
    ast.GtE: lambda a, b: at_most(b, a),
}


class Statement(NamedTuple):
    """Python text, and the conditions that all hold just where it is true."""

    text: str
    clauses: tuple[Condition, ...]

    @staticmethod
    def of(condition: Condition) -> Statement:
        return Statement(str(condition), (condition,))

    @property
    def names(self) -> list[str]:
        return sorted({atom.name for clause in self.clauses for atom in clause.symbols})

    def over(self, sizes: Mapping[str, Size]) -> list[Condition]:
        """The clauses that are still open or false with these sizes in the place of their names."""
        return [found for clause in self.clauses if not (found := restated(clause, sizes)).holds]

    def is_false(self, sizes: Mapping[str, int]) -> bool:
        """With a size missing, it may be true."""
        return FALSE in self.over(sizes)

    def __str__(self) -> str:
        return self.text


def restated(condition: Condition, sizes: Mapping[str, Size]) -> Condition:
    """The condition with sizes in the place of their names. If it then divides by zero, it says nothing."""
    with suppress(ZeroDivisionError):
        return condition.substitute(
            {a: sizes[a.name] // a.step for a in condition.symbols if a.name in sizes}
        )
    return Condition(holds=True)


def unbounded(name: str) -> Size:
    """A symbol of which nothing is known, so that even `n >= 0` stays a condition."""
    return symbol(name, -inf)


def between(size: Size, low: int | None, high: int | None) -> Statement:
    """None is no limit."""
    if low is not None and low == high:
        return Statement(f"{size} == {low}", (equals(size, low),))
    above = () if low is None else (at_most(low, size),)
    if high is None:
        return Statement(f"{size} >= {low}" if above else "True", above)
    return Statement(f"{f'{low} <= ' * len(above)}{size} <= {high}", (*above, at_most(size, high)))


def all_of(parts: Sequence[Statement]) -> Statement:
    texts = [f"({part})" if " or " in part.text and len(parts) > 1 else part.text for part in parts]
    return Statement(" and ".join(texts), tuple(clause for part in parts for clause in part.clauses))


def any_of(parts: Sequence[Statement]) -> Statement:
    return Statement(" or ".join(map(str, parts)), _either([part.clauses for part in parts]))


def parse_statements(text: str) -> list[Statement]:
    """Those that the text joins with `and`, over `unbounded` symbols. Else a ValueError."""
    try:
        parts = _conjuncts(ast.parse(text.strip(), mode="eval").body)
        found = [Statement(ast.unparse(part), _clauses(part)) for part in parts]
    except (SyntaxError, RecursionError, ZeroDivisionError) as error:
        raise ValueError(f"{text!r} is not a condition") from error
    if any(atom.anonymous for each in found for clause in each.clauses for atom in clause.symbols):
        raise ValueError(f"{text!r} is too large")
    return found


def _conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BoolOp(op=ast.And(), values=parts):
            yield from (conjunct for part in parts for conjunct in _conjuncts(part))
        case ast.Compare(left=first, ops=comparisons, comparators=rest):
            yield from (ast.Compare(a, [how], [b]) for a, how, b in zip([first, *rest], comparisons, rest))
        case _:
            yield node


def _clauses(node: ast.expr, is_negated: bool = False) -> tuple[Condition, ...]:
    parts: Sequence[ast.expr]
    match node:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _clauses(operand, not is_negated)
        case ast.Compare(left=left, ops=[how], comparators=[right]) if type(how) in _COMPARISONS:
            condition = _COMPARISONS[type(how)](read_size(left, unbounded), read_size(right, unbounded))
            return tuple(condition.negated()) if is_negated else (condition,)
        case ast.Compare(
            left=left,
            ops=[ast.In() | ast.NotIn() as how],
            comparators=[ast.Tuple() | ast.List() | ast.Set() as listed],
        ):
            parts = [ast.Compare(left, [ast.Eq()], [size]) for size in listed.elts]
            needs_all = is_negated = is_negated != isinstance(how, ast.NotIn)
        case ast.Constant(value=bool(truth)):
            return () if truth != is_negated else (FALSE,)
        case ast.BoolOp(op=ast.Or(), values=parts):
            needs_all = is_negated
        case ast.BoolOp() | ast.Compare(ops=[_, _, *_]):
            parts, needs_all = list(_conjuncts(node)), not is_negated
        case _:
            raise ValueError(f"{ast.unparse(node)!r} is not a condition")
    found = [_clauses(part, is_negated) for part in parts]
    return tuple(clause for clauses in found for clause in clauses) if needs_all else _either(found)


def _either(ways: Sequence[Sequence[Condition]]) -> tuple[Condition, ...]:
    """Clauses that all hold just where all those of some one way do."""
    if prod(map(len, ways)) > MAX_CLAUSES:
        raise ValueError("the condition has too many cases")
    return tuple(either(*ways))
