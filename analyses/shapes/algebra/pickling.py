"""Sizes as plain data, from which any process gets its own interned ones."""

from collections.abc import Callable, Sequence
from os import urandom
from typing import TypeAlias
from weakref import WeakKeyDictionary, WeakValueDictionary

from analyses.shapes.algebra.expression import (
    Application,
    Expr,
    Size,
    bare,
    from_terms,
    symbol_atom,
    unknown,
)
from analyses.shapes.algebra.terms import Bound, Symbol
from analyses.shapes.algebra.unabridged import alone, applied, product_of, sum_of

_Product: TypeAlias = tuple[int, Sequence[Size]]

# An unknown is only itself, so it gets a name that is unique among processes when it first leaves.
_NAMES = WeakKeyDictionary[Symbol, bytes]()
_UNKNOWNS = WeakValueDictionary[bytes, Symbol]()


def reduced(size: Expr) -> tuple[Callable[..., Size], tuple[object, ...]]:
    match size.atom:
        case Symbol(anonymous=True) as atom:
            name = _NAMES.setdefault(atom, urandom(16))
            _UNKNOWNS[name] = atom
            return _unknown, (name, atom.low, from_terms(atom.ceiling) if atom.ceiling else atom.high)
        case Symbol() as atom:
            return _symbol, (atom.name, atom.low, atom.high, atom.step, atom.owner)
        case Application() as atom:
            return applied, (atom.function, atom.arguments, atom.low, atom.high)
    return _polynomial, ([(c, list(map(alone, monomial))) for monomial, c in size.terms.items()],)


def _unknown(name: bytes, low: Bound, high: Bound | Expr) -> Size:
    if (atom := _UNKNOWNS.get(name)) is None:
        size = unknown(low, high)
        assert isinstance(size, Expr)
        (atom,) = size.symbols
        _UNKNOWNS[name], _NAMES[atom] = atom, name
    return bare(atom)


def _symbol(name: str, low: Bound, high: Bound, step: int, owner: str) -> Size:
    return bare(symbol_atom(name, low, high, step, owner))


def _polynomial(products: Sequence[_Product]) -> Size:
    return sum_of(product_of([coefficient, *factors]) for coefficient, factors in products)
