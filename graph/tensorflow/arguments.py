"""Completes an op for the Builder: attributes in the kinds it expects, and those its inputs imply."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from graph.attributes import Attribute, FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.literals import checked_shape
from graph.tensorflow.signatures import Argument, OpSignature
from graph.tensorflow.tensors import DTYPES

_T = TypeVar("_T")

_CLASSES: Mapping[str, type] = {
    "int": int,
    "float": float,
    "bool": bool,
    "string": str,
    "type": str,
    "shape": TensorType,
    "tensor": TensorData,
    "func": FunctionRef,
}


def conform(signature: OpSignature, attrs: Mapping[str, Attribute]) -> dict[str, Attribute]:
    conformed = dict(attrs)
    for name, value in attrs.items():
        if kind := signature.attr_kinds.get(name):
            conformed[name] = _conform(value, kind, name)
        elif not name.startswith("_"):
            known = ", ".join(signature.attr_kinds) or "none"
            raise GraphError(f"{signature.name!r} has no attribute {name!r}; it has {known}")
    return conformed


def _conform(value: Attribute, kind: str, name: str) -> Attribute:
    if kind.startswith("list(") and type(value) is tuple:
        return tuple(_conform(item, kind[len("list(") : -1], name) for item in value)
    if kind == "shape" and value is None:
        return TensorType()
    if kind == "shape" and type(value) is tuple:
        return TensorType(None, checked_shape(value))  # type: ignore[arg-type]  # It checks the axes.
    if kind == "float" and type(value) is int:
        return float(value)
    if type(value) is not _CLASSES.get(kind) or (kind == "type" and value not in DTYPES.values()):
        raise GraphError(f"attribute {name!r} must be {kind!r}, not {value!r}")
    return value


def distribute(signature: OpSignature, inputs: Sequence[list[_T]]) -> list[tuple[Argument, list[_T]]]:
    """The inputs of each argument. An op's only list argument may have its tensors written out flat."""
    arguments = signature.inputs
    groups = list(inputs)
    lists = [place for place, argument in enumerate(arguments) if argument.is_list]
    if len(lists) == 1 and len(groups) >= len(arguments) - 1:
        place = slice(lists[0], lists[0] + len(groups) - len(arguments) + 1)
        groups[place] = [[item for group in groups[place] for item in group]]
    if len(groups) != len(arguments) or any(len(g) != 1 and not a.is_list for a, g in zip(arguments, groups)):
        names = ", ".join(f"[{each.name}, ...]" if each.is_list else each.name for each in arguments)
        raise GraphError(f"{signature.name!r} takes the inputs ({names}), but is given {len(inputs)}")
    return list(zip(arguments, groups))


def imply(argument: Argument, dtypes: Sequence[str | None], attrs: dict[str, Attribute]) -> None:
    """Adds what an argument's tensors say of `T`, `N` and the like. What is already there stays."""
    if argument.number_attr:
        attrs.setdefault(argument.number_attr, len(dtypes))
    if argument.type_list_attr:
        attrs.setdefault(argument.type_list_attr, tuple(dtypes))
    if argument.type_attr and dtypes:
        # With no dtype to go by, the attribute's default would be a guess.
        attrs.setdefault(argument.type_attr, next(filter(None, dtypes), None))
