"""Sparse tensors and sets. A sparse tensor is three: its indices, its values, and its dense shape."""

from collections.abc import Sequence

from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, lowest, maximum, minimum, unknown
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape, complete
from analyses.shapes.demands import (
    is_empty,
    may_fail,
    may_fail_if_empty,
    nonnegative,
    require,
    require_rank,
    require_same_rank,
    same_shape,
    same_size,
)
from analyses.shapes.facts import Axis, Shape
from analyses.shapes.patterns import Match, pattern, shape_value
from analyses.shapes.tensorflow.operands import require_flat
from analyses.shapes.values.tensors import vector

rules = ShapeRules("tensorflow", complete=True)

_SPARSE = "[value rank] [value] [rank]"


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
        may_fail("the rank of a sparse tensor is not known")
        return None


def _operand(call: Call, first: int = 0, *, is_bounded: bool = False) -> Shape | None:
    """The dense shape of the sparse tensor whose indices are input `first`, for a kernel that checks it."""
    Match(call, "_ " * first + _SPARSE)
    dense = _dense_shape(call, first + 2)
    if is_bounded:
        _require_within(call, first, dense)
    return dense and tuple(map(nonnegative, dense))


def _require_within(call: Call, indices: int, dense: Shape | None) -> None:
    for column, size in enumerate(dense or ()):
        call.require_indices(indices, nonnegative(size), column=column)


def _of_any_rank(count: Size) -> list[Output]:
    rank = unknown()
    return [(count, rank), (count,), (rank,)]


def _reduced(call: Call) -> Shape | None:
    require_flat(call, 3)
    dense, keep = _operand(call), call.attrs.flag("keep_dims")
    if dense is None:
        return None
    if (axes := call.constants_if_known(3)) is None:
        may_fail("the axes are not constants")
        return tuple([unknown() for _ in dense]) if keep else None
    return functions.reduce(dense, axes, keep)


@rules.register("SparseReduceSum", "SparseReduceMax", complete=False)
def _reduce_to_dense(call: Call) -> Output:
    return _reduced(call)


@rules.register("SparseReduceSumSparse", "SparseReduceMaxSparse")
def _reduce(call: Call) -> list[Output]:
    dense = _reduced(call)
    return _of_any_rank(unknown()) if dense is None else sparse(unknown(), dense)


@rules.register("SparseReshape")
def _reshape(call: Call) -> list[Output]:
    match = Match(call, "[value rank] [rank] [new]")
    count, rank, dense = match["value"], match["new"], shape_value(call, 1)
    if (target := _dense_shape(call, 2)) is None:
        return [(count, rank), (rank,)]
    if dense is None:
        may_fail("the rank of a sparse tensor is not known")
    reshaped = functions.reshape(dense, target)
    may_fail_if_empty(dense or (), complete(reshaped))
    return [(count, rank), vector("int64", reshaped)]


@rules.register("SparseConcat")
def _concat(call: Call) -> list[Output]:
    parts = len(call.inputs) // 3
    for index in range(parts):
        found = call.shape(parts + index, 1) + call.shape(2 * parts + index, 1)
        same_shape(call.shape(index, 2), found, what="the sizes of the indices, the values and the shape")
    count = sum(call.shape(index, 2)[0] for index in range(parts))
    shapes = [shape for index in range(parts) if (shape := _dense_shape(call, 2 * parts + index))]
    may_fail_if_empty(*shapes)
    if len(shapes) < parts or not shapes:
        may_fail("the rank of a sparse tensor is not known")
        return _of_any_rank(count)
    return sparse(count, functions.concat(shapes, call.attrs.integer("concat_dim")))


