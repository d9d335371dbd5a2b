"""Decompositions, solvers, and the diagonals of batches of matrices."""

from contextlib import suppress

from analyses.shapes.algebra import Size, at_most, below, equals, maximum, minimum
from analyses.shapes.algebra.conditions import FALSE
from analyses.shapes.call import Call, Output, ShapeRules, UnknownShape
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_shape, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions import broadcast
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.operands import require_flat, require_single

rules = ShapeRules("tensorflow", complete=True)

_SQUARE = "[*batch side side]"


def _matrices(call: Call, index: int = 0) -> tuple[Shape, Size, Size]:
    shape = call.shape(index, min_rank=2)
    return shape[:-2], shape[-2], shape[-1]


@rules.register("Qr")
def _qr(call: Call) -> list[Output]:
    batch, rows, columns = _matrices(call)
    inner = rows if call.attrs.flag("full_matrices") else minimum(rows, columns)
    return [(*batch, rows, inner), (*batch, inner, columns)]


@rules.register("Svd", "BatchSvd")
def _svd(call: Call) -> list[Output]:
    batch, *sides = _matrices(call)
    least, is_full = minimum(sides[0], sides[1]), call.attrs.flag("full_matrices")
    if not call.attrs.flag("compute_uv"):
        return [(*batch, least)]  # what stands for the vectors depends on the device
    return [(*batch, least), *[(*batch, side, side if is_full else least) for side in sides]]


@rules.register("SelfAdjointEigV2", "BatchSelfAdjointEigV2", "Eig")
def _eigen(call: Call) -> list[Output]:
    batch, rows, columns = _matrices(call)
    side = same_size(rows, columns, what="the sides of the matrix")
    return [(*batch, side), (*batch, side, side) if call.attrs.flag("compute_v") else None]


@rules.register("MatrixTriangularSolve", "BatchMatrixTriangularSolve", "BandedTriangularSolve")
def _triangular_solve(call: Call) -> Output:
    (left, height, side), (right, rows, columns) = _matrices(call), _matrices(call, 1)
    if call.operator.type.startswith("Banded"):
        may_fail_if_empty(call.shape(0), call.shape(1))
    else:
        side = same_size(height, side, what="the sides of the matrix")
    return (*broadcast(left, right), same_size(side, rows, what="the numbers of equations"), columns)


def _band(call: Call, index: int) -> tuple[int, int]:
    """The lowest and highest diagonal."""
    if not call.has(index):
        return 0, 0
    require_flat(call, index)
    band = call.constants(index)
    require(
        len(band) in (1, 2) and band[0] <= band[-1], f"{list(band)} must be a diagonal or a range of them"
    )
    return band[0], band[-1]


def _diagonals(call: Call, band: int) -> Shape:
    (batch, rows, columns), (low, high) = _matrices(call), _band(call, band)
    for distance, side in (-low, rows), (high, columns):
        if distance > 0:
            require(below(distance, side), "a diagonal must lie within the matrix", distance, side)
    longest = minimum(rows + min(high, 0), columns - max(low, 0))
    return (*batch, longest) if low == high else (*batch, high - low + 1, longest)


@rules.register("MatrixDiagPart", "BatchMatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _get_diagonals(call: Call) -> Output:
    if call.has(2):
        require_single(call, 2)
    return _diagonals(call, 1)


@rules.register("MatrixSetDiag", "BatchMatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _set_diagonals(call: Call) -> Output:
    with suppress(UnknownShape):
        same_shape(call.shape(1), _diagonals(call, 2), what="the sizes of the old and the new diagonals")
        return call.like(0)
    may_fail("too little is known of its inputs")
    return Match(call, "[... _ _]").outputs("=0")[0]


@rules.register("MatrixDiag", "BatchMatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _from_diagonals(call: Call) -> Output:
    Match(call, "_ _ []? []? []?")
    low, high = _band(call, 1)
    own_axes = 1 if low == high else 2
    shape = call.shape(0, min_rank=own_axes)
    if low < high:
        same_size(shape[-2], high - low + 1, what="the numbers of diagonals")
    least = shape[-1] - min(high, 0), shape[-1] + max(low, 0)
    given = (-1, -1) if len(call.inputs) == 1 else call.integers(2, 1) + call.integers(3, 1)
    if given == (-1, -1):
        return (*shape[:-own_axes], *[maximum(*least)] * 2)
    is_tight = FALSE
    for size, need in zip(given, least):
        require(equals(size, -1) | at_most(need, size), "a side must hold the diagonals", size, need)
        is_tight |= equals(size, -1) | equals(size, need)
    require(is_tight, "the longest diagonal must reach a side", *given)
    # A side that may be -1 may be inferred.
    sides = [
        size if at_most(0, size).holds else need if size == -1 and at_most(0, other).holds else None
        for size, other, need in zip(given, given[::-1], least)
    ]
    return (*shape[:-own_axes], *sides)


@rules.register("MatrixBandPart", "BatchMatrixBandPart")
def _keep_band(call: Call) -> Output:
    match = Match(call, "[... row column] [] []")
    for index, side in enumerate(("row", "column") if call.rank(0) else (), 1):
        call.require_elements(index, None, match[side], f"a band must be no wider than there are {side}s")
    return call.like(0)


rules.update(
    {
        """Cholesky BatchCholesky MatrixInverse BatchMatrixInverse MatrixSquareRoot
        MatrixExponential MatrixLogarithm""": pattern(f"{_SQUARE} -> {_SQUARE}"),
        "CholeskyGrad BatchCholeskyGrad": pattern(f"{_SQUARE} {_SQUARE} -> {_SQUARE}"),
        "MatrixDeterminant BatchMatrixDeterminant": pattern(f"{_SQUARE} -> [*batch]"),
        "LogMatrixDeterminant": pattern(f"{_SQUARE} -> [*batch] [*batch]"),
        "Lu": pattern(f"{_SQUARE} -> {_SQUARE} [*batch side]"),
        "SelfAdjointEig BatchSelfAdjointEig": pattern(f"{_SQUARE} -> [*batch side+1 side]"),
        "MatrixSolve BatchMatrixSolve": pattern(f"{_SQUARE} [*batch side k] -> [*batch side k]"),
        "MatrixSolveLs BatchMatrixSolveLs": pattern("[*batch row n] [*batch row k] [] -> [*batch n k]"),
        "TridiagonalSolve": pattern("[*batch 3 row] [*batch row k] -> [*batch row k]"),
        "TridiagonalMatMul": pattern("[*batch 1 row] " * 3 + "[*batch row _] -> =3"),
    }
)
