"""Digests, which tell in any process whether two graphs or two attributes are the same."""

import marshal
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import blake2b
from types import NoneType
from typing import cast

from graph.attributes import Attribute, FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import Graph, Operator

_READ_ELEMENTS = 128
"""To read larger constants would cost more than an analysis does."""
_PLAIN = frozenset({bool, int, float, str, NoneType})
_WITHOUT_REFERENCES = 2
"""Later versions of marshal give equal values different bytes."""


def identity(graph: Graph, origin: str) -> str:
    """`origin` stands for the constants that are not read: two graphs from one origin have the same ones."""
    digests = Digests(graph, lambda data: data.elements(_READ_ELEMENTS) or origin * (0 not in data.shape))
    return digests.of_library().hex()


class Digests:
    """For the parts of one model. `content` gives what stands for a constant's elements."""

    def __init__(self, model: Graph, content: Callable[[TensorData], object]) -> None:
        self._model = model
        self._content = content
        self._operators: dict[Operator, bytes] = {}
        self._bodies = [model]
        self._called = {model}

    def _of_operator(self, operator: Operator) -> bytes:
        if operator not in self._operators:
            parts = operator.domain, operator.type, operator.version, len(operator.output_dtypes)
            attributes = self._plain_all(operator.attrs), self._plain(operator.callee)
            self._operators[operator] = _digest(parts, attributes)
        return self._operators[operator]

    def of_attributes(self, attributes: Mapping[str, Attribute]) -> bytes:
        """A function counts by its name, and a region by its content."""
        return _digest(self._plain_all(attributes))

    def of_library(self) -> bytes:
        """Of the model with all the functions that it calls."""
        return _digest([self._of_graph(body) for body in self._bodies])  # it grows on the way

    def _of_graph(self, graph: Graph) -> bytes:
        operators = {operator: self._of_operator(operator) for operator in dict.fromkeys(graph.operators)}
        ports = graph.results, graph.parameters, list(graph.captures.items()), list(graph.controls.items())
        columns = b"".join(map(operators.__getitem__, graph.operators)), list(graph.operands)
        return _digest("\0".join(graph.node_names), columns, ports, repr(list(graph.inputs.items())))

    def _plain_all(self, attributes: Mapping[str, Attribute]) -> list[object]:
        return [(name, self._plain(attributes[name])) for name in sorted(attributes)]

    def _plain(self, value: Attribute) -> object:
        """Something that marshal takes."""
        if type(value) in _PLAIN:
            return value
        match value:
            case TensorType():
                return (repr(value),)
            case TensorData():
                try:
                    return value.dtype, value.shape, self._content(value)
                except GraphError as error:  # It is for the rule that reads it to raise this.
                    return (str(error),)
            case Graph():
                return self._of_graph(value)
            case FunctionRef():
                with suppress(GraphError):
                    if (body := self._model.function(value)) not in self._called:
                        self._called.add(body)
                        self._bodies.append(body)
                return value.name, self._plain_all(value.attrs)
            case tuple():
                return list(map(self._plain, cast(tuple[Attribute, ...], value)))
        return (repr(value),)


def _digest(*parts: object) -> bytes:
    encoded = marshal.dumps(parts, _WITHOUT_REFERENCES)  # type: ignore[arg-type]
    return blake2b(encoded, digest_size=16).digest()
