"""The products among ONNX's ops and onnxruntime's."""

from analyses.cost import counts
from analyses.cost.rules import CostCall, CostRules
from analyses.shapes import Size
from analyses.shapes.algebra import product_of, sum_of

_MICROSOFT, _ML = "com.microsoft", "ai.onnx.ml"
_IN_USE = "an input's value says how many of the keys are in use"

rules = CostRules("ai.onnx")


def _matmul(call: CostCall) -> Size:
    left, is_transposed = call.shape(0), call.attrs.flag("transA", False)
    if call.attrs.flag("transBatchA", False):
        left = (*left[1:-1], left[0], left[-1])
    return counts.matmul(left, call.result(), is_transposed)


def _convolution(call: CostCall) -> Size:
    return counts.convolution(call.result(), call.shape(3 if call.operator.type == "QLinearConv" else 1)[1:])


def _transposed_convolution(call: CostCall) -> Size:
    return counts.convolution(call.shape(0), call.shape(1)[1:])


def _recurrence(call: CostCall) -> Size:
    return counts.dense(call.shape(0)[:2], call.elements(1), call.elements(2))


def _past(call: CostCall, index: int) -> Size:
    return call.shape(index)[-2] if call.has(index) else 0


def _attend(call: CostCall, keys: Size, key_size: Size) -> Size:
    """The result has a row for each query, with one head or all of them side by side."""
    return counts.attention(call.result()[:-1], keys, key_size, call.result()[-1])


def _attention(call: CostCall) -> Size:
    return _attend(call, call.shape(1)[-2] + _past(call, 4), call.shape(0)[-1])


def _cached(call: CostCall, past: int, new: Size, shares_buffer: bool) -> Size:
    shares_buffer |= call.attrs.flag("past_present_share_buffer", False)
    return (
        call.at_most(_past(call, past), _IN_USE)
        if shares_buffer and call.has(past)
        else _past(call, past) + new
    )


def _multi_head_attention(call: CostCall) -> Size:
    """Inputs are packed if there is no key, or no value."""
    query, is_decoder = call.shape(0), call.operator.type != "MultiHeadAttention"
    new = query[1] if not call.has(1) else call.shape(1)[2 if len(call.shape(1)) == 4 else 1]
    keys = _cached(call, 5 if is_decoder else 6, new, not is_decoder and call.has(8))
    return _attend(call, keys, query[-1] if call.has(1) else call.result()[-1])


def _projecting_attention(call: CostCall) -> Size:
    """One matrix projects the input to queries, keys and values."""
    rows, op = call.shape(0)[:-1], call.operator.type
    if op == "PackedAttention":
        keys = call.at_most(call.shape(3)[1], _IN_USE)
    else:
        keys = _cached(call, 8 if op == "QAttention" else 4, rows[1], False)
    key_size = (call.shape(1)[1] - call.result()[-1]) // 2
    return sum_of([counts.dense(rows, call.elements(1)), _attend(call, keys, key_size)])


def _grouped_attention(call: CostCall) -> Size:
    total = call.inputs[6] if call.has(6) else None
    keys = total.elements[0] if total and total.elements else None
    if not isinstance(keys, Size) or call.attrs.flag("sliding_window_cache", False):
        keys = call.at_most(keys if isinstance(keys, Size) else call.result(1)[2], _IN_USE)
    return _attend(call, keys, call.result()[-1])


def _linear_attention(call: CostCall) -> Size:
    """A token writes each state and reads it. The delta rule also looks up its key there."""
    passes = 1 + ("delta" in call.attrs.text("update_rule", "gated_delta"))
    key_size = call.shape(0)[-1] // call.attrs.integer("q_num_heads")
    return counts.dense((key_size,), passes * call.elements(2), product_of(call.result()))


def _delta_network(call: CostCall) -> Size:
    passes = 2 + ("delta" in call.attrs.text("update_rule", "gated_delta"))
    return product_of([passes, *call.result(), call.result(1)[-1]])


