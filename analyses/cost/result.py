"""What `estimate_cost` returns. It is plain data, and keeps nothing of the graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from analyses.shapes import Json, Size
from analyses.shapes.algebra import sum_of


class Caveat(NamedTuple):
    """Why a figure is not exact: it is a `bound`, or something at this node is `omitted` from it."""

    figure: Literal["macs", "peak_bytes", "parameters"]
    effect: Literal["bound", "omitted"]
    path: tuple[str, ...]
    reason: str


class NodeCost(NamedTuple):
    """`macs` are for all the node's trips, if its branch is taken. `live_bytes` are occupied as it runs."""

    path: tuple[str, ...]
    bodies: tuple[str, ...]
    """As in `Operation`."""
    op: str
    macs: Size | None
    live_bytes: Size


class Peak(NamedTuple):
    """A node at which memory may peak, with the bytes of each tensor that is `live` there."""

    path: tuple[str, ...]
    live_bytes: Size
    live: Mapping[str, Size]


class Weights(NamedTuple):
    parameters: int
    parameter_bytes: int


@dataclass(frozen=True, kw_only=True, repr=False)
class CostResult:
    """The cost of one run, at every size that the model accepts. A figure with no caveat is `exact`."""

    source: str | None
    macs: Size
    peak_bytes: Size
    upper_bounds: Mapping[str, Size | None]
    """For `macs` and `peak_bytes`, a bound over the input symbols alone, if there is one."""
    weights: Mapping[str, Weights]
    """By dtype."""
    input_bytes: Mapping[str, Size | None]
    output_bytes: Mapping[str, Size | None]
    peaks: tuple[Peak, ...]
    """`peak_bytes` is the largest of these."""
    nodes: tuple[NodeCost, ...]
    """In the order in which they run."""
    caveats: tuple[Caveat, ...]

    @property
    def parameters(self) -> int:
        return sum(each.parameters for each in self.weights.values())

    @property
    def parameter_bytes(self) -> int:
        return sum(each.parameter_bytes for each in self.weights.values())

    @property
    def exact(self) -> Mapping[str, bool]:
        inexact = {caveat.figure for caveat in self.caveats}
        return {figure: figure not in inexact for figure in ("macs", "peak_bytes")}

    @property
    def macs_by_op(self) -> Mapping[str, Size]:
        """The sum over the nodes of each op type that has products. It counts every branch."""
        found: dict[str, list[Size]] = {}
        for node in self.nodes:
            if node.macs:
                found.setdefault(node.op, []).append(node.macs)
        return {op: sum_of(counts) for op, counts in found.items()}

    def to_json(self) -> dict[str, Json]:
        """The report that `monoflow cost --json` prints."""
        return {
            "format": 1,
            "model": self.source,
            "macs": _encoded(self.macs),
            "parameters": self.parameters,
            "parameter_bytes": self.parameter_bytes,
            "peak_bytes": _encoded(self.peak_bytes),
            "exact": dict(self.exact),
            "caveats": [caveat._asdict() | {"path": list(caveat.path)} for caveat in self.caveats],
            "upper_bounds": _each_encoded(self.upper_bounds),
            "weights": {dtype: each._asdict() for dtype, each in self.weights.items()},
            "input_bytes": _each_encoded(self.input_bytes),
            "output_bytes": _each_encoded(self.output_bytes),
            "peaks": [
                {"path": list(path), "live_bytes": _encoded(total), "live": _each_encoded(live)}
                for path, total, live in self.peaks
            ],
            "products": [
                {"path": list(node.path), "op": node.op, "macs": _encoded(node.macs)}
                for node in self.nodes
                if node.macs != 0
            ],
        }

    def __repr__(self) -> str:
        figures = ("macs", "parameters", "parameter_bytes", "peak_bytes", "exact")
        return f"CostResult({', '.join(f'{name}={getattr(self, name)}' for name in figures)})"


def _encoded(size: Size | None) -> Json:
    return size if size is None or isinstance(size, int) else str(size)


def _each_encoded(sizes: Mapping[str, Size | None]) -> Json:
    return {name: _encoded(size) for name, size in sizes.items()}
