"""Sparse tensors and sets. A sparse tensor is three: its indices, its values, and its dense shape."""

from collections.abc import Sequence

from analyses.shapes import functions
from analyses.shapes.algebra import Size, lowest, maximum, minimum, unknown
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import require_same_rank, same_size
from analyses.shapes.facts import Axis, Shape
from analyses.shapes.patterns import pattern, shape_value
from analyses.shapes.values.tensors import vector

rules = ShapeRules("tensorflow")


def sparse(count: Size, dense: Sequence[Axis]) -> list[Output]:
    """The three tensors of a sparse one with `count` values."""
    return [(count, len(dense)), (count,), vector("int64", dense)]


def by_component(tensors: Sequence[list[Output]]) -> list[Output]:
    """Several sparse tensors as ops list them: all the indices, all the values, and all the shapes."""
    return [part for parts in zip(*tensors) for part in parts]


def _dense_shape(call: Call, index: int) -> tuple[Size, ...] | None:
    """Few kernels refuse a negative size here, so none is demanded."""
    try:
        return call.integers(index)
    except UnknownShape:
        return None


def _of_any_rank(count: Size) -> list[Output]:
    rank = unknown()
    return [(count, rank), (count,), (rank,)]


def _reduced(call: Call) -> Shape | None:
    dense, keep = _dense_shape(call, 2), call.attrs.flag("keep_dims")
    if dense is None:
        return None
    if (axes := call.constants_if_known(3)) is None:
        return tuple([unknown() for _ in dense]) if keep else None
    return functions.reduce(dense, axes, keep)


@rules.register("SparseReduceSum", "SparseReduceMax")
def _reduce_to_dense(call: Call) -> Output:
    return _reduced(call)


@rules.register("SparseReduceSumSparse", "SparseReduceMaxSparse")
def _reduce(call: Call) -> list[Output]:
    dense = _reduced(call)
    return _of_any_rank(unknown()) if dense is None else sparse(unknown(), dense)


@rules.register("SparseReshape")
def _reshape(call: Call) -> list[Output]:
    count, (rank,) = call.shape(0, 2)[0], call.shape(2, 1)
    if (target := _dense_shape(call, 2)) is None:
        return [(count, rank), (rank,)]
    return [(count, rank), vector("int64", functions.reshape(shape_value(call, 1), target))]


@rules.register("SparseConcat")
def _concat(call: Call) -> list[Output]:
    parts = len(call.inputs) // 3
    count = sum(call.shape(index, 2)[0] for index in range(parts))
    shapes = [shape for index in range(parts) if (shape := _dense_shape(call, 2 * parts + index))]
    if len(shapes) < parts or not shapes:
        return _of_any_rank(count)
    return sparse(count, functions.concat(shapes, call.attrs.integer("concat_dim")))


@rules.register("SparseSplit")
def _split(call: Call) -> list[Output]:
    parts, dense, axes = call.output_count // 3, _dense_shape(call, 3), call.constants_if_known(0)
    if dense is None:
        return by_component([_of_any_rank(unknown()) for _ in range(parts)])
    if not axes:
        return by_component([sparse(unknown(), [None] * len(dense)) for _ in range(parts)])
    whole = dense[functions.normalize_axis(axes[0], len(dense))]
    # The first parts take the remainder, one each.
    sizes = [(whole + parts - 1 - part) // parts for part in range(parts)]
    return by_component([sparse(unknown(), functions.with_axis(dense, axes[0], size)) for size in sizes])


@rules.register("SparseSlice")
def _slice(call: Call) -> list[Output]:
    if (dense := _dense_shape(call, 2)) is None:
        return _of_any_rank(unknown())
    starts, lengths = call.integers(3, len(dense)), call.integers(4, len(dense))
    return sparse(
        unknown(),
        [
            minimum(n, maximum(size - start, 0)) if lowest(n) >= 0 else None
            for size, start, n in zip(dense, starts, lengths)
        ],
    )


@rules.register("SparseAdd")
def _add(call: Call) -> list[Output]:
    count = unknown()
    return [(count, call.shape(2, 1)[0]), (count,), call.forward(2)]


@rules.register("SparseFillEmptyRows")
def _fill_empty_rows(call: Call) -> list[Output]:
    (given, rank), dense = call.shape(0, 2), _dense_shape(call, 2)
    count = unknown()
    return [(count, rank), (count,), (dense[0] if dense else None,), (given,)]


@rules.register("SparseTensorDenseMatMul")
def _matmul(call: Call) -> Output:
    same_size(call.shape(0, 2)[0], *call.shape(1, 1), what="the numbers of indices and values")
    flags = call.attrs.flag("adjoint_a"), call.attrs.flag("adjoint_b")
    return functions.matmul(call.sizes(2, 2), call.shape(3, 2), *flags)


@rules.register("SparseCross", "SparseCrossV2", "SparseCrossHashed")
def _cross(call: Call) -> list[Output]:
    columns = call.attrs.integer("N")
    batch = call.integers(2 * columns, 2)[0] if columns else call.shape(0, 2)[0]
    return sparse(unknown(), (batch, None))


@rules.register("DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation")
def _combine_sets(call: Call) -> list[Output]:
    """The sets lie along the last axis."""
    dense = call.shape_if_ranked(0) if call.operator.type.startswith("Dense") else _dense_shape(call, 2)
    return _of_any_rank(unknown()) if dense is None else sparse(unknown(), (*dense[:-1], None))


@rules.register("EditDistance")
def _edit_distance(call: Call) -> Output:
    hypothesis, truth = call.integers(2), call.integers(5)
    require_same_rank(hypothesis, truth, "the ranks of the hypothesis and the truth")
    return tuple(map(maximum, hypothesis[:-1], truth[:-1]))


rules.update(
    {
        "SparseToDense": pattern("_ <*shape> -> [*shape]"),
        "SparseTensorDenseAdd": pattern("[value _] [value] <*shape> [*shape] -> [*shape]"),
        "SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv SparseSoftmax": pattern(
            "[value _] [value] -> [value]"
        ),
        "SparseReorder": pattern("[_ _] [_] -> =0 =1"),
        "SparseSliceGrad": pattern("_ [n _] -> [n]"),
        "SparseAddGrad": pattern("_ [a _] [b _] -> [a] [b]"),
        "SparseSparseMaximum SparseSparseMinimum": pattern("[_ rank] -> [n rank] [n]"),
        "SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad": pattern("[n] [_] -> [n] []"),
        "SetSize": pattern("_ _ <*groups _> -> [*groups]"),
        "SerializeSparse": pattern("-> [3]"),
        "SerializeManySparse": pattern("_ _ <batch ...> -> [batch 3]"),
        "AddSparseToTensorsMap": pattern("-> []"),
        "AddManySparseToTensorsMap": pattern("_ _ <batch ...> -> [batch]"),
        """DeserializeSparse DeserializeManySparse TakeManySparseFromTensorsMap CSRSparseMatrixToSparseTensor
        DenseCountSparseOutput SparseCountSparseOutput RaggedCountSparseOutput""": pattern(
            "-> [n rank] [n] [rank]"
        ),
        """DenseToCSRSparseMatrix SparseTensorToCSRSparseMatrix SparseMatrixAdd SparseMatrixMul
        SparseMatrixZeros SparseMatrixSoftmax SparseMatrixSoftmaxGrad SparseMatrixSparseCholesky
        SparseMatrixSparseMatMul SparseMatrixTranspose""": pattern("-> []"),
        "CSRSparseMatrixComponents": pattern("-> [_] [n] [n]"),
    }
)
