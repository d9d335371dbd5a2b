"""Ops on strings and n-grams."""

from analyses.shapes import functions
from analyses.shapes.algebra import highest, lowest, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.demands import nonnegative
from analyses.shapes.facts import Shape

rules = ShapeRules("ai.onnx")
rules.update(
    {
        "RegexFullMatch": like_first,
        "StringConcat": lambda call: functions.broadcast(call.shape(0), call.shape(1)),
    }
)


@rules.register("StringSplit")
def _split(call: Call) -> list[Shape]:
    """The new axis is as long as the most pieces that one string has."""
    shape = call.shape(0)
    return [(*shape, 0 if 0 in shape else unknown()), shape]


@rules.register("StringNormalizer")
def _normalize(call: Call) -> Outputs:
    """When no word is left, one empty string stands in."""
    *batch, words = call.shape(0, min_rank=1)
    if call.attrs.texts("stopwords", ()) or not lowest(words):
        return (*batch, unknown(min(lowest(words), 1), max(highest(words), 1)))
    return call.like(0)


@rules.register("Tokenizer", domain="com.microsoft")
def _tokenize(call: Call) -> Outputs:
    """The new axis is as long as the most tokens that one string has. An empty input gets no such axis."""
    shape = call.shape(0, min_rank=1)
    if 0 in shape:
        return (*shape[:-1], 0)
    return (*shape, unknown()) if all(lowest(size) > 0 for size in shape) else None


@rules.register("TfIdfVectorizer")
def _count_ngrams(call: Call) -> Shape:
    return (*call.shape(0)[:-1], nonnegative(max(call.attrs.integers("ngram_indexes"), default=-1) + 1))
