"""The values that attributes take, in any format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, Self, TypeAlias

from frozendict import frozendict

if TYPE_CHECKING:
    from graph.ir import Graph

Scalar: TypeAlias = bool | int | float | complex | bytes


class Symbolic(Protocol):
    """A size over named symbols, such as those of `analyses.shapes`. Its `str` is a Python expression."""

    @property
    def names(self) -> frozenset[str]: ...


class Formula(str):
    """An axis as a program gave it. Unlike a file's name for an axis, it means what it says."""

    size: Symbolic | None = None
    """The object that it was made from, if any."""


class TensorType(NamedTuple):
    """A type as a model declares it. A shape attribute is one with no dtype.

    An axis is a size, the model's name or expression for it, or None. A shape of None has unknown rank.
    """

    dtype: str | None = None
    shape: tuple[int | str | None, ...] | None = None
    container: Literal["sequence", "optional", "map"] | None = None
    element: TensorType | None = None


def without_shape(declared: TensorType) -> TensorType:
    """A container stays a scalar, and its element loses its shape."""
    if declared.container:
        return declared._replace(element=declared.element and without_shape(declared.element))
    return TensorType(declared.dtype)


class TensorData:
    """A constant tensor whose elements stay encoded until they are asked for."""

    __slots__ = ("_decode", "dtype", "shape")

    def __init__(
        self, dtype: str | None, shape: tuple[int, ...], decode: Callable[[], tuple[Scalar, ...] | None]
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self._decode = decode

    def elements(self, limit: int) -> tuple[Scalar, ...] | None:
        """The elements in row-major order. None if there are more than `limit`, or they are not at hand."""
        return self._decode() if prod(self.shape) <= limit else None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        """The elements travel encoded, unless their decoder is a local function, which pickle refuses."""
        is_local = "<" in getattr(self._decode, "__qualname__", "")
        decode = partial(repeated, self._decode()) if is_local else self._decode
        return type(self), (self.dtype, self.shape, decode)

    def __repr__(self) -> str:
        return f"TensorData({self.dtype}, {list(self.shape)})"


def repeated(elements: tuple[Scalar, ...] | None, times: int = 1) -> tuple[Scalar, ...] | None:
    """The decoder, given to `partial`, of elements that are decoded already or are not at hand."""
    return None if elements is None else elements * times


class FunctionRef(NamedTuple):
    """A function of the graph's library, with values for its attribute parameters."""

    name: str
    attrs: Mapping[str, Attribute] = frozendict()


class TypeTree(NamedTuple):
    """A FullTypeDef as plain data. The id has no `TFT_`; `s` is a name, and `i` an integer literal."""

    id: str
    args: tuple[TypeTree, ...] = ()
    s: str | None = None
    i: int | None = None


Attribute: TypeAlias = (
    "bool | int | float | str | TensorType | TensorData | FunctionRef | Graph | tuple[Attribute, ...] | None"
)
"""A dtype is its name. Text that is not UTF-8 keeps its bytes as surrogate escapes."""
