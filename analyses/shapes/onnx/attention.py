"""The attention ops of the standard domains."""

from analyses.shapes.call import Call, Output, Outputs, ShapeRules, UnknownShape, like_first
from analyses.shapes.demands import require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import positive

rules = ShapeRules("ai.onnx")
rules.update({"RotaryEmbedding": like_first})
rules.update({"RotaryEmbedding MRotaryEmbedding": like_first}, domain="com.microsoft")


def split_heads(shape: Shape, heads: int) -> Shape:
    """From (batch, length, hidden size) to (batch, heads, length, head size)."""
    batch, length, hidden = shape
    return (batch, heads, length, share(hidden, heads, "a hidden size"))


def after_past(call: Call, index: int, new: Shape) -> Shape:
    """A cache of keys or values, whose last axis but one grows by the past that an input may hold."""
    return (*new[:-2], call.shape(index, len(new))[-2] + new[-2], new[-1]) if call.has(index) else new


@rules.register("Attention")
def _attention(call: Call) -> Outputs:
    rank = call.rank(0) or call.rank(1) or call.rank(2)
    if rank is None:
        raise UnknownShape
    require(rank in (3, 4), "a query must have rank 3 or 4", rank, code="rank-mismatch")
    query, key, value = (call.shape(index, rank) for index in range(3))
    if rank == 3:
        query = split_heads(query, positive(call, "q_num_heads"))
        key, value = (split_heads(shape, positive(call, "kv_num_heads")) for shape in (key, value))
    batch, heads, length, _ = query
    same_size(query[3], key[3], what="the head sizes of the query and the key")
    result = (batch, length, heads * value[3]) if rank == 3 else (batch, heads, length, value[3])
    keys, values = after_past(call, 4, key), after_past(call, 5, value)
    return [result, keys, values, (batch, heads, length, keys[2])]


@rules.register("FlexAttention", domain="ai.onnx.preview")
def _flexible_attention(call: Call) -> Shape:
    return (*call.shape(0, 4)[:3], call.shape(2, 4)[3])


@rules.register("LinearAttention")
@rules.register("LinearAttention", domain="com.microsoft")
def _linear_attention(call: Call) -> list[Output]:
    query_heads, key_heads = positive(call, "q_num_heads"), positive(call, "kv_num_heads")
    value_heads = max(call.attrs.integer("v_num_heads", 0), key_heads)
    batch, _, length, key_size = split_heads(call.shape(0, 3), query_heads)
    value_size = split_heads(call.shape(2, 3), value_heads)[3]
    state = (value_heads, key_size, value_size)
    window, dtype = call.attrs.integer("state_window", 0), call.input(3 if call.has(3) else 0).dtype
    return [
        (batch, length, max(query_heads, value_heads) * value_size),
        Fact(dtype, (window, batch, *state) if window > 0 else (batch, *state)),
        Fact(dtype, (batch, length, *state)),
    ]