def _experts(call: CostCall) -> Size:
    """Each token goes through `k` experts, whose weights may be packed."""
    packed = packed_inputs(call)
    places = (2, 5, 8) if call.operator.type == "QMoE" else (2, 4, 6)
    each = [product_of(call.shape(i)[1:]) * 8 // packed.get(i, 8) for i in places if call.has(i)]
    return counts.dense((*call.shape(0)[:-1], call.attrs.integer("k", 1)), *each)


def _estimator(call: CostCall) -> Size:
    lengths = [len(call.attrs.reals(name, ())) for name in ("coefficients", "support_vectors")]
    return counts.dense(call.result()[:1], *lengths)


def _unknown(call: CostCall) -> None:
    """The op multiplies and adds, but how often depends on the algorithm or on data."""


rules.update(
    {
        "MatMul Gemm MatMulInteger QLinearMatMul GroupedMatMul": _matmul,
        "Einsum": lambda call: counts.einsum(
            call.attrs.text("equation"), [*map(call.shape, range(len(call.inputs)))]
        ),
        "Conv ConvInteger QLinearConv DeformConv CausalConvWithState": _convolution,
        "ConvTranspose": _transposed_convolution,
        "RNN GRU LSTM": _recurrence,
        "Attention": _attention,
        "LinearAttention": _linear_attention,
        "DFT STFT Det": _unknown,
    }
)
rules.update(
    {
        "FusedGemm GemmFastGelu GemmFloat8 QGemm FusedMatMul FusedMatMulActivation TransposeMatMul"
        " SparseToDenseMatMul DynamicQuantizeMatMul MatMulInteger16 MatMulIntegerToFloat MatMulNBits"
        " MatMulBnb4 MatMulFpQ4 CDist": _matmul,
        "MatMulNBitsMlp": lambda call: 2 * _matmul(call),
        "MatMulNBitsQkv": lambda call: sum_of(counts.matmul(call.shape(0), call.result(i)) for i in range(3)),
        "FusedConv NhwcConv NhwcFusedConv QLinearConv CausalConvWithState VarlenCausalConvWithState": (
            _convolution
        ),
        "ConvTransposeWithDynamicPads": _transposed_convolution,
        "DynamicQuantizeLSTM": _recurrence,
        "Attention QAttention PackedAttention DecoderMaskedSelfAttention": _projecting_attention,
        "MultiHeadAttention DecoderMaskedMultiHeadAttention": _multi_head_attention,
        "PackedMultiHeadAttention": lambda call: _attend(
            call,
            call.at_most(call.shape(4)[1], _IN_USE),
            call.shape(0)[-1] if call.has(1) else call.result()[-1],
        ),
        "GroupQueryAttention": _grouped_attention,
        "SparseAttention": lambda call: _attend(
            call, call.at_most(_past(call, 3), _IN_USE), call.result()[-1]
        ),
        "LinearAttention": _linear_attention,
        "GatedDeltaNet": _delta_network,
        "MoE QMoE": _experts,
        "GatedAdd": lambda call: None if call.has(3) else 0,
        "MoEGroupRouter": lambda call: None if call.has(2) else 0,
        "AttnLSTM DecoderAttention LongformerAttention PagedAttention GatedRelativePositionBias EngramGate"
        " HyperConnectionPreMix HyperConnectionPostMix WordConvEmbedding Inverse": _unknown,
    },
    domain=_MICROSOFT,
)
rules.update({"Conv": _convolution}, domain="com.microsoft.nchwc")
rules.update({"FlexAttention": _attention}, domain="ai.onnx.preview")
rules.update({"Gradient": _unknown}, domain="ai.onnx.preview.training")
rules.update({"LinearClassifier LinearRegressor SVMClassifier SVMRegressor": _estimator}, domain=_ML)

_PACKED = {
    "MatMulNBits": (1, 3),
    "MatMulNBitsMlp": (3, 6),
    "MatMulNBitsQkv": (3, 6, 9),
    "MatMulBnb4": (1,),
    "GatherBlockQuantized": (0, 3),
    "QMoE": (2, 5, 8),
}


def packed_inputs(call: CostCall) -> dict[int, int]:
    """The inputs whose bytes hold several weights each, with the bits of one."""
    op, attrs, found = call.operator.type, call.attrs, {}
    for number, index in enumerate(_PACKED.get(op, ()) if call.operator.domain == _MICROSOFT else (), 1):
        bits = attrs.integer("expert_weight_bits" if op == "QMoE" else "bits", 4)
        bits = attrs.integer(f"fc{number}_expert_weight_bits", 0) or bits
        if call.has(index) and (fact := call.inputs[index]) and fact.dtype == "uint8" and 0 < bits < 8:
            found[index] = bits
    return found
