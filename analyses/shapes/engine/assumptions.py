"""What facts take for granted: the ranges and divisors that `assume` gives, and the limits of rules."""

import ast
from collections.abc import Iterable
from math import inf, lcm
from typing import NamedTuple

from analyses.diagnostics import OptionError
from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.terms import Bound


class Range(NamedTuple):
    """What is assumed of an input symbol. With no `low`, it is at least 1."""

    low: int | None = None
    high: Bound = inf
    multiple_of: int = 1

    @property
    def least(self) -> int:
        return int(self.high > 0) if self.low is None else self.low

    def within(self, own: "Range") -> "Range":
        """With the range that the symbol was made with. A lower bound that is stated here comes first."""
        low = own.low if self.low is None else self.low
        return Range(low, min(self.high, own.high), lcm(self.multiple_of, own.multiple_of))

    def conditions(self, name: str) -> list[str]:
        return [
            *([f"{name} >= {self.least}"] if self.least else []),
            *([f"{name} <= {self.high}"] if self.high != inf else []),
            *([f"{name} % {self.multiple_of} == 0"] if self.multiple_of != 1 else []),
        ]


def tightest(limits: Iterable[Condition]) -> list[str]:
    """The text of the limits that rules have assumed, without those that another implies."""
    kept: dict[str, tuple[int, Condition]] = {}
    for limit in limits:
        (size, comparison), *alternatives = limit.relations
        room = size.terms.get((), 0)
        subject = str(size - room) if comparison == ">=" and not alternatives else str(limit)
        if subject not in kept or room < kept[subject][0]:
            kept[subject] = room, limit
    return sorted(str(limit) for _, limit in kept.values())


def read_assumptions(texts: Iterable[str]) -> dict[str, Range]:
    ranges: dict[str, Range] = {}
    for text in texts:
        try:
            _read_condition(ast.parse(text.strip(), mode="eval").body, ranges)
        except (SyntaxError, ValueError, RecursionError):
            forms = "'n >= 0', '1 <= n <= 512', 'n == 4' or 'n % 8 == 0'"
            raise OptionError(f"assume: cannot read {text!r}; the forms are {forms}") from None
    return ranges


def _read_condition(node: ast.expr, ranges: dict[str, Range]) -> None:
    match node:
        case ast.BoolOp(op=ast.And(), values=parts):
            for part in parts:
                _read_condition(part, ranges)
        case ast.Compare(left=first, ops=comparisons, comparators=rest):
            for left, comparison, right in zip([first, *rest], comparisons, rest):
                _read_comparison(left, type(comparison), right, ranges)
        case _:
            raise ValueError


_MIRRORED: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.Gt,
    ast.LtE: ast.GtE,
    ast.Gt: ast.Lt,
    ast.GtE: ast.LtE,
    ast.Eq: ast.Eq,
}


def _read_comparison(left: ast.expr, how: type[ast.cmpop], right: ast.expr, ranges: dict[str, Range]) -> None:
    if isinstance(left, ast.Constant) and how in _MIRRORED:
        left, how, right = right, _MIRRORED[how], left
    match left, right:
        case ast.BinOp(ast.Name(name), ast.Mod(), ast.Constant(int(step))), ast.Constant(0):
            if how is not ast.Eq or not step:
                raise ValueError
            known = ranges.get(name, Range())
            ranges[name] = known._replace(multiple_of=lcm(known.multiple_of, step))
        case ast.Name(name), ast.Constant(int(number)) if how in _MIRRORED:
            known = ranges.get(name, Range())
            if how in (ast.Gt, ast.GtE, ast.Eq):
                known = known._replace(low=max(known.low or 0, number + (how is ast.Gt)))
            if how in (ast.Lt, ast.LtE, ast.Eq):
                known = known._replace(high=min(known.high, number - (how is ast.Lt)))
            ranges[name] = known
        case _:
            raise ValueError
