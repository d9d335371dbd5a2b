"""Lattices made of lattices. Each has `height`, `top`, `meet`, `widen` and `narrow` when its parts allow."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from functools import partial
from typing import Final, Generic, Literal, TypeVar, cast, overload

from frozendict import frozendict

from lattice.domains.parts import Of, Part, Parts_co, Unlimited, _Composed, absent_members, lack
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
M = TypeVar("M")
P = TypeVar("P", bound=tuple[object, ...])
LA = TypeVar("LA")
LB = TypeVar("LB")
LC = TypeVar("LC")
LD = TypeVar("LD")

# Members are partial applications and not closures, so that a lattice can be pickled.


def _narrowing(part: Lattice[T]) -> Callable[[T, T], T]:
    """The part's `narrow`. Without one, take the new fact, or keep the old if the part widens."""
    return operator_of(part, "narrow") or partial(_old_or_new, operator_of(part, "widen") is not None)


def _old_or_new(stays: bool, old: T, new: T) -> T:
    return old if stays else new


class Product(_Composed[P, Parts_co]):
    """Tuples, ordered part by part. For more than four parts, nest products."""

    @overload
    def __init__(self: "Product[tuple[A, B], Of[LA, LB]]", a: Part[A, LA], b: Part[B, LB], /) -> None: ...

    @overload
    def __init__(
        self: "Product[tuple[A, B, C], Of[LA, LB, LC]]", a: Part[A, LA], b: Part[B, LB], c: Part[C, LC], /
    ) -> None: ...

    @overload
    def __init__(
        self: "Product[tuple[A, B, C, D], Of[LA, LB, LC, LD]]",
        a: Part[A, LA],
        b: Part[B, LB],
        c: Part[C, LC],
        d: Part[D, LD],
        /,
    ) -> None: ...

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
        self._absent = absent_members(parts)
        self._joins = [part.join for part in parts]
        if len(heights := [h for h in map(height_of, parts) if h is not None]) == len(parts):
            self.height = sum(heights)
        if len(tops := [top for top in map(top_of, parts) if top]) == len(parts):
            self.top = partial(self._each_of, tops)
        if len(meets := [meet for part in parts if (meet := operator_of(part, "meet"))]) == len(parts):
            self.meet = partial(self._componentwise, meets)
        if any(operator_of(part, "widen") for part in parts):
            widens = [operator_of(part, "widen") or part.join for part in parts]
            self.widen = partial(self._componentwise, widens)
            self.narrow = partial(self._componentwise, [_narrowing(part) for part in parts])

    def _each_of(self, facts: Sequence[Callable[[], object]]) -> P:
        return cast(P, tuple([fact() for fact in facts]))

    def _componentwise(self, operators: Sequence[Callable[[object, object], object]], a: P, b: P) -> P:
        return cast(P, tuple([op(x, y) for op, x, y in zip(operators, a, b, strict=True)]))

    def bottom(self) -> P:
        return cast(P, tuple([part.bottom() for part in self._parts]))

    def leq(self, a: P, b: P, /) -> bool:
        return all(part.leq(x, y) for part, x, y in zip(self._parts, a, b, strict=True))

    def join(self, a: P, b: P, /) -> P:
        return self._componentwise(self._joins, a, b)


class ReducedProduct(_Composed[tuple[A, B], Parts_co]):
    """Pairs whose parts sharpen each other (Cousot and Cousot 1979): an even number in [1, 3] is in [2, 2].

    `reduce(a, b)` must be monotone, idempotent, and give a pair that is no higher and means the same.
    A widened pair is not reduced, since that could undo the widening for ever.
    """

    @overload
    def __init__(
        self: "ReducedProduct[A, B, Of[LA, LB]]",
        a: Part[A, LA],
        b: Part[B, LB],
        reduce: Callable[[A, B], tuple[A, B]],
        /,
    ) -> None: ...

    @overload
    def __init__(self, a: Lattice[A], b: Lattice[B], reduce: Callable[[A, B], tuple[A, B]], /) -> None: ...

    def __init__(self, a: Lattice[A], b: Lattice[B], reduce: Callable[[A, B], tuple[A, B]], /) -> None:
        require_callable("reduce", reduce)
        self.reduce = reduce
        self._pairs = pairs = Product(a, b)
        self.height, self._absent = pairs.height, pairs._absent
        if top := top_of(pairs):
            self.top = top
        if operator_of(pairs, "meet"):
            self.meet = self._meet
        if widen := operator_of(pairs, "widen"):
            self.widen = widen
            self.narrow = self._narrow

    def _meet(self, a: tuple[A, B], b: tuple[A, B]) -> tuple[A, B]:
        return self.reduce(*self._pairs.meet(a, b))

    def _narrow(self, old: tuple[A, B], new: tuple[A, B]) -> tuple[A, B]:
        return self._pairs.narrow(self.reduce(*old), self.reduce(*new))

    def bottom(self) -> tuple[A, B]:
        return self._pairs.bottom()

    def leq(self, a: tuple[A, B], b: tuple[A, B], /) -> bool:
        return self._pairs.leq(self.reduce(*a), b)

    def join(self, a: tuple[A, B], b: tuple[A, B], /) -> tuple[A, B]:
        return self.reduce(*self._pairs.join(self.reduce(*a), self.reduce(*b)))


