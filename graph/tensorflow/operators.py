"""From an op's name and encoded attributes to a shared Operator."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Final

from frozendict import frozendict

from graph.attributes import Attribute, FunctionRef, TensorType
from graph.errors import GraphError
from graph.ir import Operator
from graph.limits import MAX_TENSORS
from graph.tensorflow.signatures import OpSignature, flat_dtypes
from graph.tensorflow.values import (
    EMPTY_LIST,
    UNSET,
    Bindings,
    Place,
    Value,
    decode_entry,
    entry_name,
    function_references,
)

DOMAIN: Final = "tensorflow"

WEIGHT_BYTES: Final = 4096
"""An attribute that is longer than this is a weight: it is not compared with others, and so never hashed."""

_UNDERSCORED_ATTRS = frozenset({"_output_shape_vector", "_same_output_for_iterations"})
_FIRST_SCALAR_PLACEHOLDER_VERSION = 22


def is_note(entry: bytes) -> bool:
    name = entry_name(entry)
    return name[:1] == "_" and name not in _UNDERSCORED_ATTRS


def signed_operator(
    signature: OpSignature, given: Mapping[str, Attribute], version: int, *, is_function: bool = False
) -> Operator:
    """An operator with the defaults and dtypes of its signature."""
    attrs = signature.with_defaults(given)
    op = signature.name
    # Before shapes could have unknown rank, a shape with no axes stood for that.
    is_legacy = op == "Variable" or (op == "Placeholder" and version < _FIRST_SCALAR_PLACEHOLDER_VERSION)
    if is_legacy and attrs.get("shape") == TensorType(None, ()):
        attrs["shape"] = TensorType()
    callee = None
    if is_function:
        callee = FunctionRef(op, frozendict({name: attrs[name] for name in signature.attr_kinds}))
    outputs, inputs = flat_dtypes(signature.outputs, attrs), flat_dtypes(signature.inputs, attrs)
    return Operator(op, DOMAIN, frozendict(attrs), outputs, inputs, version, callee)


class OperatorTable:
    """The operators of one model, or of one function body with its attribute parameters bound."""

    def __init__(
        self,
        signature: Callable[[str], OpSignature | None],
        functions: Container[str],
        version: int,
        bindings: Bindings = frozendict(),
    ) -> None:
        self.signature = signature
        self.bindings = bindings
        self.called: list[FunctionRef] = []
        """The functions that the operators so far refer to."""
        self._functions = functions
        self._version = version
        self._values: dict[bytes, tuple[str, Value]] = {}
        self._operators: dict[tuple[str, frozenset[bytes]], Operator] = {}
        self._resized: dict[tuple[Operator, int], Operator] = {}
        self._ports = 0

    def operator(self, op: str, entries: Sequence[bytes], place: Place) -> Operator:
        """An op with no signature has one output, until `with_outputs` gives it those that are used."""
        if entries and max(map(len, entries)) > WEIGHT_BYTES:
            return self._create(op, entries, place)
        key = (op, frozenset(entries))
        return self._operators.get(key) or self._operators.setdefault(key, self._create(op, entries, place))

    def with_outputs(self, operator: Operator, count: int) -> Operator:
        if count == len(operator.output_dtypes):
            return operator
        if (operator, count) not in self._resized:
            self._spend(count)
            resized = Operator(operator.type, DOMAIN, operator.attrs, (None,) * count, (), self._version)
            self._resized[operator, count] = resized
        return self._resized[operator, count]

    def _decode(self, entry: bytes, place: Place) -> tuple[str, Value]:
        is_small = len(entry) <= WEIGHT_BYTES
        if is_small and entry in self._values:
            return self._values[entry]
        name = entry_name(entry)
        try:
            value = decode_entry(entry, self.bindings, place)
        except GraphError as error:
            raise GraphError(f"attribute {name!r}: {error.cause}") from None
        for function in function_references(value.content):
            # An optional function, such as the gradient of a call, is left out by an empty name.
            if function.name in self._functions:
                self.called.append(function)
            elif function.name and self.signature(function.name) is None:
                raise GraphError(f"attribute {name!r} names the missing function {function.name!r}")
        if is_small:
            self._values[entry] = name, value
        return name, value

    def _create(self, op: str, entries: Sequence[bytes], place: Place) -> Operator:
        if not op:
            raise GraphError("it has no op")
        signature = self.signature(op)
        kinds = signature.attr_kinds if signature else {}
        attrs = {}
        for entry in entries:
            name, (kind, content) = self._decode(entry, place)
            expected = kinds.get(name, kind)
            if expected != kind:
                if not (expected.startswith("list") and kind in (EMPTY_LIST, UNSET)):
                    raise GraphError(f"attribute {name!r} of {op!r} must be {expected!r}, but holds {kind}")
                content = ()
            attrs[name] = content
        if signature is None:
            return Operator(op, DOMAIN, frozendict(attrs), version=self._version)
        operator = signed_operator(signature, attrs, self._version, is_function=op in self._functions)
        self._spend(len(operator.input_dtypes) + len(operator.output_dtypes))
        if operator.callee:
            self.called.append(operator.callee)
        return operator

    def _spend(self, ports: int) -> None:
        """A few bytes can ask for many ports, so they are counted as they are made."""
        self._ports += ports
        if self._ports > MAX_TENSORS:
            raise GraphError(f"the model has more than {MAX_TENSORS:,} tensors")
