"""Putting sizes in the place of symbols."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from analyses.shapes.algebra import division, expression, extrema
from analyses.shapes.algebra.terms import Atom, Symbol


def substitute(size: expression.Size, replacements: Mapping[Symbol, expression.Size]) -> expression.Size:
    """The size with these symbols replaced, simplified again."""
    return _substitute(size, replacements, {})


def _substitute(
    size: expression.Size,
    replacements: Mapping[Symbol, expression.Size],
    applied: dict[Atom, expression.Size],
) -> expression.Size:
    """`applied` keeps what became of each application, since nested sizes use one many times."""
    if isinstance(size, int) or replacements.keys().isdisjoint(size.symbols):
        return size

    def replace(atom: Atom) -> expression.Size:
        if isinstance(atom, expression.Application):
            if atom not in applied:
                applied[atom] = _function(atom)(
                    *[_substitute(a, replacements, applied) for a in atom.arguments]
                )
            return applied[atom]
        assert isinstance(atom, Symbol)
        return replacements[atom] if atom in replacements else expression.bare(atom)

    total: expression.Size = 0
    for monomial, coefficient in size.terms.items():
        product: expression.Size = coefficient
        for atom in monomial:
            product = product * replace(atom)
        total = total + product
    return total


def evaluate(size: expression.Size, sizes: Mapping[str, int]) -> int:
    """The value of a size when each symbol has the size given for its name. A missing name is a KeyError."""
    if isinstance(size, int):
        return size
    total = 0
    for monomial, product in size.terms.items():
        for atom in monomial:
            if isinstance(atom, Symbol):
                product *= sizes[atom.name] // atom.step
            else:
                assert isinstance(atom, expression.Application)
                product *= _ON_NUMBERS[atom.function]([evaluate(a, sizes) for a in atom.arguments])
        total += product
    return total


def _function(atom: expression.Application) -> Callable[..., expression.Size]:
    match atom.function:
        case "//":
            return division.floor_divide
        case "%":
            return division.modulo
        case "min":
            return extrema.minimum
        case "max":
            return extrema.maximum
        case "broadcast":
            return extrema.stretched


_ON_NUMBERS: Mapping[str, Callable[[list[int]], int]] = {
    "//": lambda pair: pair[0] // pair[1],
    "%": lambda pair: pair[0] % pair[1],
    "min": min,
    "max": max,
    "broadcast": lambda sizes: max(sizes) * min(*sizes, 1),
}
