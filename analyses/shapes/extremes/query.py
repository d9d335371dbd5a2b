"""What a rule for extremes is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from analyses.registry import Registry
from analyses.shapes.algebra import Expr, Size, highest, lowest, maximum, minimum, unknown
from analyses.shapes.algebra.expression import weight_of
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.call import Call
from analyses.shapes.facts import Fact, Shape

MAX_FORMS = 8
_MAX_WEIGHT = 24
"""Larger sizes cost too much to compute with, and would make requirements that nobody can read."""


class Span(NamedTuple):
    """Evenly spaced indices on one axis."""

    start: Size
    length: Size
    step: Size = 1

    def at(self, place: Size) -> Size:
        return self.start + place * self.step

    @property
    def last(self) -> Size:
        return self.at(maximum(self.length - 1, 0))


Window: TypeAlias = tuple[Span, ...]
"""A part of a tensor. One of unknown shape has only the window (), which is all of it."""


def whole(shape: Shape) -> Window:
    return tuple([Span(0, size) for size in shape])


def shape_of(fact: Fact) -> Shape:
    shape = tuple([size for size in fact.shape or () if size is not None])
    return () if fact.unnamed else shape


def is_known(size: Size) -> bool:
    return not (isinstance(size, Expr) and size.anonymous)


class Extremes(NamedTuple):
    """What a window holds, unless it is empty."""

    held: tuple[Size, ...]
    """Elements that it is sure to have: the least and the greatest of those that are known."""
    forms: tuple[Size, ...]
    """Each element equals one of these, for some values of their unknowns."""
    is_fed: bool = False
    """The forms have no other symbols than the elements of the model's inputs."""

    @classmethod
    def of(cls, held: Iterable[Size], forms: Iterable[Size], is_fed: bool = False) -> Extremes:
        forms = tuple(dict.fromkeys(forms))
        if len(forms) > MAX_FORMS or any(weight_of(form) > _MAX_WEIGHT for form in forms):
            forms, is_fed = (unknown(min(map(lowest, forms)), max(map(highest, forms))),), False
        known = [size for size in held if is_known(size) and weight_of(size) <= _MAX_WEIGHT]
        ends = filter(is_known, (minimum(*known), maximum(*known))) if len(set(known)) > 1 else known
        return cls(tuple(dict.fromkeys(ends)), forms, is_fed)

    @classmethod
    def uniform(cls, element: Size) -> Extremes:
        return cls.of([element], [element], isinstance(element, int))

    @classmethod
    def union(cls, parts: Sequence[Extremes]) -> Extremes:
        held, forms = [e for part in parts for e in part.held], [e for part in parts for e in part.forms]
        return cls.of(held, forms, all(part.is_fed for part in parts))

    @property
    def only_element(self) -> Size | None:
        return self.forms[0] if len(self.forms) == 1 and is_known(self.forms[0]) else None

    def some(self) -> Extremes:
        """Those of a part of the window, of which it is not known where it lies."""
        return self if self.only_element is not None else self._replace(held=())

    def moved(self) -> Extremes:
        """With new unknowns. Two forms share one only where they speak of the same place in a tensor."""
        atoms = {a for form in self.forms if isinstance(form, Expr) for a in form.symbols if a.anonymous}
        if not atoms:
            return self
        fresh = {atom: unknown(atom.low, atom.high) for atom in sorted(atoms, key=lambda atom: atom.name)}
        return self._replace(forms=tuple([substitute(form, fresh) for form in self.forms]))


class Query(NamedTuple):
    """A window on output `port` of a call."""

    call: Call
    results: Sequence[Fact]
    port: int
    window: Window
    of_input: Callable[[int, Window], Extremes]
    """For an op that leaves each element in its place."""
    moved_from: Callable[[int, Window], Extremes]
    """For any other. The forms may hold unknowns that speak of other places, so they must not be combined."""
    of_result: Callable[[Window], Extremes]

    @property
    def shape(self) -> Shape:
        return shape_of(self.results[self.port])

    @property
    def is_whole(self) -> bool:
        return self.window == whole(self.shape)

    def taken_from(self, index: int, window: Iterable[Span] | None = None) -> Extremes:
        """The extremes of a window on an input, or of all of it, for an op that moves its elements."""
        spans = whole(shape_of(self.call.input(index))) if window is None else tuple(window)
        return self.moved_from(index, spans)


ExtremeRule: TypeAlias = Callable[[Query], Extremes | None]
ExtremeRules = Registry[ExtremeRule]