class _Maps(_Composed[M, Parts_co], Generic[K, T, M, Parts_co]):
    """What the lattices of maps share: the members that follow from those of `values`."""

    values: Lattice[T]

    def _derive_members(self, values: Lattice[T], keys: Iterable[K] | None) -> None:
        require_lattice(values)
        self.values = values
        self._missing = values.bottom()
        self._absent = absent_members([values])
        if keys is None:
            self._absent["top"] = "it was given no `keys`"
        else:
            every_key = dict.fromkeys(keys)
            if (height := height_of(values)) is not None:
                self.height = height * len(every_key)
            if top := top_of(values):
                self.top = partial(self._filled, every_key, top)
        if meet := operator_of(values, "meet"):
            self.meet = partial(self._merge_down, meet)
        if widen := operator_of(values, "widen"):
            self.widen = partial(self._merge_up, widen)
            self.narrow = partial(self._merge_down, _narrowing(values))

    def _filled(self, keys: Iterable[K], fact: Callable[[], T]) -> M:
        raise NotImplementedError

    def _merge_up(self, op: Callable[[T, T], T], a: M, b: M) -> M:
        raise NotImplementedError

    def _merge_down(self, op: Callable[[T, T], T], a: M, b: M) -> M:
        raise NotImplementedError


class MapLattice(_Maps[K, T, frozendict[K, T], Parts_co]):
    """A `frozendict` of facts, ordered key by key. A missing key is at bottom.

    Given all the `keys`, it has a `height` and a `top` if `values` has.
    """

    @overload
    def __init__(
        self: "MapLattice[K, T, Of[LA, Unlimited]]", values: Part[T, LA], keys: None = None
    ) -> None: ...

    @overload
    def __init__(self: "MapLattice[K, T, Of[LA]]", values: Part[T, LA], keys: Iterable[K] | None) -> None: ...

    @overload
    def __init__(self, values: Lattice[T], keys: Iterable[K] | None = None) -> None: ...

    def __init__(self, values: Lattice[T], keys: Iterable[K] | None = None) -> None:
        self._derive_members(values, keys)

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

    def _filled(self, keys: Iterable[K], fact: Callable[[], T]) -> frozendict[K, T]:
        return frozendict(dict.fromkeys(keys, fact()))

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


class Lift(_Composed[T | Unreachable, Parts_co]):
    """`inner` with `UNREACHABLE` below it, to tell "no path leads here" from "nothing is known yet"."""

    @overload
    def __init__(self: "Lift[T, Of[LA]]", inner: Part[T, LA]) -> None: ...

    @overload
    def __init__(self, inner: Lattice[T]) -> None: ...

    def __init__(self, inner: Lattice[T]) -> None:
        require_lattice(inner)
        if inner.bottom() is UNREACHABLE:
            raise ValueError("this lattice is lifted already")
        self.inner = inner
        self._absent = absent_members([inner])
        if (height := height_of(inner)) is not None:
            self.height = height + 1
        if top := top_of(inner):
            self.top = top
        if meet := operator_of(inner, "meet"):
            self.meet = partial(self._combine, meet, keep="lower")
        if widen := operator_of(inner, "widen"):
            self.widen = partial(self._combine, widen, keep="higher")
            self.narrow = partial(self._combine, _narrowing(inner), keep="lower")

    def transfer(
        self, function: Callable[[A, T], T | Unreachable]
    ) -> Callable[[A, T | Unreachable], T | Unreachable]:
        """A transfer that calls `function` only where a path leads."""
        require_callable("a transfer", function)
        return partial(_at_node, function)

    def edge_transfer(
        self, function: Callable[[A, A, T], T | Unreachable]
    ) -> Callable[[A, A, T | Unreachable], T | Unreachable]:
        """The same for an edge. `function` returns `UNREACHABLE` for one that cannot be taken."""
        require_callable("an edge transfer", function)
        return partial(_on_edge, function)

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


def _at_node(function: Callable[[A, T], B], node: A, fact: T | Unreachable) -> B | Unreachable:
    return fact if isinstance(fact, Unreachable) else function(node, fact)


def _on_edge(
    function: Callable[[A, A, T], B], source: A, target: A, fact: T | Unreachable
) -> B | Unreachable:
    return fact if isinstance(fact, Unreachable) else function(source, target, fact)


class Dual(Generic[T]):
    """`inner` upside down, which turns a may analysis into a must analysis. It has no widening."""

    def __init__(self, inner: BoundedLattice[T]) -> None:
        require_lattice(inner)
        if lacking := lack(inner, "top") or lack(inner, "meet"):
            raise TypeError(f"Dual needs `top` and `meet`, and this {lacking}")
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
