"""The shape lattice: dead < failed < shapes of known rank < unknown rank. Its join is OutputAsUnion."""

from collections.abc import Sequence

from analyses.shapes.facts import DEAD, ELSEWHERE, UNKNOWN, Axis, Contents, Element, Fact


class ShapeLattice:
    """Facts ordered by how much they leave open. A join keeps what both sides agree on, part by part."""

    def bottom(self) -> Fact:
        return DEAD

    def top(self) -> Fact:
        """Above every fact but a handle, which keeps its sites so that no write through it is lost."""
        return UNKNOWN

    def join(self, a: Fact, b: Fact) -> Fact:
        return join(a, b)

    def leq(self, a: Fact, b: Fact) -> bool:
        return join(a, b) is b


def join(a: Fact, b: Fact) -> Fact:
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
    return Fact(a.dtype if same_dtype else None, join_shapes(a.shape, b.shape), elements, contents, a.failed)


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
