"""The entrance to the full-type analysis, and what it returns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from analyses.diagnostics import Diagnostic, errors_among
from analyses.dialects.builtin import program_for
from analyses.framework import driver
from analyses.framework.dialect import Dialect
from analyses.framework.program import Program
from analyses.framework.request import Request
from analyses.framework.results import GraphFacts, Stats
from analyses.fulltypes.call import TypeRules
from analyses.fulltypes.domain import TypeDomain
from analyses.fulltypes.evaluation import Evaluator
from analyses.fulltypes.findings import findings, spelled
from analyses.fulltypes.rules import find_rule
from analyses.fulltypes.rules.constructors import declared_types
from analyses.fulltypes.rules.iterators import Iterators
from analyses.fulltypes.terms import NEVER, FullType, tensor_of
from graph import Graph, TypeTree
from graph.collector import paused_collector
from lattice.pickling import optional_part

if TYPE_CHECKING:
    from lattice import Violation


class TypeResult(GraphFacts[FullType]):
    """Types that hold in every run that does not fail. What is unknown is ANY.

    Internal: `__init__`.
    """

    def __init__(
        self,
        domain: TypeDomain,
        solution: driver.Solution[FullType],
        strict: bool,
        rules: TypeRules | None,
    ) -> None:
        super().__init__(domain.program, _shown(domain, solution.facts))
        self._domain = domain
        self._solved = solution.facts
        self._stats = Stats(len(domain.program.operators), solution.visits, solution.bound)
        self._strict = strict
        self._rules = rules
        self._fed = domain.overridden

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings."""
        return findings(self._domain, self._solved, self._strict)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return errors_among(self.diagnostics)

    @property
    def stats(self) -> Stats:
        return self._stats

    def node_types(self) -> Mapping[str, TypeTree]:
        """The `experimental_type` of each node whose outputs' types say more than their dtypes.

        One with an ENCODED output is left out, since TensorFlow's pass fails on such a stored type.
        """
        graph, trees = self.graph, {}
        for node, operator in enumerate(graph.operators):
            types = self._facts[graph.output_starts[node] : graph.output_starts[node + 1]]
            if any(type_.id == "ENCODED" for type_ in types):
                continue
            if any(type_ is not tensor_of(dtype) for type_, dtype in zip(types, operator.output_dtypes)):
                trees[graph.node_names[node]] = FullType("PRODUCT", types).to_tree()
        return trees

    def violations(self) -> list[Violation[str, FullType]]:
        """For `lattice.verify`: each rule is applied again, and each loop head must cover its inputs."""
        domain = _new_domain(self._program, self._rules, self._fed)
        return driver.violations(domain, self._solved, self._program.tensor_place)

    def __getstate__(self) -> dict[str, object]:
        rules = optional_part(self._rules, "the custom type rules")
        return super().__getstate__() | {"diagnostics": self.diagnostics, "_domain": None, "_rules": rules}


def infer_full_types(
    graph: Graph,
    strict: bool = False,
    *,
    rules: TypeRules | None = None,
    feeds: Iterable[str] = (),
    signature: str | None = None,
    dialect: Dialect | None = None,
) -> TypeResult:
    """The full type of every tensor. The graph is not changed.

    strict: conflicts are errors, not warnings. The types are the same either way.
    rules: rules for custom ops. They take precedence over the built-in ones.
    feeds: tensors that are fed from outside, so that only their dtypes are known.
    signature: the one whose inputs are fed and whose keys `feeds` may use, by default as for `infer_shapes`.
    dialect: the control flow among custom ops.
    """
    with paused_collector():
        program = program_for(graph, dialect)
    return solve_types(program, Request(graph, signature=signature, feeds=feeds), strict, rules)


def solve_types(program: Program, request: Request, strict: bool, rules: TypeRules | None) -> TypeResult:
    """`infer_full_types` for a caller that has expanded the graph already."""
    custom = None if rules is None else TypeRules.checked(rules, "rules")
    with paused_collector():
        domain = _new_domain(program, custom, request.feeds)
        return TypeResult(domain, driver.solve(domain), strict, custom)


def _new_domain(program: Program, custom: TypeRules | None, fed: Collection[int]) -> TypeDomain:
    return TypeDomain(program, Evaluator(find_rule, declared_types, custom), Iterators(program), fed)


def _shown(domain: TypeDomain, types: list[FullType]) -> list[FullType]:
    """The types as TensorFlow spells them. What no value reaches still has the type that its op declares."""
    program, spellings = domain.program, {type_: spelled(type_) for type_ in set(types)}
    shown = list(map(spellings.__getitem__, types))
    for tensor, type_ in enumerate(types) if NEVER in spellings else ():
        if type_ is NEVER:
            node = program.producer(tensor)
            shown[tensor] = domain.evaluator.declared(program.operators[node])[tensor - program.starts[node]]
    return shown
