"""NumPy's broadcasting."""

from analyses.shapes.algebra import Expr, Size, equals, minimum, unknown
from analyses.shapes.algebra.extrema import stretched
from analyses.shapes.demands import require, require_rank, same_size
from analyses.shapes.facts import Shape


def broadcast(*shapes: Shape) -> Shape:
    """The shape to which all of these stretch."""
    result: Shape = ()
    for shape in shapes:
        if not result:
            result = shape
        elif shape and shape != result:
            extra = len(shape) - len(result)
            result = tuple(map(_broadcast_sizes, (1,) * extra + result, (1,) * -extra + shape))
    return result


def broadcast_to(shape: Shape, target: Shape) -> Shape:
    """Demand that `shape` stretches to `target`, which does not stretch."""
    require_rank(target, len(shape), or_more=True)
    for size, wanted in zip(reversed(shape), reversed(target)):
        if size not in (wanted, 1):
            require(equals(size, wanted) | equals(size, 1), "a size must be 1 or the target's", size, wanted)
    return target


def _broadcast_sizes(a: Size, b: Size) -> Size:
    if b in (a, 1):
        return a
    if a == 1:
        return b
    if all(isinstance(size, Expr) and size.low == 0 and size.high == 1 for size in (a, b)):
        return minimum(a, b)  # one of them is 1, or both are 0
    if (same := equals(a, b)).holds:
        return same_size(a, b)
    a_stretches, b_stretches = equals(a, 1), equals(b, 1)
    require(same | a_stretches | b_stretches, "sizes must be equal or 1 to broadcast", a, b)
    if a_stretches.fails and (isinstance(b, Expr) or not b_stretches.fails):
        return a
    if b_stretches.fails:
        return b
    if any(isinstance(size, Expr) and size.anonymous for size in (a, b)):
        return unknown()
    return stretched(a, b)
