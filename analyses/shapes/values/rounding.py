"""When a float that is computed from sizes rounds or compares as its exact value does.

Rounding and comparing change their result only at thresholds. A value n / d that is not on one is at least
1 / d from it, so an error below that cannot matter: this gives the limit on the sizes. A value that is on a
threshold must be known not to leave it on the side where the result changes.
"""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Final, Literal

from analyses.shapes.algebra import Bound, Expr, Size, at_most, equals, highest, unknown
from analyses.shapes.algebra.expression import bare
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import by_key
from analyses.shapes.demands import assume
from analyses.shapes.facts import ErrorBound, Ratio
from analyses.shapes.values.dtypes import capacity

Thresholds = Literal["wholes", "halves", "zero"]

MAX_ROUNDINGS: Final = 1000
_COMPOUNDING = Fraction(1001, 1000)
"""That many roundings, each by a share u, compound to less than this times their sum."""
_ANY_SIZE = 2**31
"""No size is taken to reach this, so such a limit goes without saying."""
_LIMITS = [2**exponent for exponent in range(30, 15, -1)]
"""Powers of two, so that the nodes of a model mostly state the same limit."""
_ORDINARY_FACTOR = 2**10
_REASON = "a size that is computed through floats must be small enough not to be rounded"


def is_reliable(x: Ratio, thresholds: Thresholds, *, below: bool, above: bool) -> bool:
    """Whether the exact value may stand for the run's, which assumes the limit that this takes.

    `below` and `above` say whether the result just below a threshold, or above, differs from that on it.
    """
    (top, bottom, exact), error = x, x.error
    room = capacity(error.dtype)
    overflows = isinstance(error.magnitude, int) and error.magnitude > room
    if exact and not overflows:
        return assume_at_most(error.magnitude, room)
    grid = bottom if isinstance(bottom, int) else 1  # a symbolic denominator is left out of the unit too
    if thresholds == "halves":
        top, bottom, grid = 2 * top + bottom, 2 * bottom, math.lcm(grid, 2)
    offset = top if thresholds == "zero" else top % bottom
    may_leave = overflows or (below and error.below) or (above and error.above)
    if may_leave and not equals(offset, 0).fails:
        return False
    share = error.unit * _COMPOUNDING / room
    if isinstance(offset, int) and isinstance(bottom, int) and isinstance(error.magnitude, int):
        gap = abs(offset) if thresholds == "zero" else min(offset, bottom - offset)
        # A number may be too large for its own cast, and there is one cast more than there are operations.
        return (2 * error.roundings + 1) * error.magnitude * share < Fraction(gap or bottom, bottom)
    return assume_at_most(error.magnitude, min(room, 1 // (max(error.roundings, 1) * share * grid)))


def settled(x: Ratio) -> Ratio | None:
    """The ratio free of its history, if it is exact within a limit, which is then assumed."""
    if x.exact and assume_at_most(x.error.magnitude, capacity(x.error.dtype)):
        return x.bounded(ErrorBound(x.error.dtype, x.error.rewritable))
    return None


def assume_at_most(size: Size, bound: int) -> bool:
    """Assume limits that keep a size within the bound, unless ordinary sizes would break them."""
    if isinstance(size, int) or size.high <= bound:
        return highest(size) <= bound
    symbols = sorted(size.symbols, key=by_key)
    if _highest_within(size, _ANY_SIZE) <= bound:
        return True
    if size.anonymous:
        return False
    for limit in _LIMITS:
        if limit <= bound and _highest_within(size, limit) <= bound:
            return all(assume(at_most(bare(atom) * atom.step, limit), _REASON) for atom in symbols)
    # In a product such as h * w, each factor may be large, but not all at once.
    bound = 1 << bound.bit_length() >> 1
    is_roomy = len(symbols) > 1 and _highest_within(size, _ORDINARY_FACTOR) <= bound
    return is_roomy and size.low * _LIMITS[-1] <= bound and assume(at_most(size, bound), _REASON)


@lru_cache(maxsize=1024)
def _highest_within(size: Expr, limit: int) -> Bound:
    """Its upper bound while no symbol exceeds the limit, or inf if one must."""
    atoms = sorted(size.symbols, key=by_key)
    if any(atom.low * atom.step > limit for atom in atoms):
        return math.inf
    return highest(substitute(size, {a: unknown(a.low, min(a.high, limit // a.step)) for a in atoms}))
