"""A value graph as a domain of the driver, with the default hooks."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from analyses.dataflow.value_graph import ValueGraph
from analyses.framework.domain import DEFAULT_EFFORT, Domain
from analyses.framework.program import Program
from lattice import Lattice
from lattice.heads import Effort
from lattice.pickling import optional_part

T = TypeVar("T")


class ValueDomain(Domain[T]):
    """`apply` takes an application's number. Each of `seeds` is a value, and a fact to join into it."""

    def __init__(
        self,
        program: Program,
        values: ValueGraph,
        lattice: Lattice[T],
        apply: Callable[[int, tuple[T, ...]], Sequence[T]],
        seeds: Sequence[tuple[int, T]],
        effort: Effort = DEFAULT_EFFORT,
    ) -> None:
        super().__init__(values.network([value for value, _ in seeds]), lattice, lattice.bottom(), effort)
        self.first_application = values.size
        self.first_seed = values.size + len(values.applications)
        self._program = program
        self._values = values
        self._apply = apply
        self._seeds = seeds

    def __getstate__(self) -> dict[str, object]:
        """Enough to verify and explain a finished solution."""
        parts = {name: optional_part(vars(self)[name], "the lattice") for name in ("lattice", "_policy")}
        return vars(self) | parts | {"_heads": {}}

    def transfer(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        if node < self.first_seed:
            return self._apply(node - self.first_application, inputs)
        return self._seeds[node - self.first_seed][1:]

    def forward(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        """A carried value may have several sources too."""
        return self.merge(node, inputs)

    def place(self, node: int) -> str:
        if node < self._program.starts[-1]:
            return self._program.tensor_place(node)
        if self.first_application <= node < self.first_seed:
            return self._program.place(self._values.applications[node - self.first_application].node)
        return "what a handle holds, or a call passes on"
