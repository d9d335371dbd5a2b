"""The constants and variables of a model, and the tensors that merely show them."""

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from math import prod
from typing import NamedTuple

from analyses import BadAttributeError
from analyses.cost.onnx import packed_inputs
from analyses.cost.result import Caveat, Weights
from analyses.cost.rules import CostCall
from analyses.cost.sizes import bits_of
from analyses.shapes import Fact, Operation
from graph import CORE, TensorData, TensorType

_CONSTANTS = {
    (CORE, "Constant"),
    ("ai.onnx", "Constant"),
    ("tensorflow", "Const"),
    ("tensorflow", "HostConst"),
}
_VARIABLES = {("tensorflow", op) for op in ("Variable", "VariableV2", "VarHandleOp", "ImmutableConst")}
_VIEWS = re.compile(
    r"(Ref)?Identity|Assign(Add|Sub)?|(Sparse)?Apply.+|Scatter(Nd)?(Update|Add|Sub|Mul|Div|Min|Max)"
)
"""TensorFlow's ops that return the weight that they are given."""


class _Stored(NamedTuple):
    dtype: str | None
    elements: int | None
    bits: int | None = None
    """Of one weight, if an element holds several."""


class StoredTensors:
    def __init__(self, operations: Iterable[Operation]) -> None:
        self.names: dict[str, Hashable] = {}
        """The tensors that are weights, each with a key that all its uses share."""
        self.caveats: list[Caveat] = []
        self._stored: dict[Hashable, _Stored] = {}
        for operation in operations:
            if operation.kind != "input":
                self._add(operation)

    def by_dtype(self) -> dict[str, Weights]:
        """The largest first."""
        found: dict[str, Weights] = {}
        for dtype, elements, packed in self._stored.values():
            if dtype and elements is not None and (bits := bits_of(dtype)):
                name = f"uint{packed}" if packed else dtype
                count, size = found.get(name, (0, 0))
                found[name] = Weights(
                    count + elements * bits // (packed or bits), size + (elements * bits + 7) // 8
                )
        return dict(sorted(found.items(), key=lambda item: -item[1].parameter_bytes))

    def _add(self, operation: Operation) -> None:
        operator, reads = operation.operator, operation.reads
        op, key = (operator.domain, operator.type), None
        if op in _CONSTANTS or op in _VARIABLES:
            self._store(key := _identity(operation), _declared(operation), operation)
        elif operator.domain == "tensorflow" and reads and reads[0]:
            if operator.type == "ReadVariableOp":
                key = self.names.get(reads[0], reads[0])
            elif reads[0] in self.names and _VIEWS.fullmatch(operator.type):
                key = self.names[reads[0]]
        elif operator.domain == "ai.onnx.ml":
            for name, stored in _in_attributes(operation):
                self._store((_identity(operation), name), stored, operation)
        elif operator.domain == "com.microsoft":
            with suppress(BadAttributeError):
                for index, bits in packed_inputs(CostCall(operation)).items():
                    if (packed := self.names.get(reads[index] or "")) in self._stored:
                        self._stored[packed] = self._stored[packed]._replace(bits=bits)
        if key is not None:
            self.names.update({name: key for name in operation.defines if name})

    def _store(self, key: Hashable, stored: _Stored, operation: Operation) -> None:
        if self._stored.setdefault(key, stored) is stored and stored.elements is None:
            self.caveats.append(
                Caveat("parameters", "omitted", operation.path, "a weight's shape is unknown")
            )


def _identity(operation: Operation) -> Hashable:
    """The uses of a function share its constants, and variables share by name."""
    attrs, name = operation.operator.attrs, operation.path[-1]
    shared = attrs.get("shared_name") or (name if operation.operator.type.startswith("Variable") else "")
    is_anonymous = not shared or shared == "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
    return (operation.graph, name) if is_anonymous else (attrs.get("container", ""), shared)


def _declared(operation: Operation) -> _Stored:
    """It is read from the attributes, since a node in a branch that is never taken has no facts."""
    attrs = operation.operator.attrs
    found = (
        attrs.get("value") or attrs.get("sparse_value") or attrs.get("shape") or (*operation.outputs, None)[0]
    )
    if not isinstance(found, TensorData | TensorType | Fact):
        return _Stored(None, None)
    sizes = [size for size in found.shape or () if isinstance(size, int)]
    is_known = found.shape is not None and len(sizes) == len(found.shape)
    if isinstance(found, Fact) and found.dead:
        return _Stored(None, 0)
    return _Stored(found.dtype or str(attrs.get("dtype")), prod(sizes) if is_known else None)


def _in_attributes(operation: Operation) -> Iterator[tuple[str, _Stored]]:
    """A classical model has its coefficients and thresholds there."""
    for name, value in operation.operator.attrs.items():
        if isinstance(value, TensorData):
            yield name, _Stored(value.dtype, prod(value.shape))
        elif type(value) is tuple and value and isinstance(value[0], float):
            yield name, _Stored("float32", len(value))
