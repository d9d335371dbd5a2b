"""The attention ops of the standard domains."""

from analyses.shapes import functions
from analyses.shapes.algebra import Condition, Size, at_most, divides, equals
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.call import Call, Output, Outputs, ShapeRules, UnknownShape
from analyses.shapes.demands import assume, is_empty, may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import expect, positive
from analyses.shapes.onnx.side_inputs import (
    given_shape,
    may_fail_unless_one_of,
    one_of,
    require_attribute,
    together,
)
from analyses.shapes.patterns import Match

rules = ShapeRules("ai.onnx", complete=True)


def split_heads(shape: Shape, heads: int) -> Shape:
    """From (batch, length, hidden size) to (batch, heads, length, head size)."""
    batch, length, hidden = shape
    return (batch, heads, length, share(hidden, heads, "a hidden size"))


def after_past(call: Call, index: int, new: Shape) -> Shape:
    """A cache of keys or values, whose last axis but one grows by the past that an input may hold."""
    if not call.has(index):
        return new
    past = call.shape(index, len(new))[-2]
    *leading, _, size = expect(
        call, index, (*new[:-2], past, new[-1]), "the sizes of a cache and its entries"
    )
    return (*leading, past + new[-2], size)


def grow_caches(call: Call, past: int, key: Shape, value: Shape) -> tuple[Shape, Shape]:
    """The keys and the values, after those of the inputs `past` and `past + 1`."""
    together(call, "the past keys and values", past, past + 1)
    keys, values = after_past(call, past, key), after_past(call, past + 1, value)
    same_size(keys[2], values[2], what="the numbers of past keys and values")
    return keys, values


def _operands(call: Call) -> tuple[Shape, Shape, Shape]:
    """The query, the key and the value, each with its heads before its length."""
    rank = call.rank(0) or call.rank(1) or call.rank(2)
    if rank is None:
        raise UnknownShape
    require(rank in (3, 4), "a query must have rank 3 or 4", rank, code="rank-mismatch")
    query, key, value = (call.shape(index, rank) for index in range(3))
    if rank == 3:
        query = split_heads(query, positive(call, "q_num_heads"))
        key, value = (split_heads(shape, positive(call, "kv_num_heads")) for shape in (key, value))
    return query, key, value


def _results(call: Call, scores: Shape, keys: Shape, values: Shape) -> Outputs:
    batch, heads, length, _ = scores
    is_flat = 3 in map(call.rank, range(3))
    if call.output_count > 3 and not isinstance(scores[3], int):
        call.depends_on_runtime("onnxruntime's optimiser takes a dynamic number of keys for 0 in the scores")
    return [(batch, length, heads * values[3]) if is_flat else (*scores[:3], values[3]), keys, values, scores]


def _require_groups(heads: Size, shared: Size, unless: Condition = FALSE) -> None:
    is_grouped = divides(shared, heads) | unless
    require(is_grouped, "the query's heads must be a multiple of the key's", heads, shared)


def _attend(call: Call) -> tuple[Shape, Shape, Shape]:
    """The scores, the keys and the values, with all that the specification demands."""
    query, key, value = _operands(call)
    for name, shape in (("q_num_heads", query), ("kv_num_heads", key)):
        if (count := call.attrs.integer(name, 0)) > 0:
            same_size(shape[1], count, what=f"a number of heads and {name}")
    batch = same_size(query[0], key[0], value[0], what="batch sizes")
    _require_groups(query[1], same_size(key[1], value[1], what="the numbers of key and value heads"))
    same_size(key[2], value[2], what="the numbers of keys and values")
    same_size(query[3], key[3], what="the head sizes of the query and the key")
    keys, values = grow_caches(call, 4, key, value)
    scores = (batch, *query[1:3], keys[2])
    if mask := given_shape(call, 3):  # a short last axis is padded
        functions.broadcast_to(mask[:-1], scores[:-1])
        require(at_most(mask[-1], keys[2]), "the mask must not outrun the keys", mask[-1], keys[2])
    if call.has(6):
        require(not call.has(4), "the lengths of the keys cannot go with a past", code="bad-attribute")
        expect(call, 6, (batch,), "the batch sizes of the keys and their lengths")
    return scores, keys, values


@rules.register("Attention")
def _attention(call: Call) -> Outputs:
    """The specification stretches every axis of a mask. onnxruntime stretches only the first two."""
    scores, keys, values = _attend(call)
    may_fail_if_empty(*_operands(call))
    may_fail_unless_one_of(call, 3, (*(given_shape(call, 3) or ())[:-2], *scores[-2:]))
    if call.has(6):
        call.require_elements(6, 0, keys[2], "a length must lie within the keys")
    if call.has(4) and call.output_count < 3:
        may_fail("onnxruntime takes a past only if it returns the caches")
    return _results(call, scores, keys, values)


