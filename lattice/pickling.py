"""Lets a solution be pickled even if the user's functions that made it cannot be."""

import pickle
from contextvars import ContextVar
from copy import deepcopy
from functools import cached_property
from typing import NoReturn, TypeVar, cast

T = TypeVar("T")

_ON_TRIAL = ContextVar("on trial", default=False)


def optional_part(value: T, name: str) -> T:
    """For `__getstate__`. It is unpickled as `value` or, if pickle refuses that, as a stand-in that raises.

    `deepcopy` always gives the value. `copy.copy` does not unwrap it, so a public class needs a `__copy__`.
    """
    return cast(T, _Optional(value, name))


def without_caches(owner: object) -> dict[str, object]:
    """The attributes of an object, but for the values of its cached properties."""
    cls = type(owner)
    return {k: v for k, v in vars(owner).items() if not isinstance(getattr(cls, k, None), cached_property)}


class _Optional:
    def __init__(self, value: object, name: str) -> None:
        self._value = value
        self._name = name

    def __deepcopy__(self, memo: dict[int, object]) -> object:
        return deepcopy(self._value, memo)

    def __reduce__(self) -> tuple[object, ...]:
        # A transfer may be a method of an object that holds the solution, so a trial starts no other.
        if _ON_TRIAL.get():
            return _LeftBehind, (self._name, "")
        token = _ON_TRIAL.set(True)
        try:
            pickle.dumps(self._value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return _LeftBehind, (self._name, str(error))
        finally:
            _ON_TRIAL.reset(token)
        return _itself, (self._value,)


def _itself(value: T) -> T:
    return value


class _LeftBehind:
    def __init__(self, name: str, cause: str) -> None:
        self._message = (
            f"this needs {name}, which could not be pickled with the result ({cause}): "
            "use functions and classes from the top level of a module, or solve again"
        )

    def __call__(self, *arguments: object) -> NoReturn:
        raise RuntimeError(self._message)

    __iter__ = __getitem__ = __call__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):  # pickle and copy look for their hooks
            raise AttributeError(name)
        raise RuntimeError(self._message)
