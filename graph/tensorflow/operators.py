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
)
from graph.weights import Weights

DOMAIN: Final = "tensorflow"

WEIGHT_BYTES: Final = 4096
"""An attribute that is longer than this is a weight: it is not compared with others, and so never hashed."""

_FIRST_SCALAR_PLACEHOLDER_VERSION = 22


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
    """The operators of one model. A function body with attribute parameters has a `bound` table."""

    def __init__(
        self,
        signature: Callable[[str], OpSignature | None],
        functions: Container[str],
        version: int,
        weights: Weights | None,
    ) -> None:
        self.signature = signature
        self.weights = weights
        self.bindings: Bindings = {}
        self.called: dict[str, FunctionRef] = {}
        """The first reference to each function, from the operators so far."""
        self._functions = functions
        self._version = version
        self._values: dict[bytes, tuple[str, Value]] = {}
        self._operators: dict[tuple[object, ...], Operator] = {}
        self._resized: dict[tuple[Operator, int], Operator] = {}
        self._root: OperatorTable | None = None
        self._ports = 0

    def bound(self, bindings: Bindings) -> OperatorTable:
        if not bindings:
            return self
        table = OperatorTable(self.signature, self._functions, self._version, self.weights)
        table.bindings, table.called, table._root = bindings, self.called, self
        return table

    def operator(self, op: str, entries: Sequence[bytes], file: str | None, node: str) -> Operator:
        """An op with no signature has one output, until `with_outputs` gives it those that are used."""
        if sum(map(len, entries)) > WEIGHT_BYTES:
            return self._create(op, entries, Place(file, node, self.weights))
        key = (op, *sorted(entries))
        if key not in self._operators:
            self._operators[key] = self._create(op, entries, Place(file, node, self.weights))
        return self._operators[key]

    def forget(self) -> None:
        """Frees the encodings by which equal attributes and operators are found."""
        self._values, self._operators = {}, {}

    def with_outputs(self, operator: Operator, count: int) -> Operator:
        if count == len(operator.output_dtypes):
            return operator
        if (operator, count) not in self._resized:
            self.spend(count)
            resized = Operator(operator.type, DOMAIN, operator.attrs, (None,) * count, (), self._version)
            self._resized[operator, count] = resized
        return self._resized[operator, count]

    def _decode(self, entry: bytes, place: Place) -> tuple[str, Value]:
        decoded = name, (kind, content) = entry_name(entry), decode_entry(entry, self.bindings, place)
        if "func" in kind:
            for function in content if type(content) is tuple else (content,):
                self._refer(function, name)
        if len(entry) <= WEIGHT_BYTES:
            self._values[entry] = decoded
        return decoded

    def _refer(self, function: Attribute, attribute: str) -> None:
        if not isinstance(function, FunctionRef):
            raise GraphError(f"attribute {attribute!r} must name a function")
        if function.name in self._functions:
            self.called.setdefault(function.name, function)
        # An empty name leaves an optional function out, and a gradient may be asked of a plain op.
        elif function.name and self.signature(function.name) is None:
            raise GraphError(f"attribute {attribute!r} names the missing function {function.name!r}")

    def _create(self, op: str, entries: Sequence[bytes], place: Place) -> Operator:
        if not op:
            raise GraphError("it has no op")
        signature = self.signature(op)
        kinds = signature.attr_kinds if signature else {}
        attrs = {}
        for entry in entries:
            known = len(entry) <= WEIGHT_BYTES and self._values.get(entry)
            name, (kind, content) = known or self._decode(entry, place)
            expected = kinds.get(name, kind)
            if expected != kind:
                if not (expected.startswith("list") and kind in (EMPTY_LIST, UNSET)):
                    raise GraphError(f"attribute {name!r} of {op!r} must be {expected!r}, not {kind!r}")
                content = ()
            attrs[name] = content
        if signature is None:
            return Operator(op, DOMAIN, frozendict(attrs), version=self._version)
        operator = signed_operator(signature, attrs, self._version, is_function=op in self._functions)
        self.spend(len(operator.input_dtypes) + len(operator.output_dtypes))
        if operator.callee:
            self.called.setdefault(op, operator.callee)
        return operator

    def spend(self, ports: int) -> None:
        """A few bytes can ask for many ports, so they are counted as they are made."""
        root = self._root or self
        root._ports += ports
        if root._ports > MAX_TENSORS:
            raise GraphError(f"the model has more than {MAX_TENSORS:,} tensors")
