"""What an explanation consists of, and how it is printed."""

from typing import Literal, NamedTuple, TypeAlias

from analyses.shapes.facts import Fact
from analyses.shapes.report import Json, fact_json
from analyses.text import aligned, counted, printable

LossKind: TypeAlias = Literal[
    "no-rule", "merge", "data", "sizes", "feed", "input-rank", "state", "call", "error"
]

TRACED_NEEDS = 3
"""Of the nodes that demand a requirement, so many have their sizes traced."""
_FIRST_STEPS, _LAST_STEPS = 4, 5


class Loss(NamedTuple):
    """A node at which knowledge of a shape was lost. Of an op with no rule, the first node stands for all."""

    kind: LossKind
    path: tuple[str, ...]
    op: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return printable(f"{' > '.join(self.path)} ({self.op}): {self.cause}")

    def to_json(self) -> dict[str, Json]:
        return self._asdict() | {"path": list(self.path)}


class Step(NamedTuple):
    """A tensor in which a size arises or changes. `part` is `axis 1`, `element 0`, `contents` or `shape`."""

    tensor: str
    op: str
    part: str
    size: str
    note: str = ""


class Trace(NamedTuple):
    """How a part of a tensor came about. Each step stands after those that it was computed from.

    Internal: `lines`, `as_cause`.
    """

    tensor: str
    part: str
    size: str
    steps: tuple[Step, ...]
    losses: tuple[Loss, ...] = ()

    def lines(self, indent: str = "") -> list[str]:
        """The steps, without the middle of a long chain, and then the losses."""
        rows = [(step.size, f"{step.part} of {step.tensor}", step.op, step.note) for step in self.steps]
        hidden = len(rows) - _FIRST_STEPS - _LAST_STEPS
        if hidden > 1:
            rows[_FIRST_STEPS:-_LAST_STEPS] = [("...", f"{hidden} more steps", "", "")]
        lines = aligned(rows, indent)
        for loss in self.losses:
            lines += [f"{indent}lost at {loss}", f"{indent}to get it back: {printable(loss.remedy)}"]
        return lines

    def as_cause(self, indent: str = "") -> list[str]:
        """Under an error or a demand. A size that nothing changed takes one line."""
        heading = f"{indent}{self.size} is {self.part} of {self.tensor}"
        first, *others = self.steps
        if others or first.note not in ("", "an input"):
            return [printable(f"{heading}, from"), *self.lines(f"{indent}  ")]
        origin = "" if first.tensor == self.tensor else f", from {first.part} of {first.tensor}"
        return [printable(f"{heading}{origin} ({first.op})")]

    def to_json(self) -> dict[str, Json]:
        steps = [step._asdict() for step in self.steps]
        return self._asdict() | {"steps": steps, "losses": [loss.to_json() for loss in self.losses]}


class Explanation(NamedTuple):
    """A trace for each axis and each element of a short value; or one, if there is no shape."""

    tensor: str
    fact: Fact
    traces: tuple[Trace, ...]

    def __repr__(self) -> str:
        lines = [printable(f"{self.tensor} is {self.fact}")]
        for trace in self.traces:
            lines += ["", f"{trace.part} is {trace.size}", *trace.lines("  ")]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Json]:
        traces = [trace.to_json() for trace in self.traces]
        return {"tensor": self.tensor, **fact_json(self.fact), "traces": traces}


class Need(NamedTuple):
    """What one node demands, and where each size that takes part in that came from."""

    path: tuple[str, ...]
    op: str
    reason: str
    condition: str
    causes: tuple[Trace, ...]

    def lines(self) -> list[str]:
        heading = f"{' > '.join(self.path)} ({self.op}) needs {self.condition}: {self.reason}"
        return [printable(f"  {heading}"), *(line for each in self.causes for line in each.as_cause("    "))]

    def to_json(self) -> dict[str, Json]:
        return self._asdict() | {"path": list(self.path), "causes": [each.to_json() for each in self.causes]}


class Requirement(NamedTuple):
    """One of a result's `requires`, with the nodes that demand it."""

    condition: str
    needs: tuple[Need, ...]

    def __repr__(self) -> str:
        lines = [line for need in self.needs[:TRACED_NEEDS] for line in need.lines()]
        if others := self.needs[TRACED_NEEDS:]:
            lines.append(f"  and {counted(len(others), 'more node')}")
        return "\n".join([printable(f"requires {self.condition}"), *lines])

    def to_json(self) -> dict[str, Json]:
        return {"condition": self.condition, "needs": [need.to_json() for need in self.needs]}
