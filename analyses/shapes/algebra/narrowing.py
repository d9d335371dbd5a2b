"""What a condition says of the range of a symbol in it."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from math import gcd, inf

from analyses.shapes.algebra.conditions import Condition, equals
from analyses.shapes.algebra.expression import (
    Application,
    Expr,
    Size,
    bare,
    evaluate,
    from_terms,
    owned_symbol,
    unknown,
)
from analyses.shapes.algebra.terms import Atom, Bound, Symbol, by_key

_LARGEST_SIZE = 2**62
_MAX_WEIGHT, _MAX_SYMBOLS = 48, 3
"""Larger conditions cost too much for `_tighten_high`."""


class EmptyRangeError(ValueError):
    """No value of the symbol meets the condition."""


@lru_cache(maxsize=1024)
def narrow(condition: Condition) -> tuple[Symbol, Size] | None:
    """A symbol of the condition and a tighter one to put in its place, if there is one."""
    if len(condition.relations) != 1 or len(condition.symbols) != 1:
        return _tighten_high(condition)
    ((size, comparison),), (atom,) = condition.relations, condition.symbols
    if atom.anonymous or atom.low == -inf:
        return None
    low, high = int(atom.low), atom.high
    if (step := forced_step(condition, atom)) * atom.step > _LARGEST_SIZE:
        return None  # a product of many divisors would outgrow the coefficients
    if bounded_below(condition):
        low = -size.terms.get((), 0)
    elif (direction := _direction(size)) and comparison != "!=":

        def rising(count: int) -> int:
            return direction * evaluate(size, {atom.name: count * atom.step})

        if comparison == "==" or direction > 0:
            low = first_passing(lambda count: rising(count) >= 0, low, high)
        if comparison == "==" or direction < 0:
            beyond = first_passing(lambda count: rising(count) > 0, low, high)
            high = high if beyond > _LARGEST_SIZE else beyond - 1
    if (low, high, step) == (atom.low, atom.high, 1):
        return _tighten_high(condition)
    try:
        tighter = owned_symbol(atom.owner, atom.name, low * atom.step, high * atom.step, step * atom.step)
    except ValueError:
        raise EmptyRangeError from None
    return None if low > _LARGEST_SIZE else (atom, tighter // atom.step)


def isolate(condition: Condition, atoms: Iterable[Symbol]) -> tuple[Symbol, Size] | None:
    """The first of the atoms for which the condition, if it is an equality, can be solved; and its size."""
    (size, comparison), *alternatives = condition.relations
    for atom in atoms if comparison == "==" and not alternatives else ():
        if (coefficient := size.terms.get((atom,))) in (1, -1):
            rest = from_terms({m: -c * coefficient for m, c in size.terms.items() if m != (atom,)})
            if isinstance(rest, int) or not (atom in rest.symbols or rest.anonymous):
                return atom, rest
    return None


def bounded_below(condition: Condition) -> Symbol | None:
    """The symbol, if the condition says only that it is at least some number."""
    if len(condition.relations) != 1 or len(condition.symbols) != 1:
        return None
    ((size, comparison),), (atom,) = condition.relations, condition.symbols
    is_bound = comparison == ">=" and size.terms.keys() <= {(atom,), ()} and size.terms[atom,] == 1
    return atom if is_bound else None


def _tighten_high(condition: Condition) -> tuple[Symbol, Size] | None:
    """Cut off the large values of a symbol with which the condition fails whatever the others are.

    So `past + new <= 48` bounds both, and a table sliced with them keeps a plain size.
    """
    if condition.weight > _MAX_WEIGHT or len(condition.symbols) > _MAX_SYMBOLS:
        return None
    for atom in sorted(condition.symbols, key=by_key):
        fails_from, far = partial(_fails_from, condition, atom), int(min(atom.high, _LARGEST_SIZE))
        if not atom.anonymous and atom.low > -inf and fails_from(far):
            high = first_passing(fails_from, int(atom.low), far - 1) - 1
            if high < atom.low:
                raise EmptyRangeError
            tighter = owned_symbol(atom.owner, atom.name, atom.low * atom.step, high * atom.step, atom.step)
            return atom, tighter // atom.step
    return None


def _fails_from(condition: Condition, atom: Symbol, least: int) -> bool:
    try:
        return condition.substitute({atom: unknown(least, atom.high)}).fails
    except ZeroDivisionError:
        return False


def first_passing(test: Callable[[int], bool], low: int, high: Bound) -> int:
    """The least value in the range that passes a monotone test, or the one just past the range."""
    stop = int(min(high, _LARGEST_SIZE)) + 1
    reach = 1
    while low + reach < stop and not test(low + reach - 1):
        low, reach = low + reach, 2 * reach
    stop = min(stop, low + reach)
    while low < stop:
        middle = (low + stop) // 2
        low, stop = (low, middle) if test(middle) else (middle + 1, stop)
    return low


def forced_step(condition: Condition, atom: Symbol) -> int:
    """`d`, if the condition says that the atom is a multiple of it."""
    for monomial in condition.relations[0].size.terms:
        if monomial and isinstance(quotient := monomial[0], Application) and quotient.function == "//":
            dividend, divisor = quotient.arguments
            factor = dividend.terms.get((atom,), 0) if isinstance(dividend, Expr) else 0
            if isinstance(divisor, int) and factor and condition == equals(factor * bare(atom) % divisor, 0):
                return divisor // gcd(factor, divisor)
    return 1


def _direction(size: Size) -> int | None:
    """1 if the size never falls as its symbol grows, -1 if it never rises, 0 for a number."""
    if isinstance(size, int):
        return 0
    directions: set[int | None] = set()
    for monomial, coefficient in size.terms.items():
        if len(monomial) > 1 and any(atom.low < 0 for atom in monomial):
            return None
        for atom in monomial:
            direction = _atom_direction(atom)
            directions.add(direction and (direction if coefficient > 0 else -direction))
    return directions.pop() if len(directions) == 1 else None


def _atom_direction(atom: Atom) -> int | None:
    if not isinstance(atom, Application):
        return 1
    if atom.function in ("%", "broadcast") or (atom.function == "//" and isinstance(atom.arguments[1], Expr)):
        return None
    directions = set(map(_direction, atom.arguments)) - {0}
    return directions.pop() if len(directions) == 1 else None
