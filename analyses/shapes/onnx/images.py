"""Ops on images that have no window: sampling, blocks of pixels, crops, decoding and boxes."""

from analyses.shapes import functions
from analyses.shapes.algebra import unknown
from analyses.shapes.call import Call, ShapeRules, UnknownShape
from analyses.shapes.demands import may_fail, may_fail_if_empty, require, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.layout import distinct_axes, share
from analyses.shapes.onnx.operands import expect, may_fail_if_unknown, positive, size_vector, switch
from analyses.shapes.patterns import Match
from analyses.shapes.values.tensors import only_element

rules = ShapeRules("ai.onnx", complete=True)


@rules.register("GridSample")
@rules.register("GridSample", domain="com.microsoft")
def _grid_sample(call: Call) -> Fact:
    rank = call.rank(0) or call.rank(1)
    if rank is None:
        raise UnknownShape
    require(rank > 2, "an image needs rank 3 or more", rank, code="rank-mismatch")
    image, grid = call.shape(0, rank), call.shape(1, rank)
    same_size(grid[-1], rank - 2, what="the numbers of coordinates and of spatial axes")
    batch = same_size(image[0], grid[0], what="batch sizes")
    may_fail_if_empty(image[2:])
    mode = call.attrs.text("mode", "nearest")
    names = ("linear", "cubic") if call.operator.version >= 20 else ("bilinear", "bicubic")
    if mode not in ("nearest", *names) or not (rank == 4 or (rank == 5 and "cubic" not in mode)):
        may_fail("onnxruntime may not have this mode for this rank")
    call.attrs.choice("padding_mode", ("zeros", "border", "reflection"), "zeros")
    return Fact(call.input(0).dtype, (batch, image[1], *grid[1:-1]))


@rules.register("AffineGrid")
def _affine_grid(call: Call) -> Shape:
    size = size_vector(call, 1)
    require(len(size) in (4, 5), "the size must have 4 or 5 elements", len(size))
    batch, _, *spatial = size
    expect(call, 0, (batch, len(spatial), len(spatial) + 1), "the sizes of theta and of the grid's matrices")
    may_fail_if_empty(tuple(spatial))
    return (batch, *spatial, len(spatial))


@rules.register("DepthToSpace")
def _depth_to_space(call: Call) -> Shape:
    batch, channels, height, width = call.shape(0, 4)
    block = positive(call, "blocksize")
    call.attrs.choice("mode", ("DCR", "CRD"), "DCR")
    return (batch, share(channels, block * block, "the number of channels"), height * block, width * block)


@rules.register("SpaceToDepth")
def _space_to_depth(call: Call) -> Shape:
    batch, channels, height, width = call.shape(0, 4)
    block = positive(call, "blocksize")
    return (
        batch,
        channels * block * block,
        share(height, block, "the height"),
        share(width, block, "the width"),
    )


@rules.register("CenterCropPad")
def _center_crop_pad(call: Call) -> Shape | None:
    may_fail_if_unknown(call, 1)
    if call.rank(1) != 1:
        may_fail("its shape is no vector")
    if call.rank(0) is None and "axes" not in call.attrs:
        return call.sizes(1) if call.input(1).shape != (1,) else None
    shape = call.shape(0)
    axes = distinct_axes(call.attrs.integers("axes", range(len(shape))), len(shape))
    if (len(axes) > 1 and call.input(1).shape == (1,)) or min(call.constants_if_known(1) or (0,)) < 0:
        call.warn(
            "shape-mismatch", "each axis needs a size that is not negative, though onnxruntime may go on"
        )
        raise UnknownShape
    for axis, size in zip(axes, call.sizes(1, len(axes))):
        shape = functions.with_axis(shape, axis, size)
    return shape


@rules.register("ImageDecoder", complete=False)
def _decode(call: Call) -> Shape:
    is_gray = call.attrs.choice("pixel_format", ("RGB", "BGR", "Grayscale"), "RGB") == "Grayscale"
    return (unknown(), unknown(), 1 if is_gray else 3)


@rules.register("NonMaxSuppression")
def _suppress(call: Call) -> Shape:
    """Each row is a batch, a class and a box. With no limit on the boxes of a class, none is selected."""
    Match(call, "[batch box 4] [batch _ box]")
    switch(call, "center_point_box")
    may_fail_if_empty(*[call.shape_if_ranked(index) or () for index in filter(call.has, (2, 3, 4))])
    if call.has(3) and isinstance(overlap := only_element(call.input(3)), float) and not 0 <= overlap <= 1:
        may_fail("iou_threshold is not between 0 and 1")
    if not call.has(2):
        return (0, 3)
    return (unknown(0, functions.product(call.shape(1, 3))), 3)
