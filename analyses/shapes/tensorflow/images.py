"""Resizing, colours and image files."""

from analyses.shapes.algebra import Size, at_most, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail_if_empty, require
from analyses.shapes.facts import Shape
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.checks import attribute_in, if_not_empty, taking
from analyses.shapes.tensorflow.sliding import require_positive

rules = ShapeRules("tensorflow", complete=True)

_JPEG_CHANNELS = {"": "1|3", "grayscale": "1", "rgb": "3"}
_MAX_JPEG_SIDE, _MAX_PNG_SIDE, _MAX_NEAREST_SIDE = 65_500, 1_000_000, 2**24 - 1


def _require_sides(sides: Shape, longest: int) -> None:
    for side in require_positive(sides, "the height and width"):
        require(at_most(side, longest), f"the height and width must be at most {longest}", side)


def _new_sides(call: Call, index: int) -> Shape:
    call.shape(index, 1)
    return require_positive(call.sizes(index, 2), "the new height and width")


def _require_one_alignment(call: Call) -> None:
    is_both = call.attrs.flag("align_corners", False) and call.attrs.flag("half_pixel_centers", False)
    require(not is_both, "corners cannot be aligned if pixels are centred", code="bad-attribute")


def resize(call: Call) -> Shape:
    batch, height, width, channels = call.shape(0, 4)
    _require_one_alignment(call)
    require_positive((height, width, channels), "the height, the width and the channels")
    if call.operator.type == "ResizeNearestNeighbor":
        _require_sides((height, width), _MAX_NEAREST_SIDE)
    return (batch, *_new_sides(call, 1), channels)


@rules.register("ResizeBilinearGrad", "ResizeBicubicGrad")
def _resize_gradient(call: Call) -> Output:
    (batch, *resized, channels), original = call.shape(0, 4), call.shape(1, 4)[1:3]
    _require_one_alignment(call)
    may_fail_if_empty(tuple(resized), original)
    return (batch, *original, channels)


@rules.register("ResizeNearestNeighborGrad")
def _resize_nearest_gradient(call: Call) -> Output:
    batch, _, _, channels = call.shape(0, 4)
    return (batch, *_new_sides(call, 1), channels)


@rules.register("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def _project(call: Call) -> Output:
    match = Match(call, "[batch _ _ channel] [batch|1 8] _ []?")
    return (match["batch"], *_new_sides(call, 2), match["channel"])


def _channels(call: Call) -> Size:
    """0 asks for as many as the file has."""
    call.shape(0, 0)
    if "ratio" in call.attrs:
        attribute_in(call, "ratio", (1, 2, 4, 8))
    return attribute_in(call, "channels", (0, 1, 3, 4)) or unknown(1, 4)


@rules.register("DecodeJpeg", "DecodePng", "DecodeBmp", "DecodeJxl", "DecodeImage")
def _decode(call: Call) -> Output:
    """An animation has an axis of frames, and only the file says whether it is one."""
    channels = _channels(call)
    return None if call.attrs.flag("expand_animations", False) else (None, None, channels)


@rules.register("DecodeAndCropJpeg", complete=False)
def _decode_window(call: Call) -> Output:
    """The window must lie within the image, whose size is in the file."""
    call.shape(1, 1)
    return (*call.sizes(1, 4)[2:], _channels(call))


@rules.register("EncodeJpeg", "EncodeJpegVariableQuality")
def _encode_jpeg(call: Call) -> Output:
    channels = _JPEG_CHANNELS[call.attrs.choice("format", tuple(_JPEG_CHANNELS), "")]
    Match(call, f"[_ _ {channels}] []?")
    _require_sides(call.shape(0, 3)[:2], _MAX_JPEG_SIDE)
    if call.has(1):
        call.require_elements(1, 0, 100, "the quality must be a percentage")
    else:
        attribute_in(call, "quality", range(101))
    return ()


@rules.register("EncodePng")
def _encode_png(call: Call) -> Output:
    *batch, height, width, channels = call.shape(0, min_rank=3)
    attribute_in(call, "compression", range(-1, 10))
    require_positive((channels,), "the number of channels")
    require(at_most(channels, 4), "an image must have at most 4 channels", channels)
    _require_sides((height, width), _MAX_PNG_SIDE)
    return tuple(batch)


rules.update(
    {
        "ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor": resize,
        "ScaleAndTranslate": taking("_ _ [2] [2]", resize),
        "ScaleAndTranslateGrad": if_not_empty(pattern("[n _ _ c] [_ h w _] [2] [2] -> [n h w c]")),
        "ExtractGlimpse ExtractGlimpseV2": taking("_ [2]", pattern("[n _ _ c] <h w> [n 2] -> [n h w c]")),
        "AdjustContrastv2": pattern("[... _ _ _] [] -> =0"),
        "AdjustHue AdjustSaturation": pattern("[... _ _ 3] [] -> =0"),
        "RGBToHSV HSVToRGB": pattern("[... 3] -> =0"),
        "DecodeGif": pattern("[] -> [_ _ _ 3]"),
        "ExtractJpegShape": pattern("[] -> [3]"),
    }
)
rules.update(
    {
        "RandomCrop": pattern("[_ _ c] <h w> -> [h w c]"),
        "AdjustContrast": pattern("[... _ _ _] [] [] [] -> =0"),
        "DecodeWebP": pattern("[] -> [_ _ _ _]"),
    },
    complete=False,
)
