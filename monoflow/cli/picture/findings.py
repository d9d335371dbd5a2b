"""Diagnostics and losses of knowledge, each with the node that it belongs to."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from analyses.framework.program import SEPARATOR
from analyses.shapes import ShapeResult
from analyses.shapes.explanation import Trace
from analyses.text import counted, printable
from graph import Operator
from monoflow.cli.model import Model
from monoflow.cli.picture.folding import enclosing
from monoflow.cli.picture.places import Place, place_of, places_at
from monoflow.cli.picture.records import MARKS, NONE, Finding, Line, Mark, Picture
from monoflow.cli.sections import MAX_TRACED


class Placed(NamedTuple):
    finding: Finding
    place: Place
    unruled: Operator | None = None
    """An op with no rule. The finding also belongs to its other nodes, if they have an open shape."""
    causes: Sequence[Trace] = ()


def placed_findings(model: Model) -> Iterator[Placed]:
    result = model.shapes
    for number, diagnostic in enumerate(model.diagnostics):
        severity, code, path, _ = diagnostic
        causes = model.causes(diagnostic) if number < MAX_TRACED else []
        message = model.message(diagnostic)
        yield _placed(result, severity, f"{severity}[{code}]", path, message)._replace(causes=causes)
    for loss, cost in result.losses.items():
        if loss.kind != "error":
            message = f"{loss.cause}. This leaves {counted(cost, 'shape')} open."
            remedy = Line(printable(f"To get it back: {loss.remedy}."))
            placed = _placed(result, "loss", f"lost[{loss.kind}]", loss.path, message, remedy)
            operator = placed.place.facts.graph.operators[placed.place.node]
            is_unruled = loss.kind == "no-rule" and operator.type == loss.op
            yield placed._replace(unruled=operator) if is_unruled else placed


def add_findings(
    picture: Picture,
    placed: Iterable[Placed],
    result: ShapeResult,
    number_of: Callable[[Place], int],
    ops: Mapping[Operator, int],
) -> None:
    for each in placed:
        finding, nodes = each.finding, _bearers(picture, each, number_of(each.place), ops)
        if finding.mark == "loss" and not nodes and picture.centre == NONE:
            continue  # It lies outside the signature, as in restoring a checkpoint.
        causes = (line for trace in each.causes for line in _cause_lines(result, trace, number_of))
        picture.findings.append(finding._replace(details=(*finding.details, *causes), nodes=nodes))
        for node in nodes:
            _mark(picture, node, finding.mark)


def _bearers(picture: Picture, placed: Placed, number: int, ops: Mapping[Operator, int]) -> tuple[int, ...]:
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
    return tuple(nodes)


def _mark(picture: Picture, node: int, mark: Mark) -> None:
    """Marks the node, and each group and holder around it."""
    while node != NONE:
        picture.node_marks[node] = max(picture.node_marks[node], mark, key=MARKS.index)
        way = list(enclosing(picture.groups, picture.nodes[node].group))
        for group in way:
            picture.group_marks[group] = max(picture.group_marks[group], mark, key=MARKS.index)
        node = picture.groups[way[-1]].holder


def _cause_lines(result: ShapeResult, trace: Trace, number_of: Callable[[Place], int]) -> Iterator[Line]:
    """Where a size came from, with a link to each tensor on the way."""

    def line(before: str, tensor: str, after: str, is_indented: bool) -> Line:
        places = places_at(result, tensor.split(SEPARATOR))
        node = number_of(places[0]) if places else NONE
        return Line(printable(before), printable(tensor), printable(after), node, is_indented)

    heading = f"{trace.size} is {trace.part} of "
    is_origin = [step.tensor for step in trace.steps] == [trace.tensor]
    if not is_origin:
        yield line(heading, trace.tensor, ", from", False)
    for step in trace.steps:
        before = heading if is_origin else f"{step.size}, {step.part} of "
        yield line(before, step.tensor, f" ({', '.join(filter(None, [step.op, step.note]))})", not is_origin)


def _placed(
    result: ShapeResult, mark: Mark, title: str, path: tuple[str, ...], message: str, *details: Line
) -> Placed:
    finding = Finding(mark, title, printable(SEPARATOR.join(path)), printable(message), details)
    places = places_at(result, path)
    if len(places) > 1 and mark == "error":
        places = [place for place in places if any(fact.failed for fact in place.outputs)]
    return Placed(finding, places[0] if len(places) == 1 else place_of(result, path))
