"""Lattices made of lattices. Each has `height`, `top`, `meet`, `widen` and `narrow` when its parts allow."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from typing import Final, Generic, Literal, TypeVar, cast, overload

from frozendict import frozendict

from lattice.protocol import (
    BoundedLattice,
    Lattice,
    height_of,
    operator_of,
    require_callable,
    require_lattice,
    top_of,
)

T = TypeVar("T")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
K = TypeVar("K", bound=Hashable)
P = TypeVar("P", bound=tuple[object, ...])


class _Composed(Generic[T]):
    """The optional members. One that the parts do not support is absent, as in a user's own lattice."""

    height: int | None = None
    top: Callable[[], T]
    meet: Callable[[T, T], T]
    widen: Callable[[T, T], T]
    narrow: Callable[[T, T], T]


def _narrowing(part: Lattice[T]) -> Callable[[T, T], T]:
    """The part's `narrow`. Without one, take the new fact, or keep the old if the part widens."""
    stays = operator_of(part, "widen") is not None
    return operator_of(part, "narrow") or (lambda old, new: old if stays else new)


class Product(_Composed[P]):
    """Tuples, ordered part by part. For more than four parts, nest products."""

    @overload
    def __init__(self: "Product[tuple[A, B]]", a: Lattice[A], b: Lattice[B], /) -> None: ...

    @overload
    def __init__(self: "Product[tuple[A, B, C]]", a: Lattice[A], b: Lattice[B], c: Lattice[C], /) -> None: ...

    @overload
    def __init__(
        self: "Product[tuple[A, B, C, D]]", a: Lattice[A], b: Lattice[B], c: Lattice[C], d: Lattice[D], /
    ) -> None: ...

    def __init__(self, *lattices: object) -> None:
        for lattice in lattices:
            require_lattice(lattice)
        self._parts = parts = cast(Sequence[Lattice[object]], lattices)
        self._join = self._componentwise([part.join for part in parts])
        if len(heights := [h for h in map(height_of, parts) if h is not None]) == len(parts):
            self.height = sum(heights)
        if len(tops := [top for top in map(top_of, parts) if top]) == len(parts):
            self.top = lambda: cast(P, tuple([top() for top in tops]))
        if len(meets := [meet for part in parts if (meet := operator_of(part, "meet"))]) == len(parts):
            self.meet = self._componentwise(meets)
        if any(operator_of(part, "widen") for part in parts):
            self.widen = self._componentwise([operator_of(part, "widen") or part.join for part in parts])
            self.narrow = self._componentwise([_narrowing(part) for part in parts])

    def _componentwise(self, operators: Sequence[Callable[[object, object], object]]) -> Callable[[P, P], P]:
        def combine(a: P, b: P) -> P:
            return cast(P, tuple([op(x, y) for op, x, y in zip(operators, a, b, strict=True)]))

        return combine

    def bottom(self) -> P:
        return cast(P, tuple([part.bottom() for part in self._parts]))

    def leq(self, a: P, b: P, /) -> bool:
        return all(part.leq(x, y) for part, x, y in zip(self._parts, a, b, strict=True))

    def join(self, a: P, b: P, /) -> P:
        return self._join(a, b)


class ReducedProduct(_Composed[tuple[A, B]]):
    """Pairs whose parts sharpen each other (Cousot and Cousot 1979): an even number in [1, 3] is in [2, 2].

    `reduce(a, b)` must be monotone, idempotent, and give a pair that is no higher and means the same.
    A widened pair is not reduced, since that could undo the widening for ever.
    """

    def __init__(self, a: Lattice[A], b: Lattice[B], reduce: Callable[[A, B], tuple[A, B]], /) -> None:
        require_callable("reduce", reduce)
        self.reduce = reduce
        self._pairs = pairs = Product(a, b)
        self.height = pairs.height
        if top := top_of(pairs):
            self.top = top
        if meet := operator_of(pairs, "meet"):
            self.meet = lambda x, y: reduce(*meet(x, y))
        if widen := operator_of(pairs, "widen"):
            self.widen = widen
            self.narrow = lambda old, new: pairs.narrow(reduce(*old), reduce(*new))

    def bottom(self) -> tuple[A, B]:
        return self._pairs.bottom()

    def leq(self, a: tuple[A, B], b: tuple[A, B], /) -> bool:
        return self._pairs.leq(self.reduce(*a), b)

    def join(self, a: tuple[A, B], b: tuple[A, B], /) -> tuple[A, B]:
        return self.reduce(*self._pairs.join(self.reduce(*a), self.reduce(*b)))


