"""The dataflow IR: immutable, and the same for every format.

Nodes and tensors are numbered, and a graph is a few parallel columns, since an object for each node would
cost more than the analysis does. `Graph.nodes` gives the same content as objects, made on request.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import urandom
from typing import Final, NamedTuple, Self

from frozendict import frozendict

from graph.attributes import Attribute, FunctionRef, TensorType, TypeTree
from graph.errors import GraphError

ABSENT: Final = -1
"""In place of a tensor's number: an optional input that was left out."""

CORE: Final = "core"
"""The domain of the ops that belong to no format: Input, Parameter, Constant, If and While."""

NEWEST: Final = 2**31 - 1
"""In place of a version: whichever is the newest."""


class Operator:
    """What a node does: an op type with its attributes. Equal nodes share one, and it hashes by identity.

    `output_dtypes` has an entry for each output. It and `input_dtypes` hold what the format's signature
    fixes, else None. `callee` is set when the op type names a function. The last `captured` inputs are not
    the op's own: they are the outer tensors that its regions (attributes that are graphs) use.
    """

    __slots__ = ("attrs", "callee", "captured", "domain", "input_dtypes", "output_dtypes", "type", "version")

    def __init__(
        self,
        type: str,
        domain: str,
        attrs: Mapping[str, Attribute] = frozendict(),
        output_dtypes: tuple[str | None, ...] = (None,),
        input_dtypes: tuple[str | None, ...] = (),
        version: int = 0,
        callee: FunctionRef | None = None,
        captured: int = 0,
    ) -> None:
        self.type: Final = type
        self.domain: Final = domain
        self.attrs: Final = attrs
        self.output_dtypes: Final = output_dtypes
        self.input_dtypes: Final = input_dtypes
        self.version: Final = version
        self.callee: Final = callee
        self.captured: Final = captured

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"Operator({self.type!r}, {self.domain!r})"


class Node(NamedTuple):
    """One node, with tensors and control inputs by name."""

    name: str
    op: str
    domain: str
    inputs: tuple[str | None, ...]
    outputs: tuple[str, ...]
    controls: tuple[str, ...]
    attrs: Mapping[str, Attribute]


class Signature(NamedTuple):
    """An entry point of a saved model: its argument and result keys, each with a tensor's name."""

    inputs: Mapping[str, str]
    outputs: Mapping[str, str]


def _no_function(function: FunctionRef) -> Graph:
    raise GraphError(f"there is no function {function.name!r}")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Graph:
    """A model's top-level graph, a function's body or a nested region. Nodes may stand in any order.

    Internal: `identity`.
    """

    name: str = ""
    source: str | None = None
    """The file that it was read from."""

    node_names: Sequence[str]
    operators: Sequence[Operator]
    operands: Sequence[tuple[int, ...]]
    """The tensors that each node reads."""
    output_starts: Sequence[int]
    """Node `n` defines the tensors from `output_starts[n]` up to `output_starts[n + 1]`."""
    tensor_names: Sequence[str]
    """An optional output that was left out has the empty name."""
    controls: Mapping[int, tuple[int, ...]] = frozendict()
    """The nodes that must run before a node, for those that have any."""

    inputs: Mapping[int, TensorType] = frozendict()
    """The tensors that each run supplies, or that a body declares for its parameters, with their types."""
    parameters: tuple[int, ...] = ()
    """A body's arguments, in order. Each is the output of a core Parameter node."""
    captures: Mapping[int, int] = frozendict()
    """A region's Parameter tensors for outer values, each with its place in the holding node's operands."""
    results: tuple[int, ...] = ()
    """What a body returns, or the outputs that a model declares."""
    effects: tuple[int, ...] = ()
    """The nodes of a function that a control edge from its call waits for."""
    signatures: Mapping[str, Signature] = frozendict()

    stored_types: Mapping[int, TensorType] = frozendict()
    """Shapes that the file records for tensors. They may be stale."""
    stored_full_types: Mapping[int, TypeTree] = frozendict()
    """The full types that the file records for nodes: each a PRODUCT with an argument for each output."""
    notes: Mapping[int, Mapping[str, Attribute]] = frozendict()
    """Attributes of single nodes that do not change what they compute, such as placement."""

    function_names: tuple[str, ...] = ()
    function: Callable[[FunctionRef], Graph] = _no_function
    """The body of a library function, its attribute parameters bound. Equal references give one object."""

    _serial: str = field(init=False, default_factory=lambda: urandom(8).hex())

    @cached_property
    def identity(self) -> str:
        """The same for graphs of the same content. Large constants count by the file that they came from."""
        from graph.identity import identity

        return identity(self, self.source or self._serial)

    @cached_property
    def node_numbers(self) -> Mapping[str, int]:
        return {name: node for node, name in enumerate(self.node_names)}

    @cached_property
    def tensor_numbers(self) -> Mapping[str, int]:
        numbers = {name: tensor for tensor, name in enumerate(self.tensor_names)}
        numbers.pop("", None)
        return numbers

    @property
    def nodes(self) -> Mapping[str, Node]:
        return _Nodes(self)

    def outputs(self, node: int) -> range:
        return range(self.output_starts[node], self.output_starts[node + 1])

    def producer(self, tensor: int) -> int:
        return bisect_right(self.output_starts, tensor) - 1

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> tuple[object, ...]:
        """Regions go first, from the innermost, so that pickle's recursion does not grow with their depth."""
        levels = [[self]]
        while inner := _regions(levels[-1]):
            levels.append(inner)
        # A model's identity reads external data, which may be gone on arrival. A body's is seldom wanted.
        identity = {} if self.parameters or self.captures else {"identity": self.identity}
        return levels[:0:-1], {
            key: value for key, value in vars(self).items() if key not in _INDEXES
        } | identity

    def __setstate__(self, state: tuple[object, Mapping[str, object]]) -> None:
        vars(self).update(state[1])

    def __repr__(self) -> str:
        return f"<Graph {self.name or self.source or ''!r}: {len(self.node_names)} nodes>"


_INDEXES: Final = ("node_numbers", "tensor_numbers")


def _regions(graphs: Sequence[Graph]) -> list[Graph]:
    operators = dict.fromkeys(operator for graph in graphs for operator in graph.operators)
    values = [value for operator in operators for value in operator.attrs.values()]
    values += [item for value in values if type(value) is tuple for item in value]
    return [value for value in values if isinstance(value, Graph)]


class _Nodes(Mapping[str, Node]):
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __len__(self) -> int:
        return len(self._graph.node_names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._graph.node_names)

    def __getitem__(self, name: str) -> Node:
        graph = self._graph
        node = graph.node_numbers[name]
        operator, notes = graph.operators[node], graph.notes.get(node)
        names = graph.tensor_names
        return Node(
            name,
            operator.type,
            operator.domain,
            tuple(None if tensor == ABSENT else names[tensor] for tensor in graph.operands[node]),
            tuple(names[tensor] for tensor in graph.outputs(node)),
            tuple(graph.node_names[other] for other in graph.controls.get(node, ())),
            frozendict({**operator.attrs, **notes}) if notes else operator.attrs,
        )
