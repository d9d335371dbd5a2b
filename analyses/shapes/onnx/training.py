"""Losses, optimisers and gradients."""

from analyses.shapes import functions
from analyses.shapes.algebra import at_most, equals, maximum, minimum
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.indexing import require_index
from analyses.shapes.onnx.side_inputs import single

rules = ShapeRules("ai.onnx")

_TRAINING = "ai.onnx.preview.training"
_STATES = {"Adagrad": 1, "Momentum": 1, "Adam": 2}


@rules.register("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss", complete=True)
def _loss(call: Call) -> list[Output]:
    is_reduced = call.attrs.choice("reduction", ("none", "sum", "mean"), "mean") != "none"
    if call.rank(0) is not None:
        _check_labels(call, call.shape(0, min_rank=2))
    return [() if is_reduced else call.input(1).shape, call.input(0).shape]


def _check_labels(call: Call, scores: Shape) -> None:
    """onnxruntime runs the op's definition. That gathers by label, so it may leave some scores out."""
    batch, classes, *places = scores
    labels = call.shape(1, len(scores) - 1)
    may_fail_if_empty(scores, labels)
    for size, most in zip(labels, (batch, *places)):
        require(at_most(size, most), "each label must have its scores", size, most)
        if equals(size, most).fails:
            may_fail("onnxruntime does not load a model that shows more scores than labels")
    ignored = call.attrs.integer("ignore_index", 0)
    for count in (classes, *(call.shape(2, 1) if call.has(2) else ())):
        low, high = -count, count - 1
        if ignored:
            low, high = minimum(low, ignored), maximum(high, ignored)
            for label in sorted(set(call.constants_if_known(1) or ()) - {ignored}):
                require_index(label, count, -count)
        call.require_elements(1, low, high, "a label must name a class")


@rules.register(*_STATES, domain=_TRAINING)
def _optimize(call: Call) -> Outputs:
    """After the rate and the step come all variables, all gradients, and then each kind of state."""
    kinds = _STATES[call.operator.type] + 2
    count, left = divmod(len(call.inputs) - 2, kinds)
    require(count > 0 and not left, f"each variable must come with {kinds - 1} tensors", code="missing-input")
    single(call, "the rate and the step", 0, 1)
    groups = [range(2 + variable, len(call.inputs), count) for variable in range(count)]

    def updated(*operands: int) -> Fact:
        return Fact(call.input(operands[0]).dtype, functions.broadcast(*map(call.shape, operands)))

    states = [updated(group[kind], *group[:2]) for kind in range(2, kinds) for group in groups]
    return [updated(*group) for group in groups] + states


@rules.register("Gradient", domain=_TRAINING)
def _gradient(call: Call) -> Outputs:
    return [Fact(fact.dtype, fact.shape) for fact in call.inputs[: call.output_count]]
