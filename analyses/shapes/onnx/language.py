"""The parts of language and speech models that com.microsoft has beside attention."""

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRules, like_first
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import positive
from analyses.shapes.onnx.side_inputs import given_shape, one_of
from analyses.shapes.patterns import Match, pattern

rules = ShapeRules("com.microsoft")
rules.update({"ScaledSiLU": pattern("_ []? -> =0")}, complete=True)
rules.update(
    {
        "HyperConnectionPostMix": like_first,
        "LongformerAttention": pattern("[batch length hidden] [hidden _] _ [batch length] -> =0"),
        "BifurcationDetector": lambda call: [(unknown(),), call.shape(2)],
        "DynamicTimeWarping": lambda call: (2, unknown()),
        "WordConvEmbedding": lambda call: (call.shape(0, min_rank=2)[0], call.shape(1, 4)[0]),
    }
)


def _requests(call: Call, offsets: int) -> Size:
    """The size of a packed batch, from the input that says where each request starts and the last ends."""
    return nonnegative(call.shape(offsets, 1)[0] - 1)


def _captured(call: Call) -> Size:
    return nonnegative(call.attrs.integer("state_update_capacity", 0))


def _elements(call: Call, index: int) -> Size:
    return functions.product(call.shape(index)) if call.rank(index) is not None else unknown()


def _hidden(sizes: Match) -> Size:
    require(at_most(1, sizes["hidden"]), "the hidden size must be positive", sizes["hidden"])
    return sizes["hidden"]


@rules.register("GatedAdd", complete=True)
def _add_gated(call: Call) -> Fact:
    if call.has(3):
        may_fail("the checks of a gate with weights are not stated")
    else:
        _hidden(Match(call, "[*batch hidden] [*batch hidden] [*batch 1]"))
    return call.like(0)


@rules.register("GatedRMSNorm", complete=True)
def _normalize_gated(call: Call) -> Fact:
    hidden, scales = Match(call, "[*batch hidden] _ [*batch hidden]")["hidden"], _elements(call, 1)
    require(at_most(1, scales), "there must be a scale", scales)
    share(hidden, scales, "the hidden size")
    if "activation" in call.attrs and call.attrs.text("activation") not in ("silu", "sigmoid"):
        may_fail("onnxruntime may not know its activation")
    return call.like(0)


@rules.register("LinearAttentionGate", complete=True)
def _gate_attention(call: Call) -> Outputs:
    hidden = _hidden(Match(call, "[*batch hidden]" + " _ _ [*batch hidden]" * (call.output_count > 1)))
    same_size(hidden, _elements(call, 1), _elements(call, 2), what="the numbers of heads, biases and scales")
    return [call.like(0)] * call.output_count


@rules.register("EngramGate", complete=True)
def _gate_engrams(call: Call) -> Outputs:
    streams, scale = "[batch length branch hidden]", "[branch hidden]"
    last = scale + "?" * (call.output_count < 2)
    return Match(call, f"{streams} {streams} [batch length hidden] {scale} {scale} {last}").outputs(
        streams * 2
    )


@rules.register("NGramRepeatBlock", complete=True)
def _block_repeats(call: Call) -> Fact:
    """Only a token that would complete a repeated n-gram has to be in the vocabulary."""
    positive(call, "ngram_size")
    may_fail_if_empty((Match(call, "[batch _] [batch word]")["word"],))
    return call.like(1)


def _streams(call: Call) -> Shape:
    """The first input's shape with an axis for the branches, which its last axis may hold instead."""
    shape = call.shape(0, min_rank=1 if call.attrs.integer("num_branches", 0) else 2)
    if call.attrs.integer("num_branches", 0):
        branches = positive(call, "num_branches")
        shape = (*shape[:-1], branches, share(shape[-1], branches, "the last axis"))
    for size in shape[-2:]:
        require(at_most(1, size), "the branches and the hidden size must be positive", size)
    return shape


@rules.register("BranchwiseRMSNorm", complete=True)
def _normalize_branches(call: Call) -> Fact:
    if call.rank(0) is not None:
        *_, branches, hidden = _streams(call)
        one_of(call, 1, "the scale", (hidden,), (branches * hidden,), (branches, hidden))
    return call.like(0)


@rules.register("HyperConnectionPreMix", complete=True)
def _mix_streams(call: Call) -> Shape:
    *batch, branches, hidden = shape = _streams(call)
    one_of(call, 1, "the gate", (*batch, branches), (*batch, branches, 1), shape, call.shape(0))
    return (*batch, hidden)


@rules.register("MoE", "QMoE")
def _mix_experts(call: Call) -> Fact:
    """The experts' weights have several layouts, which differ in all but the first axis."""
    if (shape := given_shape(call, 0)) is not None:
        require(len(shape) in (2, 3), "the input must have rank 2 or 3", len(shape), code="rank-mismatch")
        rest = "[expert _ _] [expert _]? [expert _ _] [expert hidden]?"
        if call.operator.type == "QMoE":
            rest = "[expert _ _] _ [expert _]? [expert _ _] _ [expert hidden]?"
        sizes = Match(call, f"[... hidden] [token expert] {rest}", token=functions.product(shape[:-1]))
        chosen = positive(call, "k", 1)
        require(at_most(chosen, sizes["expert"]), "there must be k experts", sizes["expert"], chosen)
    return call.like(0)


@rules.register("MoEGroupRouter")
def _route(call: Call) -> Outputs:
    return [(functions.product(call.shape(0, min_rank=1)[:-1]), *call.shape(1, 1))] * 3


@rules.register("GatherPacked")
def _gather_packed(call: Call) -> Fact:
    dtype = dtype_attribute(call.attrs, "output_dtype") if "output_dtype" in call.attrs else "bfloat16"
    return Fact(dtype, (*call.shape(1), positive(call, "K")))


@rules.register("NGramHashMapping", "VarlenNGramHashMapping")
def _hash_ngrams(call: Call) -> Outputs:
    is_packed = call.operator.type.startswith("Varlen")
    tokens, history = call.shape(0, 1 if is_packed else 2), positive(call, "max_ngram_size") - 1
    batch = _requests(call, 3) if is_packed else tokens[0]
    hashes = (*tokens, history * positive(call, "n_head_per_ngram"))
    return [hashes, (batch, history), (batch, history), (batch, _captured(call), history)]


@rules.register("VarlenCausalConvWithState")
def _packed_convolution(call: Call) -> Outputs:
    tokens, channels = call.shape(0, 2)
    state = call.shape(4, 3)
    return [(tokens, channels), state, (state[0], _captured(call), channels)]


@rules.register("GatedDeltaNet")
def _delta_rule(call: Call) -> list[Output]:
    """Without a value, the query holds all three, and only the state tells the heads."""
    if not call.has(2):
        state = call.shape(6, 4)
        return [(*call.shape(0)[:-1], *state[1:3]), state, (state[0], None)]
    value = call.shape(2, min_rank=3)
    batch = _requests(call, 3) if call.has(3) else call.shape(6, 4)[0] if call.has(6) else unknown()
    return [value, (batch, *value[-2:], call.shape(0, len(value))[-1]), (batch, None)]
