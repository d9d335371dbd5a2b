"""The ops whose shape functions in TensorFlow agree with their kernels, as regular expressions.

An op belongs here only if a test imports it with the shapes that it ran with. Leaving one out is safe.
"""

import re
from collections.abc import Mapping
from functools import cache

_PLAIN = r"""
Const Identity StopGradient Cast Switch Abs Ceil Cos Elu Erf Exp Floor LeakyRelu Log Neg Reciprocal Relu6?
Round Rsqrt Selu Sigmoid Sign Sin Softplus Sqrt Square Tanh Add(V2)? Sub Mul RealDiv Maximum Minimum Pow
SquaredDifference BiasAdd MatMul BatchMatMulV2 Conv2D DepthwiseConv2dNative (Max|Avg)Pool (Log)?Softmax Sum
Mean Max Min ConcatV2 Pack ExpandDims Pad Transpose
"""

_OTHERS = r"""
Placeholder(WithDefault)? NoOp Assert IdentityN PreventGradient Snapshot CheckNumerics EnsureShape PrintV2
Switch Merge (Ref)?Enter Exit NextIteration LoopCond ControlTrigger (Stateless)?(If|Case|While) Shape ShapeN
Size Rank

A(cos|sin|tan)h? Cosh Sinh Tan Erfc Expm1 Log1p Rint Softsign Is(Finite|Inf|Nan) Logical(And|Or|Not) Invert
Real Imag Conj Complex(Abs)? (Floor|Truncate)?(Div|Mod) (Div|Mul)NoNan Atan2 Xlogy Xdivy (Not)?Equal
(Less|Greater)(Equal)? Bitwise(And|Or|Xor) (Left|Right)Shift AddN Select(V2)? ClipByValue
(Elu|LeakyRelu|Reciprocal|Relu6?|Rsqrt|Selu|Sigmoid|Softplus|Sqrt|Tanh)Grad

Fill (Zeros|Ones)Like Range OneHot Reshape Squeeze Tile PadV2 MirrorPad ReverseV2 ReverseSequence BroadcastTo
Broadcast(Gradient)?Args InvertPermutation Unpack SplitV? ConcatOffset Slice StridedSlice(Grad)?
Gather(V2|Nd)? ScatterNd TensorScatter(Update|Add) Dynamic(Partition|Stitch) (Unsorted)?Segment(Sum|Max)
SparseSegment(Sum|Mean) Prod All Any Arg(Max|Min) Cum(sum|prod) Where Unique(WithCounts)? ListDiff TopKV2
InTopKV2 Einsum BatchMatMul MatrixBandPart SpaceToDepth DepthToSpace SpaceToBatchND BatchToSpaceND

Conv3D (Max|Avg)Pool3D (Conv2D|DepthwiseConv2dNative)Backprop(Input|Filter) (Max|Avg)PoolGrad BiasAddGrad
FusedBatchNorm(Grad)?(V3)? LRN L2Loss (Sparse)?SoftmaxCrossEntropyWithLogits
Resize(Bilinear|Bicubic|NearestNeighbor) CropAndResize CombinedNonMaxSuppression
Adjust(Contrastv2|Saturation|Hue) RFFT NonMaxSuppressionV[2-5] Decode(Jpeg|Png) FakeQuantWithMinMax(Args|Vars)
Random(Uniform(Int)?|StandardNormal|Shuffle) TruncatedNormal Multinomial StatelessRandom(Uniform|Normal)(V2)?
StatelessRandomGetKeyCounter SparseToDense SparseReshape SparseFillEmptyRows ParseExample(V2)? AsString
StringJoin StringToHashBucketFast StringToNumber StaticRegexFullMatch (Scalar|Histogram|Merge)Summary

VariableV2 VarHandleOp ReadVariableOp VariableShape ResourceGather Assign(Add|Sub)?(VariableOp)?
IsVariableInitialized VarIsInitializedOp DisableCopyOnRead (Resource)?Scatter(Add|Sub|Update)
(Resource)?Apply(GradientDescent|Adam) (Resource)?(Sparse)?Apply(Momentum|Adagrad|RMSProp) SaveV2 RestoreV2
MergeV2Checkpoints ShardedFilename HashTableV2 LookupTable(Find|Import|Size)V2 IteratorV2
IteratorToStringHandle IteratorGetNext MakeIterator (Tensor|TensorSlice|Range|Map|Repeat|Prefetch|Zip)Dataset
BatchDatasetV2 (Padding)?FIFOQueueV2 RandomShuffleQueueV2 Queue(Enqueue|Dequeue)(Many)?V2
Queue(Close|Size|DequeueUpTo)V2 TensorArray(Grad|Read|Write|Gather|Scatter|Concat|Size)?V3 Stack(Push|Pop)?V2
TensorList(Reserve|FromTensor|Stack|GetItem|SetItem|Length|Gather|PushBack|PopBack) EmptyTensorList
"""

_SCALAR, _VECTOR = (0,), (1,)
_PARAMETER_RANKS: Mapping[str, Mapping[int, tuple[int, ...]]] = {
    "Sum Mean Max Min Prod All Any": {1: (0, 1)},
    "Reshape Tile": {1: _VECTOR},
    "ConcatV2 SplitV": {-1: _SCALAR},
    "Split": {0: _SCALAR},
    "Fill": {0: _VECTOR, 1: _SCALAR},
    "SoftmaxCrossEntropyWithLogits": dict.fromkeys(range(2), (2,)),
    "Range": dict.fromkeys(range(3), _SCALAR),
}


@cache
def parameter_ranks(op: str) -> Mapping[int, tuple[int, ...]]:
    """The ranks on which a shape function insists, by input, where the kernel takes others too."""
    return next((ranks for ops, ranks in _PARAMETER_RANKS.items() if _lists(ops, op)), {})


@cache
def is_trusted(op: str) -> bool:
    return _lists(_PLAIN + _OTHERS, op)


@cache
def is_plain(op: str) -> bool:
    """Whether TensorFlow also finds every fixed size that we do, given ranks and constant parameters."""
    return _lists(_PLAIN, op)


def _lists(table: str, op: str) -> bool:
    return re.fullmatch("|".join(table.split()), op) is not None
