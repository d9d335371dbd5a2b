"""The products among TensorFlow's ops, and their gradients."""

from analyses.cost import counts
from analyses.cost.rules import CostCall, CostRules
from analyses.shapes import Shape, Size

rules = CostRules("tensorflow")


def _matmul(call: CostCall) -> Size:
    is_transposed = call.attrs.flag("transpose_a", False) or call.attrs.flag("adj_x", False)
    return counts.matmul(call.shape(0), call.result(), is_transposed)


def _convolution(call: CostCall, result: Shape, filters: Shape) -> Size:
    """A gradient costs what its convolution does."""
    return counts.convolution(result, filters[: -2 if "Depthwise" in call.operator.type else -1])


def _lstm_block(call: CostCall) -> Size:
    """Input 0 is the number of steps to compute. The gradient has two products for each of the op's."""
    time, batch, _ = call.shape(1)
    given = call.inputs[0].value if call.inputs[0] else None
    steps = (
        given if isinstance(given, Size) else call.at_most(time, "an input's value says how many steps run")
    )
    return counts.dense((steps, batch, 1 + ("Grad" in call.operator.type)), call.elements(4))


def _cudnn(call: CostCall) -> Size:
    count = counts.dense((*call.shape(0)[:2], 1 + ("Backprop" in call.operator.type)), call.elements(3))
    return call.at_most(count, "its biases are counted with its matrices")


rules.update(
    {
        "MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul QuantizedMatMul"
        " UniformQuantizedDot UniformQuantizedDotHybrid": _matmul,
        "SparseTensorDenseMatMul": lambda call: counts.dense(call.shape(1), call.result()[1]),
        "Einsum": lambda call: counts.einsum(
            call.attrs.text("equation"), [*map(call.shape, range(len(call.inputs)))]
        ),
        "Conv Conv2D Conv3D DepthwiseConv2dNative QuantizedConv2D _FusedConv2D _FusedConv3D"
        " _FusedDepthwiseConv2dNative": lambda call: _convolution(call, call.result(), call.shape(1)),
        "FusedPadConv2D FusedResizeAndPadConv2D": lambda call: _convolution(
            call, call.result(), call.shape(-1)
        ),
        "Conv2DBackpropInput Conv2DBackpropInputV2 Conv3DBackpropInput Conv3DBackpropInputV2"
        " DepthwiseConv2dNativeBackpropInput": lambda call: _convolution(call, call.shape(2), call.shape(1)),
        "Conv2DBackpropFilter Conv2DBackpropFilterV2 Conv3DBackpropFilter Conv3DBackpropFilterV2"
        " DepthwiseConv2dNativeBackpropFilter": lambda call: _convolution(call, call.shape(2), call.result()),
        "LSTMBlockCell": lambda call: counts.dense(call.shape(0)[:1], call.elements(3)),
        "LSTMBlockCellGrad": lambda call: 0,  # its products are nodes of their own
        "GRUBlockCell GRUBlockCellGrad": lambda call: counts.dense(
            call.shape(0)[:1], call.elements(2), call.elements(3)
        ),
        "BlockLSTM BlockLSTMV2 BlockLSTMGrad BlockLSTMGradV2": _lstm_block,
        "CudnnRNN CudnnRNNV2 CudnnRNNV3 CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3": _cudnn,
    }
)

# These multiply and add, but how often depends on the algorithm or on data.
_TRANSFORMS = " ".join(f"{x}FFT{axes}" for x in ("", "I", "R", "IR") for axes in ("", "2D", "3D", "ND"))
_OLDER = (
    "FFT FFT2D FFT3D IFFT IFFT2D IFFT3D Cholesky CholeskyGrad MatrixDeterminant MatrixInverse MatrixSolve"
    " MatrixSolveLs MatrixTriangularSolve SelfAdjointEig SelfAdjointEigV2 Svd"
)
_OTHERS = (
    "AudioSpectrogram Mfcc BandedTriangularSolve Eig LogMatrixDeterminant Lu MatrixExponential"
    " MatrixLogarithm MatrixSquareRoot Qr TridiagonalMatMul TridiagonalSolve SparseMatrixSparseMatMul"
    " SparseMatrixSparseCholesky"
)
for names in (_TRANSFORMS, _OLDER, " ".join(f"Batch{op}" for op in _OLDER.split()), _OTHERS):
    rules.update({names: lambda call: None})
