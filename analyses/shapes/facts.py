"""What is known of a tensor: its dtype, its shape, a small value, and what it holds if it is a handle."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from math import prod
from typing import Final, NamedTuple, TypeAlias

from analyses.interning import Interned
from analyses.shapes.algebra import Expr, Size, evaluate
from analyses.shapes.algebra.terms import Symbol

MAX_ELEMENTS: Final = 128
"""The most elements of an integer or boolean tensor that are tracked."""
MAX_EVALUATED: Final = 17
"""The same for other dtypes, and the limit of aggressive evaluation."""
MAX_NESTING: Final = 6
"""Contents nested deeper are forgotten, so that a loop which keeps wrapping a value ends."""


class ErrorBound(NamedTuple):
    """How far a run's float may be from a `Ratio`: `roundings` relative steps of `magnitude * unit`."""

    dtype: str = "float32"
    rewritable: bool = True
    """An optimiser may regroup its arithmetic, and multiply by a reciprocal in place of a division."""
    is_product: bool = False
    """Regrouping may move a further factor inside it."""
    magnitude: Size = 0
    """The value in units, had every term been positive. 0 also marks a float that needs no further limit."""
    unit: Fraction = Fraction(1)
    roundings: int = 0
    below: bool = False
    """Where the ratio is a whole or a half, the float may be below it."""
    above: bool = False
    observed: float | None = None
    """What every run gives an op that is not regrouped with this one."""


class Ratio(NamedTuple):
    """A float computed from sizes. If `exact`, no step rounds while sizes are small; else it is only close.

    Internal: `error`, `number`, `bounded`.
    """

    numerator: Size
    denominator: Size = 1
    exact: bool = True

    @property
    def error(self) -> ErrorBound:
        return ErrorBound()

    def bounded(self, error: ErrorBound) -> Ratio:
        ratio = _BoundedRatio(*self)
        ratio.bound = error
        return ratio

    @property
    def number(self) -> float | None:
        """The float that every run gives, if there is one."""
        top, bottom, magnitude = self.numerator, self.denominator, self.error.magnitude
        if self.error.observed is not None:
            return self.error.observed
        if self.exact and isinstance(top, int) and isinstance(bottom, int) and isinstance(magnitude, int):
            return top / bottom if magnitude <= 2 ** (53 if self.error.dtype == "float64" else 24) else None
        return None


class _BoundedRatio(Ratio):
    """The bound is no field, so that a ratio unpacks to three. A result shows plain ratios."""

    bound: ErrorBound

    @property
    def error(self) -> ErrorBound:
        return self.bound

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and (*self, self.bound) == (*other, other.error)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = Ratio.__hash__


Shape: TypeAlias = tuple[Size, ...]
Axis: TypeAlias = Size | None
Element: TypeAlias = bool | int | float | complex | bytes | Expr | Ratio | None
"""None is unknown. In a boolean tensor, an expression is 0 or 1."""
Value: TypeAlias = "Element | tuple[Value, ...]"


class Site(NamedTuple):
    """Where mutable state is allocated. `key` is a shared name, or the allocating node's number.

    State that `outlives_run` may have been written in another run, where input symbols had other sizes.
    """

    kind: str
    key: str | int
    declared: tuple[Fact, ...] = ()
    outlives_run: bool = True


ELSEWHERE: Final = Site("", "")
"""Among a handle's sites: it may also refer to state that the graph does not show."""


class Contents(NamedTuple):
    """What is behind a list, optional, dataset or handle.

    `parts` are facts that travel with the value; each kind gives their positions a meaning, and a join keeps
    as many as both sides have. Their unknown axes stay None: each item of a list may have its own size.
    A mutable handle has `sites`, and what these hold is kept by the solver.
    """

    kind: str
    parts: tuple[Fact, ...] = ()
    sites: frozenset[Site] = frozenset()


_FACTS: Interned[Fact] = Interned()
_NO_SYMBOLS = frozenset[Symbol]()
_NUMBERS: Final = frozenset({bool, int, float})
_EXACT: Final = frozenset({bool, int, Expr})


