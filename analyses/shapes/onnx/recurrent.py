"""RNN, GRU and LSTM."""

from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import same_size
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import expect, positive

rules = ShapeRules("ai.onnx")

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


@rules.register(*_GATES)
@rules.register("AttnLSTM", "DynamicQuantizeLSTM", domain="com.microsoft")
def _recur(call: Call) -> Outputs:
    batch_first = call.attrs.flag("layout", False)
    direction = call.attrs.choice("direction", ("forward", "reverse", "bidirectional"), "forward")
    directions = 2 if direction == "bidirectional" else 1
    steps, batch, features = call.shape(0, 3)
    if batch_first:
        steps, batch = batch, steps
    hidden = positive(call, "hidden_size") if "hidden_size" in call.attrs else call.shape(2, 3)[2]
    if gates := _GATES.get(call.operator.type):
        weights = call.shape(1, 3)
        same_size(weights[0], directions, what="the numbers of directions")
        same_size(weights[1], gates * hidden, what="the rows of the weights and the sizes of the gates")
        same_size(weights[2], features, what="the input sizes of the sequence and the weights")
    state: Shape = (batch, directions, hidden) if batch_first else (directions, batch, hidden)
    for initial in (5, 6):
        state = expect(call, initial, state, "the sizes of the state")
    every_step = (state[0], steps, *state[1:]) if batch_first else (steps, *state)
    return [every_step, state, state]
