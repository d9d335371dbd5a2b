"""The parts of language and speech models that com.microsoft has beside attention."""

from analyses.dialects.onnx.signatures import dtype_attribute
from analyses.shapes import functions
from analyses.shapes.algebra import Size, unknown
from analyses.shapes.call import Call, Output, Outputs, ShapeRules, like_first
from analyses.shapes.demands import nonnegative
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import positive

rules = ShapeRules("com.microsoft")
rules.update(
    {
        "HyperConnectionPostMix": like_first,
        "EngramGate": lambda call: [call.shape(0, 4)] * 2,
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


@rules.register("HyperConnectionPreMix")
def _mix_streams(call: Call) -> Shape:
    if not call.attrs.integer("num_branches", 0):
        return functions.with_axis(call.shape(0, min_rank=2), -2)
    *batch, features = call.shape(0, min_rank=1)
    return (*batch, share(features, positive(call, "num_branches"), "the last axis"))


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
