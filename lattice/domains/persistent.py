"""Immutable maps that share their structure with those that they were made from, and their lattice."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import count
from typing import TypeAlias, TypeVar, overload

from rpds import HashTrieMap

from lattice.domains.combinators import _Maps
from lattice.domains.parts import Of, Part, Parts_co, Unlimited
from lattice.protocol import Lattice

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
D = TypeVar("D")
L = TypeVar("L")

_History: TypeAlias = "tuple[int, K, _History[K]] | None"
"""The time and the key of the last edit, and the history before it."""
_clock = count()


class PersistentMap(Mapping[K, T]):
    """A mapping in the order of insertion, whose `set` and `delete` take logarithmic time and space."""

    __slots__ = ("_entries", "_history")

    def __init__(self, items: Mapping[K, T] | Iterable[tuple[K, T]] = ()) -> None:
        # The trie's order is that of the hashes, so each value has the time at which its key was added.
        self._entries = HashTrieMap({key: (next(_clock), value) for key, value in dict(items).items()})
        self._history: _History[K] = None

    def set(self, key: K, value: T) -> PersistentMap[K, T]:
        """A map like this one in which `key` has this value."""
        old = self._entries.get(key)
        if old and old[1] is value:
            return self
        return self._edited(self._entries.insert(key, (old[0] if old else next(_clock), value)), (key,))

    def delete(self, key: K) -> PersistentMap[K, T]:
        """A map like this one without `key`, which it must have."""
        return self._edited(self._entries.remove(key), (key,))

    def _edited(self, entries: HashTrieMap[K, tuple[int, T]], keys: Iterable[K]) -> PersistentMap[K, T]:
        """The map of these entries, which differ from this one's at most in `keys`."""
        edited: PersistentMap[K, T] = object.__new__(PersistentMap)
        edited._entries, edited._history = entries, self._history
        for key in keys:
            edited._history = next(_clock), key, edited._history
        return edited

    def _differences(self, other: PersistentMap[K, T], missing: T) -> Iterator[tuple[int, K, T, T]]:
        """Each entry of this map that the other lacks or maps otherwise, with its time and both values."""
        ours, theirs = self._entries.get, other._entries.get
        for key in self._edited_since(other):
            if (entry := ours(key)) and not ((found := theirs(key)) and found[1] is entry[1]):
                yield entry[0], key, entry[1], found[1] if found else missing

    def _edited_since(self, other: PersistentMap[K, T]) -> Iterable[K]:
        """The keys edited in either since they had one history, or all its own if that was long ago."""
        ours, theirs, edited = self._history, other._history, set[K]()
        for _ in range(len(self._entries) // 2):
            if not ours or not theirs:
                break
            if ours is theirs:
                return edited
            if ours[0] < theirs[0]:
                ours, theirs = theirs, ours
            _, key, ours = ours
            edited.add(key)
        return self._entries.keys()

    @overload
    def get(self, key: K, /) -> T | None: ...

    @overload
    def get(self, key: K, /, default: D) -> T | D: ...

    def get(self, key: K, /, default: object = None) -> object:
        entry = self._entries.get(key)
        return entry[1] if entry else default

    def __getitem__(self, key: K) -> T:
        return self._entries[key][1]

    def __iter__(self) -> Iterator[K]:
        keys = {time: key for key, (time, _) in self._entries.items()}
        return map(keys.__getitem__, sorted(keys))

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[object, ...]:
        return PersistentMap, (dict(self),)

    def __repr__(self) -> str:
        return f"PersistentMap({dict(self)})"


class PersistentMapLattice(_Maps[K, T, PersistentMap[K, T], Parts_co]):
    """`MapLattice` for many keys. Comparing or joining two facts visits only the keys edited between them."""

    @overload
    def __init__(
        self: PersistentMapLattice[K, T, Of[L, Unlimited]], values: Part[T, L], keys: None = None
    ) -> None: ...

    @overload
    def __init__(
        self: PersistentMapLattice[K, T, Of[L]], values: Part[T, L], keys: Iterable[K] | None
    ) -> None: ...

    @overload
    def __init__(self, values: Lattice[T], keys: Iterable[K] | None = None) -> None: ...

    def __init__(self, values: Lattice[T], keys: Iterable[K] | None = None) -> None:
        self._derive_members(values, keys)
        self._risen: tuple[K, ...] = ()
        """The key at which `leq` last failed. It is tried first, as it does so all through a loop's body."""

    def get(self, facts: PersistentMap[K, T], key: K) -> T:
        """The fact of `key`, which is bottom if it has none."""
        return facts.get(key, self._missing)

    def set(self, facts: PersistentMap[K, T], key: K, fact: T) -> PersistentMap[K, T]:
        """A map like `facts` in which `key` has this fact."""
        if not self.values.leq(fact, self._missing):
            return facts.set(key, fact)
        return facts.delete(key) if key in facts else facts

    def bottom(self) -> PersistentMap[K, T]:
        return PersistentMap()

    def leq(self, a: PersistentMap[K, T], b: PersistentMap[K, T], /) -> bool:
        if a is b:
            return True
        if any(not self.values.leq(self.get(a, key), self.get(b, key)) for key in self._risen):
            return False
        for _, key, ours, theirs in a._differences(b, self._missing):
            if not self.values.leq(ours, theirs):
                self._risen = (key,)
                return False
        return True

    def join(self, a: PersistentMap[K, T], b: PersistentMap[K, T], /) -> PersistentMap[K, T]:
        return self._merge_up(self.values.join, a, b) if a else b

    def _filled(self, keys: Iterable[K], fact: Callable[[], T]) -> PersistentMap[K, T]:
        return PersistentMap(dict.fromkeys(keys, fact()))

    def _merge_up(
        self, op: Callable[[T, T], T], a: PersistentMap[K, T], b: PersistentMap[K, T]
    ) -> PersistentMap[K, T]:
        merged = a
        for _, key, new, old in sorted(b._differences(a, self._missing)):
            fact = op(old, new)
            merged = merged.set(key, new if fact is not old and self.values.leq(fact, new) else fact)
        if merged is a:
            return a
        # It continues the history of `b`, which in a join of many facts is the nearer to the next.
        keys = [key for _, key, _, _ in merged._differences(b, self._missing)]
        return b._edited(merged._entries, keys)

    def _merge_down(
        self, op: Callable[[T, T], T], a: PersistentMap[K, T], b: PersistentMap[K, T]
    ) -> PersistentMap[K, T]:
        merged = a
        for _, key, old, new in a._differences(b, self._missing):
            merged = self.set(merged, key, op(old, new))
        return merged
