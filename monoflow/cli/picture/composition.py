"""Turns a result into a picture: the graph, or a part of it, and every body that this runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from analyses import GraphFacts
from analyses.shapes import Fact
from analyses.text import counted, printable
from graph import ABSENT, Graph, Operator, format_of
from graph.onnx.modules import read_modules
from monoflow.cli.interface import Interface, drawn_interface
from monoflow.cli.model import Model
from monoflow.cli.picture.calls import arguments, inward, wrapped_call
from monoflow.cli.picture.findings import Placed, add_findings, placed_findings
from monoflow.cli.picture.folding import fold
from monoflow.cli.picture.labels import op_of, type_of
from monoflow.cli.picture.lettering import Lettering
from monoflow.cli.picture.overview import Overview, title_of
from monoflow.cli.picture.places import Place, Trail
from monoflow.cli.picture.records import NONE, Group, Node, Picture, Tensor
from monoflow.cli.picture.shading import Shading, add_shades
from monoflow.cli.picture.wiring import Wiring


class _Sheet(NamedTuple):
    """One use of a graph."""

    trail: Trail
    facts: GraphFacts[Fact]
    group: Group
    stored: Set[int] = frozenset()
    """The parameters that are given a constant or a variable."""
    ports: Mapping[int, int] | None = None
    """Its own tensors for the model's inputs and outputs, if it is the top-level graph or wrapped by it."""


