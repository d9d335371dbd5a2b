"""What the solvers ask of a lattice and of a graph. Values are plain objects, which the lattice compares."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Literal, Protocol, TypeAlias, TypeVar, get_origin

from lattice.errors import brief

T = TypeVar("T")
N = TypeVar("N", bound=Hashable)

Direction: TypeAlias = Literal["forward", "backward"]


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


class BoundedLattice(Lattice[T], Protocol[T]):
    """A lattice that can be turned upside down."""

    def top(self) -> T:
        """The fact that covers all others."""

    def meet(self, a: T, b: T, /) -> T:
        """The greatest fact that both cover."""


class Graph(Protocol[N]):
    """Nodes, and the neighbours of each. A mapping of lists is one, and so is a `networkx.DiGraph`."""

    def __iter__(self) -> Iterator[N]: ...

    def __getitem__(self, node: N, /) -> Iterable[N]: ...


def require_lattice(lattice: object) -> None:
    """Raise `TypeError` unless this has `bottom`, `join` and `leq`, ready to be called."""
    cls, bottom = get_origin(lattice) or lattice, getattr(lattice, "bottom", None)
    # A class whose methods are all static is a lattice as it stands.
    if isinstance(cls, type) and isinstance(bottom, FunctionType) and bottom.__code__.co_argcount:
        raise TypeError(f"expected a lattice, not the class {cls.__name__}: pass {cls.__name__}(...)")
    if missing := [name for name in ("bottom", "join", "leq") if not callable(getattr(lattice, name, None))]:
        raise TypeError(f"expected a lattice, but {brief(lattice)} has no method {' or '.join(missing)}")


def require_callable(name: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{name} must be callable, not {brief(function)}")


def checked_boundary(boundary: Mapping[N, T] | None) -> Mapping[N, T]:
    if boundary and not isinstance(boundary, Mapping):
        raise TypeError(f"boundary must be a mapping from nodes to facts, not {brief(boundary)}")
    return boundary or {}


def height_of(lattice: Lattice[T]) -> int | None:
    """The number of steps in the longest ascending chain, if the lattice says: by attribute or by method."""
    height: int | Callable[[], int | None] | None = getattr(lattice, "height", None)
    return height() if callable(height) else height


def operator_of(lattice: Lattice[T], name: Literal["widen", "narrow", "meet"]) -> Callable[[T, T], T] | None:
    """One of the optional binary operators. Absent and `None` mean the same."""
    return getattr(lattice, name, None)


def top_of(lattice: Lattice[T]) -> Callable[[], T] | None:
    return getattr(lattice, "top", None)


def equivalent(lattice: Lattice[T], a: T, b: T) -> bool:
    """Equality as the lattice sees it, which `==` need not be."""
    return a is b or (lattice.leq(a, b) and lattice.leq(b, a))


def is_backward(direction: Direction) -> bool:
    if direction not in ("forward", "backward"):
        raise ValueError(f"direction must be 'forward' or 'backward', not {direction!r}")
    return direction == "backward"
