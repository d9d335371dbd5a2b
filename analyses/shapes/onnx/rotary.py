"""Rotary position embeddings."""

from analyses.shapes.algebra import Size, at_most, divides, maximum
from analyses.shapes.call import Call, ShapeRules
from analyses.shapes.demands import is_empty, may_fail, may_fail_if_empty, nonnegative, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.onnx.operands import expect, positive
from analyses.shapes.onnx.side_inputs import SINGLE, given_shape, one_of, require_attribute

rules = ShapeRules("ai.onnx", complete=True)

_MICROSOFT = "com.microsoft"


def _tokens_and_head(call: Call) -> tuple[Shape, Size | None]:
    """The batch size and the length, and the head size unless only the tables tell it."""
    shape = call.shape(0)
    require(len(shape) in (3, 4), "the input must have rank 3 or 4", len(shape), code="rank-mismatch")
    may_fail_if_empty(shape)
    heads = nonnegative(call.attrs.integer("num_heads", 0), "attribute 'num_heads'")
    if len(shape) == 4:
        return (shape[0], shape[2]), shape[3]
    return shape[:2], share(shape[2], heads, "a hidden size") if heads else None


def _rotated(call: Call, head: Size) -> Size:
    """How much of each head is rotated."""
    part = nonnegative(call.attrs.integer("rotary_embedding_dim", 0), "attribute 'rotary_embedding_dim'")
    require(at_most(part, head), "the rotated part must fit a head", part, head)
    return part or head


@rules.register("RotaryEmbedding")
def _rotate(call: Call) -> Fact:
    """Without positions, the tables have a row for each token."""
    if call.rank(0) is None:
        return call.like(0)
    tokens, head = _tokens_and_head(call)
    rotated = _rotated(call, call.shape(0)[-1] // positive(call, "num_heads") if head is None else head)
    rows = call.shape(1, 2)[:1] if call.has(3) else tokens
    for table in (1, 2):
        expect(call, table, (*rows, rotated // 2), "the sizes of the input and a rotary table")
    if call.has(3):
        expect(call, 3, tokens, "the sizes of the input and its positions")
        may_fail("onnxruntime needs a row for each token", unless=at_most(tokens[1], rows[0]))
        call.require_indices(3, rows[0], unless=is_empty(call.shape(0)))
    return call.like(0)


def _check_tables(call: Call, length: Size, head: Size | None) -> Size:
    """Those of a com.microsoft op. Returns the number of their rows."""
    rows, columns = expect(call, 3, call.shape(2, 2), "the sizes of the rotary tables")
    if not call.attrs.flag("is_packed_batching", False):
        require(at_most(length, rows), "the rotary tables must cover the sequence", rows, length)
    if call.attrs.integer("rotary_embedding_dim", 0):
        positive(call, "num_heads")
    if head is None:
        hidden = call.shape(0)[-1]
        may_fail_if_empty((columns,))
        is_whole = divides(2 * maximum(columns, 1), hidden)
        require(is_whole, "the input must have whole heads, each twice a table's width", hidden, 2 * columns)
    else:
        one_of(call, 2, "a rotary table", (rows, head // 2), (rows, _rotated(call, head) // 2))
    return rows


@rules.register("RotaryEmbedding", domain=_MICROSOFT)
def _rotate_fused(call: Call) -> Fact:
    """A lone position is that of the first token."""
    if call.rank(0) is None:
        return call.like(0)
    tokens, head = _tokens_and_head(call)
    rows = _check_tables(call, tokens[1], head)
    one_of(call, 1, "the positions", *SINGLE, tokens)
    following = tokens[1] - 1 if len(given_shape(call, 1) or ()) < 2 else 0
    call.require_indices(1, rows - following, unless=is_empty(call.shape(0)))
    return call.like(0)


@rules.register("MRotaryEmbedding", domain=_MICROSOFT)
def _rotate_in_sections(call: Call) -> Fact:
    """Each of three sections of a head has its own positions."""
    if call.rank(0) is None:
        return call.like(0)
    tokens, head = _tokens_and_head(call)
    head = call.shape(0)[-1] // positive(call, "num_heads") if head is None else head
    rows, sections = _check_tables(call, tokens[1], head), call.attrs.integers("mrope_section")
    require_attribute(len(sections) == 3 and min(sections) >= 0, "mrope_section", "be 3 sizes")
    require_attribute(call.attrs.integer("mrope_layout", 0) in (0, 1), "mrope_layout", "be 0 or 1")
    same_size(_rotated(call, head), 2 * sum(sections), what="the rotated part and twice the sections")
    expect(call, 1, (3, *tokens), "the sizes of the input and its positions")
    call.require_indices(1, rows, unless=is_empty(call.shape(0)))
    return call.like(0)
