"""One object for each distinct value, so that comparing and hashing are by identity and cost nothing."""

from collections.abc import Hashable
from threading import RLock
from typing import Generic, TypeVar
from weakref import ref

T = TypeVar("T")


class _Entry(ref[T]):
    __slots__ = ("key",)
    key: Hashable


class Interned(Generic[T]):
    """A table that holds its values weakly: it forgets a model's facts once nothing uses them."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry[T]] = {}
        self._lock = RLock()  # reentrant, since the collector may run `_forget` at any allocation
        self._on_death = self._forget  # one bound method serves every entry

    def find(self, key: Hashable) -> T | None:
        entry = self._entries.get(key)
        return entry() if entry else None

    def add(self, key: Hashable, value: T) -> T:
        """Returns `value`, or the one that another thread added first."""
        new = _Entry(value, self._on_death)
        new.key = key
        while (old := self._entries.setdefault(key, new)) is not new:
            if (rival := old()) is not None:
                return rival
            self._forget(old)
        return value

    def _forget(self, entry: _Entry[T]) -> None:
        with self._lock:
            if self._entries.get(entry.key) is entry:
                del self._entries[entry.key]

    def __len__(self) -> int:
        return len(self._entries)
