"""Putting sizes in the place of symbols."""

from collections.abc import Callable, Mapping

from analyses.shapes.algebra.expression import Application, Size, bare, floor_divide, modulo
from analyses.shapes.algebra.extrema import maximum, minimum, stretched
from analyses.shapes.algebra.terms import Atom, Symbol

_ON_SIZES: Mapping[str, Callable[..., Size]] = {
    "//": floor_divide,
    "%": modulo,
    "min": minimum,
    "max": maximum,
    "broadcast": stretched,
}


def substitute(size: Size, replacements: Mapping[Symbol, Size]) -> Size:
    """The size with these symbols replaced, simplified again."""
    return _substitute(size, replacements, {})


def _substitute(size: Size, replacements: Mapping[Symbol, Size], applied: dict[Atom, Size]) -> Size:
    """`applied` keeps what became of each application, since nested sizes use one many times."""
    if isinstance(size, int) or replacements.keys().isdisjoint(size.symbols):
        return size

    def replace(atom: Atom) -> Size:
        if isinstance(atom, Application):
            if atom not in applied:
                applied[atom] = _ON_SIZES[atom.function](
                    *[_substitute(a, replacements, applied) for a in atom.arguments]
                )
            return applied[atom]
        assert isinstance(atom, Symbol)
        return replacements[atom] if atom in replacements else bare(atom)

    total: Size = 0
    for monomial, coefficient in size.terms.items():
        product: Size = coefficient
        for atom in monomial:
            product = product * replace(atom)
        total = total + product
    return total
