"""Float arithmetic on a size, written once for NumPy and both formats.

A formula is "n" or "m" (a size cast to a float), a literal, or a tuple of an ONNX op's name and its operands.
Its outermost op gives a whole number or a boolean.
"""

import re

import numpy as np

LARGEST = 2**24
LITERALS = [0.5, 0.25, 2.0, 1024.0, 1.5, 0.875, 0.96875, 1.0, 3.0, 5.0, 6.0, 7.0, 10.0, 41.0, 160.0, 255.0]
LITERALS += [0.1, 0.3, 0.7, 0.8, 0.9, 0.99, 1.1, 1.2, 1 / 3, 2 / 3, 0.7071, 2.0**-23, 1e-5, -1.0, -3.0, -0.6]
ROUNDINGS = ("Floor", "Ceil", "Round", "Identity")
"""After `Identity`, the cast to an integer truncates."""
COMPARISONS = ("Less", "LessOrEqual", "Greater", "Equal")
_ARITHMETIC = ("Mul", "Mul", "Mul", "Div", "Div", "Div", "Add", "Add", "Sub", "Max", "Min", "Mod")


def random_formula(rng, sizes=("n",)):
    def term(depth):
        if not depth:
            return rng.choice(sizes)
        if rng.random() < 0.15:
            return rng.choice([*ROUNDINGS[:3], "Neg", "Abs"]), term(depth - 1)
        operands = (
            term(depth - 1),
            rng.choice(LITERALS) if rng.random() < 0.75 else term(rng.randrange(depth)),
        )
        return rng.choice(_ARITHMETIC), *(operands if rng.random() < 0.8 else operands[::-1])

    inner = term(rng.choice([1, 1, 2, 2, 3, 4]))
    if rng.random() < 0.2:
        return rng.choice(COMPARISONS), inner, rng.choice([*LITERALS, *sizes])
    return rng.choice(ROUNDINGS), inner


def fold(formula, leaf, apply):
    """`leaf` makes a size or a literal, and `apply` an op from its name and operands."""
    if not isinstance(formula, tuple):
        return leaf(formula)
    return apply(formula[0], *[fold(operand, leaf, apply) for operand in formula[1:]])


def limit_of(report):
    """The largest size that the report allows its only symbol, up to the last that float32 holds."""
    limits = [re.fullmatch(r"\w+ <= (\d+)", condition) for condition in report["assumes"]]
    return min([LARGEST, *(int(limit[1]) for limit in limits if limit)])


def telling_sizes(rng, limit, count):
    """The limit, and sizes that most literals divide, both small and near it."""
    choices = [rng.randint(1, 50), 21 * rng.randint(1, 50), rng.randint(1, limit), limit - limit % 8610]
    return [limit, *rng.sample(choices, count - 1)]


def claimed(claim, sizes):
    """The value of a report's number or expression, for arrays of sizes."""
    functions = {"min": lambda *xs: _pairwise(np.minimum, xs), "max": lambda *xs: _pairwise(np.maximum, xs)}
    return eval(str(claim), functions, sizes)


def _pairwise(pick, items):
    return pick.reduce(np.broadcast_arrays(*items))
