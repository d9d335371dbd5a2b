"""Float arithmetic on known values, as far as it holds with and without Grappler.

Grappler turns `x / c` into `x * (1 / c)`, and regroups sums and products to bring constants together.
It does so even where x is a number, if it cannot see that number, as in a loop's body. So a result of
plain floats is a `Ratio` too, which tells the next op what may be regrouped.
"""

from collections.abc import Callable
from contextlib import suppress

from analyses.shapes.call import Call
from analyses.shapes.facts import Element
from analyses.shapes.tensorflow.exact import agreed_quotient, stored
from analyses.shapes.values import elements, ratios
from analyses.shapes.values.dtypes import WIDE_FLOATS

_REWRITTEN = (elements.add, elements.subtract, elements.multiply, elements.divide)
_VECTOR_WIDTH = 8
"""The reciprocals of this many float32 numbers are approximated, even that of 1."""


def optimised(operation: Callable[..., Element] | None, call: Call) -> Callable[..., Element] | None:
    """What may be claimed of the operation, for an op with two float inputs."""
    if operation is None or operation not in _REWRITTEN:
        return operation
    dtype, divides = call.input(0).dtype or "", operation is elements.divide
    if divides and dtype == "float32" and len(call.input(1).elements or ()) >= _VECTOR_WIDTH:
        return None

    def apply(a: Element, b: Element) -> Element:
        if not (isinstance(a, float) and isinstance(b, float)):
            return operation(a, b)
        number = None
        with suppress(ArithmeticError):
            number = agreed_quotient(dtype, a, b) if divides else stored(operation(a, b), dtype)
        if dtype not in WIDE_FLOATS:  # these are not regrouped
            return number
        return ratios.observed_as(number, operation(ratios.from_literal(a, dtype, rewritable=True), b))

    return apply
