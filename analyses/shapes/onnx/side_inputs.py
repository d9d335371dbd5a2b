"""What layers demand of their weights, masks, scales and the like. An omitted input meets every demand."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, product, starmap
from operator import or_

from analyses.shapes.algebra import Condition, Size, equals
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.call import Call
from analyses.shapes.demands import may_fail, require
from analyses.shapes.facts import Shape

SINGLE: tuple[Shape, ...] = (), (1,)
"""The shapes of an input that is one number."""


def given_shape(call: Call, index: int) -> Shape | None:
    """None if the input is omitted, or its rank is unknown."""
    return call.shape_if_ranked(index) if call.has(index) else None


def one_of(call: Call, index: int, what: str, *shapes: Shape, unless: Condition = FALSE) -> None:
    """Demand that an input has one of these shapes. `unless` says when the op does not look."""
    if (found := given_shape(call, index)) is None:
        return
    if len(found) not in (ranks := set(map(len, shapes))):
        reason = f"{what} must have rank {' or '.join(map(str, sorted(ranks)))}"
        require(unless, reason, len(found), code="rank-mismatch")
        return
    for fits, sizes in _clauses(found, shapes):
        require(fits | unless, f"the sizes of {what} must match", *sizes)


def may_fail_unless_one_of(call: Call, index: int, *shapes: Shape) -> None:
    """For an input that the kernel reads without a check, or of which it takes fewer forms than it should."""
    if (found := given_shape(call, index)) is not None:
        for fits, _ in _clauses(found, shapes):
            may_fail(f"onnxruntime may not take input {index} in this shape", unless=fits)


def _clauses(found: Shape, shapes: Sequence[Shape]) -> Iterator[tuple[Condition, Iterable[Size]]]:
    """A condition has no "and", so there is one for each way to pick an axis of every shape."""
    if found not in shapes:
        for pairs in product(*[zip(found, shape) for shape in shapes if len(shape) == len(found)]):
            yield reduce(or_, starmap(equals, pairs), FALSE), dict.fromkeys(chain(*pairs))


def single(call: Call, what: str, *indices: int) -> None:
    for index in indices:
        one_of(call, index, what, *SINGLE)


def together(call: Call, what: str, *indices: int) -> None:
    require(len(set(map(call.has, indices))) == 1, f"{what} must be given together", code="missing-input")


def require_attribute(condition: bool, name: str, needed: str) -> None:
    require(condition, f"attribute {name!r} must {needed}", code="bad-attribute")
