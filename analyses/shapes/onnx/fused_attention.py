"""The attention ops into which onnxruntime's optimiser fuses a transformer, and their helpers."""

from analyses.shapes.algebra import Size, at_most, equals, highest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.attention import after_past, grow_caches, split_heads
from analyses.shapes.onnx.operands import expect, positive
from analyses.shapes.onnx.side_inputs import SINGLE, given_shape, one_of, require_attribute, single
from analyses.shapes.patterns import Match

rules = ShapeRules("com.microsoft")


def _projected_size(call: Call, features: Size) -> Size:
    """The hidden size of the values, where one matrix projects the input to queries, keys and values."""
    rows, columns = call.shape(1, 2)
    same_size(features, rows, what="the hidden sizes of the input and the weights")
    (columns,) = expect(call, 2, (columns,), "the sizes of the weights and the bias")
    sizes: Shape = call.attrs.integers("qkv_hidden_sizes", ())
    if sizes:
        is_valid = len(sizes) == 3 and sizes[0] == sizes[1]
        require_attribute(is_valid, "qkv_hidden_sizes", "be 3 sizes, of which the first two are equal")
        same_size(columns, sum(sizes), what="the columns of the weights and the sum of qkv_hidden_sizes")
    else:
        sizes = (share(columns, 3, "the number of the weights' columns"),)
    for size in sizes:
        require(at_most(1, size), "a hidden size must be positive", size)
        share(size, positive(call, "num_heads"), "a hidden size")
    return sizes[-1]


def _check_score_bias(call: Call, index: int, scores: Shape) -> None:
    if call.has(index):
        known = dict(zip(("batch", "heads", "length", "total"), scores))
        Match(call, "_ " * index + "[batch|1 heads|1 length total]", **known)


def _check_mask(call: Call, index: int, scores: Shape, *others: Shape) -> None:
    """A vector has lengths, or where each sequence starts and ends. Other masks have a flag for each key."""
    batch, _, length, total = scores
    shapes = (batch,), (3 * batch + 2,), (batch, total), (batch, length, total)
    one_of(call, index, "the mask", *shapes, *others)


@rules.register("Attention", "QAttention", complete=True)
@rules.register("DecoderMaskedSelfAttention")
def _projecting_attention(call: Call) -> Outputs:
    batch, length, features = call.shape(0, 3)
    heads, is_quantized = positive(call, "num_heads"), call.operator.type == "QAttention"
    result = (batch, length, _projected_size(call, features))
    may_fail_if_empty((batch, length, features))
    mask, past = (5, 8) if is_quantized else (3, 4)
    if call.attrs.flag("do_rotary", False) or not call.has(2) or call.has(past) > (call.output_count > 1):
        may_fail("onnxruntime's CPU kernel needs a bias, an output for a past, and no rotation")
    if call.has(past) and call.attrs.flag("past_present_share_buffer", False):
        may_fail("an input's value says how much of the buffer is in use")
        return [result, call.shape(past, 5)]
    present = after_past(call, past, (2, *split_heads(result, heads)))
    scores = (batch, heads, length, present[3])
    if len(square := given_shape(call, mask) or ()) == 4:
        expect(call, mask, (batch, 1, square[3], square[3]), "the sizes of the input and the mask")
        require(at_most(present[3], square[3]), "the mask must cover the keys", square[3], present[3])
        may_fail("onnxruntime's CPU kernel takes no mask of rank 4")
    else:
        _check_mask(call, mask, scores, (2 * batch,), (batch, 1), (1, 1))
    if is_quantized:
        single(call, "the input's scale or zero point", 3, 6)
        for index in (4, 7):
            one_of(call, index, "a scale or zero point", *SINGLE, (3 * result[2],))
    else:
        _check_score_bias(call, 5, scores)
        if call.has(past) and (call.has(5) or len(set(call.attrs.integers("qkv_hidden_sizes", ()))) > 1):
            may_fail("onnxruntime takes no past with a bias for the scores, or with unequal hidden sizes")
    return [result, present]


@rules.register("MultiHeadAttention", complete=True)
def _multi_head_attention(call: Call) -> Outputs:
    return _attend(call, bias=3, mask=4, shares_buffer=call.has(8))


@rules.register("DecoderMaskedMultiHeadAttention")
def _decoder_attention(call: Call) -> Outputs:
    return _attend(call, bias=10, mask=3, shares_buffer=call.attrs.flag("past_present_share_buffer", False))


def _keys_and_values(call: Call, heads: int) -> tuple[Shape, Shape]:
    """Each with its heads before its length, from whichever layout the inputs have."""
    if not call.has(2):
        may_fail("onnxruntime's CPU kernel takes no packed inputs")
    if not call.has(1):
        require(not call.has(2), "a value must come with a key", code="missing-input")
        if call.rank(0) == 3:
            batch, length, hidden = call.shape(0)
            return ((batch, heads, length, hidden // (3 * heads)),) * 2
        sizes = Match(call, "[batch key $num_heads 3 head]")
    else:
        batch, _, _, head = split_heads(call.shape(0, 3), heads)
        if not call.has(2):
            sizes = Match(call, "_ [batch key $num_heads 2 head]", batch=batch, head=head)
        elif len(call.shape(1)) == 4:
            sizes = Match(call, "_" + " [batch $num_heads key head]" * 2, batch=batch, head=head)
        else:
            Match(call, "[batch _ hidden] [batch key hidden] [batch key _]")
            return split_heads(call.shape(1), heads), split_heads(call.shape(2, 3), heads)
    return ((sizes["batch"], heads, sizes["key"], sizes["head"]),) * 2


def _attend(call: Call, bias: int, mask: int, shares_buffer: bool) -> Outputs:
    """After the mask come a bias for the scores, the past keys and the past values."""
    heads, past = positive(call, "num_heads"), mask + 2
    batch, length = call.shape(0, min_rank=3)[:2]
    key, value = _keys_and_values(call, heads)
    may_fail_if_empty((batch, length), key, value)
    result = (batch, length, heads * value[3])
    expect(call, bias, (heads * (2 * key[3] + value[3]),), "the hidden sizes and the size of the bias")
    if shares_buffer or call.has(9):
        may_fail("an input's value says how much of the buffer is in use")
    if shares_buffer and call.has(past):
        return [result, call.shape(past, 4), call.shape(past + 1, 4), (batch, heads, length, unknown())]
    if call.has(past):  # the kernel holds both caches to the key's head size
        may_fail("the kernel misreads past values of another head size", equals(key[3], value[3]))
    keys, _ = grow_caches(call, past, key, key)
    values = (*keys[:3], value[3])
    scores = (batch, heads, length, keys[2])
    _check_mask(call, mask, scores)
    _check_score_bias(call, mask + 1, scores)
    return [result, keys, values, scores]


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
    if call.output_count > 1 and call.input(0).static_shape:
        call.depends_on_runtime("onnxruntime's optimiser takes the sequences' scores for a scalar")
    return [(*beams, *call.sizes(1, 1)), beams]
