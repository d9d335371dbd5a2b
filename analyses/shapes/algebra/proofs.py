"""Whether conditions imply another: a proof by the algebra, or sizes that show that they do not.

Both take the premises together with the opposite of the condition. `implies` splits that into cases until
each is plainly impossible, and `witness` looks for sizes that meet it. Each gives up after a fixed effort.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from itertools import count
from math import inf

from analyses.shapes.algebra.conditions import TRUE, Condition, at_most, below, equals
from analyses.shapes.algebra.expression import Application, Expr, Size, evaluate, terms_of
from analyses.shapes.algebra.extrema import maximum, minimum
from analyses.shapes.algebra.linear import cannot_all_be_nonnegative
from analyses.shapes.algebra.narrowing import EmptyRangeError, isolate, narrow
from analyses.shapes.algebra.periodic import runs, solve
from analyses.shapes.algebra.substitution import applications_in, replace_application, substitute
from analyses.shapes.algebra.terms import Symbol, by_key, scale

_PROOF_STEPS, _SEARCH_STEPS = 300, 1500
_FEW = 8
_MAX_CASES = 16
_SMALL_SIZES = 5


def implies(premises: Collection[Condition], condition: Condition) -> bool:
    """True only if the condition is proved to hold wherever all the premises do."""
    if condition.holds or condition in premises:
        return True
    related = premises if condition.fails else _related(premises, condition.symbols)
    steps = _PROOF_STEPS * _FEW // max(len(related), _FEW)  # each step goes through all the premises
    opposed = [*condition.negated(), *related]
    return not _are_easily_met(opposed) and _is_impossible(opposed, iter(range(steps + 1, 0, -1)))


def witness(premises: Sequence[Condition], condition: Condition) -> dict[str, int] | None:
    """A size for each symbol, at which the premises hold and the condition is false, if any is found."""
    wanted = [*condition.negated(), *premises]
    atoms = symbols_of([condition, *premises])
    sizes: dict[str, int] = {}
    for atom in atoms:
        if atom.name not in sizes:
            found = _search(_related(wanted, {atom}), iter(range(_SEARCH_STEPS, 0, -1)))
            if found is None:
                return None
            sizes |= least_sizes([atom]) | found
    return sizes if are_met(wanted, sizes) else None


def _are_easily_met(conditions: Sequence[Condition]) -> bool:
    """Tries sizes next to the least. A proof that is bound to fail would spend all its effort."""
    atoms = symbols_of(conditions)
    least = least_sizes(atoms)

    def raised(steps: Iterable[tuple[Symbol, int]]) -> dict[str, int]:
        return least | {a.name: int(min(least[a.name] + n * a.step, a.high * a.step)) for a, n in steps}

    trials = [(), zip(atoms, count(1)), zip(atoms[::-1], count(1)), *([(a, 1)] for a in atoms[:_MAX_CASES])]
    return any(are_met(conditions, raised(steps)) for steps in trials)


def _is_impossible(conditions: Sequence[Condition], effort: Iterator[int]) -> bool:
    if any(condition.fails for condition in conditions):
        return True
    conditions = [condition for condition in dict.fromkeys(conditions) if not condition.holds]
    atoms = symbols_of(conditions)
    if not next(effort, 0) or are_met(conditions, least_sizes(atoms)):
        return False
    if len(atoms) == 1 and atoms[0].low > -inf and (found := solve(conditions, atoms[0])):
        if found.remainders or any(are_met(conditions, {atoms[0].name: size}) for size in found.early):
            return False
        if not found.early:
            return True
    try:
        if forced := _forced(conditions):
            return _is_impossible(_replaced(conditions, *forced), effort)
    except EmptyRangeError:
        return True
    certain = [condition.relations[0] for condition in conditions if len(condition.relations) == 1]
    rows = [size.terms for size, comparison in certain if comparison != "!="]
    if cannot_all_be_nonnegative(rows + [scale(size.terms, -1) for size, how in certain if how == "=="]):
        return True
    cases = _cases(conditions, atoms)
    return cases is not None and all(_is_impossible(case, effort) for case in cases)


def _forced(conditions: Iterable[Condition]) -> tuple[Symbol, Size] | None:
    """A symbol, and what one of the conditions allows to be put in its place."""
    for condition in conditions:
        atoms = sorted(condition.symbols, key=by_key)
        if found := isolate(condition, atoms) or (narrow(condition) if len(atoms) == 1 else None):
            return found
    return None


def _cases(conditions: list[Condition], atoms: Sequence[Symbol]) -> Iterable[list[Condition]] | None:
    """Simpler lists, of which one holds wherever these conditions do."""
    for extremum in _applications(conditions):
        if extremum.function in ("min", "max", "broadcast"):
            replace = partial(replace_application, atom=extremum)
            return (
                [*where, *_changed(conditions, extremum.symbols, partial(replace, by=size))]
                for size, where in _values(extremum)
            )
    for index, condition in enumerate(conditions):
        if len(condition.relations) > 1:
            ways = [Condition((relation,)) for relation in condition.relations]
            return ([*conditions[:index], way, *conditions[index + 1 :]] for way in ways)
    for atom in atoms:
        own = [condition for condition in conditions if condition.symbols == {atom}]
        found = solve(own, atom) if own and len(atoms) > 1 and atom.low > -inf else None
        if found and len(found.early) + len(found.remainders) <= _MAX_CASES:
            others = [condition for condition in conditions if condition not in own]
            return (_replaced(others, atom, size // atom.step) for size in found.forms())
    for index, condition in enumerate(conditions):
        size, comparison = condition.relations[0]
        if comparison == "!=":
            ways = [below(size, 0), below(0, size)]
            return ([*conditions[:index], way, *conditions[index + 1 :]] for way in ways)
    for atom in atoms:
        if atom.high - atom.low < _MAX_CASES:
            return (_replaced(conditions, atom, n) for n in range(int(atom.low), int(atom.high) + 1))
    return None


def _values(extremum: Application) -> Iterator[tuple[Size, list[Condition]]]:
    """Each size that it can be, with the conditions under which it is."""
    sizes = extremum.arguments
    if extremum.function == "broadcast":
        yield 0, [equals(minimum(*sizes), 0)]
        yield maximum(*sizes), [at_most(1, size) for size in sizes]
    else:
        sign = 1 if extremum.function == "min" else -1
        for size in sizes:
            yield size, [at_most(sign * size, sign * other) for other in sizes]


def _search(conditions: Sequence[Condition], effort: Iterator[int]) -> dict[str, int] | None:
    """Give a size to one symbol after another, the one with the fewest first."""
    if any(condition.fails for condition in conditions) or not next(effort, 0):
        return None
    atoms = symbols_of(conditions)
    if are_met(conditions, smallest := least_sizes(atoms)):
        return smallest
    try:
        forced = _forced(condition for condition in conditions if not condition.holds)
    except EmptyRangeError:
        return None
    atom = forced[0] if forced else min(atoms, key=lambda atom: atom.high - atom.low)
    for size in [forced[1]] if forced else _candidates(conditions, atom):
        if (found := _search(_replaced(conditions, atom, size), effort)) is not None:
            sizes = smallest | least_sizes(size.symbols if isinstance(size, Expr) else ()) | found
            with suppress(ZeroDivisionError):
                sizes[atom.name] = evaluate(size, sizes) * atom.step
                if are_met(conditions, sizes):
                    return sizes
    return None


def _candidates(conditions: Sequence[Condition], atom: Symbol) -> list[int]:
    """Small values of the atom, then those at the edge of its range or near a number in the conditions."""
    own = [condition for condition in conditions if condition.symbols == {atom}]
    least = least_sizes([atom])[atom.name] // atom.step
    small, edges = [least + n for n in range(_SMALL_SIZES)], [-1] if atom.high == inf else [int(atom.high)]
    if own and atom.low > -inf and (found := solve(own, atom)):
        periodic = [found.start + (r - found.start) % found.period for r in found.remainders]
        accepted = sorted([*found.early, *(size + n * found.period for size in periodic for n in range(3))])
        small = [size // atom.step for size in accepted[:_SMALL_SIZES]]
        edges += [size // atom.step for run in runs(accepted)[:_MAX_CASES] for size in run]
    sizes: list[Size] = [size for condition in conditions for size, _ in condition.relations]
    sizes += [size for application in _applications(conditions) for size in application.arguments]
    numbers = {abs(number) // atom.step for size in sizes for number in terms_of(size).values()}
    edges += [n + offset for n in numbers for offset in (-1, 0, 1)] + [2 * sum(numbers)]
    return [n for n in dict.fromkeys([*small, *sorted(edges)]) if atom.low <= n <= atom.high]


def _replaced(conditions: Iterable[Condition], atom: Symbol, size: Size) -> list[Condition]:
    """The conditions with the size in the place of the atom, whose range it must then keep to."""
    low = at_most(int(atom.low), size) if atom.low > -inf else TRUE
    high = at_most(size, int(atom.high)) if atom.high < inf else TRUE
    return [*_changed(conditions, {atom}, partial(substitute, replacements={atom: size})), low, high]


def _changed(
    conditions: Iterable[Condition], atoms: Set[Symbol], change: Callable[[Expr], Size]
) -> Iterator[Condition]:
    """The change concerns those with all of `atoms`. One that now divides by zero says nothing."""
    for condition in conditions:
        if atoms <= condition.symbols:
            with suppress(ZeroDivisionError):
                yield condition.map_sizes(change)
        else:
            yield condition


def _related(conditions: Collection[Condition], atoms: Iterable[Symbol]) -> list[Condition]:
    """Those that have one of the symbols, or share one with such a condition."""
    reached, known = set(atoms), -1
    found: list[Condition] = []
    while known < len(found):
        known, found = len(found), [each for each in conditions if not reached.isdisjoint(each.symbols)]
        reached.update(*(each.symbols for each in found))
    return found


def _applications(conditions: Iterable[Condition]) -> Iterator[Application]:
    return (found for each in conditions for size, _ in each.relations for found in applications_in(size))


def symbols_of(conditions: Iterable[Condition]) -> list[Symbol]:
    return sorted({atom for condition in conditions for atom in condition.symbols}, key=by_key)


def least_sizes(atoms: Iterable[Symbol]) -> dict[str, int]:
    return {atom.name: int(atom.low if atom.low > -inf else min(atom.high, 0)) * atom.step for atom in atoms}


def are_met(conditions: Iterable[Condition], sizes: dict[str, int]) -> bool:
    try:
        return all(condition.evaluate(sizes) for condition in conditions)
    except ZeroDivisionError:
        return False
