"""Checks to add to a rule, and those that a kernel skips for some inputs or leaves to chance."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from analyses.attributes import BadAttributeError
from analyses.shapes.algebra import Condition
from analyses.shapes.algebra.conditions import FALSE, TRUE
from analyses.shapes.call import Call, Outputs, ShapeRule
from analyses.shapes.demands import (
    Caveat,
    EngineRecord,
    ShapeError,
    listener,
    may_fail,
    may_fail_if_empty,
    require,
)
from analyses.shapes.patterns import Match


@contextmanager
def excused(call: Call, excuse: Condition = TRUE) -> Iterator[None]:
    """Where `excuse` holds, the op may run without what is demanded inside, or it may fail."""
    if excuse.fails:
        yield
        return
    demands, ranks = EngineRecord(), call.ranks
    token = listener.set(demands)
    try:
        yield
    except ShapeError as error:
        demands.append(Caveat(FALSE, error.message))
        unmet = error.message
    else:
        unmet = ""
    finally:
        listener.reset(token)
        call.ranks = ranks
    require(not unmet or excuse, unmet)
    for demand in demands:
        may_fail(demand.reason, unless=demand.condition)
        require(isinstance(demand, Caveat) or excuse | demand.condition, demand.reason)


def taking(inputs: str, rule: ShapeRule) -> ShapeRule:
    """The rule, for inputs that must also fit a pattern."""

    def checked(call: Call) -> Outputs:
        Match(call, inputs)
        return rule(call)

    return checked


def if_not_empty(rule: ShapeRule) -> ShapeRule:
    """The rule of a kernel that may refuse any input with no elements."""

    def cautious(call: Call) -> Outputs:
        may_fail_if_empty(*[call.shape_if_ranked(index) or () for index in range(len(call.inputs))])
        return rule(call)

    return cautious


def attribute_in(call: Call, name: str, allowed: Collection[int]) -> int:
    if (value := call.attrs.integer(name)) not in allowed:
        wanted = f"from {allowed.start} to {allowed[-1]}" if isinstance(allowed, range) else f"in {allowed}"
        raise BadAttributeError(f"attribute {name!r} must be {wanted}, found {value}")
    return value
