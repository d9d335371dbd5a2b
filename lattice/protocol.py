"""What the solvers ask of a lattice. Values are plain objects; the lattice is what compares them."""

from typing import Protocol, TypeVar

T = TypeVar("T")


class Lattice(Protocol[T]):
    """A join-semilattice with a least element.

    It may add `height`, `widen`, `narrow`, `top` and `meet`; the solvers use them when they are there.
    """

    def bottom(self) -> T:
        """The fact of a point that nothing has reached."""

    def join(self, a: T, b: T, /) -> T:
        """The least fact that covers both."""

    def leq(self, a: T, b: T, /) -> bool:
        """Whether `b` covers `a`."""
