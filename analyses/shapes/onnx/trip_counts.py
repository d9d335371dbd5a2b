"""How often a loop runs whose condition compares counters with bounds, as in `while i < n`."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from analyses.shapes.algebra import Expr, Size, ceil_divide, lowest, maximum, minimum
from analyses.shapes.algebra.expression import application_in
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.facts import Element

_ENDLESS = 2**31 - 2
"""Exporters write "no limit" as a huge number. A bound made of sizes is taken to come before it."""


class Counter(NamedTuple):
    """A carried integer: before the loop, before an iteration, and after that iteration."""

    initial: Element
    before: Element
    after: Element


def count_trips(
    going: Element, iteration: Expr, counters: Iterable[Counter], limit: Size | None
) -> Size | None:
    """The iterations of a loop that has one, goes on while `going`, and has at most `limit`, if given."""
    if not isinstance(going, Size):
        return None
    (number,) = iteration.symbols
    going_at = substitute(going, dict(_closed_forms(counters, iteration)))
    if going_at == 0:
        return 1
    ends: list[Size] = [] if limit is None else [maximum(limit, 1)]
    for margin in _margins(going_at):
        fall = -margin.terms.get((number,), 0)
        first = margin + fall * iteration
        if fall <= 0 or (isinstance(first, Expr) and number in first.symbols):
            return None
        ends.append(maximum(ceil_divide(first, fall) + 1, 1))
    if len(ends) == (limit is not None):
        return None
    return minimum(*([end for end in ends if lowest(end) < _ENDLESS] or ends))


def _closed_forms(counters: Iterable[Counter], iteration: Expr) -> Iterator[tuple[Symbol, Size]]:
    """A counter that varies is the difference of two symbols, since it may be negative."""
    for initial, before, after in counters:
        if not (isinstance(initial, Size) and isinstance(before, Expr) and isinstance(after, Size)):
            continue
        if before != initial and isinstance(step := after - before, int):
            for atom in before.symbols:
                yield atom, initial + step * iteration if before.terms.get((atom,)) == 1 else 0


def _margins(flag: Size) -> list[Expr]:
    """Sizes that are all positive just when the flag is 1. There are none if it has another form."""
    conjunction = application_in(flag, "min")
    margins = []
    for part in conjunction.arguments if conjunction else (flag,):
        clamped = application_in(part, "max")
        margin = clamped.arguments[0] if clamped and clamped.arguments[1:] == (0,) else part
        if isinstance(margin, Expr):
            margins.append(margin)
    return margins
