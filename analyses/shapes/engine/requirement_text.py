"""Writes the accepted sizes of one symbol as short Python conditions."""

from analyses.shapes.algebra import Size
from analyses.shapes.algebra.periodic import Solutions, runs
from analyses.shapes.algebra.statements import Statement, all_of, any_of, between, unbounded
from analyses.shapes.algebra.terms import Bound
from analyses.shapes.engine.assumptions import Range

_MAX_CLAUSES = 8
"""A set of sizes that takes more than this to spell out is shown as the conditions that define it."""


def spell(name: str, found: Solutions, high: Bound, assumed: Range) -> list[Statement] | None:
    """Conditions that must all hold, without what is assumed. None if they would be too long."""
    early, start, period, remainders = found
    if not remainders:
        step = early[1] - early[0] if len(early) > 2 else 1
        if len(early) > 2 and list(early) == list(range(early[0], early[-1] + 1, step)):
            return spell(name, Solutions((), early[0], step, [early[0] % step]), early[-1], assumed)
    if len(cycles := runs(remainders)) + len(stretches := runs(early)) > _MAX_CLAUSES:
        return None
    size, parts = unbounded(name), []
    if remainders:
        firsts = [assumed.least + (remainder - assumed.least) % period for remainder in remainders]
        if any(n not in early for first in firsts for n in range(first, start, period)):
            parts.append(between(size, min(start + (r - start) % period for r in remainders), None))
        if high < assumed.high:
            parts.append(between(size, None, int(high)))
        if period > 1 and (list(remainders) != [0] or assumed.multiple_of % period):
            parts.append(any_of([_within(size % period, *cycle, 0, period - 1) for cycle in cycles]))
    if not stretches:
        return parts
    ways = [_within(size, *stretch, assumed.least, assumed.high) for stretch in stretches]
    ways += [all_of(parts)] if remainders else []
    return [any_of(ways)] if all(way.clauses for way in ways) else []


def _within(size: Size, first: int, last: int, least: int, most: Bound) -> Statement:
    """It leaves out what `least` and `most` say."""
    if first == last:
        return between(size, first, last)
    return between(size, first if first > least else None, last if last < most else None)