class Fact:
    """Immutable and interned, so equal facts are one object. None means unknown throughout.

    `elements` are in row-major order. A `failed` tensor lies at or after an error, and a `dead` one is never
    computed.

    Internal: `contents`, `symbols`, `unnamed`, `expressions`, `map_sizes`.
    """

    __slots__ = (
        "__weakref__",
        "contents",
        "dead",
        "dtype",
        "elements",
        "failed",
        "shape",
        "symbols",
        "unnamed",
    )
    dtype: str | None
    shape: tuple[Axis, ...] | None
    elements: tuple[Element, ...] | None
    contents: Contents | None
    failed: bool
    dead: bool
    symbols: tuple[Symbol, ...]
    unnamed: bool
    """Whether it has an axis that is None, or a symbol that `unknown` made."""

    def __new__(
        cls,
        dtype: str | None = None,
        shape: Sequence[Axis] | None = None,
        elements: Sequence[Element] | None = None,
        contents: Contents | None = None,
        failed: bool = False,
        dead: bool = False,
    ) -> Fact:
        axes = None if shape is None else tuple(shape)
        known: tuple[Element, ...] | None = None
        spelled: tuple[object, ...] | None = None
        kinds: Set[type] = _NUMBERS
        if elements is not None and _is_tracked(dtype, axes, listed := tuple(elements)):
            kinds = set(map(type, listed))
            known = spelled = _as_stored(listed, dtype, kinds)
            if not kinds <= _EXACT:
                # Floats go by their text, since 0.0 equals -0.0 and 1.0 equals 1, and NaN equals nothing.
                spelled = tuple([repr(e) if isinstance(e, (float, complex)) else e for e in known])
        key = dtype, axes, spelled, contents, failed, dead
        if found := _FACTS.find(key):
            return found
        if contents and contents.parts and _nesting(contents) > MAX_NESTING:
            return Fact(dtype, axes, known, contents._replace(parts=()), failed, dead)
        fact = object.__new__(cls)
        _set_dtype(fact, dtype)
        _set_shape(fact, axes)
        _set_elements(fact, known)
        _set_contents(fact, contents)
        _set_failed(fact, failed)
        _set_dead(fact, dead)
        sizes = axes or ()
        if not kinds <= _NUMBERS or (contents and contents.parts):
            sizes = (*sizes, *fact.expressions())
        symbols, unnamed = _NO_SYMBOLS, False
        for size in sizes:
            if isinstance(size, Expr):
                symbols = symbols | size.symbols if symbols else size.symbols
                unnamed |= size.anonymous
            elif size is None:
                unnamed = True
        _set_symbols(fact, tuple(symbols))  # a set takes four times the memory
        _set_unnamed(fact, unnamed)
        return _FACTS.add(key, fact)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Fact is immutable")

    def __reduce__(self) -> tuple[type[Fact], tuple[object, ...]]:
        return Fact, (self.dtype, self.shape, self.elements, self.contents, self.failed, self.dead)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        """The shape, if every axis is a number."""
        if self.symbols:
            numbers = tuple([axis for axis in self.shape or () if isinstance(axis, int)])
            return numbers if len(numbers) == self.rank else None
        return None if self.unnamed else self.shape  # type: ignore[return-value]  # then no axis is None

    @property
    def value(self) -> Value:
        """The elements, nested like the tensor. A scalar stands bare."""
        if self.elements is None:
            return None
        shape = self.static_shape or ()
        rows: Sequence[Value] = [e.number if isinstance(e, Ratio) else e for e in self.elements]
        for axis in reversed(range(len(shape))):
            length = shape[axis]
            rows = [tuple(rows[row * length : (row + 1) * length]) for row in range(prod(shape[:axis]))]
        return rows[0]

    def shape_at(self, sizes: Mapping[str, int]) -> tuple[int | None, ...] | None:
        """The shape when the symbols have these sizes. An axis that needs any other symbol is None."""
        if self.shape is None:
            return None
        return tuple([size_at(axis, sizes) for axis in self.shape])

    def with_shape(self, shape: Sequence[Axis] | None) -> Fact:
        """The same dtype and elements under another shape."""
        return Fact(self.dtype, shape, self.elements, self.contents, self.failed)

    def expressions(self) -> Iterator[Expr]:
        """The symbolic sizes in its shape, value and contents."""
        for size in (*(self.shape or ()), *(self.elements or ())):
            if isinstance(size, Expr):
                yield size
            elif isinstance(size, Ratio):
                yield from (part for part in (*size[:2], size.error.magnitude) if isinstance(part, Expr))
        for part in self.contents.parts if self.contents else ():
            yield from part.expressions()

    def map_sizes(self, change: Callable[[Expr], Axis]) -> Fact:
        """The fact with `change` applied to each symbolic size. Where it gives None, that part is unknown."""
        if not self.symbols:
            return self
        shape = self.shape and [change(axis) if isinstance(axis, Expr) else axis for axis in self.shape]
        elements = self.elements and [_map_element(element, change) for element in self.elements]
        contents = self.contents
        if contents and contents.parts:
            contents = contents._replace(parts=tuple([part.map_sizes(change) for part in contents.parts]))
        return Fact(self.dtype, shape, elements, contents, self.failed)

    def __repr__(self) -> str:
        if self.dead:
            return "dead"
        value = "" if self.elements is None else f" = {_format_value(self.value)}"
        return f"{self.dtype or '?'}{format_shape(self.shape)}{value}"


