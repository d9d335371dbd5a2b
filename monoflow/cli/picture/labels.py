"""Short printable text for facts, attributes and names."""

from collections.abc import Set
from typing import cast

from analyses.shapes import Expr, Fact
from analyses.shapes.facts import format_shape
from analyses.text import printable
from graph import Attribute, FunctionRef, Graph, Operator, TensorData, TensorType
from monoflow.cli.picture.records import Op, Type

_LONGEST_VALUE = 200


def clipped(text: str, length: int) -> str:
    """Without its middle, if it is too long."""
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 - length + 1 :]}"


def type_of(fact: Fact, input_symbols: Set[str]) -> Type:
    if fact.dead:
        return Type("dead", "dead", "dead")
    is_open = fact.shape is None or any(
        axis is None or (isinstance(axis, Expr) and not axis.names <= input_symbols) for axis in fact.shape
    )
    label = printable(f"{fact.dtype or '?'}{format_shape(fact.shape)}")
    return Type(label, printable(repr(fact)), "failed" if fact.failed else "open" if is_open else "known")


def op_of(operator: Operator) -> Op:
    attributes = [
        (printable(name), printable(clipped(_attribute(operator.attrs[name]), _LONGEST_VALUE)))
        for name in sorted(operator.attrs)
    ]
    return Op(printable(operator.type), tuple(attributes))


def _attribute(value: Attribute) -> str:
    match value:
        case TensorData() | TensorType():
            axes = ["..."] if value.shape is None else ["?" if a is None else str(a) for a in value.shape]
            return f"{value.dtype or ''}[{', '.join(axes)}]"
        case FunctionRef() | Graph():
            return value.name or "a graph"
        case tuple():
            items = cast("tuple[Attribute, ...]", value)  # the named tuples were matched above
            return f"[{', '.join(map(_attribute, items[:_LONGEST_VALUE]))}]"
    return str(value)
