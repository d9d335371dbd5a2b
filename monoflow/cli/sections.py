"""The parts of a text report that several subcommands print."""

from collections import Counter
from collections.abc import Iterable, Iterator

from analyses.shapes import ShapeResult
from analyses.shapes.display import with_demanders
from analyses.text import counted, printable
from monoflow.cli.model import Model
from monoflow.cli.output import styled

MAX_TRACED = 20
"""Only so many of a model's errors have their sizes traced."""


def joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def diagnostic_lines(model: Model) -> Iterator[str]:
    """As a compiler prints them: the place, the severity, the code and the message; then the causes."""
    for number, diagnostic in enumerate(model.diagnostics):
        severity, code, path, message = diagnostic
        label = styled(f"{severity}[{code}]", severity)
        yield f"{printable(model.path)}: {label} {styled(' > '.join(path), 'bold')}: {printable(message)}"
        for trace in model.shapes.causes(diagnostic) if number < MAX_TRACED else ():
            yield from trace.as_cause("  ")


def verdict(model: Model) -> str:
    counts = Counter(diagnostic.severity for diagnostic in model.diagnostics)
    parts = [styled(counted(count, severity), severity) for severity, count in counts.items()]
    return ", ".join(parts if "error" in counts else [styled("no errors", "good"), *parts])


def condition_lines(shapes: ShapeResult) -> Iterator[str]:
    """A requirement has a line to itself, since it may have `and` and `or` in it."""
    yield from labelled("requires", with_demanders(shapes.requires, shapes.required_by))
    yield from labelled("assumes", [", ".join(shapes.assumes)] if shapes.assumes else [])


def labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        yield f"  {label:9}{printable(line)}"
        label = ""
