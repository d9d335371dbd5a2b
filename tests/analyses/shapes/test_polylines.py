"""Sizes that are piecewise linear in one symbol, against trying each value."""

from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st

from analyses.shapes import algebra, functions
from analyses.shapes.algebra import Expr, at_most, differs, equals, minimum, periodic, symbol
from analyses.shapes.algebra.extrema import stretched
from analyses.shapes.algebra.narrowing import narrow
from analyses.shapes.algebra.polylines import polyline
from analyses.shapes.algebra.proofs import implies
from analyses.shapes.demands import recorded_demands
from tests.analyses.shapes.test_algebra import compute

LAST = 400
seeded = settings(max_examples=120, derandomize=True, deadline=None)
trees = st.recursive(
    st.tuples(st.just("-"), st.tuples(st.just("*"), st.just("n"), st.integers(-3, 3)), st.integers(-40, 90))
    | st.integers(-3, 60),
    lambda sub: st.tuples(st.sampled_from(["+", "-", "min", "max", "stretch"]), sub, sub),
    max_leaves=6,
)


def frame(size, start, width=1):
    return minimum(size, start + width) - minimum(size, start)


@seeded
@given(trees, st.integers(-4, 5), st.sampled_from([20, LAST, inf]))
def test_a_polyline_has_the_values_and_the_range_of_its_size(tree, low, high):
    size = compute(tree, {"n": symbol("n", low, high)}, 0)
    if isinstance(size, Expr) and not size.anonymous and (line := polyline(size.terms, low)):
        places = range(low, min(high, max(LAST, line.xs[-1] + 9)) + 1)
        values = [compute(tree, {"n": n}, 1) for n in places]
        assert list(map(line.at, places)) == values
        assert line.extent(low, places[-1]) == (min(values), max(values))
        assert size.low <= min(values) <= max(values) <= size.high


@seeded
@given(
    st.lists(st.tuples(st.sampled_from([equals, differs, at_most]), trees, trees), min_size=1, max_size=3),
    st.sampled_from([1, 1, 3]),
    st.sampled_from([1, 2, 5]),
)
def test_solutions_are_the_sizes_that_meet_the_conditions(claims, step, divisor):
    n = symbol("n", multiple_of=step)
    conditions = [how(compute(a, {"n": n}, 0), compute(b, {"n": n}, 0)) for how, a, b in claims]
    conditions = [conditions[0] | algebra.divides(divisor + 1, n), *conditions[1:]]
    if all(each.symbols <= n.symbols for each in conditions) and (
        found := periodic.solve(conditions, *n.symbols)
    ):
        for size in range(1, LAST):
            is_listed = size in found.early if size < found.start else size % found.period in found.remainders
            assert is_listed == (size % step == 0 and all(each.evaluate({"n": size}) for each in conditions))


def test_many_frames_have_an_exact_range():
    n = symbol("n")
    odd, even = (sum(frame(n, start) for start in range(first, 20, 2)) for first in (1, 2))
    assert ((odd - even).low, (odd - even).high) == (0, 1)
    assert stretched(*(frame(n, start) for start in range(1, 40))) == frame(n, 39)


def test_each_size_meets_few_of_many_conditions(monkeypatch):
    n, trials = symbol("n"), []
    conditions = [equals(frame(n, start, 3), 3) | equals(frame(n, start, 3), 0) for start in range(3, 900, 3)]
    holds = periodic._holds
    monkeypatch.setattr(periodic, "_holds", lambda *trial: trials.append(trial) or holds(*trial))
    found = periodic.solve(conditions, n.atom)
    assert (found.early, found.start) == ([1, 2, *range(3, 900, 3)], 900)
    assert len(trials) < 40 * len(conditions)


def test_a_huge_divisor_is_not_counted_through():
    n = symbol("n", multiple_of=2**40)
    assert periodic.solve([at_most(3 * 2**40, n)], *n.symbols) == ([], 2 * 2**40 + 1, 2**40, [0])
    assert implies([at_most(3 * 2**40, n)], differs(n, 2**41))
    assert narrow(algebra.divides(3**20, n)) is None


def test_frames_of_one_row_demand_nothing_of_each_other():
    n = symbol("n")
    with recorded_demands() as demands:
        assert functions.broadcast(*((frame(n, start),) for start in range(1, 40))) == (frame(n, 39),)
    assert not demands
    assert (equals(frame(n, 5), 1) | equals(frame(n, 5), 0)).holds
    assert not (at_most(6, n) | at_most(n, 4)).holds


def test_the_maximum_of_many_sizes_keeps_their_range():
    largest = algebra.maximum(*(symbol(f"n{number}", number, 5000) for number in range(3000)))
    assert (largest.low, largest.high) == (2999, 5000)
