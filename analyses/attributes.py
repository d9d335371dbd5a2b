"""An op's attributes, each read as the type that a rule expects."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from graph import Attribute, FunctionRef, TensorData, TensorType

T = TypeVar("T")


class BadAttributeError(ValueError):
    """An attribute is missing, or is not what the op takes."""


class Attributes:
    """Each method raises `BadAttributeError` for a wrong type, or a missing attribute with no default."""

    __slots__ = ("_attrs",)

    def __init__(self, attrs: Mapping[str, Attribute]) -> None:
        self._attrs = attrs

    def __contains__(self, name: str) -> bool:
        return self._attrs.get(name) is not None

    def integer(self, name: str, default: int | None = None) -> int:
        return self._one(name, int, default)

    def integers(self, name: str, default: Sequence[int] | None = None) -> tuple[int, ...]:
        return self._many(name, int, default)

    def flag(self, name: str, default: bool | None = None) -> bool:
        return bool(self._one(name, int, default))

    def real(self, name: str, default: float | None = None) -> float:
        return self._one(name, float, default)

    def reals(self, name: str, default: Sequence[float] | None = None) -> tuple[float, ...]:
        return self._many(name, float, default)

    def text(self, name: str, default: str | None = None) -> str:
        """A string, or a dtype's name."""
        return self._one(name, str, default)

    def texts(self, name: str, default: Sequence[str] | None = None) -> tuple[str, ...]:
        return self._many(name, str, default)

    def choice(self, name: str, options: Sequence[str], default: str | None = None) -> str:
        if (text := self.text(name, default)) not in options:
            raise BadAttributeError(f"attribute {name!r} must be one of {', '.join(options)}, found {text!r}")
        return text

    def tensor_type(self, name: str, default: TensorType | None = None) -> TensorType:
        """A shape, or a type."""
        return self._one(name, TensorType, default)

    def tensor_types(self, name: str, default: Sequence[TensorType] | None = None) -> tuple[TensorType, ...]:
        return self._many(name, TensorType, default)

    def tensor(self, name: str) -> TensorData:
        return self._one(name, TensorData, None)

    def function(self, name: str) -> FunctionRef:
        return self._one(name, FunctionRef, None)

    def functions(self, name: str) -> tuple[FunctionRef, ...]:
        return self._many(name, FunctionRef, None)

    def _one(self, name: str, kind: type[T], default: T | None) -> T:
        value = self._attrs.get(name)
        if isinstance(value, kind):
            return value
        if value is None and default is not None:
            return default
        raise _wrong(name, value, kind.__name__)

    def _many(self, name: str, kind: type[T], default: Sequence[T] | None) -> tuple[T, ...]:
        values = self._attrs.get(name)
        if type(values) is tuple:
            checked = tuple([value for value in values if isinstance(value, kind)])
            if len(checked) == len(values):
                return checked
        if values is None and default is not None:
            return tuple(default)
        raise _wrong(name, values, f"a list of {kind.__name__}")


def _wrong(name: str, value: Attribute, expected: str) -> BadAttributeError:
    cause = "is missing" if value is None else f"must be {expected}, found {value!r:.60}"
    return BadAttributeError(f"attribute {name!r} {cause}")
