"""Decodes what a node does: its op, its attributes and subgraphs, and the function that it calls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, TypeAlias

from frozendict import frozendict

from graph.attributes import Attribute, FunctionRef
from graph.errors import GraphError
from graph.ir import Graph, Operator
from graph.onnx.builtin import is_builtin
from graph.onnx.declared import declared_type
from graph.onnx.scope import OMITTED, STANDARD, Scope, function_name
from graph.onnx.tensors import dense_tensor, sparse_tensor
from graph.onnx.views import View

Capture: TypeAlias = Callable[[str], int]
"""Gives an outer value that a subgraph uses its place in the operands of the node that holds it."""

# For each AttributeType, the field with its value.
_SINGLE: Final[Mapping[int, str]] = {1: "f", 2: "i", 3: "s", 4: "t", 5: "g", 11: "sparse_tensor", 13: "tp"}
_REPEATED: Final[Mapping[int, str]] = {
    6: "floats",
    7: "ints",
    8: "strings",
    9: "tensors",
    10: "graphs",
    12: "sparse_tensors",
    14: "type_protos",
}


Operation: TypeAlias = tuple[Operator, Sequence[str] | None]
"""With what a call or a holder of subgraphs reads after its listed inputs. That is None for any other node,
whose operator does not depend on its inputs."""


def read_operation(
    operation: View,
    node: str,
    inputs: Sequence[str],
    output_count: int,
    scope: Scope,
    read_subgraph: Callable[[bytes, Scope, Capture], Graph],
) -> Operation:
    op, domain = operation.op_type, operation.domain or STANDARD
    if not op:
        raise GraphError("it has no op type")
    captured: dict[str, int] = {}
    subgraphs: list[Graph] = []

    def capture(name: str) -> int:
        return captured.setdefault(name, len(inputs) + len(captured))

    def convert(field: str, value: View) -> Attribute:
        match field:
            case "s" | "strings":
                return str(value, "utf-8", "surrogateescape")
            case "t" | "tensors":
                return dense_tensor(value, node, scope.source)
            case "sparse_tensor" | "sparse_tensors":
                return sparse_tensor(value, node, scope.source)
            case "tp" | "type_protos":
                return declared_type(value)
            case "g" | "graphs":
                subgraphs.append(read_subgraph(value, scope._replace(depth=scope.depth + 1), capture))
                return subgraphs[-1]
        number: int | float = value
        return number

    attrs = _attributes(operation.attribute[:], scope, convert)
    callee, extra_inputs = None, list(captured) if subgraphs else None
    name = function_name(domain, op, operation.overload) if scope.functions else ""
    version = scope.opsets.get(domain, 1)
    # A function cannot see its caller's values, so a call whose subgraphs use them stays an unknown op.
    if name in scope.functions and not captured and not is_builtin(domain, op, version):
        callee, extra_inputs = _call(name, attrs, inputs, output_count, scope)
    elif domain == STANDARD and domain not in scope.opsets:
        raise GraphError(f"the model imports no opset of {STANDARD}, to which {op!r} belongs")
    operator = Operator(op, domain, attrs, (None,) * output_count, (), version, callee, len(captured))
    return operator, extra_inputs


def _attributes(
    attributes: Sequence[View], scope: Scope, convert: Callable[[str, View], Attribute]
) -> Mapping[str, Attribute]:
    attrs: dict[str, Attribute] = {}
    for attribute in attributes:
        name, reference = attribute.name, attribute.ref_attr_name
        if name in attrs:
            raise GraphError(f"it has the attribute {name!r} twice")
        if not reference:
            attrs[name] = _value(attribute, convert)
        elif reference in scope.bindings:
            attrs[name] = scope.bindings[reference]
        elif reference in scope.defaults:
            attrs[name] = _value(scope.defaults[reference], convert)
    return frozendict(attrs)


def _value(attribute: View, convert: Callable[[str, View], Attribute]) -> Attribute:
    if field := _SINGLE.get(attribute.type):
        return convert(field, getattr(attribute, field))
    if field := _REPEATED.get(attribute.type):
        return tuple(convert(field, value) for value in getattr(attribute, field)[:])
    raise GraphError(f"its attribute {attribute.name!r} has no known type")


def _call(
    name: str, attrs: Mapping[str, Attribute], inputs: Sequence[str], output_count: int, scope: Scope
) -> tuple[FunctionRef, list[str]]:
    """The callee, and an absent input for each of its parameters that the call does not list."""
    _, function = scope.functions[name]
    counts = ("inputs", len(inputs), len(function.input)), ("outputs", output_count, len(function.output))
    for role, given, most in counts:
        if given > most:
            raise GraphError(f"it has {given} {role}, but the function {name!r} has {most}")
    padding = [""] * (len(function.input) - len(inputs))
    omitted = tuple(place for place, argument in enumerate([*inputs, *padding]) if not argument)
    return FunctionRef(name, frozendict({**attrs, OMITTED: omitted}) if omitted else attrs), padding
