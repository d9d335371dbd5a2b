"""Random calls of the array and math ops. Each function returns an op, its inputs, and its attributes."""

from math import inf, nan, prod
from random import Random

import numpy as np

from graph import TensorType
from tests.oracle.tensorflow_runs import tf

CALLS = []
_FLOATS = ("float32", "float32", "float64", "float16", "bfloat16")
_INTEGERS = ("int32", "int32", "int64", "int8", "uint8", "int16")
_AWKWARD = (0.1, -0.7, 1 / 3, 2.5, -1.5, 1e10, -0.0, inf, -inf, nan, 1e-40, 16777216.0, 1e-3, 60000.0)


def _call(function):
    CALLS.append(function)
    return function


def ints(value):
    return np.array(value, "int32")


class Dice(Random):
    def op(self, names):
        return self.choice(names.split())

    def flag(self):
        return self.random() < 0.5

    def size(self):
        return self.choice((0, 1, 1, 2, 2, 2, 3, 3, 4))

    def shape(self, least=0, most=3):
        if most > 2 > least and self.random() < 0.1:  # kernels have limits on the rank
            return [self.choice((1, 2, 2)) for _ in range(self.randint(5, 9))]
        return [self.size() for _ in range(self.randint(least, most))]

    def axis(self, rank):
        return self.randint(-rank, max(rank - 1, 0))

    def between(self, shape, low, high):
        return ints([self.randint(low, max(low, high)) for _ in range(prod(shape))]).reshape(shape)

    def array(self, shape=None, dtype="int32"):
        shape = self.shape() if shape is None else shape
        dtype, numbers = tf.as_dtype(dtype), self.between(shape, -4, 7)
        if dtype.is_bool:
            return np.array(numbers > 0)
        if self.flag() and dtype.is_floating:
            numbers = np.reshape([self.choice((*_AWKWARD, self.uniform(0, 9))) for _ in numbers.flat], shape)
        elif self.random() < 0.2 and dtype.is_integer:
            numbers = numbers.astype("int64") * (dtype.max // 5)
        with np.errstate(all="ignore"):
            return np.array(numbers).astype(dtype.as_numpy_dtype)

    def number_type(self):
        return self.choice(_FLOATS + _INTEGERS)

    def stretchable(self, shape):
        return [self.choice((size, size, 1)) for size in shape[self.randint(0, len(shape)) * self.flag() :]]

    def damaged(self, array):
        """The array with another rank, size or element."""
        shape, how = list(array.shape), self.randrange(4)
        if how == 0 and array.size and array.dtype == "int32":
            changed = array.copy()
            changed.flat[self.randrange(array.size)] = self.randint(-3, 5)
            return changed
        if how == 1 or not shape:
            shape.insert(self.randint(0, len(shape)), self.choice((1, 1, 1, 0, 2)))
        elif how == 2:
            del shape[self.randrange(len(shape))]
        else:
            shape[self.randrange(len(shape))] = self.size()
        return np.resize(array, shape)


@_call
def unary(r):
    op = r.op(
        "Neg Abs Sign Square Floor Ceil Round Rint Relu Relu6 Sqrt Reciprocal IsNan IsInf IsFinite Invert "
        "PopulationCount ZerosLike OnesLike Exp Shape Size Rank ToBool Identity Diag Where"
    )
    return op, [r.array(dtype=r.number_type())], {}


@_call
def binary(r):
    op = r.op(
        "AddV2 Sub Mul Div RealDiv FloorDiv TruncateDiv FloorMod Mod TruncateMod Maximum Minimum Pow Less "
        "LessEqual Greater GreaterEqual Equal NotEqual SquaredDifference DivNoNan MulNoNan Xdivy BitwiseAnd "
        "BitwiseOr BitwiseXor LeftShift RightShift LogicalAnd LogicalOr Atan2 Igamma Zeta Xlogy Complex"
    )
    shape, dtype = r.shape(), "bool" if "Logical" in op else r.number_type()
    attrs = {"incompatible_shape_error": r.flag()} if op in ("Equal", "NotEqual") else {}
    a, b = (r.array(r.stretchable(shape), dtype) for _ in range(2))
    # The least integer over -1 stops the process.
    return op, [a, np.where(b == -1, -b, b) if "Div" in op or "Mod" in op else b], attrs


@_call
def quantized(r):
    shape = r.shape()
    codes = [r.between(r.stretchable(shape), 0, 255).astype(tf.quint8.as_numpy_dtype) for _ in range(2)]
    bounds = [np.array(sign * r.uniform(0, 9), "float32") for sign in (r.choice((-1, 0)), 1, -1, 1)]
    return r.op("QuantizedAdd QuantizedMul"), [*codes, *bounds], {}


@_call
def same_shapes(r):
    shape = r.shape()
    op = r.op("ReluGrad EluGrad SoftplusGrad TanhGrad RsqrtGrad ApproximateEqual ClipByValue Betainc Cross")
    count = 3 if op in ("ClipByValue", "Betainc") else 2
    return op, [r.array(shape if count == 2 or r.flag() else [], "float32") for _ in range(count)], {}


@_call
def select(r):
    shape = r.shape()
    if r.flag():
        return "Select", [r.array(shape[: r.choice((0, 1, 9))], "bool"), r.array(shape), r.array(shape)], {}
    return "SelectV2", [r.array(r.stretchable(shape), dtype) for dtype in ("bool", "int32", "int32")], {}


@_call
def cast(r):
    source, target = (r.choice((*_FLOATS, *_INTEGERS, "bool")) for _ in range(2))
    if r.random() < 0.2:
        return "Bitcast", [r.array(dtype=r.number_type())], {"type": r.number_type()}
    return "Cast", [r.array(dtype=source)], {"DstT": target, "Truncate": r.random() < 0.2}


@_call
def reduction(r):
    op, shape = r.op("Sum Prod Max Min Mean All Any EuclideanNorm"), r.shape()
    axes = [axis - len(shape) * r.flag() for axis in r.sample(range(len(shape)), r.randint(0, len(shape)))]
    dtype = "bool" if op in ("All", "Any") else r.number_type()
    return op, [r.array(shape, dtype), ints(axes)], {"keep_dims": r.flag()}


@_call
def along_an_axis(r):
    op, x = (
        r.op("ArgMax ArgMin Cumsum Cumprod CumulativeLogsumexp ExpandDims"),
        r.array(dtype=r.choice(("int32", "float32"))),
    )
    attrs = {"exclusive": r.flag(), "reverse": r.flag()} if "Cum" in op else {}
    return op, [x, ints(r.axis(x.ndim + (op == "ExpandDims")))], attrs


@_call
def broadcast(r):
    shape = r.shape()
    if r.flag():
        return "BroadcastTo", [r.array(r.stretchable(shape)), ints(shape)], {}
    return r.op("BroadcastArgs BroadcastGradientArgs"), [ints(r.stretchable(shape)) for _ in range(2)], {}


@_call
def reshape(r):
    shape = r.shape(0, 4)
    target, cut = r.sample(shape, len(shape)), r.randint(0, len(shape))
    target = [*target[:cut], r.choice((-1, -1, prod(target[cut:])))]
    return "Reshape", [r.array(shape), ints(r.sample(target, len(target)))], {}


@_call
def squeeze(r):
    x = r.array()
    return "Squeeze", [x], {"squeeze_dims": tuple(r.axis(x.ndim) for _ in range(r.randint(0, 2)))}


@_call
def rearrange(r):
    x = r.array()
    order = ints(r.sample(range(x.ndim), x.ndim))
    some = ints([r.axis(x.ndim) for _ in range(r.randint(0, 2))])
    return r.choice(
        [
            (r.op("Transpose ConjugateTranspose"), [x, order], {}),
            ("InvertPermutation", [order], {}),
            ("Tile", [x, r.between([x.ndim], 0, 2)], {}),
            ("ReverseV2", [x, some], {}),
            ("Reverse", [x, r.array([x.ndim], "bool")], {}),
            ("Roll", [x, r.array(some.shape) % 9 - 4, some], {}),
            ("ReverseSequence", [x, r.between(x.shape[:1], 0, 1)], {"seq_dim": 1}),
            ("DiagPart", [r.array(r.shape(1, 2) * 2)], {}),
            ("EnsureShape", [x], {"shape": TensorType(None, tuple(r.choice((n, None)) for n in x.shape))}),
            (
                "DataFormatVecPermute",
                [r.array(r.choice(([4], [2], [4, 2])))],
                {"dst_format": r.op("NCHW WHCN")},
            ),
        ]
    )


@_call
def pad(r):
    op, x = r.op("Pad PadV2 MirrorPad MirrorPadGrad"), r.array()
    attrs = {"mode": r.op("REFLECT SYMMETRIC")} if "Mirror" in op else {}
    return op, [x, r.between([x.ndim, 2], 0, r.randint(0, 2)), *[ints(9)] * (op == "PadV2")], attrs


@_call
def join(r):
    shape, count = r.shape(), r.randint(2, 3)
    axis = r.axis(len(shape))
    shapes = [
        [r.size() if at == axis % len(shape) else n for at, n in enumerate(shape)] for _ in range(count)
    ]
    dtype = r.choice(("int32", "float32"))
    return r.choice(
        [
            ("Pack", [[r.array(shape) for _ in shapes]], {"axis": r.axis(len(shape) + 1)}),
            ("AddN", [[r.array(shape, dtype) for _ in shapes]], {}),
            ("ConcatV2", [list(map(r.array, shapes)), ints(axis)], {}),
            ("Concat", [ints(axis), list(map(r.array, shapes))], {}),
            ("ConcatOffset", [ints(axis), list(map(ints, shapes))], {}),
        ]
    )


@_call
def split(r):
    x = r.array(r.shape(1))
    axis = r.axis(x.ndim)
    first = r.randint(0, x.shape[axis])
    sizes = r.choice(([first, x.shape[axis] - first], [first, -1], [-1, 0, first], [x.shape[axis]], [-1]))
    return r.choice(
        [
            ("Unpack", [x], {"axis": axis, "num": x.shape[axis] or 1}),
            ("Split", [ints(axis), x], {"num_split": r.randint(1, 3)}),
            ("SplitV", [x, ints(sizes), ints(axis)], {"num_split": len(sizes)}),
            ("DynamicPartition", [x, r.between(x.shape[: r.randint(0, 2)], 0, 1)], {"num_partitions": 2}),
        ]
    )


@_call
def stitch(r):
    row, indices = r.shape(0, 1), [r.between(r.shape(0, 2), 0, 4) for _ in range(r.randint(1, 3))]
    data = [r.array([*places.shape, *row]) for places in indices]
    return r.op("DynamicStitch ParallelDynamicStitch"), [indices, data], {}


@_call
def create(r):
    indices, dtype = r.between(r.shape(0, 2), -1, 3), r.choice(("float32", "float64"))
    bounds = [np.array(r.choice((0, 0.1, 0.3, 1, 2.5, 0.7, -1, -0.2, 3)), dtype) for _ in range(3)]
    return r.choice(
        [
            ("Fill", [ints(r.shape()), r.array([])], {}),
            ("Range", [r.between([], -4, 7) for _ in range(3)], {}),
            ("Range", bounds, {}),
            ("Empty", [ints(r.shape())], {"dtype": "int32", "init": True}),
            ("LinSpace", [*bounds[:2], ints(r.size())], {}),
            ("OneHot", [indices, ints(r.size()), ints(5), ints(2)], {"axis": r.randint(-2, indices.ndim)}),
        ]
    )


@_call
def plain_slice(r):
    x = r.array()
    begin = [r.randint(0, size) for size in x.shape]
    sizes = [r.randint(-1, size - start) for size, start in zip(x.shape, begin)]
    return "Slice", [x, ints(begin), ints(sizes)], {}


@_call
def strided_slice(r):
    x, count = r.array(), r.randint(0, 3)
    bounds = [r.between([count], -3, 4) for _ in range(2)]
    strides = ints([r.choice((1, 1, 1, -1, 2, -2, 3)) for _ in range(count)])
    masks = {
        f"{name}_mask": r.getrandbits(4) * r.flag() for name in ("begin", "end", "new_axis", "shrink_axis")
    }
    masks["ellipsis_mask"] = r.choice((0, 0, 1, 2, 4))
    if r.random() < 0.2:
        return "StridedSliceGrad", [ints(x.shape), *bounds, strides, r.choice((x, r.array()))], masks
    if r.random() < 0.3:
        return "TensorStridedSliceUpdate", [x, *bounds, strides, r.array(r.stretchable(x.shape))], masks
    return "StridedSlice", [x, *bounds, strides], masks


@_call
def gather(r):
    x = r.array(r.shape(1))
    axis = r.axis(x.ndim)
    batch = r.randint(0, axis % x.ndim)
    indices = r.between([*x.shape[:batch], *r.shape(0, 2)], 0, x.shape[axis] - 1)
    if not axis and r.flag():
        return "Gather", [x, indices], {}
    return "GatherV2", [x, indices, ints(axis)], {"batch_dims": batch - indices.ndim * (r.random() < 0.2)}


@_call
def coordinates(r):
    x, outer = r.array(r.shape(1)), r.shape(0, 2)
    depth = r.randint(0, x.ndim)
    indices = r.between([*outer, depth], 0, min(x.shape) - 1)
    updates = r.array([*outer, *x.shape[depth:]])
    return r.choice(
        [
            ("GatherNd", [x, indices], {}),
            ("ScatterNd", [indices, updates, ints(x.shape)], {}),
            (r.op("TensorScatterUpdate TensorScatterAdd TensorScatterSub"), [x, indices, updates], {}),
            (r.op("TensorScatterMax TensorScatterMin ScatterNdNonAliasingAdd"), [x, indices, updates], {}),
            (r.op("InplaceUpdate InplaceAdd"), [x, r.between([2], -3, 5), r.array([2, *x.shape[1:]])], {}),
        ]
    )


@_call
def segments(r):
    x = r.array(r.shape(1), "float32")
    ids, rows = np.sort(r.between(x.shape[:1], 0, 2)), r.between(x.shape[:1], 0, x.shape[0] - 1)
    return r.choice(
        [
            (r.op("SegmentSum SegmentMax SegmentMean SegmentProd"), [x, ids], {}),
            (
                r.op("UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentProd"),
                [x, r.between(x.shape[: r.randint(0, 2)], -1, 2), ints(3)],
                {},
            ),
            (r.op("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN"), [x, rows, ids], {}),
            ("SparseSegmentSumWithNumSegments", [x, rows, ids, ints(4)], {}),
            (
                r.op("SparseSegmentMeanGrad SparseSegmentSumGrad SparseSegmentSumGradV2"),
                [x, ids, np.sort(rows), ints(4)],
                {},
            ),
        ]
    )


@_call
def blocks(r):
    count, block = r.randint(1, 2), {"block_size": 2}
    x, image = (
        r.array([r.choice((0, 1, 2, 4, 4, 8)) for _ in range(n)]) for n in (count + r.randint(1, 2), 4)
    )
    sizes, margins = r.between([count], 1, 2), r.between([count, 2], 0, 1)
    return r.choice(
        [
            (r.op("SpaceToDepth DepthToSpace"), [image], block),
            (r.op("SpaceToBatch BatchToSpace"), [image, r.between([2, 2], 0, 1)], block),
            (r.op("SpaceToBatchND BatchToSpaceND"), [x, sizes, margins], {}),
        ]
    )


@_call
def search(r):
    x, vector, rows, bins = r.array(), r.array([r.size()]), r.size(), r.between(r.shape(1, 2), 0, 4)
    weights = np.zeros(r.choice((0, bins.shape)), "float32")
    return r.choice(
        [
            (r.op("Unique UniqueWithCounts"), [vector], {}),
            (r.op("UniqueV2 UniqueWithCountsV2"), [x, ints([r.axis(x.ndim)] * r.flag())], {}),
            ("ListDiff", [vector, r.array([r.size()])], {}),
            (r.op("TopKV2 NthElement"), [x, ints(r.size())], {}),
            (r.op("LowerBound UpperBound"), [r.array([rows, r.size()]), r.array([rows, r.size()])], {}),
            (r.op("Bincount DenseBincount"), [bins, ints(r.size()), weights], {}),
            ("UnravelIndex", [r.between(r.shape(0, 1), 0, 3), ints([2, 3])], {}),
            ("HistogramFixedWidth", [bins, ints([0, 4]), ints(r.size())], {}),
        ]
    )


@_call
def products(r):
    op, batch, (i, j, k) = r.op("MatMul BatchMatMul BatchMatMulV2 Einsum"), r.shape(0, 3), r.shape(3, 3)
    flips, dtype = (r.flag(), r.flag()), r.choice(("int32", "float32"))
    shapes = [
        [*{"MatMul": [], "BatchMatMul": batch}.get(op, r.stretchable(batch)), *matrix[:: -1 if flip else 1]]
        for matrix, flip in zip(([i, j], [j, k]), flips)
    ]
    arrays = [r.array(shape, dtype) for shape in shapes]
    if op == "Einsum":
        left, right = (
            "..." * r.flag() + text[:: -1 if flip else 1] for text, flip in zip(("ij", "jk"), flips)
        )
        return op, [arrays], {"equation": f"{left},{right}->{r.op('...ik k...i ... ij ...ii')}"}
    return (
        op,
        arrays,
        dict(zip(("transpose_a", "transpose_b") if op == "MatMul" else ("adj_x", "adj_y"), flips)),
    )
