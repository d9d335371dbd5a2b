"""Plain copies of the parts of a model in memory, which the reader takes in the place of encoded ones.

They have the fields of the views that they stand for. Attributes and small constants are encoded one by one,
so that a single decoder gives them their meaning. Copies compare by content, and can be pickled.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from frozendict import frozendict

from graph.attributes import TensorData, TensorType
from graph.onnx.body import Body
from graph.onnx.nodes import Ports
from graph.onnx.tensors import Source, dense_tensor
from graph.onnx.views import View, parse


class WiringCopy(NamedTuple):
    name: str
    input: list[str]
    output: list[str]


class RegionsCopy(NamedTuple):
    """An attribute that holds a graph, or several."""

    name: str
    type: int
    graphs: list[BodyCopy]
    ref_attr_name: str = ""

    @property
    def g(self) -> BodyCopy:
        return self.graphs[0]

    def __hash__(self) -> int:
        return hash((self.name, *[tuple(body.results) for body in self.graphs]))


class OperationCopy(NamedTuple):
    op_type: str
    domain: str
    overload: str
    attribute: tuple[bytes | RegionsCopy, ...]

    def view(self) -> View:
        return self._replace(attribute=tuple(map(attribute_view, self.attribute)))


class BodyCopy(NamedTuple):
    name: str
    nodes: Sequence[WiringCopy]
    operations: Sequence[OperationCopy]
    inputs: Sequence[tuple[str, TensorType]]
    results: Sequence[str]
    constants: Mapping[str, bytes]
    stored_types: Mapping[str, TensorType]

    def body(self) -> Body:
        names = [node.name for node in self.nodes]
        ports = Ports.of([node.input for node in self.nodes]), Ports.of([node.output for node in self.nodes])
        constants = {name: constant_data(name, encoded) for name, encoded in self.constants.items()}
        return Body(
            self.name, names, *ports, self.operations, self.inputs, self.results, constants, self.numbered
        )

    def numbered(self, numbers: Mapping[str, int]) -> Mapping[int, TensorType]:
        stored = self.stored_types.items()
        return frozendict({numbers[name]: declared for name, declared in stored if name in numbers})


class OpsetCopy(NamedTuple):
    domain: str
    version: int


class HeaderCopy(NamedTuple):
    """A function without its body."""

    input: Sequence[str]
    output: Sequence[str]
    opset_import: Sequence[OpsetCopy]
    attribute_proto: Sequence[View]


def attribute_view(attribute: bytes | RegionsCopy) -> View:
    return parse("Attribute", attribute) if isinstance(attribute, bytes) else attribute


def constant_data(name: str, encoded: bytes) -> TensorData:
    return dense_tensor(parse("Tensor", encoded), name, Source())
