"""Ops on strings and n-grams."""

from analyses.shapes import functions
from analyses.shapes.algebra import lowest, maximum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, nonnegative, require
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.onnx.operands import expect, positive

rules = ShapeRules("ai.onnx", complete=True)
rules.update({"StringConcat": lambda call: functions.broadcast(call.shape(0), call.shape(1))})


@rules.register("RegexFullMatch")
def _match(call: Call) -> Fact:
    if "pattern" not in call.attrs:
        may_fail("onnxruntime needs a pattern")
    return call.like(0)


@rules.register("StringSplit")
def _split(call: Call) -> list[Shape]:
    """The new axis is as long as the most pieces that one string has."""
    shape = call.shape(0)
    return [(*shape, 0 if 0 in shape else unknown()), shape]


@rules.register("StringNormalizer")
def _normalize(call: Call) -> Outputs:
    """When no word is left, one empty string stands in."""
    *batch, words = call.shape(0, min_rank=1)
    if batch:
        expect(call, 0, (1, words), "the number of rows and 1")
        may_fail("onnx's inference refuses a first axis that is declared by name")
    may_fail_if_empty((words,))
    if call.attrs.texts("stopwords", ()) or not lowest(words):
        return (*batch, unknown(min(lowest(words), 1), maximum(words, 1)))
    return call.like(0)


def _rows(call: Call, min_rank: int) -> Shape:
    shape = call.shape(0, min_rank=min_rank)
    require(len(shape) <= 2, "the input must have rank 1 or 2", len(shape), code="rank-mismatch")
    return shape


@rules.register("Tokenizer", domain="com.microsoft")
def _tokenize(call: Call) -> Outputs:
    """The new axis is as long as the most tokens that one string has. An empty input gets no such axis."""
    shape = _rows(call, 1)
    positive(call, "mincharnum")
    if 0 in shape:
        return (*shape[:-1], 0)
    return (*shape, unknown()) if all(lowest(size) > 0 for size in shape) else None


@rules.register("TfIdfVectorizer")
def _count_ngrams(call: Call) -> Shape:
    batch = (shape := _rows(call, 0))[:-1]
    if not shape:
        may_fail("onnx's inference refuses a scalar")
    may_fail_if_empty(batch)
    call.attrs.choice("mode", ("TF", "IDF", "TFIDF"))
    nonnegative(call.attrs.integer("max_skip_count"), "attribute 'max_skip_count'")
    lengths = positive(call, "min_gram_length"), positive(call, "max_gram_length")
    if not lengths[0] <= lengths[1] <= len(call.attrs.integers("ngram_counts")):
        may_fail("its pool has no n-grams of these lengths")
    return (*batch, nonnegative(max(call.attrs.integers("ngram_indexes"), default=-1) + 1))
