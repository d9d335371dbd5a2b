"""Shapes that follow the edits of an `onnx_ir` model."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import onnx_ir as ir

from analyses.dialects.builtin import program_for
from analyses.framework.request import Request
from analyses.framework.results import GraphFacts
from analyses.shapes import Fact, ShapeRules
from analyses.shapes.algebra import Condition
from analyses.shapes.engine.analysis import Analysis, analyse
from analyses.shapes.engine.assumptions import read_conditions
from analyses.shapes.engine.evaluation import Evaluator
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.revision import Revision, UnfollowedError
from analyses.shapes.engine.summaries import Summaries
from analyses.shapes.facts import without_error_bounds
from analyses.shapes.rule_sets import BUILT_IN
from graph import Graph, GraphError
from graph.collector import paused_collector
from graph.onnx.live.copier import Names, regions
from graph.onnx.live.edits import Edits, Watcher
from graph.onnx.live.reader import Maker, Reader


class TrackedShapes(Mapping[ir.Value, Fact]):
    """The fact of each value of a model's graph and subgraphs. It is valid until the model is next edited.

    Internal: `__init__`.
    """

    def __init__(self, reader: Reader, analysis: Analysis, revision: Revision[Maker, ir.Value]) -> None:
        requirements = Requirements(analysis)
        self.requires: tuple[str, ...] = tuple(map(str, requirements.conditions))
        """As in `ShapeResult`."""
        self.assumes: tuple[str, ...] = tuple(map(str, requirements.assumptions))
        """As in `ShapeResult`."""
        self._revision = revision
        self._inner: dict[ir.Value, Fact] = {}
        if analysis.program.held:
            facts = GraphFacts(analysis.program, without_error_bounds(analysis.facts))
            self._inner.update(_inner_facts(reader.model.graph, facts, reader.copier.names))

    def __getitem__(self, value: ir.Value) -> Fact:
        revision = self._revision
        return revision.owned(self._inner[value]) if value in self._inner else revision.fact(value)

    def __iter__(self) -> Iterator[ir.Value]:
        return iter([*self._revision.tensors, *self._inner])

    def __len__(self) -> int:
        return len(self._revision.tensors) + len(self._inner)


class ShapeTracker:
    """Gives a model's shapes while it is edited. They are those of `infer_shapes` with the same options."""

    def __init__(
        self,
        model: ir.Model,
        *,
        assume: Iterable[str | Condition] | Condition = (),
        rules: ShapeRules | None = None,
    ) -> None:
        self.full_analyses: int = 0
        """How often the whole model was analysed: at the start, and for each edit that was not local."""
        self._assumed = read_conditions(assume, "assume")
        self._rules = None if rules is None else ShapeRules.checked(rules, "rules")
        self._analysis: Analysis | None = None
        self._watcher: Watcher | None = None
        self._analyse(Reader(model))

    def refresh(self, edited: Iterable[ir.Node] | None = None) -> TrackedShapes:
        """The shapes of the model as it is now. A scan of the model finds what has changed.

        edited: the nodes that were added, removed or changed, if that is all. They save the scan.
        """
        nodes = None if edited is None else list(edited)
        if strangers := [node for node in nodes or () if not isinstance(node, ir.Node)]:
            raise TypeError(f"edited must hold nodes, not a {type(strangers[0]).__name__}")
        watcher, self._watcher = self._watcher, None  # after an exception, the next call starts afresh
        with paused_collector(), suppress(UnfollowedError, GraphError):
            if watcher is not None:
                edits = watcher.scan() if nodes is None else watcher.around(nodes, self._revision.readers)
                if edits is not None and self._follow(edits, nodes is None):
                    self._watcher = watcher
        if self._watcher is None:
            self._analyse(Reader(self._reader.model, self._reader))
        return self._shapes

    def _follow(self, edits: Edits, checks_outputs: bool) -> bool:
        revision, graph = self._revision, self._reader.model.graph
        readers = [reader for maker in edits.removed for reader in revision.readers(maker)]
        for maker in edits.removed:
            revision.remove(maker)
        for maker in edits.added:
            revision.add(maker, *self._reader.read_one(maker))
        for maker in dict.fromkeys([*edits.added, *edits.rewired, *readers]):
            if isinstance(maker, ir.Node) and maker.graph is graph:
                revision.connect(maker, maker.inputs)
        revision.settle(graph, edits.may_have_moved)
        return not checks_outputs or all(value in revision.tensors for value in graph.outputs)

    @paused_collector()
    def _analyse(self, reader: Reader) -> None:
        graph, makers = reader.read(), reader.makers()
        analysis = self._analysis = self._solve(graph)
        tensors = {
            x: graph.tensor_numbers[name] for x, name in reader.copier.names[reader.model.graph].items()
        }
        self._reader, self._revision = reader, Revision(analysis, makers, tensors)
        self._shapes = TrackedShapes(reader, analysis, self._revision)
        # A symbol that the model does not name is called after a node.
        origins = [origin for origin in analysis.symbols.origins.values() if not origin.is_declared]
        named = [makers[graph.node_numbers[analysis.program.path(origin.node)[0]]] for origin in origins]
        self._watcher = Watcher(reader, self._revision.believing(), named)
        self.full_analyses += 1

    def _solve(self, graph: Graph) -> Analysis:
        """The memo starts with the outcomes that the model had before the edit."""
        program = program_for(graph, None)
        evaluator = Evaluator(BUILT_IN, self._rules, program.dialect, False, Summaries)
        if earlier := self._analysis:
            used = {*earlier.first.outcomes, *earlier.last.outcomes}
            memo = earlier.last.domain.setting.evaluator.memo
            evaluator.memo.update({call: outcome for call, outcome in memo.items() if outcome in used})
        analysis = analyse(program, Request(graph), graph.inputs, self._assumed, evaluator)
        analysis.inputs.check_names([name for each in self._assumed for name in each.names], "assume")
        return analysis


def _inner_facts(
    graph: ir.Graph, facts: GraphFacts[Fact], names: Mapping[ir.Graph, Names]
) -> Iterator[tuple[ir.Value, Fact]]:
    """A graph's own nodes stand last among those that it is read as."""
    for node, name in zip(reversed(graph), reversed(facts.graph.node_names)):
        for label, inner in regions(node):
            if body := facts.bodies(name).get(label):
                own = [value for value in names[inner] if value not in names[graph]]
                yield from ((value, body.tensors[names[inner][value]]) for value in own)
                yield from _inner_facts(inner, body, names)
