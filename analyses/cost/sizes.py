"""The bytes that a tensor occupies."""

import re
from functools import cache
from typing import NamedTuple

from analyses.shapes import Fact, Size, held_tensors
from analyses.shapes.algebra import ceil_divide, product_of, sum_of


class Bytes(NamedTuple):
    """With a `reason`, the `size` is a bound or is None."""

    size: Size | None
    reason: str = ""


@cache
def bits_of(dtype: str | None) -> int | None:
    """None for a dtype whose elements have no one size, such as `string`."""
    if found := re.match(r"(?:q?u?int|b?float|complex)(\d+)", dtype or ""):
        return int(found[1])
    return 8 if dtype == "bool" else None


def bytes_of(fact: Fact) -> Bytes:
    """Elements of fewer than 8 bits are packed. A handle is taken to be free."""
    if fact.dtype == "resource":
        return Bytes(0)
    if (held := held_tensors(fact)) is not None:
        items = [(bytes_of(each.fact), each) for each in held]
        counts = [
            (x.size, each.length) for x, each in items if x.size is not None and each.length is not None
        ]
        if len(counts) < len(items):
            return Bytes(None, "the number or the sizes of a list's items are unknown")
        is_exact = all(each.is_exact and not x.reason for x, each in items)
        return Bytes(
            sum_of(map(product_of, counts)), "" if is_exact else "a list is counted as if it were full"
        )
    if (bits := bits_of(fact.dtype)) is None:
        return Bytes(
            None, f"the size of a {fact.dtype} tensor is unknown" if fact.dtype else "a dtype is unknown"
        )
    sizes = [size for size in fact.shape or () if size is not None]
    if fact.failed or len(sizes) != fact.rank:
        return Bytes(None, "a shape is unknown")
    return Bytes(ceil_divide(product_of([*sizes, bits]), 8) if bits % 8 else product_of([*sizes, bits // 8]))
