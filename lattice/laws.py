"""Tests a lattice, and transfers over it, against the laws that the solver relies on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from lattice.errors import brief
from lattice.protocol import (
    Lattice,
    equivalent,
    height_of,
    operator_of,
    require_callable,
    require_lattice,
    top_of,
)

T = TypeVar("T")

_Law: TypeAlias = tuple[str, int, Callable[..., bool]]  # its statement, its number of values, and its test
_LONGEST_CHAIN = 1000


class Counterexample(NamedTuple, Generic[T]):
    """A law, and the values of its `a`, `b` and `c` for which it fails."""

    law: str
    values: tuple[T, ...]

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {brief(value)}" for name, value in zip("abc", self.values))
        return f"{self.law}: fails for {values}"


def check_laws(
    lattice: Lattice[T],
    samples: Iterable[T],
    *,
    transfers: Iterable[Callable[[T], T]] = (),
    trials: int = 5000,
) -> Counterexample[T] | None:
    """The first counter-example among `samples` and their joins, or `None`.

    It checks the order, `bottom` and `join`; `top`, `meet`, `height`, `widen` and `narrow` if the lattice has
    them; and that each of `transfers` is monotone. A law gets every combination of values if there are at
    most `trials`, and otherwise that many, chosen in the same way on every run. That widening ends is tried
    on the chains that `transfers` make, so pass one that climbs.
    """
    require_lattice(lattice)
    values, transfers = list(samples), list(transfers)
    for transfer in transfers:
        require_callable("each of transfers", transfer)
    if not values or trials < 1:
        raise ValueError("check_laws needs at least one sample and one trial")
    top = top_of(lattice)
    values = [lattice.bottom(), *values, *([top()] if top else [])]
    laws = [*_order_laws(lattice), *_optional_laws(lattice)]
    laws += [_monotonicity(lattice, transfer) for transfer in transfers]
    return (
        _search(laws, values, trials)
        or _search(laws, _with_joins(lattice, values), trials)
        or _check_height(lattice, values)
        or _check_widening_ends(lattice, values, transfers)
    )


def _search(laws: Sequence[_Law], values: Sequence[T], trials: int) -> Counterexample[T] | None:
    for statement, arity, holds in laws:
        for case in _cases(values, arity, trials):
            if not holds(*case):
                return Counterexample(statement, case)
    return None


def _cases(values: Sequence[T], arity: int, trials: int) -> Iterator[tuple[T, ...]]:
    if arity == 1 or len(values) ** arity <= trials:
        return product(values, repeat=arity)
    random = Random(0)
    return (tuple(random.choices(values, k=arity)) for _ in range(trials))


def _with_joins(lattice: Lattice[T], values: Sequence[T]) -> list[T]:
    """The values, and joins of them that are neither operand: these make comparable pairs common."""
    pairs = _cases(values, 2, 2 * len(values))
    return [
        *values,
        *(lattice.join(a, b) for a, b in pairs if not lattice.leq(a, b) and not lattice.leq(b, a)),
    ]


def _order_laws(lattice: Lattice[T]) -> Iterator[_Law]:
    leq, join, same = lattice.leq, lattice.join, partial(equivalent, lattice)
    yield "leq is reflexive (a <= a)", 1, lambda a: leq(a, a)
    yield "bottom is least (bottom <= a)", 1, lambda a: leq(lattice.bottom(), a)
    yield (
        "leq is transitive (a <= b <= c gives a <= c)",
        3,
        lambda a, b, c: not (leq(a, b) and leq(b, c)) or leq(a, c),
    )
    yield "join leaves its arguments as they are", 2, partial(_is_pure, join)
    yield (
        "join is an upper bound (a, b <= join(a, b))",
        2,
        lambda a, b: leq(a, joined := join(a, b)) and leq(b, joined),
    )
    yield "join is idempotent (join(a, a) = a)", 1, lambda a: same(join(a, a), a)
    yield "join is commutative (join(a, b) = join(b, a))", 2, lambda a, b: same(join(a, b), join(b, a))
    yield (
        "join is the least upper bound (a, b <= c gives join(a, b) <= c)",
        3,
        lambda a, b, c: not (leq(a, c) and leq(b, c)) or leq(join(a, b), c),
    )
    yield (
        "join is associative (join(join(a, b), c) = join(a, join(b, c)))",
        3,
        lambda a, b, c: same(join(join(a, b), c), join(a, join(b, c))),
    )


def _optional_laws(lattice: Lattice[T]) -> Iterator[_Law]:
    leq, join = lattice.leq, lattice.join
    if top := top_of(lattice):
        yield "top is greatest (a <= top)", 1, lambda a: leq(a, top())
    if meet := operator_of(lattice, "meet"):
        yield (
            "meet is a lower bound (meet(a, b) <= a, b)",
            2,
            lambda a, b: leq(met := meet(a, b), a) and leq(met, b),
        )
        yield (
            "meet is the greatest lower bound (c <= a, b gives c <= meet(a, b))",
            3,
            lambda a, b, c: not (leq(c, a) and leq(c, b)) or leq(c, meet(a, b)),
        )
    if widen := operator_of(lattice, "widen"):
        yield (
            "widen is an upper bound (a, b <= widen(a, join(a, b)))",
            2,
            lambda a, b: leq(joined := join(a, b), widen(a, joined)),
        )
    if narrow := operator_of(lattice, "narrow"):
        yield (
            "narrow stays between (b <= a gives b <= narrow(a, b) <= a)",
            2,
            lambda a, b: not leq(b, a) or (leq(b, narrowed := narrow(a, b)) and leq(narrowed, a)),
        )


def _monotonicity(lattice: Lattice[T], transfer: Callable[[T], T]) -> _Law:
    def holds(a: T, b: T) -> bool:
        return not lattice.leq(a, b) or lattice.leq(transfer(a), transfer(b))

    name = getattr(transfer, "__name__", None) or brief(transfer)
    return f"{name} is monotone (a <= b gives f(a) <= f(b))", 2, holds


def _is_pure(operator: Callable[[T, T], T], a: T, b: T) -> bool:
    before = repr((a, b))
    operator(a, b)
    return repr((a, b)) == before


def _check_height(lattice: Lattice[T], values: Sequence[T]) -> Counterexample[T] | None:
    height = height_of(lattice)
    if height is None:
        return None
    chain = [lattice.bottom()]
    while higher := [lattice.join(chain[-1], v) for v in values if not lattice.leq(v, chain[-1])]:
        lowest = higher[0]
        for candidate in higher:
            if lattice.leq(candidate, lowest):
                lowest = candidate
        chain.append(lowest)
        if len(chain) > height + 1:
            return Counterexample(
                f"no chain has more steps than `height`, which is {height}", tuple(chain[-3:])
            )
    return None


def _check_widening_ends(
    lattice: Lattice[T], values: Sequence[T], transfers: Sequence[Callable[[T], T]]
) -> Counterexample[T] | None:
    widen = operator_of(lattice, "widen")
    if widen is None:
        return None
    for transfer, start in product(transfers, values):
        fact = start
        for _ in range(_LONGEST_CHAIN):
            if lattice.leq(new := transfer(fact), fact):
                break
            fact = widen(fact, lattice.join(fact, new))
        else:
            law = f"widening ends (from a, it is at b after {_LONGEST_CHAIN} steps and still rising)"
            return Counterexample(law, (start, fact))
    return None
