"""Ops that move blocks between space, batch and depth, and those on diagonals and data formats."""

from functools import partial

from analyses.shapes import functions
from analyses.shapes.algebra import at_most, below
from analyses.shapes.call import Call, Outputs, ShapeRules, like_first
from analyses.shapes.demands import may_fail, nonnegative, require, require_rank, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.functions.layout import share
from analyses.shapes.tensorflow.operands import may_fail_above, vector_sizes
from analyses.shapes.values import movement

rules = ShapeRules("tensorflow", complete=True)

_AXES = {"NHWC": "NHWC", "NCHW": "NCHW", "NCHW_VECT_C": "NCHWV"}


def _square_block(call: Call) -> int:
    block = call.attrs.integer("block_size")
    require(block > 1, "the block size must be 2 or more", block, code="bad-attribute")
    return block


@rules.register("SpaceToDepth", "DepthToSpace")
def _space_and_depth(call: Call) -> Outputs:
    block, axes = _square_block(call), _AXES[call.attrs.choice("data_format", tuple(_AXES), "NHWC")]
    if axes != "NHWC":
        may_fail("the kernel for a CPU takes only NHWC")
    sizes = dict(zip(axes, call.shape(0, len(axes))))
    if call.operator.type == "SpaceToDepth":
        sizes["H"], sizes["W"] = (
            share(sizes["H"], block, "the height"),
            share(sizes["W"], block, "the width"),
        )
        sizes["C"] *= block**2
    else:
        sizes["H"], sizes["W"] = sizes["H"] * block, sizes["W"] * block
        sizes["C"] = share(sizes["C"], block**2, "the depth")
    return tuple(sizes.values())


def _to_batch(shape: Shape, blocks: Shape, margins: Shape) -> Shape:
    padded = functions.pad(shape[1 : len(blocks) + 1], margins[::2], margins[1::2])
    space = [share(size, block, "a padded size") for size, block in zip(padded, blocks)]
    return (shape[0] * functions.product(blocks), *space, *shape[len(blocks) + 1 :])


def _to_space(shape: Shape, blocks: Shape, margins: Shape) -> Shape:
    space = [
        nonnegative(size * block - before - after, "a cropped size")
        for size, block, before, after in zip(shape[1:], blocks, margins[::2], margins[1::2])
    ]
    return (share(shape[0], functions.product(blocks), "the batch"), *space, *shape[len(blocks) + 1 :])


def _space_and_batch(to_batch: bool, call: Call) -> Outputs:
    if "block_size" in call.attrs:
        blocks: Shape = (_square_block(call),) * 2
        shape = call.shape(0, 4)
    else:
        blocks = vector_sizes(call, 1)
        shape = call.shape(0, min_rank=len(blocks) + 1)
    may_fail_above(4, len(blocks))
    for block in blocks:
        require(below(0, block), "a block size must be positive", block)
    same_shape((len(blocks), 2), call.shape(-1, 2), what="the margins and the blocks")
    return (_to_batch if to_batch else _to_space)(shape, blocks, call.sizes(-1, 2 * len(blocks)))


rules.update(
    {
        "SpaceToBatch SpaceToBatchND": partial(_space_and_batch, True),
        "BatchToSpace BatchToSpaceND": partial(_space_and_batch, False),
    }
)
rules.register("DataFormatDimMap", complete=False)(like_first)


@rules.register("Diag")
def _diagonal(call: Call) -> Outputs:
    return call.shape(0, min_rank=1) * 2


@rules.register("DiagPart")
def _diagonal_part(call: Call) -> Outputs:
    shape = call.shape(0, min_rank=2)
    require_rank(shape, len(shape) + len(shape) % 2)
    return same_shape(shape[: len(shape) // 2], shape[len(shape) // 2 :], what="the halves of the shape")


@rules.register("DataFormatVecPermute", complete=False)
def _permute_format(call: Call) -> Outputs:
    """The input has a row for each axis, or only for the spatial ones."""
    fact, formats = call.input(0), [call.attrs.text(f"{side}_format") for side in ("src", "dst")]
    if fact.elements is None or not (sizes := fact.static_shape):
        return call.like(0)
    require(at_most(sizes[0], len(formats[0])), "there must be at most a row for each axis", sizes[0])
    source, target = (f if sizes[0] == len(f) else [a for a in f if a in "DHW"] for f in formats)
    if sorted(source) != sorted(target) or len(source) != sizes[0]:
        return call.like(0)
    return movement.take(fact, [[source.index(axis) for axis in target], *map(range, sizes[1:])], sizes)