@rules.register("SparseSplit")
def _split(call: Call) -> list[Output]:
    call.shape(0, 0)
    parts, dense, axes = (
        call.output_count // 3,
        _operand(call, 1, is_bounded=True),
        call.constants_if_known(0),
    )
    if dense is None:
        return by_component([_of_any_rank(unknown()) for _ in range(parts)])
    if not axes:
        may_fail("the axis is not a constant")
        return by_component([sparse(unknown(), [None] * len(dense)) for _ in range(parts)])
    whole = dense[functions.normalize_axis(axes[0], len(dense))]
    require(at_most(parts, whole), "there must be no more parts than places", parts, whole)
    # The first parts take the remainder, one each.
    sizes = [(whole + parts - 1 - part) // parts for part in range(parts)]
    return by_component([sparse(unknown(), functions.with_axis(dense, axes[0], size)) for size in sizes])


@rules.register("SparseSlice")
def _slice(call: Call) -> list[Output]:
    Match(call, f"{_SPARSE} [rank] [rank]")
    if (dense := _dense_shape(call, 2)) is None:
        return _of_any_rank(unknown())
    starts, lengths = call.integers(3, len(dense)), call.integers(4, len(dense))
    for size in dense + lengths:
        may_fail("most kernels refuse a negative size", unless=at_most(0, size))
    return sparse(
        unknown(),
        [
            minimum(n, maximum(size - start, 0)) if lowest(n) >= 0 else None
            for size, start, n in zip(dense, starts, lengths)
        ],
    )


def _pair(call: Call) -> Shape | None:
    """The dense shape of two operands."""
    Match(call, f"{_SPARSE} [other rank] [other] [rank] []?")
    first, second = _dense_shape(call, 2), _dense_shape(call, 5)
    if first is None or second is None:
        return None
    may_fail_if_empty((len(first),))
    return same_shape(first, second, what="the dense shapes")


@rules.register("SparseAdd")
def _add(call: Call) -> list[Output]:
    _pair(call)
    count = unknown()
    return [(count, call.shape(2, 1)[0]), (count,), call.forward(2)]


@rules.register("SparseSparseMaximum", "SparseSparseMinimum")
def _extremum(call: Call) -> list[Output]:
    dense, count = _pair(call), unknown()
    for indices in (0, 3):
        _require_within(call, indices, dense)
    return [(count, call.shape(0, 2)[1]), (count,)]


@rules.register("SparseFillEmptyRows")
def _fill_empty_rows(call: Call) -> list[Output]:
    match, dense = Match(call, f"{_SPARSE} []"), _dense_shape(call, 2)
    require(dense != (), "a sparse tensor must have rows", code="rank-mismatch")
    _require_within(call, 0, dense and dense[:1])
    count = unknown()
    return [(count, match["rank"]), (count,), (dense[0] if dense else None,), (match["value"],)]


@rules.register("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad")
def _fill_gradient(call: Call) -> list[Output]:
    call.require_indices(0, call.shape(1, 1)[0])
    return [call.shape(0, 1), ()]


@rules.register("SparseToDense")
def _to_dense(call: Call) -> Output:
    call.shape(1, 1)
    call.shape(3, 0)
    if (indices := call.shape_if_ranked(0)) is None:
        return shape_value(call, 1)
    require(len(indices) <= 2, "expected rank 2 or less", len(indices), code="rank-mismatch")
    count, rank = (*indices, 1, 1)[:2]
    Match(call, "_ [rank] [value]" if call.rank(2) else "_ [rank]", value=count, rank=rank)
    if call.attrs.flag("validate_indices"):
        may_fail("the indices must be in order", unless=at_most(count, 1))
    dense = call.sizes(1)
    for column, size in enumerate(dense):
        call.require_indices(0, size, column=column if len(indices) == 2 else None)
    may_fail_if_empty((rank,))
    return dense


@rules.register("SparseTensorDenseAdd")
def _add_to_dense(call: Call) -> list[Output]:
    if not 1 <= len(_operand(call, is_bounded=True) or ()) <= 5:
        may_fail("the kernel may refuse this rank")
    return Match(call, "_ _ <*shape> [*shape]").outputs("[*shape]")


@rules.register("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def _with_dense(call: Call) -> Output:
    count, dense = Match(call, _SPARSE)["value"], _dense_shape(call, 2)
    if not 1 <= len(dense or ()) <= 5:
        may_fail("the kernel may refuse this rank")
    for column, size in enumerate(dense or ()):
        call.require_indices(0, size, column=column)
    if dense is not None and call.rank(3) is not None:
        functions.broadcast_to(call.shape(3), dense)
    return (count,)


@rules.register("SparseTensorDenseMatMul")
def _matmul(call: Call) -> Output:
    Match(call, "[value 2] [value] [2]")
    flags = call.attrs.flag("adjoint_a"), call.attrs.flag("adjoint_b")
    dense, other = call.sizes(2, 2), call.shape(3, 2)
    for column, size in enumerate(dense):
        call.require_indices(0, size, column=column, unless=is_empty(dense, other))
    return functions.matmul(dense, other, *flags)


@rules.register("SparseCross", "SparseCrossV2", "SparseCrossHashed", complete=False)
def _cross(call: Call) -> list[Output]:
    columns = call.attrs.integer("N")
    for index in range(columns):
        found = (*call.shape(columns + index, 1), *call.shape(2 * columns + index, 1))
        same_shape(call.shape(index, 2), found, what="the sizes of the indices, the values and the shape")
    rows = [call.integers(2 * columns + index, 2)[0] for index in range(columns)]
    rows += [call.shape(3 * columns + index, 2)[0] for index in range(len(call.attrs.texts("dense_types")))]
    return sparse(unknown(), (same_size(*rows, what="the batch sizes") if rows else None, None))


def _groups(call: Call, first: int, is_sparse: bool) -> Shape | None:
    """Of an operand whose sets lie along its last axis."""
    is_bounded = call.attrs.flag("validate_indices", True)
    shape = _operand(call, first, is_bounded=is_bounded) if is_sparse else call.shape_if_ranked(first)
    if shape is not None:
        require_rank(shape, 2, or_more=True)
    return shape and shape[:-1]


@rules.register("DenseToDenseSetOperation")
@rules.register("DenseToSparseSetOperation", "SparseToSparseSetOperation", complete=False)
def _combine_sets(call: Call) -> list[Output]:
    left, right = [kind == "Sparse" for kind in call.operator.type.removesuffix("SetOperation").split("To")]
    known = list(filter(None, (_groups(call, 0, left), _groups(call, 3 if left else 1, right))))
    if not known:
        return _of_any_rank(unknown())
    return sparse(unknown(), (*same_shape(*known, what="the numbers of sets"), None))


@rules.register("SetSize", complete=False)
def _set_size(call: Call) -> Output:
    return _groups(call, 0, is_sparse=True)


@rules.register("SparseSoftmax")
def _softmax(call: Call) -> Output:
    if (dense := _operand(call)) is not None:
        require_rank(dense, 2, or_more=True)
    return Match(call, _SPARSE).outputs("[value]")[0]


@rules.register("SerializeManySparse", "AddManySparseToTensorsMap", complete=False)
def _store_rows(call: Call) -> Output:
    if (dense := _operand(call, is_bounded=True)) is not None:
        require_rank(dense, 2, or_more=True)
    rows = dense[0] if dense else None
    return (rows, 3) if call.operator.type.startswith("Serialize") else (rows,)


@rules.register("SparseTensorToCSRSparseMatrix", "SparseCountSparseOutput", complete=False)
def _convert(call: Call) -> list[Output]:
    _operand(call, is_bounded=True)
    return [()] if call.output_count == 1 else _of_any_rank(unknown())


@rules.register("EditDistance", complete=False)
def _edit_distance(call: Call) -> Output:
    Match(call, f"{_SPARSE} [other rank] [other] [rank]")
    hypothesis, truth = call.sizes(2), call.sizes(5)
    require_same_rank(hypothesis, truth, "the ranks of the hypothesis and the truth")
    return tuple(map(maximum, hypothesis[:-1], truth[:-1]))


rules.update(
    {
        "SparseReorder": pattern(f"{_SPARSE} -> =0 =1"),
        "SerializeSparse": pattern("[_ _] [_] [_] -> [3]"),
        "SparseAddGrad": pattern("[sum] [a rank] [b rank] [sum rank] -> [a] [b]"),
    }
)
# These check the order of the indices, or only some of them, or read what is inside a variant.
rules.update(
    {
        "SparseSliceGrad": pattern("[kept] [value rank] [rank] [kept rank] -> [value]"),
        "AddSparseToTensorsMap": pattern(f"{_SPARSE} -> []"),
        "DeserializeSparse DeserializeManySparse": pattern(f"[... 3] -> {_SPARSE}"),
        "TakeManySparseFromTensorsMap": pattern(f"[_] -> {_SPARSE}"),
        "CSRSparseMatrixToSparseTensor DenseCountSparseOutput RaggedCountSparseOutput": pattern(
            f"-> {_SPARSE}"
        ),
        """DenseToCSRSparseMatrix SparseMatrixAdd SparseMatrixMul
        SparseMatrixZeros SparseMatrixSoftmax SparseMatrixSoftmaxGrad SparseMatrixSparseCholesky
        SparseMatrixSparseMatMul SparseMatrixTranspose""": pattern("-> []"),
        "CSRSparseMatrixComponents": pattern("-> [_] [n] [n]"),
    },
    complete=False,
)
