"""What facts take for granted: the conditions that `assume` gives, and the limits of rules."""

from collections.abc import Iterable, Iterator, Mapping
from math import inf, lcm
from numbers import Integral
from typing import NamedTuple

from analyses.diagnostics import OptionError
from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.conditions import Relation
from analyses.shapes.algebra.narrowing import forced_step
from analyses.shapes.algebra.statements import Statement, between, parse_statements, unbounded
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

    def conditions(self, name: str) -> list[Statement]:
        size = unbounded(name)
        if self.least == self.high:
            return [between(size, self.least, self.least)]
        return [
            *([between(size, self.least, None)] if self.least else []),
            *([between(size, None, int(self.high))] if self.high != inf else []),
            *([between(size % self.multiple_of, 0, 0)] if self.multiple_of != 1 else []),
        ]


def read_conditions(given: Iterable[str | Condition] | Condition, option: str) -> list[Statement]:
    """A `Condition` counts by the names of its symbols, as its text would."""
    statements = []
    for each in [given] if isinstance(given, str | Condition) else given:
        try:
            statements += parse_statements(str(each))
        except ValueError:
            forms = "'1 <= n <= 512', 'n % 8 == 0' or 'past + seq <= 48 or seq == 1'"
            raise OptionError(f"{option}: cannot read {str(each)!r} as a condition such as {forms}") from None
    return statements


def fixed_sizes(sizes: Mapping[str, int]) -> Iterator[Statement]:
    for name, size in sizes.items():
        if not isinstance(size, Integral) or not 0 <= size < 2**63:
            raise OptionError(f"sizes: {name} cannot be {size!r}")
        yield between(unbounded(name), int(size), int(size))


def split_assumptions(statements: Iterable[Statement]) -> tuple[dict[str, Range], list[Statement]]:
    """The range of each symbol that they name, and the statements that say more than a range can."""
    ranges: dict[str, Range] = {}
    others: dict[Statement, None] = {}
    for statement in statements:
        for name in statement.names:
            ranges.setdefault(name, Range())
        for clause in statement.clauses:
            stated = [found for relation in clause.relations if (found := _range_in(relation))]
            if not clause.holds and not len(stated) == len(clause.relations) == 1:
                others[statement] = None
                # As in `past == 0 or seq == 1`, one alternative may lift the default of 1.
                stated = [(name, Range(0)) for name, allowed in stated if allowed.least == 0]
            for name, (low, high, step) in stated:
                known = ranges[name]
                ranges[name] = Range(None if low is None else max(low, known.low or 0), high, step).within(
                    known
                )
    return ranges, list(others)


def _range_in(relation: Relation) -> tuple[str, Range] | None:
    """The symbol and its range, if the relation says no more than that."""
    (size, comparison), (atom, *others) = relation, relation.size.symbols
    if others or comparison == "!=":
        return None
    if not size.terms.keys() <= {(atom,), ()}:
        step = forced_step(Condition((relation,)), atom)
        return (atom.name, Range(multiple_of=step)) if step > 1 else None
    sign = size.terms[atom,]
    edge = -sign * size.terms.get((), 0)
    low = max(edge, 0) if comparison == "==" or sign > 0 else None
    return atom.name, Range(low, edge if comparison == "==" or sign < 0 else inf)
