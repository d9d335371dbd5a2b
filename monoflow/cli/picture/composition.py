"""Turns a result into a picture: the graph, or a part of it, and every body that this runs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from typing import NamedTuple

from analyses import GraphFacts
from analyses.diagnostics import Diagnostic, errors_among
from analyses.shapes import Fact, ShapeResult
from analyses.shapes.display import Path, by_reason, some_nodes
from analyses.text import counted, printable
from graph import ABSENT, Operator
from monoflow.cli.picture.findings import Placed, placed_findings
from monoflow.cli.picture.folding import enclosing, fold
from monoflow.cli.picture.labels import clipped, op_of, type_of
from monoflow.cli.picture.places import Place, Trail, place_of
from monoflow.cli.picture.records import MARKS, NONE, Group, Mark, Node, Picture, Pointer, Tensor
from monoflow.cli.picture.shading import Shading, add_shades
from monoflow.cli.picture.wiring import Wiring

_MAX_LINES = 4
_LONGEST_NAME, _LONGEST_FACT = 20, 40


class _Sheet(NamedTuple):
    """One use of a graph."""

    trail: Trail
    facts: GraphFacts[Fact]
    group: Group


def compose(
    result: ShapeResult,
    title: str,
    diagnostics: Sequence[Diagnostic],
    centre: Place | None,
    radius: int,
    shading: Shading | None = None,
) -> Picture:
    """With a `centre`, only the nodes that at most `radius` edges part from it."""
    placed = list(placed_findings(result, diagnostics))
    composer = _Composer([each.place for each in placed], centre, radius)
    trail, facts = (centre.trail, centre.facts) if centre else ((), result)
    sheets = [_Sheet(trail, facts, Group(printable(trail[-1][1] if trail else title), "graph", NONE))]
    for sheet in sheets:
        sheets += composer.add(sheet)

    summary = [counted(len(result.graph.node_names), "node")]
    if centre:
        name = printable(facts.graph.node_names[centre.node])
        summary.append(f"shown within {counted(radius, 'edge')} of {name}")

    def pointer(text: str, paths: Sequence[Path]) -> Pointer:
        node = composer.number_of(place_of(result, paths[0]))
        return Pointer(printable(text), printable(some_nodes(paths)), node)

    input_symbols = {name for name, origin in result.symbols.items() if origin.kind == "input"}
    picture = Picture(
        title=printable(title),
        summary=tuple(summary),
        requires=tuple(map(pointer, result.requires, result.required_by)),
        unchecked=tuple(starmap(pointer, by_reason(result.unchecked).items())),
        is_exact=not (result.unchecked or errors_among((*result.diagnostics, *diagnostics))),
        types=[type_of(fact, input_symbols) for fact in composer.types],
        tensors=composer.tensors,
        ops=list(map(op_of, composer.ops)),
        nodes=composer.nodes,
        groups=composer.groups,
        findings=[],
        node_marks=[""] * len(composer.nodes),
        group_marks=[""] * len(composer.groups),
        centre=composer.number_of(centre) if centre else NONE,
        node_shades={},
        group_shades={},
    )
    if shading:
        add_shades(picture, shading, result, composer.number_of)
    for each in placed:
        _add_finding(picture, each, composer.number_of(each.place), composer.ops)
    return picture


class _Composer:
    def __init__(self, marked: Sequence[Place], centre: Place | None, radius: int) -> None:
        self.types: dict[Fact, int] = {}
        self.ops: dict[Operator, int] = {}
        self.tensors: list[Tensor] = []
        self.nodes: list[Node] = []
        self.groups: list[Group] = []
        self._centre, self._radius = centre, radius
        self._numbers: dict[Trail, dict[int, int]] = {}
        self._wanted: dict[Trail, set[int]] = {}
        for place in [*marked, centre] if centre else marked:
            self._wanted.setdefault(place.trail, set()).add(place.node)

    def number_of(self, place: Place) -> int:
        return self._numbers.get(place.trail, {}).get(place.node, NONE)

    def add(self, sheet: _Sheet) -> Iterator[_Sheet]:
        """Adds the sheet's nodes, and yields the bodies that they run."""
        graph, centre = sheet.facts.graph, self._centre
        wiring = Wiring(graph, self._wanted.get(sheet.trail, set()))
        is_cut = centre is not None and centre.trail == sheet.trail
        boxes = wiring.around(centre.node, self._radius) if centre and is_cut else list(wiring.neighbours)
        first = len(self.nodes)
        numbers = {node: number for number, node in enumerate([*boxes, *wiring.tucked_into(boxes)], first)}
        self._numbers[sheet.trail] = numbers
        edges = (
            (numbers[source] - first, target)
            for target, node in enumerate(boxes)
            for source in wiring.neighbours[node]
            if numbers.get(source, first + target) < first + target
        )
        homes = dict(
            zip(boxes, fold([printable(graph.node_names[n]) for n in boxes], edges, sheet.group, self.groups))
        )
        facts = [fact for name in graph.node_names for fact in sheet.facts.outputs(name)]
        lettering = _Lettering(sheet.facts, wiring, facts)
        tensors = {ABSENT: NONE}

        def tensor_number(tensor: int) -> int:
            if tensor not in tensors:
                tensors[tensor] = len(self.tensors)
                kind = self.types.setdefault(facts[tensor], len(self.types))
                producer = numbers.get(wiring.producers[tensor], NONE)
                self.tensors.append(Tensor(printable(graph.tensor_names[tensor]), kind, producer))
            return tensors[tensor]

        for node, number in numbers.items():
            name, operator = graph.node_names[node], graph.operators[node]
            outputs = [tensor for tensor in graph.outputs(node) if graph.tensor_names[tensor]]
            is_dead = bool(outputs) and all(facts[tensor].dead for tensor in outputs)
            is_input = operator.type == "Parameter" or any(tensor in graph.inputs for tensor in outputs)
            lines = lettering.lines(node) if node in homes else []
            if beyond := sum(other not in numbers for other in wiring.neighbours.get(node, ())):
                lines.append(f"{counted(beyond, 'neighbour')} not shown")
            self.nodes.append(
                Node(
                    printable(name),
                    self.ops.setdefault(operator, len(self.ops)),
                    homes.get(node, NONE),
                    tuple(map(tensor_number, graph.operands[node])),
                    tuple(map(tensor_number, outputs)),
                    tuple(numbers[other] for other in graph.controls.get(node, ()) if other in numbers),
                    tuple(lines),
                    "dead" if is_dead else "input" if is_input else "",
                )
            )
            for label, body in sheet.facts.bodies(name).items():
                yield _Sheet(
                    (*sheet.trail, (node, label)), body, Group(printable(label), "graph", NONE, number)
                )


