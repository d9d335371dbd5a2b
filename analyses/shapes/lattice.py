"""The shape lattice: dead < failed < shapes of known rank < unknown rank. Its join is OutputAsUnion."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from analyses.shapes.algebra import Size
from analyses.shapes.call import complete
from analyses.shapes.facts import DEAD, ELSEWHERE, MAX_ELEMENTS, UNKNOWN, Axis, Contents, Element, Fact
from graph.limits import MAX_RANK

Naming: TypeAlias = Callable[[int, Sequence[Size]], Axis]


class ShapeLattice:
    """Facts ordered by how much they leave open. A join keeps what both sides agree on, part by part.

    `height` is that of tensors with up to `rank` axes.
    """

    def __init__(self, rank: int = MAX_RANK) -> None:
        self.height = 2 * _height(rank, MAX_ELEMENTS)  # once among the failed facts, and once above them

    def bottom(self) -> Fact:
        return DEAD

    def top(self) -> Fact:
        return UNKNOWN

    def join(self, a: Fact, b: Fact) -> Fact:
        return join(a, b)

    def leq(self, a: Fact, b: Fact) -> bool:
        return _says_nothing(b) or join(a, b) is b

    def widen(self, old: Fact, new: Fact, name: Callable[[int, Sequence[Size]], Axis] | None = None) -> Fact:
        """The join. With `name`, an axis that varies becomes `name(axis, sizes)`, which covers them."""
        return join(old, new, name)


def height_above(fact: Fact) -> int:
    """How often widening can raise this fact."""
    height = _height(len(fact.shape or ()), len(fact.elements or ()))
    if fact.contents:
        height += 1 + len(fact.contents.sites) + sum(map(height_above, fact.contents.parts))
    return height


def _height(rank: int, elements: int) -> int:
    """Being live, the dtype and the rank; two for an axis (a positive symbol, any); one for an element."""
    return 3 + 2 * rank + elements


def _says_nothing(fact: Fact) -> bool:
    """Sites that a join has kept do not narrow the top: they only tell where a write through it may go."""
    is_open = fact.dtype is None and fact.shape is None and not (fact.dead or fact.failed)
    return is_open and not (fact.contents and fact.contents.kind)


def join(a: Fact, b: Fact, name: Naming | None = None) -> Fact:
    if a is b or b.dead:
        return a
    if a.dead:
        return b
    if a.failed != b.failed:
        return a if b.failed else b
    same_dtype = a.dtype == b.dtype
    elements = None
    if same_dtype and a.shape == b.shape and a.elements is not None and b.elements is not None:
        elements = [x if same_element(x, y) else None for x, y in zip(a.elements, b.elements)]
    contents = join_contents(a.contents, b.contents)
    shape = join_shapes(a.shape, b.shape)
    if name and shape:
        shape = named_axes(shape, contents, (a, b), name)
    return Fact(a.dtype if same_dtype else None, shape, elements, contents, a.failed)


def named_axes(
    shape: tuple[Axis, ...], contents: Contents | None, sources: Sequence[Fact], name: Naming
) -> tuple[Axis, ...]:
    """The shape of a join, with a name for each axis on which its sources differ. A reference's get none."""
    if None not in shape or (contents and contents.kind == "reference"):
        return shape
    axes = list(shape)
    for axis, sizes in enumerate(zip(*[fact.shape or () for fact in sources])):
        if axes[axis] is None:
            axes[axis] = name(axis, complete(sizes) if None in sizes else sizes)
    return tuple(axes)


def join_shapes(a: Sequence[Axis] | None, b: Sequence[Axis] | None) -> tuple[Axis, ...] | None:
    """Equal axes survive, the rest are unknown, and so is the rank if it differs."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple([x if x == y else None for x, y in zip(a, b)])


def join_contents(a: Contents | None, b: Contents | None) -> Contents | None:
    if a == b:
        return a
    if a and b and a.kind == b.kind:
        return Contents(a.kind, tuple(map(join, a.parts, b.parts)), a.sites | b.sites)
    sites = frozenset().union(*(side.sites for side in (a, b) if side))
    return Contents("", (), sites | {ELSEWHERE}) if sites else None


def same_element(a: Element, b: Element) -> bool:
    if isinstance(a, (float, complex)) or isinstance(b, (float, complex)):
        return repr(a) == repr(b)
    return a == b
