"""A program's facts under the model's own names."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from itertools import compress
from typing import Generic, NamedTuple, Self, TypeVar

from frozendict import frozendict

from analyses.framework.program import Instance, Program
from graph import ABSENT, Graph
from lattice.pickling import without_caches

T = TypeVar("T")


class Stats(NamedTuple):
    """`nodes` counts each use of a body. `bound` is the number of visits that the solver was allowed."""

    nodes: int
    visits: int
    bound: int


class GraphFacts(Generic[T]):
    """The facts of the top-level graph, or of one use of a function or region.

    Internal: `__init__`.
    """

    def __init__(self, program: Program, facts: Sequence[T], instance: Instance | None = None) -> None:
        self._program = program
        self._facts = facts
        self._instance = instance or program.instances[0]

    @property
    def graph(self) -> Graph:
        return self._instance.graph

    @cached_property
    def tensors(self) -> Mapping[str, T]:
        """Each tensor's fact, in the graph's order."""
        first = self._instance.first_tensor
        return _NamedFacts(self.graph, self._facts[first : first + self.graph.output_starts[-1]])

    @cached_property
    def all_tensors(self) -> Mapping[str, T]:
        """`tensors`, and then those of the bodies within, under names such as `loop > body > add:0`."""
        program, facts = self._program, dict(self.tensors.items())
        outer = program.prefix(self._instance)
        for instance in program.instances:
            if (inner := program.prefix(instance)).startswith(outer) and instance is not self._instance:
                named = GraphFacts(program, self._facts, instance).tensors
                facts.update({inner[len(outer) :] + name: fact for name, fact in named.items()})
        return frozendict(facts)

    def inputs(self, node: str) -> tuple[T | None, ...]:
        """The facts of a node's inputs, with None for an optional one that was left out."""
        first, operands = self._instance.first_tensor, self.graph.operands[self.graph.node_numbers[node]]
        return tuple(None if tensor == ABSENT else self._facts[first + tensor] for tensor in operands)

    def outputs(self, node: str) -> tuple[T, ...]:
        """The facts of a node's outputs."""
        first, outputs = self._instance.first_tensor, self.graph.outputs(self.graph.node_numbers[node])
        return tuple(self._facts[first + tensor] for tensor in outputs)

    def bodies(self, node: str) -> Mapping[str, GraphFacts[T]]:
        """The facts inside what a node runs, by attribute (`body`, `then_branch`) or by function name."""
        holder = self._instance.first_node + self.graph.node_numbers[node]
        return {
            instance.label: GraphFacts(self._program, self._facts, instance)
            for instance in self._program.held.get(holder, ())
        }

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        """A subclass adds the cached properties that need the solver, and takes the solver out."""
        return without_caches(self)


class _NamedFacts(Mapping[str, T]):
    """A name costs nothing until it is looked at. Outputs that were left out have none, and are hidden."""

    def __init__(self, graph: Graph, facts: Sequence[T]) -> None:
        self._graph = graph
        self._facts = facts
        names = graph.tensor_names
        self._named = list(compress(facts, names)) if "" in names else facts

    def __getitem__(self, name: str) -> T:
        return self._facts[self._graph.tensor_numbers[name]]

    def __iter__(self) -> Iterator[str]:
        return filter(None, self._graph.tensor_names)

    def __len__(self) -> int:
        return len(self._named)

    def values(self) -> ValuesView[T]:
        return _Values(self)

    def items(self) -> ItemsView[str, T]:
        return _Items(self)

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class _Values(ValuesView[T]):
    _mapping: _NamedFacts[T]

    def __iter__(self) -> Iterator[T]:
        return iter(self._mapping._named)


class _Items(ItemsView[str, T]):
    _mapping: _NamedFacts[T]

    def __iter__(self) -> Iterator[tuple[str, T]]:
        return zip(self._mapping, self._mapping._named)
