"""The members that a lattice has only if its parts allow, for mypy and at run time.

The last type argument of such a lattice is a tuple with the class of each part, and a member's `self` says
what it asks of them. An annotation such as `MaySet[str]` leaves that argument out, and allows every member.
So does each constructor's last overload, which takes a part that is declared as a protocol or a union.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVarTuple

from typing_extensions import TypeVar

from lattice.protocol import Lattice

# mypy does not count an Any from an alias as making a choice among overloads ambiguous.
_Unstated: TypeAlias = Any

T = TypeVar("T")
L = TypeVar("L")
Ls = TypeVarTuple("Ls")
Parts_co = TypeVar("Parts_co", covariant=True, default=_Unstated)

Of: TypeAlias = tuple[*Ls] | _Unstated
"""The parts that a constructor was given. The union lets the same variable hold other parts later."""


class Part(Lattice[T], Protocol[T, L]):
    """Any lattice. From a parameter of this type, mypy infers both the type of its facts and its class."""

    __class__: type[L]  # type: ignore[assignment]


class _Top(Protocol):
    @property
    def top(self) -> Callable[[], object] | None: ...


class _Meet(Protocol):
    @property
    def meet(self) -> Callable[..., object] | None: ...


class _Widen(Protocol):
    @property
    def widen(self) -> Callable[..., object] | None: ...


Unlimited: TypeAlias = _Meet
"""In place of a universe or of keys that were left out: a part that has no top."""

_OneWidens: TypeAlias = (
    tuple[_Widen, *tuple[object, ...]]
    | tuple[object, _Widen, *tuple[object, ...]]
    | tuple[object, object, _Widen, *tuple[object, ...]]
    | tuple[object, object, object, _Widen]
)


class _Absent:
    """Says why a lattice has not set this member. A `__getattr__` would slow the look-up of all others."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, lattice: "_MayHaveTop[object] | None", cls: type) -> object:
        name = self._name
        if hasattr(later := super(self._owner, cls if lattice is None else lattice), name):  # from a mixin
            return getattr(later, name)
        reason = f": {lattice._absent[name]}" if lattice is not None and name in lattice._absent else ""
        raise AttributeError(f"{cls.__name__!r} object has no attribute {name!r}{reason}")


class _MayHaveTop(Generic[T, Parts_co]):
    """A member that the parts do not support is absent, as in a user's own lattice."""

    _absent: Mapping[str, str] = {}
    """For each such member, the reason."""

    if TYPE_CHECKING:

        @property
        def top(self: "_MayHaveTop[T, tuple[_Top, ...]]") -> Callable[[], T]: ...
        @top.setter
        def top(self, top: Callable[[], T]) -> None: ...

    else:
        top = _Absent()


class _Composed(_MayHaveTop[T, Parts_co]):
    height: int | None = None

    if TYPE_CHECKING:

        @property
        def meet(self: "_Composed[T, tuple[_Meet, ...]]") -> Callable[[T, T], T]: ...
        @meet.setter
        def meet(self, meet: Callable[[T, T], T]) -> None: ...

        @property
        def widen(self: "_Composed[T, _OneWidens]") -> Callable[[T, T], T]: ...
        @widen.setter
        def widen(self, widen: Callable[[T, T], T]) -> None: ...

        @property
        def narrow(self: "_Composed[T, _OneWidens]") -> Callable[[T, T], T]: ...
        @narrow.setter
        def narrow(self, narrow: Callable[[T, T], T]) -> None: ...

    else:
        meet, widen, narrow = _Absent(), _Absent(), _Absent()


def lack(lattice: object, member: str) -> str | None:
    """Says that a lattice lacks a member and, if it knows, why. None if it has the member."""
    if getattr(lattice, member, None):
        return None
    reason = lattice._absent.get(member) if isinstance(lattice, _MayHaveTop) else None
    return f"{type(lattice).__name__} has no `{member}`" + (f", since {reason}" if reason else "")


def absent_members(parts: Sequence[object]) -> dict[str, str]:
    """The members that these parts do not support, each with the reason."""
    absent = {name: f"its {why}" for name in ("top", "meet") for part in parts if (why := lack(part, name))}
    if all(lack(part, "widen") for part in parts):
        absent |= dict.fromkeys(("widen", "narrow"), "none of its parts has `widen`")
    return absent
