"""One object for each distinct value, so that comparing and hashing are by identity and cost nothing."""

from collections.abc import Hashable
from threading import RLock
from typing import Generic, TypeVar
from weakref import KeyedRef

T = TypeVar("T")


class Interned(Generic[T]):
    """A table that holds its values weakly: it forgets a model's facts once nothing uses them."""

    def __init__(self) -> None:
        self._references: dict[Hashable, KeyedRef[Hashable, T]] = {}
        self._lock = RLock()  # reentrant, since the collector may run `_forget` at any allocation

    def find(self, key: Hashable) -> T | None:
        reference = self._references.get(key)
        return reference() if reference else None

    def add(self, key: Hashable, value: T) -> T:
        """Returns `value`, or the one that another thread added first."""
        new = KeyedRef(value, self._forget, key)
        if self._references.setdefault(key, new) is new:
            return value
        with self._lock:
            while (old := self._references.setdefault(key, new)) is not new:
                if (rival := old()) is not None:
                    return rival
                self._forget(old)
        return value

    def _forget(self, reference: "KeyedRef[Hashable, T]") -> None:
        with self._lock:
            if self._references.get(reference.key) is reference:
                del self._references[reference.key]

    def __len__(self) -> int:
        return len(self._references)
