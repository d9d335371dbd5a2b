"""Resizing, cropping, colours, image files and boxes."""

from analyses.shapes.algebra import Size, highest, minimum, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import is_empty, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.patterns import pattern
from analyses.shapes.tensorflow.sliding import require_positive

rules = ShapeRules("tensorflow")


def resize(call: Call) -> Shape:
    batch, _, _, channels = call.shape(0, 4)
    return (batch, *require_positive(call.sizes(1, 2), "the new height and width"), channels)


def _channels(call: Call) -> Size:
    """0 asks for as many as the file has."""
    channels = call.attrs.integer("channels")
    require(
        channels in (0, 1, 3, 4), "attribute 'channels' must be 0, 1, 3 or 4", channels, code="bad-attribute"
    )
    return channels or unknown(1, 4)


def _decode(call: Call) -> Output:
    return (None, None, _channels(call))


@rules.register("DecodeImage")
def _decode_any(call: Call) -> Output:
    """An animation has an axis of frames, and only the file says whether it is one."""
    return None if call.attrs.flag("expand_animations") else _decode(call)


@rules.register("DecodeAndCropJpeg")
def _decode_window(call: Call) -> Output:
    return (*call.sizes(1, 4)[2:], _channels(call))


@rules.register("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2")
@rules.register("StatelessSampleDistortedBoundingBox")
def _sample_box(call: Call) -> list[Output]:
    """The start and size of a slice that keeps every channel."""
    dtype = call.input(0).dtype
    is_signed = dtype is not None and dtype.startswith("int")
    return [
        Fact(dtype, (3,), (None, None, 0)),
        Fact(dtype, (3,), (None, None, -1 if is_signed else None)),
        (1, 1, 4),
    ]


@rules.register("NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3")
@rules.register("NonMaxSuppressionV4", "NonMaxSuppressionV5", "NonMaxSuppressionWithOverlaps")
def _suppress(call: Call) -> list[Output]:
    boxes, width = call.shape(0, 2)
    same_size(width, boxes if "Overlaps" in call.operator.type else 4, what="the row sizes of the boxes")
    boxes = same_size(boxes, *call.shape(1, 1), what="the numbers of boxes and scores")
    (limit,) = call.sizes(2, 1)
    kept = (
        limit
        if call.attrs.flag("pad_to_max_output_size", False)
        else unknown(0, min(highest(boxes), highest(limit)))
    )
    return [(kept,)] if call.output_count == 1 else [*[(kept,)] * (call.output_count - 1), ()]


@rules.register("CombinedNonMaxSuppression")
def _suppress_by_class(call: Call) -> list[Output]:
    scores = call.shape(1, 3)
    batch = same_size(call.shape(0, 4)[0], scores[0], what="batch sizes")
    per_class, kept = call.sizes(2, 1) + call.sizes(3, 1)
    if call.attrs.flag("pad_per_class"):
        kept = minimum(kept, per_class * scores[2])
    return [(batch, kept, 4), (batch, kept), (batch, kept), (batch,)]


@rules.register("CropAndResize")
def _crop_and_resize(call: Call) -> Output:
    """With no boxes and no indices, the kernel does not look at their shapes."""
    crop = (*require_positive(call.sizes(3, 2), "a crop's size"), call.shape(0, 4)[3])
    boxes = call.shape_if_ranked(1)
    if boxes is not None and is_empty(boxes).fails:
        same_size(call.shape(1, 2)[1], 4, what="the row sizes of the boxes")
        return (same_size(boxes[0], *call.shape(2, 1), what="the numbers of boxes and indices"), *crop)
    if boxes is not None and boxes[1:] == (4,):
        return (boxes[0], *crop)
    return (call.shape(2)[0] if call.rank(2) == 1 else None, *crop)


rules.update(
    {
        "DecodeJpeg DecodePng DecodeBmp DecodeJxl": _decode,
        "ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor ScaleAndTranslate": resize,
        "ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad": pattern(
            "[n _ _ c] [_ h w _] -> [n h w c]"
        ),
        "ResizeNearestNeighborGrad ExtractGlimpse ExtractGlimpseV2": pattern("[n _ _ c] <h w> -> [n h w c]"),
        "ImageProjectiveTransformV2 ImageProjectiveTransformV3": pattern(
            "[n _ _ c] [_ 8] <h w> -> [n h w c]"
        ),
        "CropAndResizeGradImage": pattern("[_ _ _ _] _ _ <n h w c> -> [n h w c]"),
        "CropAndResizeGradBoxes": pattern("[box _ _ _] [_ _ _ _] -> [box 4]"),
        "RandomCrop": pattern("[_ _ c] <h w> -> [h w c]"),
        "AdjustContrast AdjustContrastv2": pattern("[... _ _ _] -> =0"),
        "AdjustHue AdjustSaturation": pattern("[... _ _ 3] -> =0"),
        "RGBToHSV HSVToRGB": pattern("[... 3] -> =0"),
        "DrawBoundingBoxes DrawBoundingBoxesV2": pattern("[_ _ _ _] [_ _ _] -> =0"),
        "DecodeGif": pattern("-> [_ _ _ 3]"),
        "DecodeWebP": pattern("-> [_ _ _ _]"),
        "ExtractJpegShape": pattern("-> [3]"),
        "EncodeJpeg EncodeJpegVariableQuality": pattern("[_ _ _] -> []"),
        "EncodePng": pattern("[*batch _ _ _] -> [*batch]"),
        "GenerateBoundingBoxProposals": pattern("[n _ _ _] -> [n $post_nms_topn 4] [n $post_nms_topn]"),
    }
)
