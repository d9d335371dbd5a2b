"""What a type rule sees and returns."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from analyses.attributes import Attributes
from analyses.fulltypes.agreement import ConflictError, Side, UnsetError, contradicts
from analyses.fulltypes.order import meet, normal
from analyses.fulltypes.terms import ANY, EMPTY, FullType
from analyses.registry import Registry
from graph import Operator


class TypeCall:
    """An op with the types of its inputs. `declared` is what its signature says of the outputs.

    Internal: `__init__`, `reported`.
    """

    __slots__ = ("attrs", "declared", "inputs", "operator", "reported")

    def __init__(self, operator: Operator, inputs: Sequence[FullType], declared: Sequence[FullType]) -> None:
        self.operator = operator
        self.attrs = Attributes(operator.attrs)
        self.inputs = inputs
        self.declared = declared
        self.reported: tuple[Side, Side] | None = None

    def input(self, index: int) -> FullType:
        """An input's type. ANY if the node has no such input."""
        return self.inputs[index] if index < len(self.inputs) else ANY

    def require(self, index: int, expected: FullType) -> FullType:
        """An input's type, narrowed to `expected`. If it contradicts that, the rule ends with a conflict."""
        found, expected = self.input(index), normal(expected)
        if contradicts(found, expected):
            raise ConflictError(Side(found, index), Side(expected))
        if found is EMPTY:
            raise UnsetError
        return meet(found, expected)

    def report(self, first: int, second: int) -> None:
        """Report a conflict between two inputs that does not stop the node from running."""
        self.reported = Side(self.input(first), first), Side(self.input(second), second)


TypeOutputs: TypeAlias = FullType | Sequence[FullType] | None
"""The first output's type, or those of several. Any that is left out keeps its declared type."""

TypeRule: TypeAlias = Callable[[TypeCall], TypeOutputs]


class TypeRules(Registry[TypeRule]):
    """Type rules by op. A rule is pure and monotone: less known of an input, no more claimed of an output."""
