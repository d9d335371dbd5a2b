"""Valid uses of the ops of neural networks, images and linear algebra, for any positive sizes."""

import numpy as np

from tests.oracle.tensorflow_cases import Case
from tests.oracle.tensorflow_harness import tf

ONES, TWOS, ONES_3D, TWOS_3D = [1, 1, 1, 1], [1, 2, 2, 1], [1, 1, 1, 1, 1], [1, 2, 2, 2, 1]
SAME, VALID = {"strides": TWOS, "padding": "SAME"}, {"strides": ONES, "padding": "VALID"}
SAME_3D, VALID_3D = {"strides": TWOS_3D, "padding": "SAME"}, {"strides": ONES_3D, "padding": "VALID"}
IMAGE, HALF = "n h w 3", "n (h+1)//2 (w+1)//2 3"
VOLUME, HALF_VOLUME = "n d h w 3", "n (d+1)//2 (h+1)//2 (w+1)//2 3"
RANGE = (0.0, 1.0)

CONVOLUTIONS = [
    Case("Conv2D DepthwiseConv2dNative", IMAGE, "3 3 3 4", **SAME),
    Case("Conv2D DepthwiseConv2dNative", "n h+2 w+1 c", "3 2 c k", strides=TWOS, padding="VALID"),
    Case("Conv2D", "n h w 6", "1 1 3 4", **VALID),
    Case("Conv2D", "n h+4 w+4 3", "3 3 3 4", dilations=TWOS, **VALID),
    Case(
        "Conv2D DepthwiseConv2dNative",
        IMAGE,
        "3 3 3 4",
        strides=TWOS,
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 1, 2, 2, 0, 0, 0],
    ),
    Case("Conv3D", VOLUME, "2 2 2 3 4", **SAME_3D),
    Case("Conv", "m n h w 3", "2 2 3 4", batch_dims=2, **SAME),
    Case("Conv", VOLUME, "1 1 1 3 4", **VALID_3D),
    Case("_FusedConv2D", IMAGE, "3 3 3 4", ("4",), (), num_args=1, fused_ops=["BiasAdd"], **SAME),
    Case(
        "FusedPadConv2D", "n h+1 w+1 3", [[0, 0], [1, 1], [1, 0], [0, 0]], "3 3 3 4", mode="REFLECT", **VALID
    ),
    Case(
        "FusedResizeAndPadConv2D",
        IMAGE,
        "shape: 2*h 4",
        [[0, 0], [1, 1], [1, 0], [0, 0]],
        "3 3 3 4",
        mode="REFLECT",
        **VALID,
    ),
    Case("Conv2DBackpropInput", f"shape: {IMAGE}", "3 3 3 3", HALF, **SAME),
    Case("Conv2DBackpropInput", "shape: 2*h 2*w", "3 3 5 3", IMAGE, **SAME),
    Case("DepthwiseConv2dNativeBackpropInput", f"shape: {IMAGE}", "3 3 3 1", HALF, **SAME),
    Case("Conv2DBackpropFilter", IMAGE, [3, 3, 3, 3], HALF, **SAME),
    Case("DepthwiseConv2dNativeBackpropFilter", IMAGE, [3, 3, 3, 1], HALF, **SAME),
    Case("Conv3DBackpropInputV2", f"shape: {VOLUME}", "2 2 2 3 3", HALF_VOLUME, **SAME_3D),
    Case("Conv3DBackpropFilterV2", VOLUME, [2, 2, 2, 3, 3], HALF_VOLUME, **SAME_3D),
    Case("Dilation2D", "n h+2 w+2 c", "2 2 c", rates=TWOS, **VALID),
    Case("Dilation2DBackpropInput Dilation2DBackpropFilter", IMAGE, "2 2 3", HALF, rates=ONES, **SAME),
    Case("ExtractImagePatches", "n h+2 w+4 c", ksizes=[1, 2, 3, 1], rates=TWOS, **VALID),
    Case("ExtractVolumePatches", VOLUME, ksizes=TWOS_3D, **SAME_3D),
]

