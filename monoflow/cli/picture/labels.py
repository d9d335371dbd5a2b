"""Short printable text for facts, attributes and names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Set
from typing import cast

from analyses.shapes import Expr, Fact
from analyses.shapes.containers import ListContents
from analyses.shapes.facts import Site, format_shape
from analyses.shapes.state import sites_of
from analyses.text import printable
from graph import Attribute, FunctionRef, Graph, Operator, TensorData, TensorType
from monoflow.cli.picture.records import Op, State, Type

_LONGEST_VALUE = 200
_MAX_OPS = 3
_PLUMBING = re.compile(
    "Add.*|Cast|Concat.*|Const.*|Div|Expand.*|Gather.*|Identity|Input|Mul|NoOp|Pack|Parameter|Placeholder"
    "|Reshape|Shape|.*Slice|Squeeze|Sub|Transpose|Unsqueeze"
)


def clipped(text: str, length: int) -> str:
    """Without its middle, if it is too long."""
    return text if len(text) <= length else f"{text[: length // 3]}…{text[length // 3 - length + 1 :]}"


def type_of(fact: Fact, input_symbols: Set[str], by_keys: Callable[[str], str]) -> Type:
    if fact.dead:
        return Type("dead", "dead", "dead")
    is_open = fact.shape is None or any(
        axis is None or (isinstance(axis, Expr) and not axis.names <= input_symbols) for axis in fact.shape
    )
    held = held_by(fact)
    label = printable(held or f"{fact.dtype or '?'}{format_shape(fact.shape)}")
    state: State = "failed" if fact.failed else "open" if is_open else "known"
    return Type(by_keys(label), by_keys(printable(held or repr(fact))), state)


def variable_of(fact: Fact) -> Site | None:
    site, *others = sites_of(fact) or [None]
    return site if site and site.kind == "variable" and not others else None


def held_by(fact: Fact) -> str | None:
    """For a handle, whose own type says nothing: a variable's declared type, or that of a list's items."""
    if variable := variable_of(fact):
        return f"variable of {variable.declared[0]}"
    item = contents.item if (contents := ListContents.of(fact)) else None
    return f"list of {Fact(item.dtype, item.shape)}" if item and item.dtype and not item.dead else None


def telling_ops(ops: Iterable[str]) -> str:
    """The commonest few. Those that are found everywhere come last."""
    ranked = sorted(dict(Counter(ops).most_common()), key=lambda op: bool(_PLUMBING.fullmatch(op)))
    return ", ".join(ranked[:_MAX_OPS])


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
