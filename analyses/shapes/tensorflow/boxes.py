"""Boxes in images: sampling, drawing, cropping and suppressing them."""

from analyses.shapes.algebra import Size, at_most, highest, minimum, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import is_empty, may_fail_if_empty, require, same_size
from analyses.shapes.excuses import excused
from analyses.shapes.facts import Fact
from analyses.shapes.patterns import Match, pattern
from analyses.shapes.tensorflow.operands import scalar_size
from analyses.shapes.tensorflow.sliding import require_positive

rules = ShapeRules("tensorflow", complete=True)


@rules.register("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2")
@rules.register("StatelessSampleDistortedBoundingBox")
def _sample_box(call: Call) -> list[Output]:
    """The start and size of a slice that keeps every channel."""
    Match(call, "[3] _ []? [2]?")
    require_positive((call.attrs.integer("max_attempts"),), "attribute 'max_attempts'")
    may_fail_if_empty(call.integers(0, 3)[:2])
    boxes = call.shape_if_ranked(1) or ()
    with excused(call, is_empty(boxes)):
        Match(call, "_ [_ _ 4]")
    if not call.attrs.flag("use_image_if_no_bounding_boxes"):
        require_positive(boxes, "the number of boxes")
    dtype = call.input(0).dtype
    is_signed = dtype is not None and dtype.startswith("int")
    return [
        Fact(dtype, (3,), (None, None, 0)),
        Fact(dtype, (3,), (None, None, -1 if is_signed else None)),
        (1, 1, 4),
    ]


@rules.register("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def _draw(call: Call) -> Output:
    match = Match(call, "[batch _ _ channel] [batch _ 4] [color width]?")
    Match(call, "[_ _ _ 1|3|4]")
    if call.has(2):
        require(at_most(match["channel"], match["width"]), "a colour must cover the channels", match["width"])
    return call.like(0)


@rules.register("NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3")
@rules.register("NonMaxSuppressionV4", "NonMaxSuppressionV5", "NonMaxSuppressionWithOverlaps")
def _suppress(call: Call) -> list[Output]:
    width = "box" if "Overlaps" in call.operator.type else "4"
    boxes, limit = Match(call, f"[box {width}] [box] [] []? []? []?")["box"], scalar_size(call, 2)
    kept = (
        limit
        if call.attrs.flag("pad_to_max_output_size", False)
        else unknown(0, min(highest(boxes), highest(limit)))
    )
    return [(kept,)] if call.output_count == 1 else [*[(kept,)] * (call.output_count - 1), ()]


@rules.register("CombinedNonMaxSuppression")
def _suppress_by_class(call: Call) -> list[Output]:
    match = Match(call, "[batch box 1|class 4] [batch box class] [] [] [] []")
    per_class, kept = require_positive(call.sizes(2, 1) + call.sizes(3, 1), "a limit on the boxes")
    if call.attrs.flag("pad_per_class"):
        kept = minimum(kept, per_class * match["class"])
    batch = match["batch"]
    return [(batch, kept, 4), (batch, kept), (batch, kept), (batch,)]


def _count_crops(call: Call, first: int, images: Size) -> Size | None:
    """Of the boxes, and the indices after them. If both are empty, the kernel ignores their shapes."""
    boxes, indices = call.shape_if_ranked(first), call.shape_if_ranked(first + 1)
    call.require_elements(first + 1, 0, images - 1, "a box must belong to one of the images")
    if boxes is not None and is_empty(boxes).fails:
        return Match(call, "_ " * first + "[box 4] [box]")["box"]
    if boxes is not None and boxes[1:] == (4,) and indices and len(indices) == 1:
        same_size(boxes[0], indices[0], what="the numbers of boxes and indices")
        return boxes[0]
    with excused(call):
        Match(call, "_ " * first + "[box 4] [box]")
    if boxes is not None and boxes[1:] == (4,):
        return boxes[0]
    return indices[0] if indices and len(indices) == 1 else None


@rules.register("CropAndResize")
def _crop_and_resize(call: Call) -> Output:
    images, *space, channels = call.shape(0, 4)
    call.shape(3, 1)
    require_positive(tuple(space), "the height and width")
    return (_count_crops(call, 1, images), *require_positive(call.sizes(3, 2), "a crop's size"), channels)


@rules.register("CropAndResizeGradImage", "CropAndResizeGradBoxes")
def _crop_gradient(call: Call) -> Output:
    is_for_image = call.operator.type.endswith("Image")
    call.shape(3, 1)
    crops, shape = call.shape(0, 4), call.sizes(3, 4) if is_for_image else call.shape(1, 4)
    require_positive(crops[1:3] + shape[1:3], "a height or width")
    same_size(crops[3], shape[3], what="the channels of the crops and the images")
    if (count := _count_crops(call, 1 if is_for_image else 2, shape[0])) is not None:
        same_size(crops[0], count, what="the numbers of crops and boxes")
    return shape if is_for_image else (crops[0], 4)


rules.register("GenerateBoundingBoxProposals", complete=False)(
    pattern("[n _ _ _] -> [n $post_nms_topn 4] [n $post_nms_topn]")
)
