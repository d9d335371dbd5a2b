"""Putting sizes in the place of symbols."""

from collections.abc import Callable, Collection, Iterator, Mapping
from math import gcd, prod

from analyses.shapes.algebra.expression import (
    Application,
    Expr,
    Size,
    bare,
    floor_divide,
    from_terms,
    highest,
    lowest,
    modulo,
    owned_symbol,
    terms_of,
    unknown,
)
from analyses.shapes.algebra.extrema import maximum, minimum, stretched
from analyses.shapes.algebra.terms import Atom, Symbol, Terms, add, by_key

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


def _with_one_range_each(size: Expr) -> Size:
    """Two results, or two branches, may know different ranges of one symbol. It gets one that covers both."""
    versions: dict[str, list[Symbol]] = {}
    for atom in size.symbols:
        versions.setdefault(atom.name, []).append(atom)
    covering = {name: covering_symbol(atoms) for name, atoms in versions.items() if len(atoms) > 1}
    return substitute(size, {a: covering[a.name] // a.step for a in size.symbols if a.name in covering})


Expr.reconcile = _with_one_range_each


def covering_symbol(versions: Collection[Symbol]) -> Size:
    first, *_ = versions
    low, high = min(a.low * a.step for a in versions), max(a.high * a.step for a in versions)
    return owned_symbol(first.owner, first.name, low, high, gcd(*(atom.step for atom in versions)))


def applications_in(size: Size) -> Iterator[Application]:
    """Inner ones first."""
    for atom in sorted({atom for monomial in terms_of(size) for atom in monomial}, key=by_key):
        if isinstance(atom, Application):
            yield from (inner for argument in atom.arguments for inner in applications_in(argument))
            yield atom


def replace_application(size: Size, atom: Application, by: Size) -> Size:
    """The size with `by` wherever it has the atom, simplified again."""
    return _substitute(size, {symbol: bare(symbol) for symbol in atom.symbols}, {atom: by})


def defined_everywhere(size: Size) -> Size:
    """An equal size that also has some value where a divisor is 0, so that it can leave its guard."""
    if isinstance(size, int):
        return size
    result: Size = 0
    for monomial, coefficient in size.terms.items():
        product: Size = coefficient
        for atom in monomial:
            product *= _total(atom) if isinstance(atom, Application) else from_terms({(atom,): 1})
        result += product
    return result


def _total(atom: Application) -> Size:
    arguments = list(map(defined_everywhere, atom.arguments))
    if atom.function in ("//", "%") and lowest(divisor := arguments[1]) <= 0 <= highest(divisor):
        if lowest(divisor) < 0:
            return unknown(atom.low, atom.high)
        arguments[1] = maximum(divisor, 1)
    return _ON_SIZES[atom.function](*arguments)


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

    total: Terms = {}
    for monomial, coefficient in size.terms.items():
        total = add(total, terms_of(prod(map(replace, monomial))), coefficient)
    return from_terms(total)
