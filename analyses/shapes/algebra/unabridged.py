"""Sums, products and maxima of any length, for totals over a whole model.

Ordinary arithmetic turns a long size into an unknown, which keeps inference fast. It does so to these too.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import combinations, islice
from math import prod
from operator import ge, sub
from random import Random

from analyses.interning import Interned
from analyses.shapes.algebra.dominance import is_nonnegative
from analyses.shapes.algebra.expression import (
    Application,
    Expr,
    Size,
    application_in,
    apply,
    evaluate,
    from_terms,
    highest,
    key_of,
    lowest,
    terms_of,
    terms_of_sum,
)
from analyses.shapes.algebra.terms import (
    Atom,
    Bound,
    Function,
    Monomial,
    Symbol,
    Terms,
    add,
    by_key,
    multiply,
    scale,
)

_LONG: Interned[Expr] = Interned()
_APPLIED: Interned[Application] = Interned()
_SAMPLES = 24
_MAX_RIVALS = 32
_MAX_MIXED = 8
_MAX_PROOFS = 4


def sum_of(sizes: Iterable[Size]) -> Size:
    """The sum, however long. It takes linear time."""
    return _unabridged(terms_of_sum(sizes))


def product_of(sizes: Iterable[Size]) -> Size:
    """The product, however long."""
    return _unabridged(reduce(multiply, map(terms_of, sizes), {(): 1}))


def maximum_of(sizes: Iterable[Size]) -> Size:
    """The maximum of at least one size, however many."""
    flat: list[Size] = []
    for size in sizes:
        flat += inner.arguments if (inner := application_in(size, "max")) else [size]
    kept = tuple(sorted(undominated(flat), key=key_of))
    if len(kept) == 1:
        return kept[0]
    return applied("max", kept, max(map(lowest, kept)), max(map(highest, kept)))


def applied(function: Function, arguments: tuple[Size, ...], low: Bound, high: Bound) -> Size:
    """`apply`, to arguments of any number and length."""
    ordinary, key = apply(function, arguments, low, high), (function, arguments)
    if isinstance(ordinary, int) or application_in(ordinary, function):
        return ordinary
    return alone(_APPLIED.find(key) or _APPLIED.add(key, Application(function, arguments, low, high)))


def undominated(sizes: Iterable[Size]) -> list[Size]:
    """The distinct sizes in their order, without those that are proved never to exceed all that are kept."""
    distinct = list(dict.fromkeys(sizes))
    if len(distinct) < 2:
        return distinct
    # Proofs are dear, so sample points say which to try.
    values = dict(zip(distinct, _sampled(distinct)))
    tops = [max(1, *column) for column in zip(*values.values())]
    ranked = sorted(distinct, key=lambda x: -sum([(v << 64) // top for v, top in zip(values[x], tops)]))
    winners = dict.fromkeys(max(ranked, key=lambda x: values[x][point]) for point in range(len(tops)))
    kept, holding = set[Size](), dict[Symbol, list[Size]]()
    for size in dict.fromkeys([*winners, *ranked]):
        symbols = sorted(size.symbols, key=by_key) if isinstance(size, Expr) else []
        # To stay linear, it meets only the winners and a few of those that share its rarest symbol.
        alike = min([holding.setdefault(atom, []) for atom in symbols], key=len, default=[])
        margins = _margins(size, list(dict.fromkeys([*alike[:_MAX_RIVALS], *winners])), values)
        if size in winners or not any(map(is_nonnegative, islice(margins, _MAX_PROOFS))):
            kept.add(size)
            for atom in symbols:
                holding[atom].append(size)
    return list(filter(kept.__contains__, distinct))


def _margins(size: Size, rivals: Sequence[Size], values: Mapping[Size, Sequence[int]]) -> Iterator[Terms]:
    """By how much it is exceeded at all samples: by one rival, or else by a weighted mean of two."""
    terms, own = terms_of(size), values[size]
    for rival in rivals:
        if all(map(ge, values[rival], own)):
            yield add(terms_of(rival), terms, -1)
    leads = {rival: list(map(sub, values[rival], own)) for rival in rivals[:_MAX_MIXED]}
    for first, second in combinations(leads, 2):
        if weight := _weight(leads[first], leads[second]):
            margins = [add(terms_of(rival), terms, -1) for rival in (first, second)]
            yield add(scale(margins[0], weight.numerator), margins[1], weight.denominator)


def _weight(firsts: Sequence[int], seconds: Sequence[int]) -> Fraction | None:
    """A positive `w` that makes each `w * first + second` at least 0, where neither list is so by itself."""
    pairs = list(zip(firsts, seconds))
    if any(first <= 0 and second < 0 for first, second in pairs):
        return None
    low = max([Fraction(-second, first) for first, second in pairs if second < 0], default=None)
    high = min([Fraction(second, -first) for first, second in pairs if first < 0], default=None)
    return (low + high) / 2 if low and high and low <= high else None


def _sampled(sizes: Sequence[Size]) -> list[list[int]]:
    """The value of each size at the same few points, with the symbols small and large in their ranges."""
    atoms = {atom for size in sizes if isinstance(size, Expr) for atom in size.symbols}
    random, points = Random(0), [dict[str, int]() for _ in range(_SAMPLES if atoms else 1)]
    for atom in sorted(atoms, key=lambda atom: (by_key(atom), atom.step, atom.low, atom.high)):
        for number, point in enumerate(points):
            above = random.choice((0, 1, 3, 10, 100, 10_000)) if number > 1 else number * 10_000
            point[atom.name] = int(min(max(atom.low, 0) + above, atom.high)) * atom.step

    @cache
    def of_atom(atom: Atom) -> list[int]:
        return list(map(partial(_value, alone(atom)), points))

    @cache
    def of_monomial(monomial: Monomial) -> list[int]:
        return list(map(prod, zip(*map(of_atom, monomial)))) or [1] * len(points)

    def of_size(size: Size) -> list[int]:
        parts = [[c * value for value in of_monomial(monomial)] for monomial, c in terms_of(size).items()]
        return list(map(sum, zip(*parts))) or [0] * len(points)

    return list(map(of_size, sizes))


def _value(size: Size, point: dict[str, int]) -> int:
    try:
        return evaluate(size, point)
    except ZeroDivisionError:
        return 0


def alone(atom: Atom) -> Size:
    return _unabridged({(atom,): 1})


def _unabridged(terms: Terms) -> Size:
    """A long size is interned apart, so that ordinary arithmetic never comes upon it."""
    size = from_terms(terms)
    if isinstance(size, int) or not size.anonymous or size.terms == terms:
        return size
    if found := _LONG.find(key := frozenset(terms.items())):
        return found
    atoms = [atom for monomial in terms for atom in monomial]
    symbols = frozenset[Symbol]().union(*(atom.symbols for atom in atoms))
    return _LONG.add(key, Expr(terms, symbols, sum(atom.weight for atom in atoms) + (() in terms)))
