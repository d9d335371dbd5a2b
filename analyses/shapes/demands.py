"""What an op needs of its inputs.

A demand that cannot be met raises `ShapeError`. One that depends on the symbols is recorded, when the engine
or `recorded_demands` is listening, so shape functions stay plain functions from sizes to sizes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from analyses.shapes.algebra import Condition, Expr, Size, at_most, equals, lowest
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.facts import Axis, Shape, format_shape


class ShapeError(ValueError):
    """The op fails whenever it runs on such inputs. `sizes` are those that clash, if that is the cause."""

    def __init__(self, message: str, code: str = "shape-mismatch", sizes: Sequence[Size] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.sizes = tuple(sizes)


class Demand(NamedTuple):
    """A condition without which the op fails, and what to say then."""

    condition: Condition
    reason: str


class Assumption(Demand):
    """A condition that a result rests on, although the op also runs without it."""


class Caveat(Demand):
    """A condition without which the op may fail, although it need not."""


class EngineRecord(list[Demand]):
    """What the engine listens with. Unlike `recorded_demands`, it is told of caveats."""


listener: ContextVar[list[Demand] | None] = ContextVar("demands", default=None)


@contextmanager
def recorded_demands() -> Iterator[list[Demand]]:
    """Collect the open demands of the shape functions called inside."""
    demands: list[Demand] = []
    token = listener.set(demands)
    try:
        yield demands
    finally:
        listener.reset(token)


def require(condition: Condition | bool, reason: str, *sizes: Size, code: str = "shape-mismatch") -> None:
    """The op fails unless `condition` is true. `reason` says what is needed, and `sizes` what was found."""
    if condition is True:
        return
    if condition is False or condition.fails:
        found = f", found {' and '.join(map(str, sizes))}" if sizes else ""
        raise ShapeError(reason + found, code, sizes)
    if not condition.holds and (demands := listener.get()) is not None:
        demands += [Demand(clause, reason) for clause in condition.clauses]


def require_if_reached(condition: Condition, reason: str) -> None:
    """Like `require`, for an op that is meant to fail. That is no error in a branch that a run can avoid."""
    if not condition.holds and (demands := listener.get()) is not None:
        demands.append(Demand(condition, reason))


def may_fail(reason: str, unless: Condition = FALSE) -> None:
    """The op may fail for a reason of size that no demand states, so its node is `unchecked`.

    It is not if `unless` holds at every size that the model accepts.
    """
    if not unless.holds and isinstance(demands := listener.get(), EngineRecord):
        demands += [Caveat(clause, reason) for clause in unless.clauses]


def assume(condition: Condition, reason: str) -> bool:
    """Whether a result may rest on the condition, which is then listed in `assumes`."""
    if condition.fails or any(atom.anonymous for atom in condition.symbols):
        return False
    if not condition.holds and (demands := listener.get()) is not None:
        demands.append(Assumption(condition, reason))
    return True


def same_size(first: Size, *others: Size, what: str = "sizes") -> Size:
    """Demand that sizes are equal. Returns the most telling of them."""
    for other in others:
        if other != first:
            require(equals(first, other), f"{what} must be equal", first, other)
            first = min(first, other, key=_vagueness)
    return first


def same_unless(excuse: Condition, size: Size, other: Size, what: str) -> Size:
    """Demand equal sizes in the runs where `excuse` is false. Where they may differ, `size` is returned."""
    if excuse.fails:
        return same_size(size, other, what=what)
    require(equals(size, other) | excuse, f"{what} must be equal", size, other)
    return size


def same_shape(first: Shape, *others: Shape, what: str = "shapes") -> Shape:
    """Demand that shapes are equal. Returns the most telling size for each axis."""
    for other in others:
        if other != first:
            require_rank(other, len(first))
            first = tuple([same_size(a, b, what=what) for a, b in zip(first, other)])
    return first


def require_rank(shape: Sequence[Axis], rank: int, *, or_more: bool = False) -> None:
    if len(shape) < rank or (len(shape) > rank and not or_more):
        expected = f"{rank} or more" if or_more else rank
        raise ShapeError(f"expected rank {expected}, found {format_shape(shape)}", "rank-mismatch")


def require_same_rank(first: Sequence[Axis], second: Sequence[Axis], what: str) -> None:
    require(len(first) == len(second), f"{what} must be equal", len(first), len(second), code="rank-mismatch")


def is_empty(*shapes: Shape) -> Condition:
    """One of the tensors has no elements."""
    condition = FALSE
    for shape in shapes:
        for size in shape:
            if lowest(size) <= 0:
                condition |= equals(size, 0)
    return condition


def may_fail_if_empty(*shapes: Shape) -> None:
    """For a kernel that refuses some tensors with no elements, or crashes on them."""
    for shape in shapes:
        for size in shape:
            may_fail("the kernel may refuse a tensor with no elements", unless=at_most(1, size))


def nonnegative(size: Size, what: str = "a size") -> Size:
    """Demand that a size is not negative, and return it."""
    require(at_most(0, size), f"{what} must not be negative", size)
    return size


def _vagueness(size: Size) -> tuple[bool, int]:
    return (size.anonymous, size.weight) if isinstance(size, Expr) else (False, 0)
