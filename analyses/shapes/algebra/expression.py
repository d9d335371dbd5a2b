"""Sizes. A size is an `int` or an interned `Expr`, so equal normal forms are the same object.

`//` and `%` are as in Python. Division by zero fails at run time, so a divisor is taken not to be zero.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextvars import ContextVar
from functools import lru_cache
from itertools import count
from math import gcd, inf
from typing import ClassVar, TypeAlias

from analyses.interning import Interned
from analyses.shapes.algebra.bounds import direct_range, lower_bound
from analyses.shapes.algebra.printing import format_terms
from analyses.shapes.algebra.terms import (
    Atom,
    Bound,
    Function,
    Monomial,
    Operation,
    Symbol,
    Terms,
    add,
    cancel,
    ceil_bound,
    exact_quotient,
    floor_bound,
    interval,
    multiply,
    precedence,
    quotient_by_number,
    scale,
)

MAX_WEIGHT = 200
"""An expression with more leaves than this, or past any limit below, becomes a fresh symbol."""
_MAX_ARGUMENTS = 16
_MAX_DEPTH = 20
_MAX_DEGREE = 12
_MAX_COEFFICIENT = 2**128
_MAX_BOUND = 2**64  # with the two limits above, no product of bounds is too large to add to an infinity

comparisons: ContextVar[list[tuple[Expr, object, str]] | None] = ContextVar("comparisons", default=None)
"""If set, it collects what `==` finds to differ, each pair with the module that asked."""


class Expr:
    """A size that depends on symbols. It takes `+ - * // %`, and `str` gives a Python expression.

    Internal: `__init__`, `terms`, `symbols`, `weight`, `anonymous`, `atom`, `key`, `reconcile`.
    """

    __slots__ = ("__weakref__", "_high", "_key", "_low", "_text", "anonymous", "symbols", "terms", "weight")

    reconcile: ClassVar[Callable[[Expr], Size]]
    """What becomes of one that has two versions of a symbol. `substitution` supplies it."""

    def __init__(self, terms: Terms, symbols: frozenset[Symbol], weight: int) -> None:
        self.terms = terms
        self.symbols = symbols
        self.weight = weight
        self.anonymous = False
        """Whether it has a symbol that `unknown` made."""
        for atom in symbols:
            self.anonymous |= atom.anonymous
        self._low: Bound | None = None
        self._high: Bound | None = None
        self._key = self._text = ""

    @property
    def names(self) -> frozenset[str]:
        """The names of its symbols."""
        return frozenset(atom.name for atom in self.symbols)

    @property
    def atom(self) -> Atom | None:
        """The atom that it consists of, if it is nothing more."""
        if len(self.terms) == 1:
            ((monomial, coefficient),) = self.terms.items()
            if coefficient == 1 == len(monomial):
                return monomial[0]
        return None

    @property
    def low(self) -> Bound:
        if self._low is None:
            self._low, self._high = direct_range(self.terms) or (lower_bound(self.terms), self._high)
        return self._low

    @property
    def high(self) -> Bound:
        if self._high is None:
            self._low, self._high = direct_range(self.terms) or (
                self._low,
                -lower_bound(scale(self.terms, -1)),
            )
        return self._high

    @property
    def key(self) -> str:
        if not self._key:
            self._key = "+".join(
                "*".join([*(atom.key for atom in monomial), str(self.terms[monomial])])
                for monomial in sorted(self.terms, key=precedence)
            )
        return self._key

    def evaluate(self, sizes: Mapping[str, int]) -> int:
        """Its value when each symbol has the size given for its name."""
        return evaluate(self, sizes)

    def __eq__(self, other: object) -> bool:
        """Whether the two have one form. `equals` compares their values."""
        if self is not other and (compared := comparisons.get()) is not None:
            compared.append((self, other, sys._getframe(1).f_globals.get("__name__", "")))
        return self is other

    __hash__ = object.__hash__

    def __add__(self, other: Size) -> Size:
        return _sum(self, other, 1) if other else self

    def __sub__(self, other: Size) -> Size:
        return _sum(self, other, -1) if other else self

    def __rsub__(self, other: int) -> Size:
        return _sum(other, self, -1)

    def __neg__(self) -> Size:
        return _product(self, -1)

    def __mul__(self, other: Size) -> Size:
        return self if isinstance(other, int) and other == 1 else _product(self, other)

    def __radd__(self, other: int) -> Size:
        return self + other

    def __rmul__(self, other: int) -> Size:
        return self * other

    def __floordiv__(self, other: Size) -> Size:
        return self if isinstance(other, int) and other == 1 else floor_divide(self, other)

    def __rfloordiv__(self, other: int) -> Size:
        return floor_divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return modulo(self, other)

    def __rmod__(self, other: int) -> Size:
        return modulo(other, self)

    def __repr__(self) -> str:
        if not self._text:
            self._text = format_terms(self.terms)
        return self._text

    def __deepcopy__(self, memo: object) -> Expr:
        return self


Size: TypeAlias = int | Expr


class Application(Operation):
    """An operation with its operands as sizes, in `arguments`."""

    __slots__ = ("_symbols", "arguments", "depth")

    def __init__(self, function: Function, arguments: tuple[Size, ...], low: Bound, high: Bound) -> None:
        self.function = function
        self.arguments = arguments
        self.operands = tuple(map(terms_of, arguments))
        self.divisor, self.has_negative_operand, self.text = 0, False, ""
        if function in ("//", "%"):
            dividend, divisor = arguments
            if isinstance(divisor, int):
                self.divisor = divisor
            else:
                self.has_negative_operand = divisor.low < 0 or lowest(dividend) < 0
        self.low, self.high = _capped(low, high)
        self.key = f"{{{function} {' '.join(map(key_of, arguments))}}}"
        inner = [atom for operand in self.operands for monomial in operand for atom in monomial]
        self.depth: int = 1 + max([atom.depth for atom in inner if isinstance(atom, Application)], default=0)
        self.weight = 1 + sum(map(weight_of, arguments))
        self._symbols = _NO_SYMBOLS.union(*(a.symbols for a in arguments if isinstance(a, Expr)))

    @property
    def symbols(self) -> frozenset[Symbol]:
        return self._symbols


_EXPRESSIONS: Interned[Expr] = Interned()
_APPLICATIONS: Interned[Application] = Interned()
_SYMBOLS: Interned[Symbol] = Interned()
_NO_SYMBOLS = frozenset[Symbol]()
_serials = count()


def terms_of(size: Size) -> Terms:
    if isinstance(size, Expr):
        return size.terms
    return {(): int(size)} if size else {}


def key_of(size: Size) -> str:
    return size.key if isinstance(size, Expr) else f"~~{size}"


def weight_of(size: Size) -> int:
    return size.weight if isinstance(size, Expr) else 1


def lowest(size: Size) -> Bound:
    """No value of the size is below this integer, or -inf."""
    return size if isinstance(size, int) else size.low


def highest(size: Size) -> Bound:
    """No value of the size is above this integer, or inf."""
    return size if isinstance(size, int) else size.high


def application_in(size: Size, function: Function) -> Application | None:
    """The application of this function that `size` consists of, if it does."""
    atom = size.atom if isinstance(size, Expr) else None
    return atom if isinstance(atom, Application) and atom.function == function else None


def from_terms(terms: Terms) -> Size:
    if len(terms) <= (() in terms):
        return terms.get((), 0)
    key: Hashable
    if len(terms) > 1:
        key = frozenset(terms.items())
    else:  # a tuple takes a quarter of the memory
        (term,) = terms.items()
        key = term[0] if term[1] == 1 else term
    if found := _EXPRESSIONS.find(key):
        return found
    weight, symbols = 0, set[Symbol]()
    for monomial, coefficient in terms.items():
        if len(monomial) > _MAX_DEGREE or abs(coefficient) > _MAX_COEFFICIENT:
            return unknown(-inf)
        for atom in monomial:
            weight += atom.weight
            symbols |= atom.symbols
    if weight > MAX_WEIGHT:
        return unknown(*interval(terms))
    size = Expr(terms, frozenset(symbols), weight + (() in terms))
    if len(symbols) > 1:
        require_one_owner(symbols)
        if len({atom.name for atom in symbols}) < len(symbols):
            return Expr.reconcile(size)
    return _EXPRESSIONS.add(key, size)


@lru_cache(maxsize=256)
def _sum(a: Size, b: Size, factor: int) -> Size:
    return from_terms(add(terms_of(a), terms_of(b), factor))


@lru_cache(maxsize=256)
def _product(a: Expr, b: Size) -> Size:
    return from_terms(scale(a.terms, b) if isinstance(b, int) else multiply(a.terms, b.terms))


def require_one_owner(symbols: Iterable[Symbol]) -> None:
    owners = {atom.owner: atom.name for atom in symbols if atom.owner}
    if len(owners) > 1:
        first, second, *_ = sorted(owners.values())
        raise ValueError(f"{first} and {second} are sizes in different graphs: use analyses.compare")


def total(sizes: Iterable[Size]) -> Size:
    """The sum, in linear time."""
    return from_terms(terms_of_sum(sizes))


def terms_of_sum(sizes: Iterable[Size]) -> Terms:
    terms: Terms = {}
    for size in sizes:
        for monomial, coefficient in terms_of(size).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}


def apply(function: Function, arguments: tuple[Size, ...], low: Bound, high: Bound) -> Size:
    """An application that is already in normal form, and lies in the given range."""
    if low == high:
        return int(low)
    key = function, arguments
    atom = _APPLICATIONS.find(key) or _APPLICATIONS.add(key, Application(function, arguments, low, high))
    if atom.depth > _MAX_DEPTH or len(arguments) > _MAX_ARGUMENTS:
        return unknown(low, high)
    return from_terms({(atom,): 1})


def symbol(name: str, low: Bound = 1, high: Bound = inf, multiple_of: int = 1) -> Size:
    """A named size. The same arguments give the same symbol; a range of one value gives that number."""
    return owned_symbol("", name, low, high, multiple_of)


def owned_symbol(owner: str, name: str, low: Bound, high: Bound, multiple_of: int = 1) -> Size:
    if multiple_of != 1:
        low, high = ceil_bound(low, multiple_of), floor_bound(high, multiple_of)
    if low > high:
        raise ValueError(f"no size is left for {name}")
    if low == high:
        return int(low) * multiple_of
    return bare(symbol_atom(name, *_capped(low, high), multiple_of, owner)) * multiple_of


def symbol_atom(name: str, low: Bound, high: Bound, step: int, owner: str) -> Symbol:
    key = name, low, high, step, owner
    return _SYMBOLS.find(key) or _SYMBOLS.add(key, Symbol(*key))


def unknown(low: Bound = 0, high: Bound | Expr = inf) -> Size:
    """A size that equals no other. Where a rule returns one as an axis, it is named after that axis."""
    ceiling, high = (high.terms, high.high) if isinstance(high, Expr) else (None, high)
    if low == high:
        return int(low)
    atom = Symbol(f"~{next(_serials):015}", *_capped(low, high), anonymous=True)
    atom.ceiling = ceiling
    return bare(atom)


def bare(atom: Symbol) -> Expr:
    """The size that is this atom alone."""
    key = (atom,)
    if found := _EXPRESSIONS.find(key):
        return found
    size = Expr({key: 1}, frozenset(key), 1)
    size._low, size._high = atom.low, atom.high
    return _EXPRESSIONS.add(key, size)


def _capped(low: Bound, high: Bound) -> tuple[Bound, Bound]:
    """The range, rounded outwards where a bound is past `_MAX_BOUND`."""
    if -_MAX_BOUND <= low <= _MAX_BOUND and (high == inf or high <= _MAX_BOUND):
        return low, high
    return (
        -inf if low < -_MAX_BOUND else min(low, _MAX_BOUND),
        inf if high > _MAX_BOUND else max(high, -_MAX_BOUND),
    )


@lru_cache(maxsize=4096)
def floor_divide(dividend: Size, divisor: Size) -> Size:
    if isinstance(divisor, int):
        if isinstance(dividend, int):
            return dividend // divisor
        return _divide_by_number(dividend.terms, divisor)
    if (quotient := exact_quotient(terms_of(dividend), divisor.terms)) is not None:
        return from_terms(quotient)
    top, bottom = map(from_terms, cancel(terms_of(dividend), divisor.terms))
    if isinstance(bottom, int):
        return top // bottom
    if highest(top) < 0 <= lowest(top + bottom):
        return -1
    if lowest(top) < 0 or bottom.low < 0:
        return apply("//", (top, bottom), -inf, inf)
    if lowest(bottom - top) > 0:
        return 0
    low = int(lowest(top - bottom) >= 0)
    return apply("//", (top, bottom), low, floor_bound(highest(top), int(bottom.low) or 1))


def modulo(dividend: Size, divisor: Size) -> Size:
    """By a number it is written with `//`, so that `2 * (n // 2) + n % 2` is `n` with no further rule."""
    quotient = floor_divide(dividend, divisor)
    remainder = dividend - divisor * quotient
    left = application_in(quotient, "//")
    if isinstance(divisor, int) or remainder == 0 or not left or isinstance(left.arguments[1], int):
        return remainder
    low, high = (0, divisor.high - 1) if divisor.low >= 0 else (-inf, inf)
    return apply("%", (dividend, divisor), low, high)


def _divide_by_number(terms: Terms, divisor: int) -> Size:
    if divisor < 0:
        terms, divisor = scale(terms, -1), -divisor
    carry, constant = divmod(terms.get((), 0), divisor)
    rest = {monomial: c for monomial, c in terms.items() if monomial and c % divisor}
    exact = {monomial: c // divisor for monomial, c in terms.items() if monomial and not c % divisor}
    whole = from_terms(add(exact, terms_of(carry)))
    if not rest:
        return whole
    common = gcd(divisor, *rest.values())
    rest = add({m: c // common for m, c in rest.items()}, terms_of(constant // common))
    divisor //= common
    if inner := _inner_quotient(rest):
        # (x // a + y) // d is (x + a * y) // (a * d)
        monomial, dividend, inner_divisor = inner
        del rest[monomial]
        return whole + _divide_by_number(add(dividend, rest, inner_divisor), inner_divisor * divisor)
    if rest[min(rest, key=precedence)] < 0:
        return whole - _divide_by_number(add({(): divisor - 1}, rest, -1), divisor)
    top = from_terms(rest)
    low, high = floor_bound(lowest(top), divisor), floor_bound(highest(top), divisor)
    return whole + apply("//", (top, divisor), low, high)


def _inner_quotient(terms: Terms) -> tuple[Monomial, Terms, int] | None:
    for monomial in sorted(terms, key=precedence):
        if terms[monomial] == 1 and (quotient := quotient_by_number(monomial)):
            return monomial, *quotient
    return None


def evaluate(size: Size, sizes: Mapping[str, int]) -> int:
    """The value of a size when each symbol has the size given for its name. A missing name is a KeyError."""
    if isinstance(size, int):
        return size
    total = 0
    for monomial, product in size.terms.items():
        for atom in monomial:
            if isinstance(atom, Symbol):
                product *= sizes[atom.name] // atom.step
            else:
                assert isinstance(atom, Application)
                if atom.divisor:
                    product *= evaluate(atom.arguments[0], sizes) // atom.divisor
                else:
                    product *= _ON_NUMBERS[atom.function]([evaluate(a, sizes) for a in atom.arguments])
        total += product
    return total


_ON_NUMBERS: Mapping[str, Callable[[list[int]], int]] = {
    "//": lambda pair: pair[0] // pair[1],
    "%": lambda pair: pair[0] % pair[1],
    "min": min,
    "max": max,
    "broadcast": lambda sizes: max(sizes) * min(*sizes, 1),
}
