"""Diagnostics and losses of knowledge, each with the node that it belongs to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analyses.diagnostics import Diagnostic
from analyses.framework.program import SEPARATOR
from analyses.shapes import ShapeResult
from analyses.text import counted, printable
from graph import Operator
from monoflow.cli.picture.places import Place, place_of, places_at
from monoflow.cli.picture.records import Finding, Mark
from monoflow.cli.sections import MAX_TRACED


class Placed(NamedTuple):
    finding: Finding
    place: Place
    unruled: Operator | None = None
    """An op with no rule. The finding also belongs to its other nodes, if they have an open shape."""


def placed_findings(result: ShapeResult, diagnostics: Sequence[Diagnostic]) -> Iterator[Placed]:
    for number, diagnostic in enumerate(diagnostics):
        severity, code, path, message = diagnostic
        causes = [
            line
            for trace in (result.causes(diagnostic) if number < MAX_TRACED else ())
            for line in (f"{trace.size} is {trace.part} of {trace.tensor}, from", *trace.lines("  "))
        ]
        yield _placed(result, severity, f"{severity}[{code}]", path, message, causes)
    for loss, cost in result.losses.items():
        if loss.kind != "error":
            details = [f"It leaves {counted(cost, 'shape')} open.", f"To get it back: {loss.remedy}."]
            placed = _placed(result, "loss", f"lost[{loss.kind}]", loss.path, loss.cause, details)
            operator = placed.place.facts.graph.operators[placed.place.node]
            is_unruled = loss.kind == "no-rule" and operator.type == loss.op
            yield placed._replace(unruled=operator) if is_unruled else placed


def _placed(
    result: ShapeResult, mark: Mark, title: str, path: tuple[str, ...], message: str, details: list[str]
) -> Placed:
    where = printable(SEPARATOR.join(path))
    finding = Finding(mark, title, where, printable(message), tuple(map(printable, details)))
    places = places_at(result, path)
    if len(places) > 1 and mark == "error":
        places = [place for place in places if any(fact.failed for fact in place.outputs)]
    return Placed(finding, places[0] if len(places) == 1 else place_of(result, path))
