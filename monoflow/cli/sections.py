"""The parts of a text report that several subcommands print."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from analyses.shapes.display import Path, with_demanders
from analyses.text import counted, printable
from monoflow.cli.interface import Interface
from monoflow.cli.model import Model
from monoflow.cli.output import styled

MAX_TRACED = 20
"""Only so many of a model's errors have their sizes traced."""


def joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def diagnostic_lines(model: Model) -> Iterator[str]:
    """As a compiler prints them: the place, the severity, the code and the message; then the causes."""
    for number, diagnostic in enumerate(model.diagnostics):
        severity, code, path, _ = diagnostic
        label = styled(f"{severity}[{code}]", severity)
        message = printable(model.message(diagnostic))
        yield f"{printable(model.path)}: {label} {styled(' > '.join(path), 'bold')}: {message}"
        for trace in model.causes(diagnostic) if number < MAX_TRACED else ():
            yield from trace.as_cause("  ")


def verdict(model: Model) -> str:
    counts = Counter(diagnostic.severity for diagnostic in model.diagnostics)
    parts = [styled(counted(count, severity), severity) for severity, count in counts.items()]
    return ", ".join(parts if "error" in counts else [styled("no errors", "good"), *parts])


def condition_lines(requires: Mapping[str, Sequence[Path]], assumes: Sequence[str]) -> Iterator[str]:
    """A requirement has a line to itself, since it may have `and` and `or` in it."""
    yield from labelled("requires", with_demanders(list(requires), list(requires.values())))
    yield from labelled("assumes", [", ".join(assumes)] if assumes else [])


def alike_interfaces(model: Model) -> list[list[Interface]]:
    groups: dict[str, list[Interface]] = {}
    for interface in model.interfaces:
        groups.setdefault(interface.likeness() if model.interfaces[1:] else "", []).append(interface)
    return list(groups.values())


def by_signature(model: Model, describe: Callable[[Interface], Iterable[str]]) -> Iterator[str]:
    """The lines of each interface, under the keys of the signatures that they hold for."""
    for group in alike_interfaces(model):
        lines = list(describe(group[0]))
        if lines and (keys := [each.signature for each in group if each.signature is not None]):
            yield f"  signature{'s' * (len(keys) > 1)} {styled(', '.join(keys), 'bold')}"
            lines = [f"  {line}" for line in lines]
        yield from lines


def labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        yield f"  {label:9}{printable(line)}"
        label = ""
