"""Comparisons of sizes. They may be proved, refuted, or left open as a condition on the symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from itertools import combinations
from math import gcd
from operator import eq, ge, ne, or_
from typing import Literal, NamedTuple

from analyses.shapes.algebra.division import without_halves
from analyses.shapes.algebra.expression import (
    Application,
    Expr,
    Size,
    application_in,
    evaluate,
    from_terms,
    highest,
    lowest,
    weight_of,
)
from analyses.shapes.algebra.extrema import clamp, maximum, minimum
from analyses.shapes.algebra.premises import assuming
from analyses.shapes.algebra.printing import folded, format_terms
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Function, Symbol, add, constant, precedence

Comparison = Literal["==", "!=", ">="]
MAX_CLAUSES = 1024
_TESTS = {"==": eq, "!=": ne, ">=": ge}
_CLAMPS: tuple[tuple[Function, int], ...] = (("min", 1), ("max", 0))


class Relation(NamedTuple):
    """`size` compared with zero."""

    size: Expr
    comparison: Comparison

    def implies(self, bound: Expr) -> bool:
        """Whether it is an equality under which `bound` is plainly not negative."""
        return self.comparison == "==" and (lowest(bound - self.size) >= 0 or lowest(bound + self.size) >= 0)

    def __str__(self) -> str:
        terms, comparison = folded(self.size.terms), str(self.comparison)
        left = {monomial: c for monomial, c in terms.items() if monomial and c > 0}
        right = add(left, terms, -1)
        if " % " in str(self.size):
            left, right = terms, {}
        elif not left:
            right = constant(terms.get((), 0))
            left, comparison = add(right, terms, -1), comparison.replace(">", "<")
        return f"{format_terms(left)} {comparison} {format_terms(right)}"


class Condition:
    """A comparison of sizes. Conditions compose with `&`, `|` and `~`, and `str` gives Python.

    Internal: `__init__`, `relations`, `clauses`, `symbols`, `weight`, `negated`, `substitute`, `map_sizes`.
    """

    __slots__ = ("fails", "holds", "relations")

    def __init__(self, relations: tuple[Relation, ...] = (), holds: bool = False) -> None:
        self.relations = relations
        """At least one of them is true."""
        self.holds = holds
        """It is true whatever the symbols are."""
        self.fails = not holds and not relations
        """It is false whatever the symbols are."""

    @property
    def clauses(self) -> tuple[Condition, ...]:
        """What it joins with `&`."""
        return (self,)

    @property
    def symbols(self) -> frozenset[Symbol]:
        if len(self.relations) == 1:
            return self.relations[0].size.symbols
        return frozenset[Symbol]().union(*(relation.size.symbols for relation in self.relations))

    @property
    def weight(self) -> int:
        return sum(size.weight for size, _ in self.relations)

    def __or__(self, other: Condition) -> Condition:
        if self.holds or other.fails:
            return self
        if other.holds or self.fails:
            return other
        relations = dict.fromkeys(self.relations + other.relations)
        bounds = [size for size, comparison in relations if comparison == ">="]
        if any(add(a.terms, b.terms) in ({(): -1}, {}) for a, b in combinations(bounds, 2)):
            return TRUE  # as `n >= 5 or n <= 4` is
        if bounds and any(how == "==" and size.low >= 0 and size - 1 in bounds for size, how in relations):
            return TRUE  # as `n >= 1 or n == 0` is
        return Condition(tuple([r for r in relations if not any(r.implies(bound) for bound in bounds)]))

    def __and__(self, other: Condition) -> Condition:
        return conjunction([*self.clauses, *other.clauses])

    def __invert__(self) -> Condition:
        return reduce(or_, [conjunction(clause.negated()) for clause in self.clauses])

    def negated(self) -> list[Condition]:
        """Conditions that all hold just where this one is false."""
        opposites = [
            below(size, 0) if comparison == ">=" else compare(size, "!=" if comparison == "==" else "==")
            for size, comparison in self.relations
        ]
        return [FALSE] if self.holds else opposites

    def substitute(self, replacements: Mapping[Symbol, Size]) -> Condition:
        return self.map_sizes(lambda size: substitute(size, replacements))

    def map_sizes(self, change: Callable[[Expr], Size]) -> Condition:
        changed = [change(size) for size, _ in self.relations]
        if all(new is old for new, (old, _) in zip(changed, self.relations)):
            return self
        result = FALSE
        for size, (_, comparison) in zip(changed, self.relations):
            result |= compare(size, comparison)
        return result

    def evaluate(self, sizes: Mapping[str, int]) -> bool:
        """Its truth when each symbol has the size given for its name."""
        for size, comparison in self.relations:
            if _TESTS[comparison](evaluate(size, sizes), 0):
                return True
        return self.holds

    def indicator(self) -> Size:
        """A size that is 1 where the condition is true, and 0 elsewhere."""
        cases: list[Size] = [int(self.holds)]
        for size, comparison in self.relations:
            if comparison == ">=":
                cases.append(clamp(size + 1, 0, 1))
            else:
                nonzero = minimum(maximum(size, -size), 1)
                cases.append(nonzero if comparison == "!=" else 1 - nonzero)
        return maximum(*cases)

    def __bool__(self) -> bool:
        raise TypeError("a condition may be undecided: ask for .holds or .fails")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and (self.holds, self.relations) == (other.holds, other.relations)

    def __hash__(self) -> int:
        return hash(self.relations)

    def __reduce__(self) -> tuple[object, ...]:
        return Condition, (self.relations, self.holds)

    def __repr__(self) -> str:
        return " or ".join(map(str, self.relations)) or str(self.holds)


TRUE, FALSE = Condition(holds=True), Condition()


class _Conjunction(Condition):
    """Its one relation says that the indicators of all its clauses are 1, so it serves as a clause too."""

    __slots__ = ("_clauses",)

    def __init__(self, clauses: tuple[Condition, ...]) -> None:
        whole = at_most(1, minimum(*[clause.indicator() for clause in clauses]))
        super().__init__(whole.relations, whole.holds)
        self._clauses = clauses

    @property
    def clauses(self) -> tuple[Condition, ...]:
        return self._clauses

    def __or__(self, other: Condition) -> Condition:
        if len(self.clauses) * len(other.clauses) > MAX_CLAUSES:
            raise ValueError("the condition has too many cases")
        return conjunction([a | b for a in self.clauses for b in other.clauses])

    def __ror__(self, other: Condition) -> Condition:
        return conjunction([other | clause for clause in self.clauses])

    def evaluate(self, sizes: Mapping[str, int]) -> bool:
        return all(clause.evaluate(sizes) for clause in self.clauses)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self.clauses == other.clauses

    def __hash__(self) -> int:
        return hash(self.clauses)

    def __reduce__(self) -> tuple[object, ...]:
        return _Conjunction, (self.clauses,)

    def __repr__(self) -> str:
        return " and ".join(f"({each})" if each.relations[1:] else str(each) for each in self.clauses)


def conjunction(clauses: Iterable[Condition]) -> Condition:
    """All of them hold."""
    kept = tuple(dict.fromkeys(clause for clause in clauses if not clause.holds))
    if FALSE in kept or len(kept) < 2:
        return FALSE if FALSE in kept else kept[0] if kept else TRUE
    return _Conjunction(kept)


@lru_cache(maxsize=256)
def compare(size: Size, comparison: Comparison) -> Condition:
    """`size` against zero, in lowest terms."""
    low, high = lowest(size), highest(size)
    if comparison == ">=" and (low >= 0 or high < 0):
        return TRUE if low >= 0 else FALSE
    if low > 0 or high < 0 or low == high or isinstance(size, int):
        return TRUE if (low == 0) == (comparison == "==") else FALSE
    if comparison == "!=" and 0 in (low, high):
        return compare((size if high else -size) - 1, ">=")
    if comparison == ">=" and (deciding := _deciding_case(size)) is not None:
        return compare(deciding, ">=")
    for atom in () if () in size.terms else next(iter(size.terms)):
        if atom.low > 0 and all(atom in monomial for monomial in size.terms):
            return compare(size // from_terms({(atom,): 1}), comparison)
    if len(size.terms) > 2 and _has_quotient(size) and isinstance(plain := without_halves(size), int):
        return compare(plain, comparison)
    common = gcd(*(coefficient for monomial, coefficient in size.terms.items() if monomial))
    if comparison != ">=":
        if size.terms.get((), 0) % common:
            return FALSE if comparison == "==" else TRUE
        if comparison == "==" and (simpler := _without_extremum(size)) is not None:
            return simpler
        if size.terms[min(size.terms, key=precedence)] < 0:
            common = -common
    if common != 1:
        size = from_terms(add({}, {monomial: c // common for monomial, c in size.terms.items()}))
        assert isinstance(size, Expr)
    return Condition((Relation(size, comparison),))


def _has_quotient(size: Expr) -> bool:
    return any(isinstance(atom, Application) and atom.divisor for monomial in size.terms for atom in monomial)


def _without_extremum(size: Expr) -> Condition | None:
    """`min(a, b) == a` says `b >= a`, and `min(a, b) == c` says `a == c` if `b > c`. Likewise for `max`."""
    for monomial, sign in size.terms.items():
        atom = monomial[0] if len(monomial) == 1 == abs(sign) else None
        if isinstance(atom, Application) and atom.function in ("min", "max") and len(atom.arguments) == 2:
            target = from_terms(add({monomial: 1}, size.terms, -sign))
            for a, b in (atom.arguments, atom.arguments[::-1]):
                margin = b - target if atom.function == "min" else target - b
                if a == target:
                    return compare(margin, ">=")
                if lowest(margin) > 0:
                    return equals(a, target)
    return None


def _deciding_case(size: Expr) -> Size | None:
    """A simpler size that is negative just when this one is: `min(a, b) >= c` says `a >= c` if `b >= c`."""
    for monomial, sign in size.terms.items():
        atom = monomial[0] if len(monomial) == 1 == abs(sign) else None
        if not isinstance(atom, Application) or atom.function in ("//", "%"):
            continue
        rest = from_terms(add(size.terms, {monomial: sign}, -1))
        if atom.function == "broadcast" and (sign, rest) != (1, -1):  # it is positive if all its sizes are
            continue
        needs_all = (atom.function == "max") == (sign < 0)
        cases = [rest + sign * argument for argument in atom.arguments]
        undecided = [case for case in cases if (lowest(case) < 0 if needs_all else highest(case) >= 0)]
        if len(undecided) == 1 and weight_of(undecided[0]) < size.weight:
            return undecided[0]
    return None


def equals(a: Size, b: Size) -> Condition:
    """a == b"""
    return TRUE if a == b else compare(a - b, "==")


def differs(a: Size, b: Size) -> Condition:
    """a != b"""
    return FALSE if a == b else compare(a - b, "!=")


def at_most(a: Size, b: Size) -> Condition:
    """a <= b"""
    if isinstance(a, int) and isinstance(b, int):
        return TRUE if a <= b else FALSE
    return TRUE if a is b or highest(a) <= lowest(b) else compare(b - a, ">=")


def below(a: Size, b: Size) -> Condition:
    """a < b"""
    return TRUE if highest(a) < lowest(b) else compare(b - a - 1, ">=")


def divides(divisor: Size, size: Size) -> Condition:
    """size % divisor == 0, where 0 divides only itself."""
    return equals(size if divisor == 0 else size % divisor, 0)


def select(choice: Condition | Size, chosen: Size, otherwise: Size) -> Size:
    """`chosen` where the condition is true (or the size, which is 0 or 1, is 1), else `otherwise`."""
    if chosen == otherwise:
        return chosen
    flag = choice.indicator() if isinstance(choice, Condition) else choice
    if isinstance(flag, int):
        return chosen if flag else otherwise
    if isinstance(gap := chosen - otherwise, Expr):
        may_compare_them = not gap.anonymous or gap.symbols == flag.symbols
        if may_compare_them and (picked := _by_comparison(flag, chosen, otherwise)) is not None:
            return picked
        if isinstance(excess := _excess(flag), Expr):  # one side may equal the other wherever that is chosen
            for premise, side in ((-excess, chosen), (excess - 1, otherwise)):
                if isinstance(premise, Expr) and assuming(gap, premise) == 0:
                    return side
    return otherwise + flag * gap


def _by_comparison(flag: Expr, chosen: Size, otherwise: Size) -> Size | None:
    """What is selected, if the flag compares the two sides themselves."""
    for test, a, b in ((flag, chosen, otherwise), (1 - flag, otherwise, chosen)):
        if test in (at_most(b, a).indicator(), below(b, a).indicator()):
            return maximum(a, b)
        if test in (at_most(a, b).indicator(), below(a, b).indicator()):
            return minimum(a, b)
        if test == equals(a, b).indicator():
            return b
    return None


def _excess(flag: Size) -> Size:
    """A size that is positive just when the flag is 1."""
    for function, limit in _CLAMPS:
        if (found := application_in(flag, function)) and found.arguments[1:] == (limit,):
            flag = found.arguments[0]
    return flag
