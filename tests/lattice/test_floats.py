"""`FloatInterval` against NumPy's floats."""

import operator
import sys
from math import inf, nan

import pytest

from lattice import TOP, Flat, FloatInterval, FloatIntervals, check_laws, solve_dense, verify
from tests.lattice.support import seeded

np = pytest.importorskip("numpy")

EDGES = [0.0, 5e-324, 1e-310, 1e-45, 1e-7, 0.1, 1.0, 3.0, 65504.0, 65520.0, 3.4e38, sys.float_info.max, inf]
BINARY = [(function, function) for function in (operator.add, operator.sub, operator.mul, operator.truediv)]
BINARY += [(FloatInterval.maximum, function) for function in (np.maximum, np.fmax)]
BINARY += [(FloatInterval.minimum, function) for function in (np.minimum, np.fmin)]
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS |= {"==": operator.eq, "!=": operator.ne}


def random_float(rng):
    size = rng.choice(EDGES) if rng.random() < 0.6 else rng.random() * 10.0 ** rng.randint(-9, 9)
    return rng.choice([-1, 1]) * size


def random_range(rng):
    """An interval, and some of its members."""
    low, high = sorted(random_float(rng) for _ in range(2))
    low, high = rng.choice([(low, high)] * 6 + [(low, low), (inf, -inf)])
    candidates = [low, high, 0.0, -0.0, *(random_float(rng) for _ in range(8))]
    has_nan = rng.random() < 0.2
    return FloatInterval(low, high, nan=has_nan), [x for x in candidates if low <= x <= high] + [
        nan
    ] * has_nan


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@np.errstate(all="ignore")
def test_arithmetic_covers_every_real_result(dtype):
    for rng in seeded(700):
        (a, xs), (b, ys) = random_range(rng), random_range(rng)
        xs, ys = np.array(xs).astype(dtype), np.array(ys).astype(dtype)
        if dtype != "float64":
            a, b = a.rounded(dtype), b.rounded(dtype)
        assert all(x in a and -x in -a and abs(x) in abs(a) for x in xs)
        for abstract, real in BINARY:
            result = abstract(a, b) if dtype == "float64" else abstract(a, b).rounded(dtype)
            assert all(value in result for value in real(xs[:, None], ys).flat), (real, a, b)


def test_where_keeps_each_member_that_passes():
    for rng in seeded(700):
        (a, xs), (b, ys) = random_range(rng), random_range(rng)
        for symbol, test in COMPARISONS.items():
            part = a.where(symbol, b)
            assert all(x in part for x in xs for y in ys if test(x, y)) and part | a == a


def test_the_laws_hold_and_the_operations_are_monotone():
    samples = [random_range(rng)[0] for rng in seeded(40)]
    transfers = [abs, lambda x: x + 1, lambda x: x * x, lambda x: 1 / x, lambda x: 2 - x.maximum(-x)]
    transfers += [lambda x: x.where("!=", 1), lambda x: x.where("<", x), lambda x: x.rounded("bfloat16")]
    for lattice in (FloatIntervals(), FloatIntervals([-1, 0, 0.5, 6])):
        assert check_laws(lattice, samples, transfers=transfers, trials=2000) is None


def test_results_are_tight():
    unit, real = FloatInterval(0, 1), FloatInterval()
    assert (unit + 0.1) * 2 == FloatInterval(0.2, 2.2) and 1 / (unit + 1) == FloatInterval(0.5, 1)
    assert (str(real * 0), str(unit * 0 / 0), str(1 / unit)) == ("[0.0, 0.0] or nan", "nan", "[-inf, inf]")
    assert (real - real).where(">", 0) == FloatInterval(5e-324) and not unit.where(">", nan)
    assert (unit * 0).constant == 0 and (real * 0).constant is None
    assert FloatInterval.of(1 + 2**-10).rounded("bfloat16") == FloatInterval(1, 1 + 2**-7)
    assert FloatInterval(1e-40, 1).rounded("float32") == unit


def test_flat_compares_numpy_constants_as_it_does_floats():
    assert Flat().join(np.float32(0.0), np.float32(-0.0)) is TOP
    assert Flat().leq(np.float32(nan), np.float32(nan))


def test_an_integer_that_is_no_float_is_rounded_outwards():
    assert FloatInterval.of(2**53 + 1) == FloatInterval(2.0**53, 2.0**53 + 2)
    assert FloatInterval.of(10**400) == FloatInterval(sys.float_info.max)


@pytest.mark.parametrize(
    ("thresholds", "step", "expected"),
    [
        ([], lambda x: (x + 0.25).minimum(6), FloatInterval(0, 6)),
        ([2], lambda x: x * 0.5 + 1, FloatInterval(0, 2)),
        ([], lambda x: x * 2 + 1, FloatInterval(0)),
    ],
)
def test_a_loop_is_widened_and_narrowed(thresholds, step, expected):
    lattice, start = FloatIntervals(thresholds), {0: FloatInterval.of(0)}
    flow = solve_dense({0: [0]}, lattice, lambda _, x: step(x), boundary=start)
    assert flow.before[0] == expected and verify(flow) == []
