"""Checks to add to a rule."""

from collections.abc import Collection

from analyses.attributes import BadAttributeError
from analyses.shapes.call import Call, Outputs, ShapeRule
from analyses.shapes.demands import (
    may_fail_if_empty,
)
from analyses.shapes.patterns import Match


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
