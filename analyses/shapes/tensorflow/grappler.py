"""Float arithmetic on known values, as far as it holds with and without Grappler.

Grappler first folds what is constant, as written. In the rest it turns `x / c` into `x * (1 / c)`, and
regroups sums and products to bring constants together. `values.ratios` allows for both.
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
    """The operation of a binary op on floats, for the cases that depend on whole operands."""
    if operation is None or operation not in _REWRITTEN:
        return operation
    first, second = (fact.elements or () for fact in call.inputs)
    dtype, divides = call.input(0).dtype or "", operation is elements.divide
    is_constant = all(isinstance(element, float) for element in first + second)
    if divides and dtype == "float32" and len(second) >= _VECTOR_WIDTH and not is_constant:
        return None

    def apply(a: Element, b: Element) -> Element:
        if not (isinstance(a, float) and isinstance(b, float)) or (is_constant and not divides):
            return stored(operation(a, b), dtype)
        with suppress(ArithmeticError):
            if is_constant and (quotient := agreed_quotient(dtype, a, b)) is not None:
                return quotient
        return operation(ratios.from_literal(a, dtype, rewritable=True), b) if dtype in WIDE_FLOATS else None

    return apply
