"""Sizes through floats against NumPy, at every size up to the stated limit."""

import numpy as np
import pytest

from analyses.shapes import recorded_demands
from analyses.shapes.algebra import symbol
from analyses.shapes.values import elements
from tests.oracle.float_formulas import LITERALS, claimed

ROUNDINGS = {
    elements.floor: np.floor,
    elements.ceil: np.ceil,
    elements.round_half_even: np.rint,
}
_LARGEST = 2**16
"""Up to here every size is tried. Beyond, as many just below the limit, where the error is largest."""


def sizes_up_to(limit):
    return np.r_[1 : min(limit, _LARGEST) + 1, max(limit - _LARGEST, _LARGEST) + 1 : limit + 1]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rewritable", [False, True])
def test_a_size_times_or_over_a_literal(dtype, rewritable):
    claims, real = 0, np.dtype(dtype).type
    size = elements.cast(symbol("n"), "int64", dtype, rewritable=rewritable)
    for literal in map(real, LITERALS):
        for operation in (elements.multiply, elements.divide):
            for rounding, reference in ROUNDINGS.items():
                with recorded_demands() as limits:
                    claim = elements.cast(rounding(operation(size, float(literal))), dtype, "int64")
                if claim is None:
                    continue
                claims += 1
                limit = min([int(str(condition).removeprefix("n <= ")) for condition, _ in limits] or [2**31])
                assert limit >= 2**16
                n = sizes_up_to(limit)
                x, expected = n.astype(dtype), claimed(claim, {"n": n})
                runs = [x * literal] if operation is elements.multiply else [x / literal]
                if rewritable and operation is elements.divide:
                    runs.append(x * (real(1) / literal))
                assert all((reference(run) == expected).all() for run in runs), (literal, claim, limit)
    assert claims > 4 * len(LITERALS)
