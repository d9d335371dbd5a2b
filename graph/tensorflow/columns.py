"""The columns of a graph that most uses never look at, made when they are asked for."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import sub
from typing import TypeVar, overload

from frozendict import frozendict

from graph.attributes import Attribute, TensorType, TypeTree
from graph.errors import GraphError
from graph.ir import Operator
from graph.tensorflow.values import Bindings, Place, decode_entry, decode_full_type, entry_name

_V = TypeVar("_V")

OPS_WITH_STORED_SHAPES = frozenset({"If", "StatelessIf", "Case", "StatelessCase", "While", "StatelessWhile"})


class TensorNames(Sequence[str]):
    """`node:port` for each tensor."""

    def __init__(self, node_names: Sequence[str], output_starts: Sequence[int]) -> None:
        self._node_names = node_names
        self._starts = output_starts

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        tensor = range(len(self))[index]
        if isinstance(tensor, range):
            return [self[each] for each in tensor]
        node = bisect_right(self._starts, tensor) - 1
        return f"{self._node_names[node]}:{tensor - self._starts[node]}"

    def __contains__(self, name: object) -> bool:
        return bool(name) and super().__contains__(name)

    def __iter__(self) -> Iterator[str]:
        counts = list(map(sub, self._starts[1:], self._starts))
        ports = {count: [f":{port}" for port in range(count)] for count in set(counts)}
        return iter([name + port for name, count in zip(self._node_names, counts) for port in ports[count]])


class Deferred(Mapping[int, _V]):
    """A mapping that is computed when it is first used."""

    def __init__(self, compute: Callable[[], dict[int, _V]]) -> None:
        self._compute = compute

    @cached_property
    def _content(self) -> dict[int, _V]:
        return self._compute()

    def __len__(self) -> int:
        return len(self._content)

    def __iter__(self) -> Iterator[int]:
        return iter(self._content)

    def __contains__(self, key: object) -> bool:
        return key in self._content

    def __getitem__(self, key: int) -> _V:
        return self._content[key]


class Annotations:
    """What a file records about its nodes beside what they compute, still encoded."""

    def __init__(
        self,
        names: Sequence[str],
        notes: Sequence[tuple[bytes, ...]],
        full_types: Sequence[bytes],
        bindings: Bindings,
        place: Place,
    ) -> None:
        self._names = names
        self._notes = notes if any(notes) else ()
        self._full_types = full_types if any(full_types) else ()
        self._bindings = bindings
        self._place = place
        self._values: dict[bytes, Attribute] = {}

    def _value(self, node: int, entry: bytes) -> Attribute:
        if entry not in self._values:
            place = self._place._replace(node=self._names[node])
            self._values[entry] = decode_entry(entry, self._bindings, place).content
        return self._values[entry]

    def notes(self) -> dict[int, Mapping[str, Attribute]]:
        return {
            node: frozendict({entry_name(entry): self._value(node, entry) for entry in entries})
            for node, entries in enumerate(self._notes)
            if entries
        }

    def full_types(self) -> dict[int, TypeTree]:
        trees: dict[bytes, TypeTree] = {}
        for node, encoded in enumerate(self._full_types):
            if encoded and encoded not in trees:
                try:
                    trees[encoded] = decode_full_type(encoded)
                except GraphError as error:
                    raise self._place._replace(node=self._names[node]).locate(
                        GraphError(f"its full type: {error.cause}")
                    ) from None
        return {node: trees[encoded] for node, encoded in enumerate(self._full_types) if encoded}

    def stored_types(self, operators: Sequence[Operator], starts: Sequence[int]) -> dict[int, TensorType]:
        recorded = [
            (node, operator.attrs.get("output_shapes"))
            for node, operator in enumerate(operators)
            if operator.type in OPS_WITH_STORED_SHAPES
        ]
        recorded += [
            (node, self._value(node, entry))
            for node, entries in enumerate(self._notes)
            if entries
            for entry in entries
            if b"_output_shapes" in entry and entry_name(entry) == "_output_shapes"
        ]
        return {
            tensor: shape
            for node, shapes in recorded
            if type(shapes) is tuple
            for tensor, shape in zip(range(starts[node], starts[node + 1]), shapes)
            if isinstance(shape, TensorType) and shape.shape is not None
        }
