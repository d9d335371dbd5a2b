"""Matrix products and Einstein summation."""

import re
from collections import Counter
from collections.abc import Sequence

from analyses.shapes.algebra import Size
from analyses.shapes.demands import ShapeError, require_rank, same_size
from analyses.shapes.facts import Shape
from analyses.shapes.functions.broadcasting import broadcast

_SUBSCRIPTS = re.compile(r"([^.,>-]*)(\.\.\.)?([^.,>-]*)")


def matmul(a: Shape, b: Shape, transpose_a: bool = False, transpose_b: bool = False) -> Shape:
    """NumPy's `matmul`: batch axes broadcast, and a vector has no axis of its own in the result."""
    require_rank(a, 1, or_more=True)
    require_rank(b, 1, or_more=True)
    left = a[-2:][::-1] if transpose_a else a[-2:]
    right = b[-2:][::-1] if transpose_b else b[-2:]
    same_size(left[-1], right[0], what="inner sizes")
    return (*broadcast(a[:-2], b[:-2]), *left[:-1], *right[1:])


def einsum_operands(equation: str) -> list[str]:
    """The subscripts of each operand."""
    return "".join(equation.split()).partition("->")[0].split(",")


def einsum_ranks(equation: str) -> dict[int, int]:
    """The ranks of the operands that have no ellipsis, by their places."""
    return {index: len(text) for index, text in enumerate(einsum_operands(equation)) if "." not in text}


def einsum(equation: str, shapes: Sequence[Shape], *, stretch: bool = False) -> Shape:
    """Ellipses broadcast. With `stretch`, so do the axes of different operands that share a letter."""
    _, arrow, output = "".join(equation.split()).partition("->")
    subscripts = [_parse(operand, equation) for operand in einsum_operands(equation)]
    if len(subscripts) != len(shapes):
        raise ShapeError(f"{equation!r} does not take {len(shapes)} operands", "bad-attribute")
    sizes: dict[str, Size] = {}
    batch: Shape = ()
    for (before, dots, after), shape in zip(subscripts, shapes):
        require_rank(shape, len(before) + len(after), or_more=bool(dots))
        stop = len(shape) - len(after)
        batch = broadcast(batch, shape[len(before) : stop])
        for letter, size in zip(before + after, shape[: len(before)] + shape[stop:]):
            known = sizes.get(letter, size)
            sizes[letter] = (
                broadcast((known,), (size,))[0]
                if stretch
                else same_size(known, size, what=f"sizes of {letter!r}")
            )
    if not arrow:
        uses = Counter("".join(before + after for before, _, after in subscripts))
        output = "..." + "".join(sorted(letter for letter, count in uses.items() if count == 1))
    before, dots, after = _parse(output, equation)
    if not sizes.keys() >= set(before + after):
        raise ShapeError(f"the output of {equation!r} has a letter that no operand has", "bad-attribute")
    return (*map(sizes.__getitem__, before), *(batch if dots else ()), *map(sizes.__getitem__, after))


def _parse(subscripts: str, equation: str) -> tuple[str, str, str]:
    if not (match := _SUBSCRIPTS.fullmatch(subscripts)):
        raise ShapeError(f"{equation!r} is not an einsum equation", "bad-attribute")
    return match[1], match[2] or "", match[3]
