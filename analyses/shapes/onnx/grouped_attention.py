"""com.microsoft's attention for decoders, in which several of the query's heads share a key and a value."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, divides, equals, maximum, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import expect, positive
from analyses.shapes.onnx.side_inputs import one_of, require_attribute, single, together
from analyses.shapes.patterns import Match

rules = ShapeRules("com.microsoft")


def _head_size(call: Call, hidden: Size) -> Size:
    """Without a key, the query holds the heads of the keys and the values too."""
    heads, shared = positive(call, "num_heads"), positive(call, "kv_num_heads")
    require_attribute(not heads % shared, "num_heads", "be a multiple of kv_num_heads")
    return share(hidden, heads if call.has(1) else heads + 2 * shared, "the query's hidden size")


@rules.register("GroupQueryAttention", complete=True)
def _grouped_attention(call: Call) -> list[Output]:
    """A cache that is as long as the whole sequence is a buffer, and keeps its length."""
    batch, length, hidden = call.shape(0, 3)
    heads, shared = positive(call, "num_heads"), positive(call, "kv_num_heads")
    head = _head_size(call, hidden)
    require(divides(8, head), "a head size must be a multiple of 8", head)
    may_fail_if_empty((batch, length, head))
    single(call, "the total length", 6)
    (total,) = call.sizes(6, 1)
    new = _new_keys(call, (batch, length, shared * head))
    is_window = call.attrs.flag("sliding_window_cache", False)
    is_quantized = any(call.attrs.text(name, "NONE") != "NONE" for name in ("k_quant_type", "v_quant_type"))
    bits = call.attrs.integer("kv_cache_bit_width", 0)
    past = call.shape(3, 4)[2] if call.has(3) else 0
    width = head if bits != 4 else call.shape(3, 4)[3] if call.has(3) else unknown()
    together(call, "the past keys and values", 3, 4)
    for index in (3, 4):
        expect(call, index, (batch, shared, past, width), "the sizes of a cache and its entries")
    if is_window or is_quantized or bits or any(map(call.has, range(12, len(call.inputs)))):
        may_fail("the checks of windows, quantised caches, norms and ragged queries are not stated")
    if not is_window and not call.has(16):
        _check_lengths(call, batch, length, new, past, total)
    _check_rotation(call, (batch, length), head, total)
    if call.has(10) and not is_window:
        Match(
            call, "_ " * 10 + "[batch|1 $num_heads|1 length total]", batch=batch, length=length, total=total
        )
    expect(call, 11, (heads,), "the numbers of heads and sinks")
    has_scores = call.attrs.flag("qk_output", False)
    if has_scores != (call.output_count > 3):
        may_fail("the scores must be an output just if qk_output is set")
    present = (batch, shared, past if is_window else maximum(past, total), width)
    cache = Fact(None if is_quantized else call.input(0).dtype, present)
    return [(batch, length, heads * head), cache, cache, (batch, heads, length, total)]


def _new_keys(call: Call, shape: Shape) -> Size:
    """How many keys join the cache. A layer that only reads another's cache adds none."""
    together(call, "the key and the value", 1, 2)
    if not call.has(1):
        return shape[1]
    options = [shape, (shape[0], 0, shape[2])] if call.has(3) else [shape]
    one_of(call, 1, "the key", *options)
    return expect(call, 2, call.shape(1, 3), "the sizes of the key and the value")[1]


def _check_lengths(call: Call, batch: Size, length: Size, new: Size, past: Size, total: Size) -> None:
    """Input 5 has the last position of each sequence. A prompt is a call that starts its sequences."""
    require(at_most(maximum(new, 1), total), "the total length must cover the new keys", total, new)
    fits = equals(total, past + new) | at_most(total, past)
    require(fits, "the total length must be the past and the new, or fit the cache", total, past + new)
    is_prompt = equals(length, total)
    is_served = is_prompt | equals(length, 1) | equals(batch, 1)
    require(is_served, "several tokens after a past need a batch of 1", length, batch)
    if call.rank(5) is not None:
        count = functions.product(call.shape(5, min_rank=1))
        same_size(batch, count, what="the numbers of sequences and lengths")
        for size in call.shape(5):
            require(equals(size, 1) | equals(size, batch), "the lengths must lie along one axis", size, batch)
    call.require_elements(5, 0, maximum(past, total) - 1, "a sequence must fit the cache")
    call.require_elements(5, length - 1, None, "a sequence must include the new tokens", unless=is_prompt)


def _check_rotation(call: Call, tokens: Shape, head: Size, total: Size) -> None:
    together(call, "the rotary tables", 7, 8)
    if call.has(9):
        length = Match(call, "_ " * 9 + "[batch length ...]", batch=tokens[0])["length"]
        require(at_most(tokens[1], length), "each token must have a position", length, tokens[1])
    rotates = call.attrs.flag("do_rotary", False)
    if not (rotates or call.has(7)):
        return
    rows, columns = expect(call, 8, call.shape(7, 2), "the sizes of the rotary tables")
    require(divides(16, head), "a rotated head's size must be a multiple of 16", head)
    require(divides(8, columns), "a rotary table's width must be a multiple of 8", columns)
    require(at_most(2 * columns, head), "the rotated part must fit a head", 2 * columns, head)
    require(at_most(total, rows), "the rotary tables must cover the total length", rows, total)
    call.require_indices(5, rows)
    if rotates and call.has(9):
        call.require_indices(9, rows, unless=equals(tokens[1], total))


@rules.register("SparseAttention")
def _sparse_attention(call: Call) -> list[Output]:
    """Its caches are always buffers."""
    batch, length, hidden = call.shape(0, 3)
    head = _head_size(call, hidden)
    cache = (batch, positive(call, "kv_num_heads"), call.shape(3, 4)[2], head)
    caches = [expect(call, index, cache, "the sizes of a cache and its entries") for index in (3, 4)]
    (total,) = call.sizes(7, 1)
    require(at_most(total, cache[2]), "the total length must fit the cache", total, cache[2])
    return [
        (batch, length, positive(call, "num_heads") * head),
        *[Fact(call.input(0).dtype, c) for c in caches],
    ]


@rules.register("PagedAttention")
def _paged_attention(call: Call) -> list[Output]:
    tokens, hidden = call.shape(0, 2)
    head_size = call.attrs.integer("v_head_size", 0) or _head_size(call, hidden)
    caches = [call.input(index).shape for index in (3, 4) if call.has(index)]
    return [(tokens, positive(call, "num_heads") * head_size), *caches]
