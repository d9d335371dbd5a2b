"""What `analyses.solve` returns."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TypeVar

from analyses.dataflow.domain import ValueDomain
from analyses.diagnostics import Diagnostic
from analyses.framework import driver
from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.framework.results import GraphFacts, Stats
from lattice import Explanation, Facts, Violation, explain
from lattice.errors import brief
from lattice.heads import Effort
from lattice.sparse import SparseProblem

T = TypeVar("T")


class FlowResult(GraphFacts[T]):
    """The fact of every tensor under an analysis of your own.

    Internal: `__init__`.
    """

    def __init__(
        self,
        program: Program,
        request: Request,
        domain: ValueDomain[T],
        solution: driver.Solution[T],
        effort: Effort,
    ) -> None:
        super().__init__(program, solution.facts)
        self._request = request
        self._domain = domain
        self._stats = Stats(len(domain.network.operands), solution.visits, solution.bound)
        self._effort = effort

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The nodes that do not fit their bodies, and the cycles and regions that no dialect explains."""
        program = self._program
        errors = [
            Diagnostic("error", "bad-body", program.path(n), text) for n, text in program.malformed.items()
        ]
        return (*errors, *(program.diagnostic(*each) for each in program.unexplained()))

    @property
    def stats(self) -> Stats:
        return self._stats

    def explain(self, tensor: str, holds: Callable[[T], object] | None = None) -> Explanation[str, T]:
        """Where a property of a tensor's fact arose, and the tensors that carried it there.

        The property must stay true as a fact rises. By default it is being at least that fact.
        """
        program, domain = self._program, self._domain
        value = self._request.find_anywhere(program, tensor, "outputs")
        holds = holds or partial(domain.lattice.leq, self._facts[value])
        if not holds(self._facts[value]):
            raise ValueError(
                f"the property does not hold at {tensor!r}, whose fact is {brief(self._facts[value])}"
            )
        origin, path = explain(self._as_sparse(), value, holds)
        first = domain.network.producer(path[0][0])
        if origin == "transfer" and not domain.first_application <= first < domain.first_seed:
            origin = "join" if first < domain.first_application else "boundary"
        tensors = [
            (v, fact)
            for v, fact in path
            if v < program.starts[-1] and program.producer(v) not in program.helpers
        ]
        return Explanation(origin, tuple((program.tensor_place(v), fact) for v, fact in tensors))

    def violations(self) -> list[Violation[str, T]]:
        """For `lattice.verify`: the transfer is applied again, and each tensor must cover what reaches it."""
        domain = self._domain
        return driver.violations(
            domain, self._facts, lambda value: domain.place(domain.network.producer(value))
        )

    def __repr__(self) -> str:
        return f"<FlowResult of {len(self.tensors)} tensors>"

    def _as_sparse(self) -> Facts[int, T]:
        """The same solution with an equation for each value, as `lattice.explain` takes it."""
        domain, network = self._domain, self._domain.network
        producers, values = network.schedule.producers, range(network.starts[-1] + 1)

        def evaluate(value: int, inputs: tuple[T, ...]) -> T:
            if value == values[-1] or (node := producers[value]) < domain.first_application:
                return domain.join_all(inputs)
            return domain.transfer(node, inputs)[value - network.starts[node]]

        operands = [[values[operand] for operand in network.data(node)] for node in producers]
        problem = SparseProblem(values, [*operands, []], domain.lattice, evaluate, {}, self._effort)
        return Facts(problem, dict(zip(values, self._facts)), 0)