# Writing through the slots' descriptors is the quickest way past `__setattr__`.
_set_contents, _set_dead, _set_dtype, _set_elements, _set_failed, _set_shape, _set_symbols, _set_unnamed = (
    vars(Fact)[name].__set__ for name in Fact.__slots__[1:]
)


def format_shape(shape: Sequence[Axis | str] | None) -> str:
    if shape is None:
        return "[...]"
    return f"[{', '.join('?' if axis is None else str(axis) for axis in shape)}]"


def without_error_bounds(facts: list[Fact]) -> list[Fact]:
    """The facts as users see them: a ratio that is a number is that float."""

    def shown(element: Element) -> Element:
        if not isinstance(element, Ratio):
            return element
        return Ratio(*element) if element.number is None else element.number

    changed = {
        fact: Fact(fact.dtype, fact.shape, list(map(shown, fact.elements)), fact.contents, fact.failed)
        for fact in set(facts)
        if fact.elements and _BoundedRatio in map(type, fact.elements)
    }
    return list(map(changed.get, facts, facts)) if changed else facts


def tracked_elements(dtype: str | None) -> int:
    """How many elements a tensor of this dtype may have for its value to be tracked."""
    return MAX_ELEMENTS if dtype is None or dtype.startswith(("int", "uint", "bool")) else MAX_EVALUATED


def _is_tracked(dtype: str | None, shape: tuple[Axis, ...] | None, elements: tuple[Element, ...]) -> bool:
    """A value is kept if it says something, is small, and fills a shape of numbers."""
    count = len(elements)
    if shape is None or (count and elements[0] is None and elements.count(None) == count):
        return False
    if count > MAX_EVALUATED and count > tracked_elements(dtype):
        return False
    filled = 1
    for axis in shape:
        if not isinstance(axis, int) or axis > MAX_ELEMENTS:
            return False
        filled *= axis
    if not count and prod(axis or 1 for axis in shape if isinstance(axis, int)) > MAX_ELEMENTS:
        return False
    return filled == count


def _as_stored(elements: tuple[Element, ...], dtype: str | None, kinds: Set[type]) -> tuple[Element, ...]:
    """A boolean tensor has no integers, and any other no booleans."""
    if dtype == "bool":
        return tuple([bool(e) if isinstance(e, int) else e for e in elements])
    return tuple([int(e) if isinstance(e, bool) else e for e in elements]) if bool in kinds else elements


def size_at(axis: Axis, sizes: Mapping[str, int]) -> int | None:
    try:
        return None if axis is None else evaluate(axis, sizes)
    except (KeyError, ZeroDivisionError):  # with a divisor of 0, the tensor is not computed
        return None


def _map_element(element: Element, change: Callable[[Expr], Axis]) -> Element:
    if isinstance(element, Ratio):
        parts = *element[:2], element.error.magnitude
        top, bottom, magnitude = (change(part) if isinstance(part, Expr) else part for part in parts)
        if top is None or not bottom or magnitude is None:
            return None
        return Ratio(top, bottom, element.exact).bounded(element.error._replace(magnitude=magnitude))
    return change(element) if isinstance(element, Expr) else element


def _nesting(contents: Contents | None) -> int:
    return 1 + max(_nesting(part.contents) for part in contents.parts) if contents and contents.parts else 0


def _format_value(value: Value) -> str:
    if isinstance(value, tuple) and not isinstance(value, Ratio):
        return f"[{', '.join(map(_format_value, value))}]"
    return "?" if value is None else repr(value)


UNKNOWN: Final = Fact()
DEAD: Final = Fact(dead=True)