POOLS = [
    Case("MaxPool AvgPool MaxPoolWithArgmax", IMAGE, ksize=[1, 3, 3, 1], **SAME),
    Case("MaxPool AvgPool", "n h+2 w+2 c", ksize=[1, 3, 3, 1], strides=TWOS, padding="VALID"),
    Case("MaxPool", "n h w 2*c", ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
    Case("MaxPoolV2", IMAGE, TWOS, TWOS, padding="SAME"),
    Case("MaxPool3D AvgPool3D", VOLUME, ksize=TWOS_3D, **SAME_3D),
    Case("MaxPoolGrad", IMAGE, HALF, HALF, ksize=TWOS, **SAME),
    Case("MaxPoolGradV2", IMAGE, HALF, HALF, TWOS, TWOS, padding="SAME"),
    Case("MaxPoolGradGrad", IMAGE, HALF, IMAGE, ksize=TWOS, **SAME),
    Case("MaxPoolGradGradV2", IMAGE, HALF, IMAGE, TWOS, TWOS, padding="SAME"),
    Case("MaxPoolGradWithArgmax", IMAGE, HALF, f"int64: {HALF}", ksize=TWOS, **SAME),
    Case("MaxPool3DGrad", VOLUME, HALF_VOLUME, HALF_VOLUME, ksize=TWOS_3D, **SAME_3D),
    Case("MaxPool3DGradGrad", VOLUME, HALF_VOLUME, VOLUME, ksize=TWOS_3D, **SAME_3D),
    Case("AvgPoolGrad", f"shape: {IMAGE}", HALF, ksize=TWOS, **SAME),
    Case("AvgPool3DGrad", f"shape: {VOLUME}", HALF_VOLUME, ksize=TWOS_3D, **SAME_3D),
    Case("FractionalMaxPool FractionalAvgPool", "n h+1 10 3", pooling_ratio=[1, 1.5, 1.44, 1]),
    Case("FractionalAvgPoolGrad", "shape64: n 2 2 c", "n 1 1 c", [0, 2], [0, 2]),
]

NORMALIZATIONS = [
    Case("BiasAdd BiasAddV1", "n t c", "c"),
    Case("BiasAdd", "n c h w", "c", data_format="NCHW"),
    Case("BiasAddGrad Softmax LogSoftmax L2Loss", "n t c"),
    Case("BiasAddGrad", "n c t", data_format="NCHW"),
    Case("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", "n h w c", *"cccc", is_training=False, open=[5]),
    Case("FusedBatchNormV3", "n c d h w", "c", "c", "0", "0", data_format="NCDHW", open=[5]),
    Case("FusedBatchNormGrad FusedBatchNormGradV2", "n h w c", "n h w c", *"ccc", open=[3, 4]),
    Case("FusedBatchNormGradV3", "n h w c", "n h w c", *"ccc", "", is_training=False, open=[3, 4]),
    Case("LRN", IMAGE),
    Case("LRNGrad", IMAGE, IMAGE, IMAGE),
    Case("SoftmaxCrossEntropyWithLogits", "n c", "1 c"),
    Case("SparseSoftmaxCrossEntropyWithLogits", "n c", "int32: n"),
    Case("InTopK", "n c", "int32: n", k=1),
    Case("InTopKV2", "n c", "int32: n", 1),
]

_LSTM = ("n c", "n c", "i+c 4*c", "c", "c", "c", "4*c")
_GRU = ("n i", "n c", "i+c 2*c", "i+c c", "2*c", "c")
RECURRENT = [
    Case("LSTMBlockCell", "n i", *_LSTM),
    Case("LSTMBlockCellGrad", "n i", *_LSTM, *["n c"] * 8, use_peephole=True),
    Case("BlockLSTM BlockLSTMV2", "size64: t", "t n i", *_LSTM),
    Case("BlockLSTMGrad BlockLSTMGradV2", "size64: t", "t n i", *_LSTM, *["t n c"] * 9, use_peephole=True),
    Case("GRUBlockCell", *_GRU),
    Case("GRUBlockCellGrad", *_GRU, *["n c"] * 4),
    Case("CTCLoss", "t 2 c+1", [[0, 0], [1, 0]], [0, 0], [1, 1]),
    Case("CTCGreedyDecoder", "t n c+1", "int32: n", open=[0, 1]),
    Case("CTCBeamSearchDecoder", "t 2 c+2", [1, 1], beam_width=3, top_paths=2, open=range(4)),
]


def _encoded(encode):
    return lambda: encode(np.zeros((6, 8, 3), "uint8"))


_BOX = [[[0.0, 0.0, 1.0, 1.0]]]
IMAGES = [
    Case("ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor", IMAGE, "shape: 2*h 5"),
    Case("ResizeBilinearGrad ResizeBicubicGrad", "n 4 5 3", IMAGE),
    Case("ResizeNearestNeighborGrad", "n 4 5 3", "shape: h w"),
    Case("ScaleAndTranslate", IMAGE, "shape: 2*h 5", [1.0, 1.0], [0.0, 0.0]),
    Case("ScaleAndTranslateGrad", "n 4 5 3", IMAGE, [1.0, 1.0], [0.0, 0.0]),
    Case("ExtractGlimpse ExtractGlimpseV2", IMAGE, "shape: k 2", "n 2"),
    Case("ImageProjectiveTransformV2", IMAGE, "n 8", "shape: k 2", interpolation="NEAREST"),
    Case("ImageProjectiveTransformV3", IMAGE, "1 8", "shape: k 2", 0.0, interpolation="NEAREST"),
    Case("CropAndResize", IMAGE, "k 4", "int32: k", "shape: h 2"),
    Case("CropAndResizeGradImage", "k 2 2 3", "k 4", "int32: k", f"shape: {IMAGE}", T=tf.float32),
    Case("CropAndResizeGradBoxes", "k 2 2 3", IMAGE, "k 4", "int32: k"),
    Case("AdjustContrastv2 AdjustHue AdjustSaturation", IMAGE, 0.5),
    Case("RGBToHSV HSVToRGB", "h w 3"),
    Case("DrawBoundingBoxes", IMAGE, "n k 4"),
    Case("DrawBoundingBoxesV2", IMAGE, "n k 4", "2 3"),
    Case("EncodeJpeg EncodePng", "uint8: h w 3"),
    Case("EncodePng", "uint8: n h w 3"),
    Case("EncodeJpegVariableQuality", "uint8: h w 3", 50),
    Case("DecodeJpeg DecodePng DecodeImage", _encoded(tf.io.encode_png), channels=1, open=[0]),
    Case("DecodeGif", _encoded(tf.io.encode_png), open=[0]),
    Case("DecodeAndCropJpeg", _encoded(tf.io.encode_jpeg), [1, 1, 2, 3], channels=3),
    Case("ExtractJpegShape", _encoded(tf.io.encode_jpeg)),
    Case("SampleDistortedBoundingBox", "shape: h w 3", _BOX),
    Case("SampleDistortedBoundingBoxV2", "shape: h w 3", _BOX, 0.1),
    Case("StatelessSampleDistortedBoundingBox", "shape: h w 3", _BOX, 0.1, [1, 2]),
    Case("NonMaxSuppression", "k 4", "k", 3, open=[0]),
    Case("NonMaxSuppressionV2", "k 4", "k", 3, 0.5, open=[0]),
    Case("NonMaxSuppressionV3 NonMaxSuppressionV4", "k 4", "k", 3, 0.5, 0.1, open=[0]),
    Case("NonMaxSuppressionV4", "k 4", "k", "size: n", 0.5, 0.1, pad_to_max_output_size=True),
    Case("NonMaxSuppressionV5", "k 4", "k", 3, 0.5, 0.1, 0.0, pad_to_max_output_size=True),
    Case("NonMaxSuppressionWithOverlaps", "k k", "k", 3, 0.5, 0.1, open=[0]),
    Case("CombinedNonMaxSuppression", "n k 1 4", "n k c", 2, 7, 0.5, 0.1),
    Case("CombinedNonMaxSuppression", "n k c 4", "n k c", 2, 7, 0.5, 0.1, pad_per_class=True),
]

SPECTRA = [
    Case("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", "complex64: n h w"),
    Case("RFFT", "n t", "shape: t"),
    Case("RFFT2D", "n h+1 w", "shape: h w"),
    Case("RFFT3D", "d h w", "shape: d h w"),
    Case("IRFFT", "complex64: n t+1", "shape: 2*t"),
    Case("IRFFT2D", "complex64: n h w+1", "shape: h 2*w"),
    Case("IRFFT3D", "complex64: d h w+1", "shape: d h 2*w"),
    Case("AudioSpectrogram", "t c", window_size=5, stride=2),
    Case("AudioSpectrogram", "t c", window_size=4, stride=3),
    Case("Mfcc", "c t 257", 16000, dct_coefficient_count=5),
    Case("EncodeWav", "t c", 8000),
    Case(
        "DecodeWav",
        lambda: tf.audio.encode_wav(tf.zeros([9, 2]), 8000),
        desired_channels=1,
        desired_samples=4,
    ),
    Case("DecodeWav", lambda: tf.audio.encode_wav(tf.zeros([9, 2]), 8000), open=[0]),
]

_EYES = np.stack([np.eye(3, dtype="float32")] * 2)
LINEAR_ALGEBRA = [
    Case("Cholesky MatrixInverse MatrixSquareRoot MatrixDeterminant LogMatrixDeterminant Lu", "b n n"),
    Case("MatrixLogarithm", "complex64: b n n"),
    Case("CholeskyGrad", "b n n", "b n n"),
    Case("SelfAdjointEigV2", "b n n"),
    Case("SelfAdjointEigV2", "b n n", compute_v=False, open=[1]),
    Case("Eig", "b n n", Tout=tf.complex64),
    Case("Qr Svd", "b m n"),
    Case("Qr Svd", "b m n", full_matrices=True),
    Case("Svd", "m n", compute_uv=False, open=[1, 2]),
    Case("MatrixSolve MatrixTriangularSolve", "b n n", "b n k"),
    Case("MatrixTriangularSolve", _EYES, "a 1 3 k"),
    Case("BandedTriangularSolve", "b 1 n", "n k"),
    Case("MatrixSolveLs", "b m n", "b m k", 0.1, fast=False),
    Case("TridiagonalSolve", "b 3 n", "b n k"),
    Case("TridiagonalMatMul", "b 1 n", "b 1 n", "b 1 n", "b n k"),
    Case("MatrixBandPart", "b m n", 0, -1),
    Case("MatrixDiag MatrixDiagPart", "b m n"),
    Case("MatrixDiagPartV2 MatrixDiagPartV3", "b m+1 n+2", [-1, 2], 0.0),
    Case("MatrixDiagPartV3", "b m n+2", 2, 0.0),
    Case("MatrixDiagV2 MatrixDiagV3", "b 2 n+1", [1, 2], -1, -1, 0.0),
    Case("MatrixDiagV3", "b n", -1, -1, "size: n+2", 0.0),
    Case("MatrixSetDiag", "b n n+1", "b n"),
    Case("MatrixSetDiagV2 MatrixSetDiagV3", "b n n+1", "b n", 1),
]

_BYTES = f"quint8: {IMAGE}"
_UNIFORM = {"quantization_min_val": -128, "quantization_max_val": 127}
QUANTIZED = [
    Case("FakeQuantWithMinMaxArgs", "n c"),
    Case("FakeQuantWithMinMaxArgsGradient", "n c", "n c"),
    Case("FakeQuantWithMinMaxVars QuantizeAndDequantizeV2 QuantizeAndDequantizeV4", "n c", *RANGE),
    Case("FakeQuantWithMinMaxVarsGradient QuantizeAndDequantizeV4Grad", "n c", "n c", *RANGE),
    Case("QuantizeAndDequantizeV4Grad", "n 2", "n 2", [0.0, 0.0], [1.0, 1.0], axis=1),
    Case("FakeQuantWithMinMaxVarsPerChannel", "n c", "c", "c"),
    Case("FakeQuantWithMinMaxVarsPerChannelGradient", "n c", "n c", "c", "c"),
    Case("QuantizeAndDequantizeV3", "n c", *RANGE, 8),
    Case("QuantizeV2", "n c", *RANGE, T=tf.quint8),
    Case("QuantizeV2", "n 2", [0.0, 0.0], [1.0, 1.0], T=tf.qint8, mode="SCALED", axis=1),
    Case("Dequantize QuantizedRelu QuantizedRelu6 QuantizedInstanceNorm", _BYTES, *RANGE),
    Case("RequantizationRange", "qint32: n c", *RANGE),
    Case("QuantizeDownAndShrinkRange", "qint32: n c", *RANGE, out_type=tf.quint8),
    Case("Requantize", "qint32: n c", *RANGE, *RANGE, out_type=tf.quint8),
    Case("QuantizedConv2D", _BYTES, "quint8: 3 3 3 4", *RANGE, *RANGE, **SAME),
    Case("QuantizedMaxPool QuantizedAvgPool", _BYTES, *RANGE, ksize=TWOS, **SAME),
    Case("QuantizedBiasAdd", _BYTES, "quint8: 3", *RANGE, *RANGE, out_type=tf.qint32),
    Case("QuantizedResizeBilinear", _BYTES, "shape: 2*h 3", *RANGE),
    Case("QuantizedMatMul", "quint8: m k", "quint8: n k", *RANGE, *RANGE, transpose_b=True),
    Case("QuantizedAdd QuantizedMul", "quint8: m n", "quint8: n", *RANGE, *RANGE),
    Case("QuantizedReshape", _BYTES, [-1, 3], *RANGE),
    Case("QuantizedConcat", 1, ("quint8: n a", "quint8: n b"), (0.0, 0.0), (1.0, 1.0)),
    Case("UniformQuantize", "n c", 1.0, 0, Tout=tf.qint8, **_UNIFORM),
    Case("UniformDequantize", "qint8: n c", 1.0, 0, Tout=tf.float32, **_UNIFORM),
    Case(
        "UniformQuantizedDotHybrid",
        "m k",
        "qint8: k n",
        1.0,
        0,
        Tout=tf.float32,
        rhs_quantization_min_val=-128,
        rhs_quantization_max_val=127,
    ),
]

CASES = CONVOLUTIONS + POOLS + NORMALIZATIONS + RECURRENT + IMAGES + SPECTRA + LINEAR_ALGEBRA + QUANTIZED
