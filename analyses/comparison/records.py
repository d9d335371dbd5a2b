"""What `compare` returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from analyses.framework.program import SEPARATOR
from analyses.shapes.facts import Axis, format_shape
from analyses.shapes.report import Json, size_json
from analyses.text import printable

Verdict: TypeAlias = Literal["preserved", "broken", "unknown"]
ChangeKind: TypeAlias = Literal["shape", "dtype", "narrowed", "interface", "open", "widened"]

MEANINGS: Mapping[Verdict, str] = {
    "preserved": "every size that was accepted still is, and each output keeps its dtype and shape",
    "broken": "the first model runs on each witness, and the second fails or differs",
    "unknown": "no break was found, and none was ruled out",
}


@dataclass(frozen=True)
class Change:
    """A difference between two models, or an `open` question. Names and symbols are the first model's."""

    kind: ChangeKind
    message: str
    tensor: str | None = None
    """The input or output that it concerns."""
    before: str | tuple[Axis, ...] | None = None
    after: str | tuple[Axis, ...] | None = None
    """The two dtypes or the two shapes, for those kinds."""
    witness: Mapping[str, tuple[int, ...]] | None = None
    """The shape of each input in a run that shows it."""
    path: tuple[str, ...] = ()
    """The first node of the second model at which the two are seen to part ways."""

    def to_json(self) -> dict[str, Json]:
        before, after = (
            list(map(size_json, x)) if isinstance(x, tuple) else x for x in (self.before, self.after)
        )
        witness = None if self.witness is None else {name: list(axes) for name, axes in self.witness.items()}
        shown = {"before": before, "after": after, "witness": witness, "path": list(self.path)}
        return {"kind": self.kind, "tensor": self.tensor, **shown, "message": self.message}

    def _details(self) -> Iterator[tuple[str, str]]:
        """What to print under the message, each with its label."""
        if self.path:
            yield "from", SEPARATOR.join(self.path)
        if self.witness:
            yield (
                "witness",
                ", ".join(f"{name} {format_shape(shape)}" for name, shape in self.witness.items()),
            )

    def __str__(self) -> str:
        lines = [f"{self.kind}: {self.message}", *(f"  {label:9}{text}" for label, text in self._details())]
        return "\n".join(map(printable, lines))


@dataclass(frozen=True)
class Comparison:
    """`preserved` is a proof for all sizes that meet `assumes`. A broken one lists nothing that is open."""

    verdict: Verdict
    changes: tuple[Change, ...]
    assumes: tuple[str, ...]

    def to_json(self) -> dict[str, Json]:
        """The report that `monoflow diff --json` prints."""
        changes = [change.to_json() for change in self.changes]
        return {"format": 1, "verdict": self.verdict, "changes": changes, "assumes": list(self.assumes)}

    def __str__(self) -> str:
        return "\n".join([*map(str, self.changes), f"{self.verdict}: {MEANINGS[self.verdict]}"])