def compose(model: Model, centre: Place | None, radius: int, shading: Shading | None = None) -> Picture:
    """With a `centre`, only the nodes that at most `radius` edges part from it."""
    result, title = model.shapes, title_of(model.path)
    placed = list(placed_findings(model))
    interface = drawn_interface(result)
    modules = read_modules(Path(model.path)) if format_of(model.path) == "onnx" else {}
    composer = _Composer(interface, modules, placed, centre, radius)
    if centre and centre.trail:
        sheets = [_Sheet(centre.trail, centre.facts, Group(printable(centre.trail[-1][1]), "graph", NONE))]
    else:
        ports = {tensor: tensor for tensor in (*interface.inputs.values(), *interface.outputs.values())}
        sheets = [_Sheet((), result, Group(title, "graph", NONE), ports=ports)]
    for sheet in sheets:
        sheets += composer.add(sheet)

    shown = next((sheet.facts for sheet in reversed(sheets) if sheet.ports is not None), result)
    summary = [f"signature {printable(interface.signature)}"] if interface.signature else []
    summary.append(counted(len(shown.graph.node_names), "node"))
    if centre:
        name = printable(centre.facts.graph.node_names[centre.node])
        summary.append(f"shown within {counted(radius, 'edge')} of {name}")

    overview = Overview(model, interface, composer.number_of)
    input_symbols = {name for name, origin in result.symbols.items() if origin.kind == "input"}
    picture = Picture(
        title=title,
        summary=tuple(summary),
        verdict=overview.verdict(),
        lists=overview.lists(composer.ports),
        home=composer.home,
        types=[type_of(fact, input_symbols, model.by_keys) for fact in composer.types],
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
    add_findings(picture, placed, result, composer.number_of, composer.ops)
    return picture


class _Composer:
    def __init__(
        self,
        interface: Interface,
        modules: Mapping[str, tuple[str, ...]],
        placed: Sequence[Placed],
        centre: Place | None,
        radius: int,
    ) -> None:
        self.home = 0
        self.ports: dict[int, int] = {}
        self.types: dict[Fact, int] = {}
        self.ops: dict[Operator, int] = {}
        self.tensors: list[Tensor] = []
        self.nodes: list[Node] = []
        self.groups: list[Group] = []
        self._interface, self._modules, self._centre, self._radius = interface, modules, centre, radius
        self._troubled = {each.place.trail for each in placed if each.finding.mark in ("error", "warning")}
        self._numbers: dict[Trail, dict[int, int]] = {}
        self._wanted: dict[Trail, set[int]] = {}
        marked = [each.place for each in placed]
        for place in [*marked, centre] if centre else marked:
            self._wanted.setdefault(place.trail, set()).add(place.node)

    def number_of(self, place: Place) -> int:
        return self._numbers.get(place.trail, {}).get(place.node, NONE)

    def add(self, sheet: _Sheet) -> Iterator[_Sheet]:
        """Adds the sheet's nodes, and yields the bodies that they run."""
        graph, centre = sheet.facts.graph, self._centre
        kept = None if sheet.trail or centre else self._interface.nodes
        wiring = Wiring(graph, self._wanted.get(sheet.trail, set()), sheet.stored, kept)
        is_cut = centre is not None and centre.trail == sheet.trail
        boxes = wiring.around(centre.node, self._radius) if centre and is_cut else list(wiring.neighbours)
        numbers = {node: n for n, node in enumerate([*boxes, *wiring.tucked_into(boxes)], len(self.nodes))}
        self._numbers[sheet.trail] = numbers
        wrapped = None
        if sheet.ports is not None:
            self.home = len(self.groups)
            producers = {port: wiring.producers[tensor] for port, tensor in sheet.ports.items()}
            self.ports |= {port: numbers[node] for port, node in producers.items() if node in numbers}
            wrapped = None if centre or sheet.trail in self._troubled else wrapped_call(graph, boxes)
        self._add_nodes(sheet, wiring, boxes)

        for node, number in numbers.items():
            for label, body in sheet.facts.bodies(graph.node_names[node]).items():
                passed = arguments(graph, node, body.graph)
                stored = {
                    body.graph.producer(p) for p in passed if wiring.producers[passed[p]] in wiring.tucked
                }
                ports = None
                if sheet.ports is not None and node == wrapped:
                    inner = inward(graph, node, body.graph)
                    ports = {port: inner[tensor] for port, tensor in sheet.ports.items() if tensor in inner}
                group = Group(printable(label), "graph", NONE, number)
                yield _Sheet((*sheet.trail, (node, label)), body, group, stored, ports)

    def _add_nodes(self, sheet: _Sheet, wiring: Wiring, boxes: Sequence[int]) -> None:
        graph, numbers, first = sheet.facts.graph, self._numbers[sheet.trail], len(self.nodes)
        edges = (
            (numbers[source] - first, target)
            for target, node in enumerate(boxes)
            for source in wiring.neighbours[node]
            if numbers.get(source, first + target) < first + target
        )
        modules = {node: () if sheet.trail else self._modules_of(graph, node) for node in numbers}
        module_sizes = Counter(modules[node] for node in boxes)
        paths = [printable("/".join([*modules[node], graph.node_names[node]])) for node in boxes]
        ops = [printable(graph.operators[node].type) for node in boxes]
        homes = dict(zip(boxes, fold(paths, ops, edges, sheet.group, self.groups)))
        facts = [fact for name in graph.node_names for fact in sheet.facts.outputs(name)]
        lettering = Lettering(graph, wiring, facts, self._results(sheet))
        tensors = {ABSENT: NONE}

        def tensor_number(tensor: int) -> int:
            if tensor not in tensors:
                tensors[tensor] = len(self.tensors)
                kind = self.types.setdefault(facts[tensor], len(self.types))
                producer = numbers.get(wiring.producers[tensor], NONE)
                self.tensors.append(Tensor(printable(graph.tensor_names[tensor]), kind, producer))
            return tensors[tensor]

        for node in numbers:
            operator, module = graph.operators[node], modules[node]
            outputs = [tensor for tensor in graph.outputs(node) if graph.tensor_names[tensor]]
            is_dead = bool(outputs) and all(facts[tensor].dead for tensor in outputs)
            is_input = operator.type == "Parameter" or any(tensor in graph.inputs for tensor in outputs)
            lines = lettering.lines(node) if node in homes else []
            if module and module_sizes[module] == 1:  # No group shows its name.
                lines.insert(0, printable(f"in {module[-1]}"))
            if beyond := sum(other not in numbers for other in wiring.neighbours.get(node, ())):
                lines.append(f"{counted(beyond, 'neighbour')} not shown")
            self.nodes.append(
                Node(
                    printable(graph.node_names[node]),
                    self.ops.setdefault(operator, len(self.ops)),
                    homes.get(node, NONE),
                    tuple(map(tensor_number, graph.operands[node])),
                    tuple(map(tensor_number, outputs)),
                    tuple(numbers[other] for other in graph.controls.get(node, ()) if other in numbers),
                    tuple(lines),
                    "dead" if is_dead else "input" if is_input else "",
                    printable(".".join(module)),
                )
            )

    def _results(self, sheet: _Sheet) -> dict[int, str]:
        graph, ports = sheet.facts.graph, sheet.ports or {}
        keyed = {ports[port]: name for name, port in self._interface.outputs.items() if port in ports}
        return {tensor: graph.tensor_names[tensor] for tensor in graph.results} | keyed

    def _modules_of(self, graph: Graph, node: int) -> tuple[str, ...]:
        names = (graph.tensor_names[tensor] for tensor in graph.outputs(node))
        return next((self._modules[name] for name in names if name in self._modules), ())
