"""Constants: bottom, below every constant, below top (Kildall 1973)."""

from collections.abc import Callable, Mapping
from enum import Enum
from numbers import Complex
from typing import Final, Generic, TypeVar, overload

C = TypeVar("C")


class Extreme(Enum):
    """The two facts of `Flat` that are not constants."""

    BOTTOM = "no value yet"
    TOP = "any value"

    def __repr__(self) -> str:
        return self.name


BOTTOM: Final = Extreme.BOTTOM
TOP: Final = Extreme.TOP


class Flat(Generic[C]):
    """A fact is `BOTTOM`, `TOP` or the constant itself.

    Constants are the same only if a program cannot tell them apart: `1`, `1.0` and `True` differ, and so do
    `0.0` and `-0.0`, also inside containers. NaN is the same as NaN.
    """

    height = 2

    def bottom(self) -> C | Extreme:
        return BOTTOM

    def top(self) -> C | Extreme:
        return TOP

    def leq(self, a: C | Extreme, b: C | Extreme, /) -> bool:
        return a is BOTTOM or b is TOP or _same(a, b)

    def join(self, a: C | Extreme, b: C | Extreme, /) -> C | Extreme:
        return a if self.leq(b, a) else b if a is BOTTOM else TOP

    def meet(self, a: C | Extreme, b: C | Extreme, /) -> C | Extreme:
        return a if self.leq(a, b) else b if a is TOP else BOTTOM

    @overload
    def apply(self, function: Callable[[C], C], a: C | Extreme, /) -> C | Extreme: ...

    @overload
    def apply(self, function: Callable[[C, C], C], a: C | Extreme, b: C | Extreme, /) -> C | Extreme: ...

    def apply(self, function: Callable[..., C], /, *facts: C | Extreme) -> C | Extreme:
        """`function` of the constants; else `BOTTOM` if any fact is, else `TOP`."""
        constants = [fact for fact in facts if not isinstance(fact, Extreme)]
        if len(constants) == len(facts):
            return function(*constants)
        return BOTTOM if any(fact is BOTTOM for fact in facts) else TOP


def _same(a: object, b: object) -> bool:
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, (int, str)):
        return a == b
    if isinstance(a, (float, Complex)):  # NumPy's float32 is no `float`
        return repr(a) == repr(b)
    if isinstance(a, (tuple, list)) and isinstance(b, (tuple, list)):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, (frozenset, set)) and isinstance(b, (frozenset, set)):
        twins = {element: element for element in b}
        return a == b and all(_same(element, twins[element]) for element in a)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return _same(list(a.items()), list(b.items()))
    return bool(a == b)
