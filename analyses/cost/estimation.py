"""The entrance to the cost analysis."""

from collections.abc import Iterable

from analyses.cost.bounds import Bounds
from analyses.cost.macs import Macs
from analyses.cost.memory import Memory
from analyses.cost.result import Caveat, CostResult, NodeCost
from analyses.cost.rules import CostRules
from analyses.cost.sizes import bytes_of
from analyses.cost.weights import StoredTensors
from analyses.shapes import Fact, Operation, ShapeResult, Size
from analyses.shapes.algebra import maximum_of
from graph import CORE


def estimate_cost(shapes: ShapeResult, *, rules: CostRules | None = None) -> CostResult:
    """The multiply-adds, weights and peak memory of one run, as formulas over the symbols of `shapes`.

    The options with which the shapes were inferred count, such as fixed sizes and the outputs to compute.
    rules: the multiply-adds of custom ops. They take precedence over the built-in ones.
    """
    if not isinstance(shapes, ShapeResult):
        raise TypeError(f"expected a ShapeResult, not {type(shapes).__name__}: call infer_shapes() first")
    if not isinstance(rules, CostRules | None):
        raise TypeError(f"rules= must be a CostRules, not {type(rules).__name__}")
    operations, bounds = shapes.operations, Bounds(shapes)
    inputs = [each for each in operations if each.kind == "input"]
    steps = list(filter(_is_step, operations))
    stored = StoredTensors(operations)
    memory = Memory(inputs, steps, stored.names, bounds)
    macs = Macs(rules or CostRules(), bounds, shapes.symbols)
    counts = list(map(macs.add, steps))
    figures = {
        "macs": macs.total(),
        "peak_bytes": maximum_of([peak.live_bytes for peak in memory.peaks] or [0]),
    }
    caveats = tuple(dict.fromkeys([*_errors(shapes), *macs.caveats, *memory.caveats, *stored.caveats]))
    partial = {caveat.figure for caveat in caveats if caveat.effect == "omitted"}
    return CostResult(
        source=shapes.graph.source,
        macs=figures["macs"],
        peak_bytes=figures["peak_bytes"],
        upper_bounds={
            name: None if name in partial else bounds.for_any_data(x) for name, x in figures.items()
        },
        weights=stored.by_dtype(),
        input_bytes=_bytes_by_name(pair for each in inputs for pair in zip(each.defines, each.outputs)),
        output_bytes=_bytes_by_name(
            (each.path[0], each.inputs[0]) for each in steps if each.kind == "output"
        ),
        peaks=memory.peaks,
        nodes=tuple(
            NodeCost(step.path, step.bodies, step.operator.type, count, live)
            for step, count, live in zip(steps, counts, memory.live_bytes)
            if step.kind != "output"
        ),
        caveats=caveats,
    )


def _is_step(operation: Operation) -> bool:
    """An initializer is no node of the file."""
    is_initializer = (operation.operator.domain, operation.operator.type) == (CORE, "Constant")
    return operation.kind not in ("input", "dead") and not is_initializer


def _errors(shapes: ShapeResult) -> list[Caveat]:
    return [
        Caveat(figure, "omitted", error.path, "the model has an error")
        for error in shapes.errors[:1]
        for figure in ("macs", "peak_bytes")
    ]


def _bytes_by_name(tensors: Iterable[tuple[str | None, Fact | None]]) -> dict[str, Size | None]:
    found = {name: bytes_of(fact) for name, fact in tensors if name and fact and not fact.dead}
    return {name: None if reason else count for name, (count, reason) in found.items()}
