"""Fourier transforms and audio."""

from functools import partial

from analyses.shapes.algebra import Size, at_most, equals, maximum, minimum
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, require
from analyses.shapes.functions import normalize_axis, with_axis
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.operands import unknown_shape

rules = ShapeRules("tensorflow", complete=True)


def _bins(length: Size) -> Size:
    return length // 2 + minimum(length, 1)


def _real_transform(call: Call, rank: int, is_forward: bool) -> Output:
    call.shape(1, 1)
    shape, lengths = call.shape(0, min_rank=rank), call.sizes(1, rank)
    bins = (*lengths[:-1], _bins(lengths[-1]))
    may_fail_if_empty(lengths)
    for size, least in zip(shape[-rank:], lengths if is_forward else bins):
        require(
            at_most(least, size) | equals(size, 0), "an axis must be as long as the transform", size, least
        )
    return shape[:-rank] + (bins if is_forward else lengths)


@rules.register("FFTND", "IFFTND", "RFFTND", "IRFFTND", complete=False)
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
    call.shape(0, 0)
    wanted = [call.attrs.integer(name) for name in ("desired_samples", "desired_channels")]
    require(min(wanted) >= -1, "a desired size must be -1 or more", *wanted, code="bad-attribute")
    return [tuple([None if size < 0 else size for size in wanted]), ()]


@rules.register("EncodeWav")
def _encode_wav(call: Call) -> Output:
    channels = Match(call, "[_ channel] []")["channel"]
    require(at_most(1, channels), "there must be a channel", channels)
    require(at_most(channels, 2**16 - 1), "the number of channels must fit in 16 bits", channels)
    call.require_elements(1, 1, None, "the sample rate must be positive")
    return ()


@rules.register("Mfcc")
def _cepstrum(call: Call) -> list[Output]:
    match = Match(call, "[channel frame bin] []")
    require(at_most(2, match["bin"]), "there must be two bins or more", match["bin"])
    call.require_elements(1, 1, None, "the sample rate must be positive")
    if not 0 < call.attrs.integer("dct_coefficient_count") <= call.attrs.integer("filterbank_channel_count"):
        may_fail("the kernel may refuse this number of coefficients")
    return match.outputs("[channel frame $dct_coefficient_count]")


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
    }
)
