"""What a rule for multiply-adds is given, and what it returns."""

from collections.abc import Callable
from typing import TypeAlias

from analyses import Attributes, Registry
from analyses.shapes import Fact, Operation, Shape, Size, UnknownShape
from analyses.shapes.algebra import product_of


class CostCall:
    """One op with the facts of its inputs and outputs. Asking for what is not known leaves its cost unknown.

    Internal: `__init__`, `excess`.
    """

    def __init__(self, operation: Operation) -> None:
        self.operator = operation.operator
        self.attrs = Attributes(operation.operator.attrs)
        self.inputs = operation.inputs
        self.outputs = operation.outputs
        self.excess = ""

    def has(self, index: int) -> bool:
        """Whether an optional input is given."""
        return index < len(self.inputs) and self.inputs[index] is not None

    def shape(self, index: int) -> Shape:
        """An input's shape."""
        return _shape(self.inputs[index] if self.has(index) else None)

    def result(self, index: int = 0) -> Shape:
        """An output's shape."""
        return _shape(self.outputs[index] if index < len(self.outputs) else None)

    def elements(self, index: int) -> Size:
        """How many elements an input has."""
        return product_of(self.shape(index))

    def at_most(self, count: Size, reason: str) -> Size:
        """The count, marked as a bound for this reason."""
        self.excess = reason
        return count


def _shape(fact: Fact | None) -> Shape:
    if fact is None or fact.failed or fact.shape is None or None in fact.shape:
        raise UnknownShape
    return tuple(size for size in fact.shape if size is not None)


CostRule: TypeAlias = Callable[[CostCall], Size | None]
"""The multiply-adds of one call, or None if they are unknown. It may depend on nothing but the call."""


class CostRules(Registry[CostRule]):
    """Multiply-adds by op. Given to `estimate_cost`, they add to the built-in ones or replace them."""