class MapLattice(_Composed[frozendict[K, T]]):
    """A `frozendict` of facts, ordered key by key. A missing key is at bottom.

    Given all the `keys`, it has a `height` and a `top` if `values` has.
    """

    def __init__(self, values: Lattice[T], keys: Iterable[K] | None = None) -> None:
        require_lattice(values)
        self.values = values
        self._missing = values.bottom()
        if keys is not None:
            every_key = dict.fromkeys(keys)
            if (height := height_of(values)) is not None:
                self.height = height * len(every_key)
            if top := top_of(values):
                self.top = lambda: frozendict(dict.fromkeys(every_key, top()))
        if meet := operator_of(values, "meet"):
            self.meet = lambda a, b: self._merge_down(meet, a, b)
        if widen := operator_of(values, "widen"):
            narrow = _narrowing(values)
            self.widen = lambda old, new: self._merge_up(widen, old, new)
            self.narrow = lambda old, new: self._merge_down(narrow, old, new)

    def get(self, facts: frozendict[K, T], key: K) -> T:
        """The fact of `key`, which is bottom if it has none."""
        return facts.get(key, self._missing)

    def set(self, facts: frozendict[K, T], key: K, fact: T) -> frozendict[K, T]:
        """A map like `facts` in which `key` has this fact."""
        if not self.values.leq(fact, self._missing):
            return facts.set(key, fact)
        return facts.delete(key) if key in facts else facts

    def bottom(self) -> frozendict[K, T]:
        return frozendict()

    def leq(self, a: frozendict[K, T], b: frozendict[K, T], /) -> bool:
        if a is not b:
            leq, get, missing = self.values.leq, b.get, self._missing
            for key, fact in a.items():
                if fact is not (other := get(key, missing)) and not leq(fact, other):
                    return False
        return True

    def join(self, a: frozendict[K, T], b: frozendict[K, T], /) -> frozendict[K, T]:
        return self._merge_up(self.values.join, a, b) if a else b

    def _merge_up(
        self, op: Callable[[T, T], T], a: frozendict[K, T], b: frozendict[K, T]
    ) -> frozendict[K, T]:
        changes = {}
        for key, fact in b.items():
            if fact is not (old := a.get(key, self._missing)) and (new := op(old, fact)) is not old:
                changes[key] = new
        return frozendict({**a, **changes}) if changes else a

    def _merge_down(
        self, op: Callable[[T, T], T], a: frozendict[K, T], b: frozendict[K, T]
    ) -> frozendict[K, T]:
        lowered = ((key, op(fact, self.get(b, key))) for key, fact in a.items())
        return frozendict({key: fact for key, fact in lowered if not self.values.leq(fact, self._missing)})


class Unreachable(Enum):
    """The type of `UNREACHABLE`, the bottom that `Lift` adds."""

    UNREACHABLE = "no path leads here"

    def __repr__(self) -> str:
        return self.name


UNREACHABLE: Final = Unreachable.UNREACHABLE


class Lift(_Composed[T | Unreachable]):
    """`inner` with `UNREACHABLE` below it, to tell "no path leads here" from "nothing is known yet"."""

    def __init__(self, inner: Lattice[T]) -> None:
        require_lattice(inner)
        if inner.bottom() is UNREACHABLE:
            raise ValueError("this lattice is lifted already")
        self.inner = inner
        if (height := height_of(inner)) is not None:
            self.height = height + 1
        if top := top_of(inner):
            self.top = top
        if meet := operator_of(inner, "meet"):
            self.meet = lambda a, b: self._combine(meet, a, b, "lower")
        if widen := operator_of(inner, "widen"):
            narrow = _narrowing(inner)
            self.widen = lambda old, new: self._combine(widen, old, new, "higher")
            self.narrow = lambda old, new: self._combine(narrow, old, new, "lower")

    def transfer(
        self, function: Callable[[A, T], T | Unreachable]
    ) -> Callable[[A, T | Unreachable], T | Unreachable]:
        """A transfer that calls `function` only where a path leads."""
        require_callable("a transfer", function)
        return lambda node, fact: fact if isinstance(fact, Unreachable) else function(node, fact)

    def edge_transfer(
        self, function: Callable[[A, A, T], T | Unreachable]
    ) -> Callable[[A, A, T | Unreachable], T | Unreachable]:
        """The same for an edge. `function` returns `UNREACHABLE` for one that cannot be taken."""
        require_callable("an edge transfer", function)
        return lambda source, target, fact: (
            fact if isinstance(fact, Unreachable) else function(source, target, fact)
        )

    def bottom(self) -> T | Unreachable:
        return UNREACHABLE

    def leq(self, a: T | Unreachable, b: T | Unreachable, /) -> bool:
        return a is UNREACHABLE or (b is not UNREACHABLE and self.inner.leq(a, b))

    def join(self, a: T | Unreachable, b: T | Unreachable, /) -> T | Unreachable:
        return self._combine(self.inner.join, a, b, "higher")

    def _combine(
        self,
        op: Callable[[T, T], T],
        a: T | Unreachable,
        b: T | Unreachable,
        keep: Literal["higher", "lower"],
    ) -> T | Unreachable:
        if a is not UNREACHABLE and b is not UNREACHABLE:
            return op(a, b)
        return UNREACHABLE if keep == "lower" else b if a is UNREACHABLE else a


class Dual(Generic[T]):
    """`inner` upside down, which turns a may analysis into a must analysis. It has no widening."""

    def __init__(self, inner: BoundedLattice[T]) -> None:
        require_lattice(inner)
        if not (top_of(inner) and operator_of(inner, "meet")):
            raise TypeError(f"Dual needs `top` and `meet`, and this {type(inner).__name__} lacks one")
        self.inner = inner
        self.height = height_of(inner)

    def bottom(self) -> T:
        return self.inner.top()

    def top(self) -> T:
        return self.inner.bottom()

    def leq(self, a: T, b: T, /) -> bool:
        return self.inner.leq(b, a)

    def join(self, a: T, b: T, /) -> T:
        return self.inner.meet(a, b)

    def meet(self, a: T, b: T, /) -> T:
        return self.inner.join(a, b)
