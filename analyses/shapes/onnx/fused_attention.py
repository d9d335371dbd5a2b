"""The attention ops into which onnxruntime's optimiser fuses a transformer, and their helpers."""

from analyses.shapes.algebra import Size, highest, maximum, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRules
from analyses.shapes.demands import require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.attention import after_past, split_heads
from analyses.shapes.onnx.operands import positive

rules = ShapeRules("com.microsoft")


def _projected_size(call: Call, features: Size) -> Size:
    """The hidden size of the values, where one matrix projects the input to queries, keys and values."""
    rows, columns = call.shape(1, 2)
    same_size(features, rows, what="the hidden sizes of the input and the weights")
    if sizes := call.attrs.integers("qkv_hidden_sizes", ()):
        require(len(sizes) == 3 and min(sizes) >= 0, "qkv_hidden_sizes must be 3 sizes", code="bad-attribute")
        return sizes[2]
    return columns // 3


@rules.register("Attention", "QAttention", "DecoderMaskedSelfAttention")
def _projecting_attention(call: Call) -> Outputs:
    batch, length, features = call.shape(0, 3)
    result = (batch, length, _projected_size(call, features))
    if call.output_count < 2:
        return result
    past = 8 if call.operator.type == "QAttention" else 4
    if call.has(past) and call.attrs.flag("past_present_share_buffer", False):
        return [result, call.shape(past, 5)]
    return [result, after_past(call, past, (2, *split_heads(result, positive(call, "num_heads"))))]


@rules.register("MultiHeadAttention")
def _multi_head_attention(call: Call) -> Outputs:
    return _attend(call, past=6, shares_buffer=call.has(8))


@rules.register("DecoderMaskedMultiHeadAttention")
def _decoder_attention(call: Call) -> Outputs:
    return _attend(call, past=5, shares_buffer=call.attrs.flag("past_present_share_buffer", False))


def _attend(call: Call, past: int, shares_buffer: bool) -> Outputs:
    heads = positive(call, "num_heads")
    query = call.shape(0, min_rank=3)
    batch, length = query[:2]
    key: Shape
    value: Shape
    if not call.has(1):  # queries, keys and values are packed in one tensor
        key = value = (batch, heads, length, query[4] if len(query) == 5 else query[2] // (3 * heads))
    elif len(key := call.shape(1, min_rank=3)) == 5:  # keys and values are
        key = value = (batch, heads, key[1], key[4])
    elif len(key) == 4:
        value = call.shape(2, 4)
    else:
        key, value = split_heads(call.shape(1, 3), heads), split_heads(call.shape(2, 3), heads)
    result = (batch, length, heads * value[3])
    if shares_buffer and call.has(past):
        caches = [call.shape(past, 4), call.shape(past + 1, 4)]
        return [result, *caches, (batch, heads, length, unknown())]
    keys, values = after_past(call, past, key), after_past(call, past + 1, value)
    scores = (batch, heads, length, keys[2])
    return [result, keys, values, scores]


def _grouped_head_size(call: Call, hidden: Size) -> Size:
    """Without a key, the query holds the heads of the keys and the values too."""
    packed = 0 if call.has(1) else 2 * positive(call, "kv_num_heads")
    return share(hidden, positive(call, "num_heads") + packed, "the query's hidden size")


@rules.register("GroupQueryAttention", "SparseAttention")
def _grouped_attention(call: Call) -> list[Output]:
    """A cache that is longer than the whole sequence is a buffer, and keeps its length."""
    batch, length, hidden = call.shape(0, 3)
    heads, head_size = positive(call, "num_heads"), _grouped_head_size(call, hidden)
    is_sparse = call.operator.type == "SparseAttention"
    (total,) = call.sizes(7 if is_sparse else 6, 1)
    is_fixed = is_sparse or call.attrs.flag("sliding_window_cache", False)

    def present(past: int) -> Shape:
        if not call.has(past):
            is_packed = call.attrs.integer("kv_cache_bit_width", 0) == 4
            return (batch, positive(call, "kv_num_heads"), total, unknown() if is_packed else head_size)
        cache = call.shape(past, 4)
        return cache if is_fixed else (batch, cache[1], maximum(cache[2], total), cache[3])

    is_quantized = any(call.attrs.text(name, "NONE") != "NONE" for name in ("k_quant_type", "v_quant_type"))
    caches = [Fact(None if is_quantized else call.input(0).dtype, present(past)) for past in (3, 4)]
    scores = (batch, heads, length, total)
    return [(batch, length, heads * head_size), *caches, scores]


@rules.register("PagedAttention")
def _paged_attention(call: Call) -> list[Output]:
    tokens, hidden = call.shape(0, 2)
    head_size = call.attrs.integer("v_head_size", 0) or _grouped_head_size(call, hidden)
    caches = [call.input(index).shape for index in (3, 4) if call.has(index)]
    return [(tokens, positive(call, "num_heads") * head_size), *caches]


@rules.register("PackedAttention")
def _packed_attention(call: Call) -> Shape:
    tokens, features = call.shape(0, 2)
    return (tokens, _projected_size(call, features))


@rules.register("PackedMultiHeadAttention")
def _packed_multi_head_attention(call: Call) -> Shape:
    if call.has(2):
        return (call.shape(0, 2)[0], call.shape(2, 2)[1])
    tokens, heads, _, head_size = call.shape(0, 4)
    return (tokens, heads * head_size)


@rules.register("DecoderAttention")
def _cached_decoder_attention(call: Call) -> Outputs:
    query = call.shape(0, 3)
    heads = positive(call, "num_heads")
    cache = (query[1], heads, unknown(), query[2] // heads)
    return [query, cache, cache]


@rules.register("RemovePadding")
def _remove_padding(call: Call) -> Outputs:
    batch, length, hidden = call.shape(0, 3)
    return [(unknown(0, highest(batch * length)), hidden), (batch, length), (batch + 1,), (1,)]


@rules.register("RestorePadding")
def _restore_padding(call: Call) -> Shape:
    return (*call.shape(1, 2), call.shape(0, 2)[1])


@rules.register("RelativePositionBias")
def _position_bias(call: Call) -> Shape:
    return (1, call.shape(0, 2)[1], *call.sizes(1, 1), *call.sizes(2, 1))


@rules.register("GatedRelativePositionBias")
def _gated_position_bias(call: Call) -> Shape:
    batch, length = call.shape(6, 2) if call.has(6) else call.shape(0, 3)[:2]
    return (batch, positive(call, "num_heads"), length, length)


@rules.register("GemmaRotaryEmbedding")
def _rotate_both(call: Call) -> Outputs:
    return [call.shape(1, 4), call.shape(3, 4)]


@rules.register("GreedySearch", "Sampling")
def _generate(call: Call) -> Outputs:
    return [(call.shape(0, 2)[0], *call.sizes(1, 1))]


@rules.register("BeamSearch", "WhisperBeamSearch")
def _search_beams(call: Call) -> Outputs:
    beams = (call.shape(0, min_rank=1)[0], *call.sizes(4, 1))
    return [(*beams, *call.sizes(1, 1)), beams]
