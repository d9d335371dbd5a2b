"""Fused recurrent cells, and connectionist temporal classification."""

from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.excuses import excused
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.checks import if_not_empty

rules = ShapeRules("tensorflow", complete=True)

_LSTM_STATE = "[batch cell] [batch cell] [input+cell 4*cell]"
_LSTM_CELL = f"[batch input] {_LSTM_STATE} [_] [_] [_] [4*cell]"
_LSTM_BLOCK = f"[] [time batch input] {_LSTM_STATE} [cell] [cell] [cell] [4*cell]"
_GRU_CELL = "[batch input] [batch cell] [input+cell 2*cell] [input+cell cell] [2*cell] [cell]"


@rules.register("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3", complete=False)
def _cudnn(call: Call) -> list[Output]:
    """The last axis of the hidden state is the projection's size, if there is one."""
    hidden = call.shape(1, 3)
    directions = 2 if call.attrs.text("direction") == "bidirectional" else 1
    is_lstm = call.attrs.text("rnn_mode") == "lstm"
    return [(*call.shape(0, 3)[:2], directions * hidden[2]), hidden, call.shape(2, 3) if is_lstm else None]


def _require_steps(call: Call, index: int, time: Size, least: int | None = None) -> None:
    call.require_elements(index, least, time, "a sequence must be no longer than the input")


@rules.register("BlockLSTM", "BlockLSTMV2")
def _lstm_block(call: Call) -> list[Output]:
    match = Match(call, _LSTM_BLOCK)
    _require_steps(call, 0, match["time"], 0)
    may_fail_if_empty(call.shape(1), call.shape(2))
    return match.outputs("[time batch cell] " * 7)


@rules.register("BlockLSTMGrad", "BlockLSTMGradV2")
def _lstm_block_gradient(call: Call) -> list[Output]:
    """The kernel takes most sizes on trust."""
    time, _, inputs = call.shape(1, 3)
    match = Match(call, "[] _ [_ _] [_ _] [rows gates] [_] [_] [_] [_]" + " [_ _ _]" * 7)
    same_size(
        match["rows"], inputs + match["gates"] // 4, what="the rows of the weights, and the inputs and cells"
    )
    _require_steps(call, 0, time, 0)
    with excused(call):
        Match(call, _LSTM_BLOCK + " [time batch cell]" * 9)
    may_fail_if_empty(call.shape(1), call.shape(2))
    return match.outputs("=1 =2 =3 =4 =5 =6 =7 =8")


@rules.register("CTCLoss", "CTCLossV2", complete=False)
def _path_loss(call: Call) -> list[Output]:
    """Whether a row has time enough for its labels depends on where they repeat."""
    match = Match(call, "[time batch class] [label 2] [label] [batch]")
    _require_steps(call, 3, match["time"], 0)
    call.require_indices(1, match["batch"], column=0)
    return match.outputs("[batch] [time batch class]")


@rules.register("CTCGreedyDecoder", "CTCBeamSearchDecoder")
def _decode_paths(call: Call) -> list[Output]:
    """Each path is a sparse matrix. The last output scores them."""
    match = Match(call, "[time batch class] [batch]")
    batch, classes, blank = match["batch"], match["class"], call.attrs.integer("blank_index", -1)
    _require_steps(call, 1, match["time"])
    require(at_most(max(-blank, blank + 1), classes), "the blank must be one of the classes", classes)
    may_fail_if_empty(call.shape(0))
    if call.output_count > 4:
        may_fail("the search may find too few paths")
    counts: list[Size] = [unknown() for _ in range(call.output_count // 3)]
    return [*[(n, 2) for n in counts], *[(n,) for n in counts], *[(2,)] * len(counts), (batch, len(counts))]


rules.update(
    {
        "LSTMBlockCell": if_not_empty(pattern(f"{_LSTM_CELL} -> {'[batch cell] ' * 7}")),
        "LSTMBlockCellGrad": if_not_empty(
            pattern(f"{_LSTM_CELL} {'[batch cell] ' * 8} -> [batch cell] [batch 4*cell] =4 =5 =6")
        ),
        "GRUBlockCell": pattern(f"{_GRU_CELL} -> {'[batch cell] ' * 4}"),
        "GRUBlockCellGrad": pattern(
            f"{_GRU_CELL} {'[batch cell] ' * 4} -> [batch input] [batch cell] [batch cell] [batch 2*cell]"
        ),
    }
)
rules.update(
    {
        "CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3": pattern("-> =0 =1 _ =3"),
        "CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2": pattern("-> [_]"),
    },
    complete=False,
)