@rules.register("Attention", since=25)
def _defined_attention(call: Call) -> Outputs:
    """onnxruntime has no kernel. It runs the op's definition, which stretches most axes of size 1."""
    for name in ("left_window_size", "right_window_size"):
        require_attribute(call.attrs.integer(name, -1) >= -1, name, "be a size, or -1")
    if len(set(map(call.rank, range(3))) - {None}) > 1:
        raise UnknownShape
    query, key, value = _operands(call)
    mask = given_shape(call, 3) or ()
    if len(mask) > 4:
        raise UnknownShape
    with excused(call):
        _attend(call)
    may_fail_if_empty(query, key, value, mask)
    if call.has(3) and len(mask) < 2:
        may_fail("the definition needs a mask with rows")
    keys, values = (
        functions.with_axis(new, 2, call.shape(past, 4)[2] + new[2]) if call.has(past) else new
        for past, new in ((4, key), (5, value))
    )
    is_void = is_empty(query, key, value)
    _require_groups(query[1], key[1], is_void)
    _require_stretchable(query[3], key[3], "the head sizes of the query and the key", is_void)
    if 3 in map(call.rank, range(3)):  # all three are reshaped to the query's batch and the key's length
        pairs = (query[0], key[0]), (query[0], value[0]), (key[2], value[2])
        if not all(assume(equals(*pair), "the query, the key and the value match") for pair in pairs):
            raise UnknownShape
    else:
        _require_stretchable(keys[2], values[2], "the numbers of keys and values", is_void)
        _require_stretchable(key[1], value[1], "the numbers of key and value heads", is_void)
    others = [(key[0], 1, 1), (value[0], 1, 1)] if call.rank(0) == 4 and not call.has(4) else []
    return _results(call, (*functions.broadcast(query[:3], mask[:-1], *others), keys[2]), keys, values)


def _require_stretchable(size: Size, other: Size, what: str, unless: Condition) -> None:
    fits = equals(size, other) | at_most(size, 1) | at_most(other, 1)
    require(fits | unless, f"{what} must be equal", size, other)


@rules.register("FlexAttention", domain="ai.onnx.preview", complete=False)
def _flexible_attention(call: Call) -> Outputs:
    sizes = Match(call, "[batch heads length head] [batch shared key head] [batch shared key value]")
    share(sizes["heads"], sizes["shared"], "the number of the query's heads")
    return sizes.outputs("[batch heads length value]")


@rules.register("LinearAttention")
@rules.register("LinearAttention", domain="com.microsoft")
def _linear_attention(call: Call) -> list[Output]:
    query_heads, key_heads = positive(call, "q_num_heads"), positive(call, "kv_num_heads")
    value_heads = max(call.attrs.integer("v_num_heads", 0), key_heads)
    sizes = Match(call, "[batch length query] [batch length key] [batch length value]")
    batch, length = sizes["batch"], sizes["length"]
    key_size = share(sizes["query"], query_heads, "a hidden size")
    value_size = share(sizes["value"], value_heads, "a hidden size")
    is_grouped = not max(query_heads, value_heads) % min(query_heads, value_heads)
    require_attribute(is_grouped, "q_num_heads", "be a multiple or a divisor of the value's heads")
    may_fail_if_empty((key_size, value_size))
    if call.operator.domain == "ai.onnx":
        same_size(sizes["key"], key_heads * key_size, what="the key's hidden size and that of its heads")
    else:  # several heads may share a key
        share(key_heads, share(sizes["key"], key_size, "the key's hidden size"), "kv_num_heads")
    state = (value_heads, key_size, value_size)
    _check_updates(call, batch, length, value_heads, key_size)
    window, dtype = call.attrs.integer("state_window", 0), call.input(3 if call.has(3) else 0).dtype
    if window or call.operator.version >= 29:
        may_fail("onnxruntime's CPU build has no kernel for this form")
    else:
        one_of(call, 3, "the past state", (batch, *state))
    return [
        (batch, length, max(query_heads, value_heads) * value_size),
        Fact(dtype, (window, batch, *state) if window > 0 else (batch, *state)),
        Fact(dtype, (batch, length, *state)),
    ]


def _check_updates(call: Call, batch: Size, length: Size, heads: Size, key: Size) -> None:
    """Input 4 is the decay and input 5 the rate. The standard op's definition reshapes them to the tokens."""
    rule = call.attrs.choice("update_rule", ("linear", "gated", "delta", "gated_delta"), "gated_delta")
    for index, word, widths in ((4, "gated", (heads, heads * key)), (5, "delta", (heads, 1))):
        if word not in rule and not call.has(index):
            continue
        shape = call.shape(index, 3)
        if call.operator.domain != "ai.onnx":
            one_of(call, index, f"input {index}", *[(batch, length, width) for width in widths])
        else:
            found, (each, other) = functions.product(shape), [batch * length * width for width in widths]
            require(equals(found, each) | equals(found, other), f"input {index} must fit the tokens", found)
