"""Ragged tensors: flat values, and a vector of row splits for each ragged axis."""

from itertools import pairwise

from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, require, require_same_rank, same_size
from analyses.shapes.facts import Axis
from analyses.shapes.functions import product
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.operands import require_flat
from analyses.shapes.tensorflow.sparse import sparse

rules = ShapeRules("tensorflow")


def _rows(call: Call, splits: int) -> Size:
    return call.shape(splits)[0] - 1 if call.rank(splits) == 1 else unknown()


def require_splits(call: Call, index: int, count: Size) -> None:
    """Row splits rise from 0 to the number of values."""
    call.require_elements(index, 0, count, "a row must lie within the values")
    if not (elements := call.input(index).elements) or None in elements:
        may_fail("the last row must end with the values")
        return
    splits = call.integers(index)
    same_size(splits[0], 0, what="the first split and 0")
    same_size(splits[-1], count, what="the last split and the number of values")
    for start, stop in pairwise(splits):
        require(at_most(start, stop), "row splits must not fall", start, stop)


def _require_nested_splits(call: Call) -> None:
    """The inputs are row splits, the outermost first, and then the values."""
    last = len(call.inputs) - 1
    for index in range(last):
        if index + 1 < last:
            require_splits(call, index, _rows(call, index + 1))
        elif call.rank(last) is not None:
            require_splits(call, index, call.shape(last, min_rank=1)[0])


@rules.register("RaggedRange", complete=True)
def _range(call: Call) -> list[Output]:
    for index in range(3):
        require_flat(call, index)
    if not all(call.constants_if_known(2) or (0,)):
        may_fail("a step must not be 0")
    shapes = [call.shape_if_ranked(index) for index in range(3)]
    lengths = [shape[0] for shape in shapes if shape]
    rows = same_size(*lengths, what="the numbers of rows") if lengths else unknown() if None in shapes else 1
    return [(rows + 1,), (None,)]


@rules.register("RaggedGather")
def _gather(call: Call) -> list[Output]:
    """Each axis of the indices past the first becomes a ragged axis."""
    values, indices = call.shape_if_ranked(-2), call.shape_if_ranked(-1)
    if call.rank(0) == 1:
        call.require_indices(len(call.inputs) - 1, _rows(call, 0))
    splits: list[Output] = [(None,)] * (call.output_count - 1)
    rows: Size = 1
    for axis, size in enumerate((indices or ())[: len(splits)]):
        rows *= size
        splits[axis] = (rows + 1,)
    return [*splits, None if values is None else (None, *values[1:])]


@rules.register("RaggedTensorToSparse", complete=True)
def _to_sparse(call: Call) -> list[Output]:
    if call.rank(-1) is None:
        return [(count := unknown(), rank := unknown()), (count,), (rank,)]
    values = call.shape(-1, min_rank=1)
    _require_nested_splits(call)
    return sparse(product(values), (_rows(call, 0), *[None] * (len(call.inputs) - 1), *values[1:]))


@rules.register("RaggedTensorToTensor")
def _to_dense(call: Call) -> Output:
    """Input 0 is the wanted shape. A size of -1 there, or a scalar for all of it, asks for the smallest."""
    partitions = call.attrs.texts("row_partition_types")
    has_row_count = partitions[:1] == ("FIRST_DIM_SIZE",)
    ragged_rank = len(partitions) - has_row_count
    rows = call.sizes(3, 1)[0] if has_row_count else _rows(call, 3)
    require_flat(call, 0)
    wanted = None if call.rank(0) == 0 else call.integers(0)
    if wanted is not None and call.rank(1) is None:
        inner: tuple[Axis, ...] = (None,) * (len(wanted) - ragged_rank - 1)
    else:
        inner = call.shape(1, min_rank=1)[1:]
    smallest = (rows, *[None] * ragged_rank, *inner)
    call.require_elements(0, -1, -1 if wanted is None else None, "a size must be given, or be -1")
    if wanted is None:
        return smallest
    require_same_rank(wanted, smallest, "the ranks of the wanted shape and the tensor")
    return tuple(
        [
            least if size == -1 else size if at_most(0, size).holds else None
            for size, least in zip(wanted, smallest)
        ]
    )


@rules.register("RaggedTensorToVariant", complete=True)
def _to_variant(call: Call) -> Output:
    Match(call, "[_] " * (len(call.inputs) - 1))
    _require_nested_splits(call)
    if not call.attrs.flag("batched_input"):
        return ()
    return (call.shape(0, min_rank=1)[0] - (len(call.inputs) > 1),)


@rules.register("RaggedTensorFromVariant")
def _from_variant(call: Call) -> list[Output]:
    return [(None,)] * (call.output_count - 1)


@rules.register("RaggedFillEmptyRows", complete=True)
def _fill_empty_rows(call: Call) -> list[Output]:
    match = Match(call, "[value] [value] [] []", rows=call.sizes(2, 1)[0])
    call.require_indices(0, match["rows"])
    return match.outputs("_ [_] [rows] [value]")


rules.update(
    {
        "RaggedTensorToVariantGradient": pattern("_ _ <*shape> -> [*shape]"),
        "RaggedCross": pattern("-> [_] [_]"),
    }
)
