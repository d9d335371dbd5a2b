"""The constructs of mutable state, such as variables, queues and tables.

State is reached through a handle, which is an input of the op, or by a name that an attribute holds.
An op that no dialect lists is taken to update whatever handles it is given.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from analyses.framework.dialect import Construct
from graph import Operator

Naming = Callable[[Operator, str], str | None]
"""From an op and its node's name to the name of its state. Without one, the node's state is its own."""


class Effect(Enum):
    ALLOCATE = auto()
    LOAD = auto()
    STORE = auto()
    UPDATE = auto()


@dataclass(frozen=True)
class Access(Construct):
    """What an op does to the state behind the inputs at `handles`, or to the state that `name` gives."""

    effect: Effect
    handles: Sequence[int] = ()
    name: Naming | None = None
    returns_handle: bool = False
    """Its outputs may be handles to the same state, whatever their dtype."""

    @property
    def writes(self) -> bool:
        return self.effect in (Effect.STORE, Effect.UPDATE)


def allocate(name: str | None = None) -> Construct:
    """Output 0 is a handle to new state. Nodes that agree on the attribute `name` share theirs."""
    return Access(Effect.ALLOCATE, (), _attribute(name))


def load(handle: int | str = 0) -> Construct:
    """Reads state, and changes none. `handle` is an input's place, or an attribute that names the state."""
    return _access(Effect.LOAD, handle)


def store(handle: int | str = 0) -> Construct:
    """Puts the other inputs into the state as they are, as an assignment or an enqueue does."""
    return _access(Effect.STORE, handle)


def update(handle: int = 0) -> Construct:
    """Computes new contents from the old ones and the other inputs, as `+=` does."""
    return _access(Effect.UPDATE, handle)


def _access(effect: Effect, handle: int | str) -> Access:
    return Access(effect, (), _attribute(handle)) if isinstance(handle, str) else Access(effect, (handle,))


def _attribute(name: str | None) -> Naming | None:
    return None if name is None else partial(_attribute_value, name)


def _attribute_value(name: str, operator: Operator, node: str) -> str | None:
    return None if (found := operator.attrs.get(name)) in (None, "") else str(found)