class _Lettering:
    """The lines in a box, for the tensors that have no edge: constants, and outputs that leave the graph."""

    def __init__(self, sheet: GraphFacts[Fact], wiring: Wiring, facts: Sequence[Fact]) -> None:
        self._graph, self._wiring, self._facts = sheet.graph, wiring, facts
        self._on_edges = {tensor for operands in sheet.graph.operands for tensor in operands}
        self._on_edges -= set(sheet.graph.results)

    def lines(self, node: int) -> list[str]:
        graph, tucked, producers = self._graph, self._wiring.tucked, self._wiring.producers
        constants = [
            f"{self._short_name(tucked[producers[tensor]])}: {self._brief(tensor)}"
            for tensor in graph.operands[node]
            if tensor != ABSENT and producers[tensor] in tucked
        ]
        outputs = [tensor for tensor in graph.outputs(node) if graph.tensor_names[tensor]]
        # A result always shows, but an output that nothing reads only if the node has no other edge.
        if not self._on_edges.isdisjoint(outputs):
            outputs = [tensor for tensor in outputs if tensor in graph.results]
        leaving = [f"→ {self._brief(tensor)}" for tensor in outputs]
        return [printable(line) for lines in (constants, leaving) for line in _first_few(lines)]

    def _short_name(self, node: int) -> str:
        return clipped(self._graph.node_names[node].rpartition("/")[2], _LONGEST_NAME)

    def _brief(self, tensor: int) -> str:
        fact = self._facts[tensor]
        text = repr(fact)
        return text if len(text) <= _LONGEST_FACT else repr(Fact(fact.dtype, fact.shape))


def _first_few(lines: list[str]) -> list[str]:
    hidden = len(lines) - _MAX_LINES + 1
    return lines if hidden <= 1 else [*lines[: _MAX_LINES - 1], f"and {hidden:,} more"]


def _add_finding(picture: Picture, placed: Placed, number: int, ops: Mapping[Operator, int]) -> None:
    nodes = [] if number == NONE else [number]
    if unruled := placed.unruled:
        alike = {n for op, n in ops.items() if (op.type, op.domain) == (unruled.type, unruled.domain)}
        nodes += [
            other
            for other, node in enumerate(picture.nodes)
            if node.op in alike
            and node.group != NONE
            and other != number
            and any(picture.types[picture.tensors[tensor].type].state == "open" for tensor in node.outputs)
        ]
    finding = placed.finding._replace(nodes=tuple(nodes))
    picture.findings.append(finding)
    for node in nodes:
        _mark(picture, node, finding.mark)


def _mark(picture: Picture, node: int, mark: Mark) -> None:
    """Marks the node, and each group and holder around it."""
    while node != NONE:
        picture.node_marks[node] = max(picture.node_marks[node], mark, key=MARKS.index)
        way = list(enclosing(picture.groups, picture.nodes[node].group))
        for group in way:
            picture.group_marks[group] = max(picture.group_marks[group], mark, key=MARKS.index)
        node = picture.groups[way[-1]].holder
