"""Interval arithmetic in which the ends are sizes."""

from collections.abc import Mapping
from math import inf

from analyses.shapes.algebra.expression import Application, Size, lowest
from analyses.shapes.algebra.extrema import minimum
from analyses.shapes.algebra.terms import Atom, Symbol
from analyses.shapes.algebra.unabridged import alone, maximum_of, product_of, sum_of

Ranges = Mapping[str, tuple[Size | None, Size | None]]


def upper_bound(size: Size, ranges: Mapping[str, tuple[Size | None, Size | None]]) -> Size | None:
    """A size that this one never exceeds while each named symbol is anywhere between its two ends.

    An end that is None is the symbol's own. The result is None if no bound is found.
    """
    return _bound(size, ranges, True)


def _bound(size: Size, ranges: Ranges, above: bool) -> Size | None:
    if isinstance(size, int) or ranges.keys().isdisjoint(size.names):
        return size
    parts = []
    for monomial, coefficient in size.terms.items():
        varying = [atom for atom in monomial if any(each.name in ranges for each in atom.symbols)]
        if varying and len(monomial) > 1 and any(atom.low < 0 for atom in monomial):
            return None
        factors: list[Size] = [coefficient]
        for atom in monomial:
            end = _end(atom, ranges, above == (coefficient > 0)) if atom in varying else alone(atom)
            if end is None:
                return None
            factors.append(maximum_of([end, int(atom.low)]) if lowest(end) < atom.low else end)
        parts.append(product_of(factors))
    return sum_of(parts)


def _end(atom: Atom, ranges: Ranges, above: bool) -> Size | None:
    if isinstance(atom, Symbol):
        given = ranges[atom.name][above]
        end = given if given is None or atom.step == 1 else given // atom.step
    else:
        assert isinstance(atom, Application)
        end = _end_of_application(atom, ranges, above)
    own = atom.high if above else atom.low
    if end is None or (not isinstance(end, int) and end.anonymous):  # it grew too long
        return None if own in (inf, -inf) else int(own)
    return end


def _end_of_application(atom: Application, ranges: Ranges, above: bool) -> Size | None:
    ends = [_bound(argument, ranges, above) for argument in atom.arguments]
    known = [end for end in ends if end is not None]
    if atom.divisor:
        return None if ends[0] is None else ends[0] // atom.divisor
    if atom.function in ("//", "%"):
        return None if atom.has_negative_operand or not above else ends[atom.function == "%"]
    needs_all = (atom.function == "min") != above
    if not known or (needs_all and len(known) < len(ends)) or (atom.function == "broadcast" and not above):
        return None
    return minimum(*known) if atom.function == "min" else maximum_of(known)
