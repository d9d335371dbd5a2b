"""What goes into a model and comes out of it, under the names that its user knows."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

from analyses.framework.must_execute import computed_ends, reached_by
from analyses.framework.request import Goal
from analyses.shapes import ShapeResult
from analyses.shapes.display import Path
from analyses.shapes.engine.key_names import key_names, respelled
from analyses.shapes.result import analysis_of


class Interface:
    """One way to run a model: tensors of its top-level graph, by their keys in `signature` or their names."""

    def __init__(
        self, result: ShapeResult, goals: Sequence[Goal], signature: str | None, names: Mapping[str, str]
    ) -> None:
        graph = result.graph
        self._result = result
        self.signature = signature
        self.words = {symbol: name for name, symbol in names.items()}
        """What its keys call its input symbols."""
        targets = [node for goal in goals for node in goal.nodes]
        ends = [tensor for goal in goals for tensor in goal.tensors]
        ends += chain(*map(graph.outputs, targets)) if goals else graph.results or computed_ends(graph)
        ends = [tensor for tensor in ends if graph.tensor_names[tensor]]
        sides = ({}, {}) if signature is None else graph.signatures[signature]
        inputs, outputs = ({key: graph.tensor_numbers[name] for key, name in side.items()} for side in sides)
        keyed = frozenset(inputs.values())
        starts = [graph.tensor_numbers[name] for name in result.declared_inputs]
        self.nodes: set[int] | None = None
        """Of a SavedModel, those that lead to the outputs, so not saving and restoring. Else all count."""
        if graph.signatures:
            self.nodes = reached_by(graph, Goal([*keyed, *ends], targets, frozenset()))
            run = reached_by(graph, Goal(ends, targets, keyed))
            starts = [tensor for tensor in starts if graph.producer(tensor) in run]
        self.inputs = inputs | {graph.tensor_names[t]: t for t in starts if t not in keyed}
        self.outputs = outputs | {graph.tensor_names[t]: t for t in ends if t not in outputs.values()}

    def reaches(self, path: Sequence[str]) -> bool:
        node = self._result.graph.node_numbers.get(path[0])
        return self.nodes is None or node is None or node in self.nodes

    def typed(self, tensors: Mapping[str, int]) -> list[str]:
        """Each name with its dtype and shape."""
        facts, names = self._result.tensors, self._result.graph.tensor_names
        types = {key: repr(facts[names[tensor]]).partition(" = ")[0] for key, tensor in tensors.items()}
        return [f"{key} {respelled(text, self.words)}" for key, text in types.items()]

    @cached_property
    def requires(self) -> dict[str, Sequence[Path]]:
        """Each condition with the nodes that demand it."""
        return {
            respelled(condition, self.words): paths
            for condition, paths in zip(self._result.requires, self._result.required_by)
            if self._concerns(condition) or any(map(self.reaches, paths))
        }

    @cached_property
    def assumes(self) -> list[str]:
        return [respelled(each, self.words) for each in self._result.assumes if self._concerns(each)]

    @cached_property
    def unchecked(self) -> dict[Path, str]:
        return {path: reason for path, reason in self._result.unchecked.items() if self.reaches(path)}

    @property
    def is_entangled(self) -> bool:
        """Whether its inputs are limited or computed by nodes that are not its own."""
        analysis = analysis_of(self._result)
        given = {*analysis.inputs.types, *analysis.request.feeds}
        demanders = chain(*self.requires.values())
        return not (given.issuperset(self.inputs.values()) and all(map(self.reaches, demanders)))

    def likeness(self) -> str:
        """The same for signatures that differ only in the names of their calls and of unknown sizes."""
        doubts = [(path[1:] or path, reason) for path, reason in self.unchecked.items()]
        sides = self.typed(self.inputs), self.typed(self.outputs)
        text, symbols = repr((sides, list(self.requires), self.assumes)), self._result.symbols
        unknown = [w for w in re.findall(r"\w+", text) if w in symbols and symbols[w].kind != "input"]
        numbers = {name: f"#{number}" for number, name in enumerate(dict.fromkeys(unknown))}
        return f"{respelled(text, numbers)} {doubts} {self.is_entangled}"

    def _concerns(self, condition: str) -> bool:
        if self.nodes is None:
            return True
        analysis = analysis_of(self._result)
        origins = analysis.symbols.origins
        nodes = [origins[w].node for w in re.findall(r"\w+", condition) if w in analysis.inputs.sizes]
        return not nodes or not self.nodes.isdisjoint(nodes)


def interfaces_of(result: ShapeResult) -> list[Interface]:
    """One for each signature that may run, the chosen one first. Without any, one for what was requested."""
    graph, analysis = result.graph, analysis_of(result)
    request, names = analysis.request, key_names(analysis)
    chosen = next((key for key, each in graph.signatures.items() if each is request.signature), None)
    others = [key for key in graph.signatures if key != chosen]
    found = [Interface(result, [goal], key, names[key]) for key, goal in zip(others, request.alternatives)]
    if chosen is not None or not found:
        goals = [request.goal] if request.goal else []
        found.insert(0, Interface(result, goals, chosen, {} if chosen is None else names[chosen]))
    return found


def drawn_interface(result: ShapeResult) -> Interface:
    """That of the chosen signature. If none is chosen, all of them as one."""
    request = analysis_of(result).request
    if request.alternatives and not request.signature:
        return Interface(result, request.alternatives, None, {})
    return interfaces_of(result)[0]
