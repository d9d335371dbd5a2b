"""What aggressive mode adds after an op's rule: evaluation, and the shapes that a profiler recorded."""

from collections.abc import Sequence

from analyses.shapes.algebra import equals
from analyses.shapes.call import Call
from analyses.shapes.facts import Axis, Fact, format_shape


def refine(call: Call, outputs: list[Fact]) -> list[Fact]:
    from analyses.shapes.tensorflow.evaluation import evaluated  # other modes need not import it

    outputs = evaluated(call, outputs)
    op = call.operator.type.removeprefix("Ref")
    if op == "Merge" or not call.attrs.flag("_same_output_for_iterations", False):
        return outputs
    recorded = [annotation.shape for annotation in call.attrs.tensor_types("_output_shape_vector", ())]
    if op == "Switch":
        recorded = recorded[:1] * len(outputs)
    annotated = list(outputs)
    for port, (fact, shape) in enumerate(zip(outputs, recorded)):
        # A profiler writes a shape with no axes for a tensor that it did not see.
        if shape and not fact.dead:
            annotated[port] = _annotate(call, port, fact, [s if isinstance(s, int) else None for s in shape])
    return annotated


def _annotate(call: Call, port: int, fact: Fact, recorded: Sequence[int | None]) -> Fact:
    inferred = [None] * len(recorded) if fact.shape is None else fact.shape
    if len(inferred) == len(recorded) and all(map(_repeats, inferred, recorded)):
        return fact.with_shape([axis if size is None else size for axis, size in zip(inferred, recorded)])
    call.warn(
        "incompatible-annotation",
        f"output {port} is annotated as {format_shape(recorded)}, but its shape is {format_shape(inferred)}",
    )
    return fact


def _repeats(axis: Axis, recorded: int | None) -> bool:
    if recorded is None:
        return not isinstance(axis, int)
    return axis is None or not equals(axis, recorded).fails
