"""RNN, GRU and LSTM."""

from analyses.shapes.algebra import Size
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty
from analyses.shapes.facts import Shape
from analyses.shapes.onnx.operands import expect, positive
from analyses.shapes.onnx.side_inputs import one_of, require_attribute

rules = ShapeRules("ai.onnx", complete=True)

_GATES = {"RNN": 1, "GRU": 3}
_ACTIVATIONS = {"RNN": 1, "GRU": 2}


@rules.register("RNN", "GRU", "LSTM")
@rules.register("DynamicQuantizeLSTM", domain="com.microsoft")
@rules.register("AttnLSTM", domain="com.microsoft", complete=False)
def _recur(call: Call) -> Outputs:
    batch_first = call.attrs.flag("layout", False)
    direction = call.attrs.choice("direction", ("forward", "reverse", "bidirectional"), "forward")
    directions = 2 if direction == "bidirectional" else 1
    steps, batch, features = call.shape(0, 3)
    may_fail_if_empty((steps, batch, features))
    if batch_first:
        steps, batch = batch, steps
    if batch_first or "hidden_size" not in call.attrs:
        may_fail("onnxruntime needs the steps first, and a hidden_size")
    hidden = positive(call, "hidden_size") if "hidden_size" in call.attrs else call.shape(2, 3)[2]
    _check_weights(call, directions, features, hidden)
    _check_activations(call, directions)
    if call.has(4):
        (batch,) = expect(call, 4, (batch,), "the batch sizes of the sequence and its lengths")
        call.require_elements(4, 0, steps, "a length must lie within the sequence")
    state: Shape = (batch, directions, hidden) if batch_first else (directions, batch, hidden)
    for initial in (5, 6):
        state = expect(call, initial, state, "the sizes of the state")
    every_step = (state[0], steps, *state[1:]) if batch_first else (steps, *state)
    return [every_step, state, state]


def _check_weights(call: Call, directions: int, features: Size, hidden: Size) -> None:
    op = call.operator.type
    gates = _GATES.get(op, 4) * hidden
    if op == "DynamicQuantizeLSTM":  # its matrices are transposed
        expect(call, 1, (directions, features, gates), "the sizes of the weights")
        expect(call, 2, (directions, hidden, gates), "the sizes of the recurrent weights")
        for index in range(8, 12):
            one_of(call, index, "a scale or zero point", (directions,), (directions, gates))
    elif op != "AttnLSTM":  # its weights also take the attention
        expect(call, 1, (directions, gates, features), "the sizes of the weights")
        expect(call, 2, (directions, gates, hidden), "the sizes of the recurrent weights")
    expect(call, 3, (directions, 2 * gates), "the sizes of the bias")
    expect(call, 7, (directions, 3 * hidden), "the sizes of the peepholes")


def _check_activations(call: Call, directions: int) -> None:
    count, each = len(call.attrs.texts("activations", ())), _ACTIVATIONS.get(call.operator.type, 3)
    is_default = (count, each) == (2, 1)  # an RNN's default has two, whatever the direction
    require_attribute(
        count in (0, each * directions) or is_default, "activations", f"have {each} a direction"
    )
