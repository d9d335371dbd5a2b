"""Fused recurrent cells, and connectionist temporal classification."""

from analyses.shapes.algebra import Size, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import same_size
from analyses.shapes.patterns import pattern

rules = ShapeRules("tensorflow")

_LSTM_STATE = "[batch cell] [batch cell] [input+cell 4*cell]"
_LSTM_CELL = f"[batch input] {_LSTM_STATE} [_] [_] [_] [4*cell]"
_LSTM_BLOCK = f"[] [time batch input] {_LSTM_STATE} [cell] [cell] [cell] [4*cell]"
_GRU_CELL = "[batch input] [batch cell] [input+cell 2*cell] [input+cell cell] [2*cell] [cell]"


@rules.register("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3")
def _cudnn(call: Call) -> list[Output]:
    """The last axis of the hidden state is the projection's size, if there is one."""
    hidden = call.shape(1, 3)
    directions = 2 if call.attrs.text("direction") == "bidirectional" else 1
    is_lstm = call.attrs.text("rnn_mode") == "lstm"
    return [(*call.shape(0, 3)[:2], directions * hidden[2]), hidden, call.shape(2, 3) if is_lstm else None]


@rules.register("CTCGreedyDecoder", "CTCBeamSearchDecoder")
def _decode_paths(call: Call) -> list[Output]:
    """Each path is a sparse matrix. The last output scores them."""
    batch = same_size(call.shape(0, 3)[1], *call.shape(1, 1), what="batch sizes")
    counts: list[Size] = [unknown() for _ in range(call.output_count // 3)]
    return [*[(n, 2) for n in counts], *[(n,) for n in counts], *[(2,)] * len(counts), (batch, len(counts))]


rules.update(
    {
        "LSTMBlockCell": pattern(f"{_LSTM_CELL} -> {'[batch cell] ' * 7}"),
        "LSTMBlockCellGrad": pattern(f"{_LSTM_CELL} -> [batch cell] [batch 4*cell] =4 =5 =6"),
        "BlockLSTM BlockLSTMV2": pattern(f"{_LSTM_BLOCK} -> {'[time batch cell] ' * 7}"),
        "BlockLSTMGrad BlockLSTMGradV2": pattern("[] [_ _ _] -> =1 =2 =3 =4 =5 =6 =7 =8"),
        "GRUBlockCell": pattern(f"{_GRU_CELL} -> {'[batch cell] ' * 4}"),
        "GRUBlockCellGrad": pattern(f"{_GRU_CELL} -> [batch input] [batch cell] [batch cell] [batch 2*cell]"),
        "CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3": pattern("-> =0 =1 _ =3"),
        "CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2": pattern("-> [_]"),
        "CTCLoss CTCLossV2": pattern(
            "[time batch class] [label 2] [label] [batch] -> [batch] [time batch class]"
        ),
    }
)
