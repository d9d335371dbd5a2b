"""How lists and optionals of any format lay out their contents. Both are scalars of dtype "variant"."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Final, NamedTuple

from analyses.shapes.algebra import Size
from analyses.shapes.facts import DEAD, UNKNOWN, Axis, Contents, Element, Fact
from analyses.shapes.lattice import join
from graph import TensorType

MAX_LISTED_ITEMS: Final = 128


class ListContents(NamedTuple):
    """A TensorList or a sequence. The defaults are those of a list of which nothing is known."""

    item: Fact = UNKNOWN
    """The join of the items that are set: dead if there is none."""
    length: Axis = None
    first_items: tuple[Fact, ...] = ()
    """Those that are known one by one."""
    element_shape: Fact = UNKNOWN
    """A tensor with the sizes that the list holds its items to, in a format that has one."""
    unset: Fact = UNKNOWN
    """What stands in the place of an item that was never set: dead if all are."""

    @staticmethod
    def of(fact: Fact) -> ListContents | None:
        if not (parts := _parts(fact, "list")):
            return None
        item, length, element_shape, unset, *first_items = parts
        size = length.elements[0] if length.elements else None
        return ListContents(
            item, size if isinstance(size, Size) else None, tuple(first_items), element_shape, unset
        )

    @staticmethod
    def listing(items: Sequence[Fact]) -> ListContents:
        return ListContents(reduce(join, items, DEAD), len(items), tuple(items))

    @property
    def has_gaps(self) -> bool:
        return not self.unset.dead

    @property
    def is_listed(self) -> bool:
        """Whether each of its items is known by itself."""
        return self.length == len(self.first_items)

    def fact(self) -> Fact:
        length, listed = Fact("int64", (), (self.length,)), self.first_items[:MAX_LISTED_ITEMS]
        return container("list", self.item, length, self.element_shape, self.unset, *listed)


class OptionalContents(NamedTuple):
    value: Fact = UNKNOWN
    """Dead if there is none."""
    is_present: Element = None

    @staticmethod
    def of(fact: Fact) -> OptionalContents | None:
        parts = _parts(fact, "optional")
        return OptionalContents(parts[0], (parts[1].elements or (None,))[0]) if parts else None

    def fact(self) -> Fact:
        return container("optional", self.value, Fact("bool", (), (self.is_present,)))


def container(kind: str, *parts: Fact) -> Fact:
    return Fact("variant", (), None, Contents(kind, parts))


def declared_fact(declared: TensorType) -> Fact:
    """A declared type with its named axes left unknown."""
    axes = [axis if isinstance(axis, int) else None for axis in declared.shape or ()]
    contents = None
    if declared.element and declared.container in ("sequence", "optional"):
        layout = ListContents if declared.container == "sequence" else OptionalContents
        contents = layout(declared_fact(declared.element)).fact().contents
    return Fact(declared.dtype, None if declared.shape is None else axes, None, contents)


def _parts(fact: Fact, kind: str) -> tuple[Fact, ...]:
    return fact.contents.parts if fact.contents and fact.contents.kind == kind else ()
