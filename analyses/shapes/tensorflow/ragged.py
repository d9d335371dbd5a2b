"""Ragged tensors: flat values, and a vector of row splits for each ragged axis."""

from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import require_same_rank, same_size
from analyses.shapes.facts import Axis
from analyses.shapes.functions import product
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.sparse import sparse

rules = ShapeRules("tensorflow")


def _rows(call: Call, splits: int) -> Size:
    return call.shape(splits)[0] - 1 if call.rank(splits) == 1 else unknown()


@rules.register("RaggedRange")
def _range(call: Call) -> list[Output]:
    shapes = [call.shape_if_ranked(index) for index in range(3)]
    lengths = [shape[0] for shape in shapes if shape]
    rows = same_size(*lengths, what="the numbers of rows") if lengths else unknown() if None in shapes else 1
    return [(rows + 1,), (None,)]


@rules.register("RaggedGather")
def _gather(call: Call) -> list[Output]:
    """Each axis of the indices past the first becomes a ragged axis."""
    values, indices = call.shape_if_ranked(-2), call.shape_if_ranked(-1)
    splits: list[Output] = [(None,)] * (call.output_count - 1)
    rows: Size = 1
    for axis, size in enumerate((indices or ())[: len(splits)]):
        rows *= size
        splits[axis] = (rows + 1,)
    return [*splits, None if values is None else (None, *values[1:])]


@rules.register("RaggedTensorToSparse")
def _to_sparse(call: Call) -> list[Output]:
    if call.rank(-1) is None:
        return [(count := unknown(), rank := unknown()), (count,), (rank,)]
    values = call.shape(-1, min_rank=1)
    return sparse(product(values), (_rows(call, 0), *[None] * (len(call.inputs) - 1), *values[1:]))


@rules.register("RaggedTensorToTensor")
def _to_dense(call: Call) -> Output:
    """Input 0 is the wanted shape. A size of -1 there, or a scalar for all of it, asks for the smallest."""
    partitions = call.attrs.texts("row_partition_types")
    has_row_count = partitions[:1] == ("FIRST_DIM_SIZE",)
    ragged_rank = len(partitions) - has_row_count
    rows = call.integers(3, 1)[0] if has_row_count else _rows(call, 3)
    wanted = None if call.rank(0) == 0 else call.integers(0)
    if wanted is not None and call.rank(1) is None:
        inner: tuple[Axis, ...] = (None,) * (len(wanted) - ragged_rank - 1)
    else:
        inner = call.shape(1, min_rank=1)[1:]
    smallest = (rows, *[None] * ragged_rank, *inner)
    if wanted is None:
        return smallest
    require_same_rank(wanted, smallest, "the ranks of the wanted shape and the tensor")
    return tuple(
        [
            least if size == -1 else size if at_most(0, size).holds else None
            for size, least in zip(wanted, smallest)
        ]
    )


@rules.register("RaggedTensorToVariant")
def _to_variant(call: Call) -> Output:
    if not call.attrs.flag("batched_input"):
        return ()
    return (call.shape(0, min_rank=1)[0] - (len(call.inputs) > 1),)


@rules.register("RaggedTensorFromVariant")
def _from_variant(call: Call) -> list[Output]:
    return [(None,)] * (call.output_count - 1)


rules.update(
    {
        "RaggedTensorToVariantGradient": pattern("_ _ <*shape> -> [*shape]"),
        "RaggedCross": pattern("-> [_] [_]"),
        "RaggedFillEmptyRows": pattern("[value] [value] <rows> -> _ [_] [rows] [value]"),
    }
)
