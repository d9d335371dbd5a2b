"""The largest size at which a model fits into some memory."""

from analyses import OptionError
from analyses.cost.bounds import Bounds, names_in
from analyses.cost.result import CostResult
from analyses.shapes import ShapeResult
from analyses.shapes.algebra import evaluate, product_of, upper_bound

_LIMIT = 2**63
_MAX_STEPS = 5_000
_NARROW = 32


def largest_size(shapes: ShapeResult, cost: CostResult, name: str, memory: int) -> int | None:
    """The largest accepted size of an input symbol at which the weights and the peak fit into `memory` bytes.

    It is None if there is none, as in a model with an error. Sizes that depend on data count at their bounds.
    Raises `OptionError` if the peak depends on another input symbol, has no bound, or sets no limit.
    """
    inputs = [each for each, origin in shapes.symbols.items() if origin.kind == "input"]
    if name not in inputs:
        raise OptionError(
            f"{name!r} is not an input symbol (the model has: {', '.join(inputs[:20]) or 'none'})"
        )
    if shapes.errors:
        return None
    if (peak := Bounds(shapes).for_any_data(cost.peak_bytes)) is None:
        unbounded = ", ".join(sorted(names_in(cost.peak_bytes).difference(inputs))[:5])
        raise OptionError(f"the peak depends on data, and has no bound: it uses {unbounded}")
    if others := sorted(names_in(peak) - {name}):
        raise OptionError(f"the peak also depends on {', '.join(others)}: fix every size but {name}")
    room, negated = memory - cost.parameter_bytes, product_of([-1, peak])

    def is_hopeless(low: int, high: int) -> bool:
        most = upper_bound(negated, {name: (low, high)})
        if isinstance(most, int) and -most > room:
            return True
        return high - low > _NARROW and shapes.proves(f"{name} < {low} or {name} > {high}")

    # Neither need the peak rise with the size, nor the accepted sizes be one range. So this is a search of
    # ranges, the upper half first, which drops each that surely does not fit or is not accepted.
    ranges = [(0, _LIMIT - 1)]
    for _ in range(_MAX_STEPS):
        if not ranges:
            return None
        low, high = ranges.pop()
        if low < high and not is_hopeless(low, high):
            middle = (low + high) // 2
            ranges += [(low, middle), (middle + 1, high)]
        elif low == high and not shapes.unmet({name: low}) and evaluate(peak, {name: low}) <= room:
            if low > _LIMIT // 2:
                raise OptionError(f"the memory sets no limit to {name}")
            return low
    raise OptionError(f"too few sizes of {name} are accepted to find the largest")
