"""The entrance to the full-type analysis, and what it returns."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from analyses.diagnostics import Diagnostic
from analyses.flow import GraphFacts, Program, Stats, expand
from analyses.fulltypes.call import TypeRules
from analyses.fulltypes.evaluation import Evaluator
from analyses.fulltypes.findings import findings, public
from analyses.fulltypes.solution import Solution
from analyses.fulltypes.terms import NEVER, FullType, tensor_of
from analyses.options import find_tensor, listed
from graph import Graph, TypeTree
from graph.collector import paused_collector


class TypeResult(GraphFacts[FullType]):
    """Types that hold in every run that does not fail. What is unknown is ANY.

    Internal: `__init__`.
    """

    def __init__(self, solution: Solution, evaluator: Evaluator, strict: bool) -> None:
        program, types = solution.program, solution.types
        spelled = {type_: public(type_) for type_ in set(types)}
        facts = list(map(spelled.__getitem__, types))
        if NEVER in spelled:  # what no value reaches still has the type that its op declares
            for node in {program.producer(tensor) for tensor, type_ in enumerate(types) if type_ is NEVER}:
                declared = evaluator.declared(program.operators[node])
                for tensor, type_ in zip(program.outputs(node), declared):
                    if types[tensor] is NEVER:
                        facts[tensor] = type_
        super().__init__(program, facts)
        self._solution = solution
        self._strict = strict

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings."""
        return findings(self._solution, self._strict)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error")

    @property
    def stats(self) -> Stats:
        return Stats(len(self._program.operators), self._solution.visits, self._solution.bound)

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


def infer_full_types(
    graph: Graph, strict: bool = False, *, rules: TypeRules | None = None, feeds: Iterable[str] = ()
) -> TypeResult:
    """The full type of every tensor. The graph is not changed.

    strict: conflicts are errors, not warnings. The types are the same either way.
    rules: rules for custom ops. They take precedence over the built-in ones.
    feeds: tensors that are fed from outside, so that only their dtypes are known.
    """
    with paused_collector():
        program = expand(graph)
    return solve_types(program, strict, rules, feeds)


def solve_types(program: Program, strict: bool, rules: TypeRules | None, feeds: Iterable[str]) -> TypeResult:
    """`infer_full_types` for a caller that has expanded the graph already."""
    graph = program.graph
    keys = {key: name for signature in graph.signatures.values() for key, name in signature.inputs.items()}
    fed = {find_tensor(graph, name, keys) for name in listed(feeds)}
    with paused_collector():
        evaluator = Evaluator(rules)
        return TypeResult(Solution(program, evaluator, fed), evaluator, strict)
