"""The lines in a box, for what no edge shows: constants, outputs that leave the graph, and tensors' names."""

from collections.abc import Mapping, Sequence

from analyses.shapes import Fact
from analyses.text import printable
from graph import ABSENT, Graph
from monoflow.cli.picture.labels import clipped, held_by, variable_of
from monoflow.cli.picture.wiring import Wiring

_MAX_LINES = 4
_LONGEST_NAME, _LONGEST_FACT = 20, 40


class Lettering:
    """`results` are the tensors that leave the graph, with the names to show for them."""

    def __init__(
        self, graph: Graph, wiring: Wiring, facts: Sequence[Fact], results: Mapping[int, str]
    ) -> None:
        self._graph, self._wiring, self._facts, self._results = graph, wiring, facts, results
        self._read = {tensor for operands in graph.operands for tensor in operands}

    def lines(self, node: int) -> list[str]:
        graph, tucked, producers = self._graph, self._wiring.tucked, self._wiring.producers
        constants = [
            f"{self._short_name(tucked[producers[tensor]])}: {self._brief(tensor)}"
            for tensor in graph.operands[node]
            if tensor != ABSENT and producers[tensor] in tucked
        ]
        has_edge = not self._read.isdisjoint(graph.outputs(node))
        outputs = []
        for tensor in filter(graph.tensor_names.__getitem__, graph.outputs(node)):
            name = self._name(node, tensor)
            parts = [clipped(name, 2 * _LONGEST_NAME)] if name else []
            if tensor in self._results or not has_edge:
                parts.append(self._brief(tensor))
            outputs += [f"→ {': '.join(parts)}"] if parts else []
        return [printable(line) for lines in (constants, outputs) for line in _first_few(lines)]

    def _name(self, node: int, tensor: int) -> str:
        """Nothing, if the node's name says as much."""
        own, name = self._graph.node_names[node], self._results.get(tensor)
        if name is not None:
            return "" if name.partition(":")[0] == own else name
        name = self._graph.tensor_names[tensor]
        return "" if own in name or own.endswith(f"_{name}") else name

    def _short_name(self, node: int) -> str:
        """A variable keeps its own name in a function, whose parameters have names such as `unknown_3`."""
        variable = variable_of(self._facts[self._graph.output_starts[node]])
        name = variable.key if variable and isinstance(variable.key, str) else self._graph.node_names[node]
        return clipped(name.rpartition("/")[2], _LONGEST_NAME)

    def _brief(self, tensor: int) -> str:
        fact = self._facts[tensor]
        text = repr(fact)
        return held_by(fact) or (text if len(text) <= _LONGEST_FACT else repr(Fact(fact.dtype, fact.shape)))


def _first_few(lines: list[str]) -> list[str]:
    hidden = len(lines) - _MAX_LINES + 1
    return lines if hidden <= 1 else [*lines[: _MAX_LINES - 1], f"and {hidden:,} more"]
