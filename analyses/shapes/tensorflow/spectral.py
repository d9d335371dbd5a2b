"""Fourier transforms and audio."""

from functools import partial

from analyses.shapes.algebra import Size, maximum, minimum
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import require
from analyses.shapes.functions import normalize_axis, with_axis
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.operands import unknown_shape

rules = ShapeRules("tensorflow")


def _bins(length: Size) -> Size:
    return length // 2 + minimum(length, 1)


def _real_transform(call: Call, rank: int, is_forward: bool) -> Output:
    *outer, last = call.sizes(1, rank)
    return (*call.shape(0, min_rank=rank)[:-rank], *outer, _bins(last) if is_forward else last)


@rules.register("FFTND", "IFFTND", "RFFTND", "IRFFTND")
def _transform_axes(call: Call) -> Output:
    shape, axes = call.shape(0), call.constants_if_known(2)
    if not axes:
        return unknown_shape(len(shape))
    *outer, last = call.sizes(1, len(axes))
    lengths = (*outer, _bins(last) if call.operator.type == "RFFTND" else last)
    for axis, length in zip(axes, lengths):
        shape = with_axis(shape, normalize_axis(axis, len(shape)), length)
    return shape


@rules.register("AudioSpectrogram")
def _spectrogram(call: Call) -> Output:
    samples, channels = call.shape(0, 2)
    window, stride = call.attrs.integer("window_size"), call.attrs.integer("stride")
    require(
        window > 1 and stride > 0,
        "the window must be over 1, and the stride over 0",
        window,
        stride,
        code="bad-attribute",
    )
    bins = (1 << (window - 1).bit_length()) // 2 + 1
    return (channels, maximum((samples - window) // stride + 1, 0), bins)


@rules.register("DecodeWav")
def _decode_wav(call: Call) -> list[Output]:
    wanted = (call.attrs.integer(name) for name in ("desired_samples", "desired_channels"))
    return [tuple([None if size < 0 else size for size in wanted]), ()]


rules.update(
    {
        "FFT IFFT BatchFFT BatchIFFT": pattern("[... _] -> =0"),
        "FFT2D IFFT2D BatchFFT2D BatchIFFT2D": pattern("[... _ _] -> =0"),
        "FFT3D IFFT3D BatchFFT3D BatchIFFT3D": pattern("[... _ _ _] -> =0"),
        **{
            f"{prefix}RFFT{suffix}": partial(_real_transform, rank=rank, is_forward=not prefix)
            for prefix in ("", "I")
            for rank, suffix in enumerate(("", "2D", "3D"), 1)
        },
        "Mfcc": pattern("[channel frame _] -> [channel frame $dct_coefficient_count]"),
        "EncodeWav": pattern("[_ _] -> []"),
    }
)
