"""Losses, optimisers and gradients."""

from analyses.shapes import functions
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.demands import require
from analyses.shapes.facts import Fact

rules = ShapeRules("ai.onnx")

_TRAINING = "ai.onnx.preview.training"
_STATES = {"Adagrad": 1, "Momentum": 1, "Adam": 2}


@rules.register("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def _loss(call: Call) -> list[Output]:
    is_reduced = call.attrs.choice("reduction", ("none", "sum", "mean"), "mean") != "none"
    return [() if is_reduced else call.input(1).shape, call.input(0).shape]


@rules.register(*_STATES, domain=_TRAINING)
def _optimize(call: Call) -> Outputs:
    """After the rate and the step come all variables, all gradients, and then each kind of state."""
    kinds = _STATES[call.operator.type] + 2
    count, left = divmod(len(call.inputs) - 2, kinds)
    require(count > 0 and not left, f"each variable must come with {kinds - 1} tensors", code="missing-input")
    groups = [range(2 + variable, len(call.inputs), count) for variable in range(count)]

    def updated(*operands: int) -> Fact:
        return Fact(call.input(operands[0]).dtype, functions.broadcast(*map(call.shape, operands)))

    states = [updated(group[kind], *group[:2]) for kind in range(2, kinds) for group in groups]
    return [updated(*group) for group in groups] + states


@rules.register("Gradient", domain=_TRAINING)
def _gradient(call: Call) -> Outputs:
    return [Fact(fact.dtype, fact.shape) for fact in call.inputs[: call.output_count]]
