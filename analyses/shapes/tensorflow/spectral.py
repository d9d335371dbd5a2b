"""Fourier transforms and audio."""

from functools import partial

from analyses.shapes.algebra import maximum, minimum
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import require
from analyses.shapes.tensorflow.patterns import pattern

rules = ShapeRules("tensorflow")


def _real_transform(call: Call, rank: int, is_forward: bool) -> Output:
    *outer, last = call.sizes(1, rank)
    if is_forward:
        last = last // 2 + minimum(last, 1)
    return (*call.shape(0, min_rank=rank)[:-rank], *outer, last)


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
