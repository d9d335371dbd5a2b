"""The mathematics of shapes, written once and free of any format.

Each function maps shapes to shapes, raises `ShapeError` for what cannot work, and demands the rest.
"""

from analyses.shapes.functions.broadcasting import broadcast, broadcast_to
from analyses.shapes.functions.indexing import gather, gather_nd, range_length, slice_axis
from analyses.shapes.functions.layout import (
    concat,
    normalize_axes,
    normalize_axis,
    pad,
    product,
    reduce,
    reshape,
    split,
    split_evenly,
    squeeze,
    tile,
    transpose,
    unsqueeze,
    with_axis,
)
from analyses.shapes.functions.products import einsum, matmul
from analyses.shapes.functions.windows import transposed_window, window

__all__ = [
    "broadcast",
    "broadcast_to",
    "concat",
    "einsum",
    "gather",
    "gather_nd",
    "matmul",
    "normalize_axes",
    "normalize_axis",
    "pad",
    "product",
    "range_length",
    "reduce",
    "reshape",
    "slice_axis",
    "split",
    "split_evenly",
    "squeeze",
    "tile",
    "transpose",
    "transposed_window",
    "unsqueeze",
    "window",
    "with_axis",
]
