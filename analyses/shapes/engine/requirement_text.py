"""Writes the accepted sizes of one symbol as short Python conditions."""

from analyses.shapes.algebra.periodic import Solutions, runs
from analyses.shapes.algebra.terms import Bound
from analyses.shapes.engine.assumptions import Range

_MAX_CLAUSES = 8
"""A set of sizes that takes more than this to spell out is shown as the conditions that define it."""


def spell(name: str, found: Solutions, high: Bound, assumed: Range) -> list[str] | None:
    """Conditions that must all hold, without what is assumed. None if they would be too long."""
    early, start, period, remainders = found
    if not remainders:
        step = early[1] - early[0] if len(early) > 2 else 1
        if len(early) > 2 and list(early) == list(range(early[0], early[-1] + 1, step)):
            return spell(name, Solutions((), early[0], step, [early[0] % step]), early[-1], assumed)
    cycle = [_between(f"{name} % {period}", first, last, 0, period - 1) for first, last in runs(remainders)]
    clauses = [_between(name, first, last, assumed.least, assumed.high) for first, last in runs(early)]
    if len(cycle) + len(clauses) > _MAX_CLAUSES:
        return None
    parts = []
    if remainders:
        before_start = range(assumed.least, min(start, assumed.least + period))
        if any(size % period in remainders for size in before_start):
            least = next(size for size in range(start, start + period) if size % period in remainders)
            parts.append(f"{name} >= {least}")
        if high < assumed.high:
            parts.append(f"{name} <= {high}")
        if period > 1 and (list(remainders) != [0] or assumed.multiple_of % period):
            parts.append(" or ".join(cycle))
    if not clauses:
        return parts
    if parts:
        bracketed = [f"({part})" if " or " in part and len(parts) > 1 else part for part in parts]
        clauses.append(" and ".join(bracketed))
    return [" or ".join(clauses)] if all(clauses) and (parts or not remainders) else []


def _between(subject: str, first: int, last: int, least: int, most: Bound) -> str:
    """Empty if it says nothing that `least` and `most` do not."""
    if first == last:
        return f"{subject} == {first}"
    if first > least and last < most:
        return f"{first} <= {subject} <= {last}"
    return f"{subject} >= {first}" if first > least else f"{subject} <= {last}" if last < most else ""
