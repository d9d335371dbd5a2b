"""What an analysis has to say about a node."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

Severity: TypeAlias = Literal["error", "warning", "note"]


class Diagnostic(NamedTuple):
    """`path` leads from a node of the top-level graph, through calls and regions, to the node at fault."""

    severity: Severity
    code: str
    path: tuple[str, ...]
    message: str

    @property
    def node(self) -> str:
        """The node of the top-level graph."""
        return self.path[0]

    def __str__(self) -> str:
        return f"{self.severity}[{self.code}] {' > '.join(self.path)}: {self.message}"


class Remark(NamedTuple):
    """A diagnostic that is not yet placed at a node."""

    severity: Severity
    code: str
    message: str


def errors_among(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(diagnostic for diagnostic in diagnostics if diagnostic.severity == "error")


class OptionError(ValueError):
    """An option does not fit the model: it names no tensor, say, or contradicts a declared shape."""
