"""The columns of a graph while a Builder is still adding to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from frozendict import frozendict

from graph.attributes import FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import ABSENT, CORE, Graph, Operator
from graph.tensorflow.assembly import PLACEHOLDERS, declared_type
from graph.tensorflow.operators import DOMAIN

_SHARED_ELEMENTS = 256


@dataclass(frozen=True, slots=True)
class Tensor:
    """An output of a node that a Builder has added. `name` is its key in the results of an analysis."""

    name: str
    dtype: str | None
    _draft: Draft = field(repr=False)
    _number: int = field(repr=False)
    """Below ABSENT for a back edge."""


class Draft:
    def __init__(self, name: str, root: Draft | None = None, outer: Draft | None = None) -> None:
        self.name = name
        self.is_body = root is not None
        self.outer = outer
        """The graph whose tensors a region may use."""
        self.library: dict[str, Draft] = root.library if root else {}
        self.inputs: dict[int, TensorType] = {}
        self.results: Sequence[Tensor] | None = None
        """Set when a body is closed."""
        self._closed: Graph | None = None
        self._bodies: dict[str, Graph] = root._bodies if root else {}
        """The functions that have returned."""
        self._shared: dict[Hashable, Operator] = root._shared if root else {}
        self._nodes: dict[str, int] = {}
        self._reserved: set[str] = set()
        self._suffixes: Counter[str] = Counter()
        self._operators: list[Operator] = []
        self._operands: list[Sequence[int]] = []
        self._starts = [0]
        self._tensor_names: list[str] = []
        self._controls: dict[int, tuple[int, ...]] = {}
        self._captures: dict[Tensor, int] = {}
        self._back_edges: dict[int, int | None] = {}

    @property
    def has_back_edges(self) -> bool:
        return bool(self._back_edges)

    @contextmanager
    def adding(self, name: str, stem: str) -> Iterator[str]:
        """Gives the next node's name, which is also put on any error."""
        if name in self._nodes:
            raise GraphError("duplicate name: two nodes have it", node=name)
        while not name or name in self._nodes or name in self._reserved:
            name = f"{stem}_{self._suffixes[stem]}" if self._suffixes[stem] else stem
            self._suffixes[stem] += 1
        self._reserved.add(name)
        try:
            self._require_open()
            yield name
        except GraphError as error:
            raise GraphError(error.cause, node=name) from None
        finally:
            self._reserved.remove(name)

    def add(
        self, name: str, operator: Operator, operands: Sequence[int] = (), after: Iterable[Tensor | str] = ()
    ) -> tuple[Tensor, ...]:
        controls = tuple(map(self._node_of, after))
        # The repr tells apart what == does not: 1, 1.0 and True.
        key = (repr(operator.attrs), *(getattr(operator, slot) for slot in Operator.__slots__))
        operator = self._shared.setdefault(key, operator)
        node, start = len(self._operators), self._starts[-1]
        outputs = tuple(
            Tensor(f"{name}:{port}", dtype, self, start + port)
            for port, dtype in enumerate(operator.output_dtypes)
        )
        self._nodes[name] = node
        self._operators.append(operator)
        self._operands.append(operands)
        self._starts.append(start + len(outputs))
        self._tensor_names += [output.name for output in outputs]
        if controls:
            self._controls[node] = controls
        if operator.domain == DOMAIN and operator.type in PLACEHOLDERS and not self.is_body:
            self.inputs[start] = declared_type(operator)
        return outputs

    def add_input(self, name: str, declared: TensorType) -> Tensor:
        op = "Parameter" if self.is_body else "Input"
        (tensor,) = self.add(name, Operator(op, CORE, output_dtypes=(declared.dtype,)))
        self.inputs[tensor._number] = declared
        return tensor

    def add_constant(self, name: str, data: TensorData) -> Tensor:
        operator = Operator("Constant", CORE, frozendict(value=data), (data.dtype,))
        if (elements := data.elements(_SHARED_ELEMENTS)) is not None:
            operator = self._shared.setdefault((data.dtype, data.shape, repr(elements)), operator)
        return self.add(name, operator)[0]

    def use(self, tensor: Tensor) -> int:
        """The tensor's number here. An outer one is captured on its first use."""
        if tensor._draft is self:
            return tensor._number
        if tensor not in self._captures:
            owner = self.outer
            while owner is not None and owner is not tensor._draft:
                owner = owner.outer
            if owner is None:
                raise GraphError(f"{tensor.name!r} belongs to another graph")
            with self.adding("", tensor.name.rpartition(":")[0]) as name:
                (parameter,) = self.add(name, Operator("Parameter", CORE, output_dtypes=(tensor.dtype,)))
            self._captures[tensor] = parameter._number
        return self._captures[tensor]

    def back_edge(self, dtype: str | None) -> Tensor:
        number = ABSENT - 1 - len(self._back_edges)
        self._back_edges[number] = None
        return Tensor(f"back_edge:{len(self._back_edges) - 1}", dtype, self, number)

    def connect(self, back_edge: Tensor, tensor: Tensor) -> None:
        self._require_open()
        if back_edge._draft is not self or self._back_edges.get(back_edge._number, 0) is not None:
            raise GraphError(f"{back_edge.name!r} is not an open back edge of this graph")
        if (number := self.use(tensor)) < 0:
            raise GraphError("a back edge must be connected to a node's output")
        self._back_edges[back_edge._number] = number

    def function(self, name: str) -> Draft:
        if not name or name in self.library:
            raise GraphError(f"a function needs a name of its own, not {name!r}")
        return self.library.setdefault(name, Draft(name, self))

    def region(self, name: str) -> Draft:
        return Draft(name, self, outer=self)

    def reference(self, function: Draft) -> FunctionRef:
        if self.library.get(function.name) is not function:
            raise GraphError(f"{function.name!r} is not a function of this graph")
        return FunctionRef(function.name)

    def hold(self, region: Draft, operands: list[int]) -> Graph:
        """The region as the attribute of a node with these operands, which gain what it captures."""
        if region._closed is None:
            raise GraphError("a region must return before it is used")
        places = {
            parameter: len(operands) + index for index, parameter in enumerate(region._captures.values())
        }
        operands += map(self.use, region._captures)
        return replace(region._closed, captures=frozendict(places))

    def close(self, results: Sequence[Tensor]) -> Graph:
        self._require_open()
        self._closed = self.graph(results)
        self.results = results
        if self.library.get(self.name) is self:
            self._bodies[self.name] = self._closed
        return self._closed

    def graph(self, results: Sequence[Tensor]) -> Graph:
        returned = self._resolved([self.use(result) for result in results], None)
        return Graph(
            name=self.name,
            node_names=tuple(self._nodes),
            operators=tuple(self._operators),
            operands=tuple(map(self._resolved, self._operands, self._nodes)),
            output_starts=tuple(self._starts),
            tensor_names=tuple(self._tensor_names),
            controls=frozendict(self._controls),
            inputs=frozendict(self.inputs),
            parameters=tuple(self.inputs) if self.is_body else (),
            results=returned,
            function_names=tuple(self.library),
            function=partial(_body, self._bodies),
        )

    def _resolved(self, tensors: Sequence[int], node: str | None) -> tuple[int, ...]:
        found = [self._back_edges.get(tensor, tensor) for tensor in tensors]
        if None in found:
            raise GraphError("a back edge was never connected", node=node)
        return tuple(tensor for tensor in found if tensor is not None)

    def _node_of(self, other: Tensor | str) -> int:
        name = other if isinstance(other, str) else other.name.rpartition(":")[0]
        if name not in self._nodes or (isinstance(other, Tensor) and other._draft is not self):
            raise GraphError(f"it is to run after {name!r}, which is no node of this graph")
        return self._nodes[name]

    def _require_open(self) -> None:
        if self._closed is not None:
            raise GraphError(f"{self.name or 'the region'!r} has already returned")


def _body(bodies: Mapping[str, Graph], function: FunctionRef) -> Graph:
    if function.name not in bodies:
        raise GraphError(f"there is no function {function.name!r}")
    return bodies[function.name]
