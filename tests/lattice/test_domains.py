import operator
from math import inf, nan

import pytest
from frozendict import frozendict
from hypothesis import given, settings
from hypothesis import strategies as st

import lattice
from lattice import (
    BOTTOM,
    TOP,
    UNREACHABLE,
    BitSet,
    Dual,
    Finite,
    Flat,
    Interval,
    Intervals,
    Lift,
    MapLattice,
    MaySet,
    MustSet,
    PersistentMap,
    PersistentMapLattice,
    Product,
    ReducedProduct,
    check_laws,
)
from tests.lattice.support import Bits, ring

PENTAGON = {"none": ["a", "c"], "a": ["b"], "b": ["all"], "c": ["all"]}


def align(interval, parities):
    """Moves the bounds inwards to a possible parity, and drops the parities that the interval lacks."""
    low, high = interval.low, interval.high
    low += low != -inf and bool(interval) and low % 2 not in parities
    high -= high != inf and bool(interval) and high % 2 not in parities
    interval = Interval(low, high) if parities else Interval(1, 0)
    present = {0, 1} if interval.low < interval.high else {interval.low % 2} if interval else set()
    return interval, parities & present


constants = st.sampled_from([0, 1, 1.0, True, None, 0.0, -0.0, nan, "1", (1,), (1.0,), [1], TOP])
subsets = st.frozensets(st.integers(0, 3))
intervals = st.builds(Interval, st.integers(-6, 4) | st.just(-inf), st.integers(-4, 6) | st.just(inf))


def maps(values):
    return st.dictionaries(st.sampled_from("xyz"), values).map(frozendict)


DOMAINS = {
    "flat": (Flat(), constants),
    "may": (MaySet(range(4)), subsets),
    "must": (MustSet(range(4)), subsets),
    "bits": (BitSet("abcd"), st.integers(0, 15)),
    "intervals": (Intervals([-2, 0, 5]), intervals),
    "finite": (Finite(PENTAGON), st.sampled_from(list(PENTAGON))),
    "dual": (Dual(Product(Flat(), MaySet(range(4)))), st.tuples(constants, subsets)),
    "product": (Product(Flat(), Intervals(), Bits()), st.tuples(constants, intervals, st.integers(0, 3))),
    "reduced": (
        ReducedProduct(Intervals(), MaySet([0, 1]), align),
        st.tuples(intervals, st.frozensets(st.integers(0, 1))),
    ),
    "map": (MapLattice(Flat(), "xyz"), maps(constants)),
    "persistent": (PersistentMapLattice(Intervals([1]), "xyz"), maps(intervals).map(PersistentMap)),
    "lift": (Lift(MapLattice(Intervals([1]))), maps(intervals)),
}


@pytest.mark.parametrize("name", DOMAINS)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(data=st.data())
def test_every_domain_keeps_the_laws(name, data):
    domain, values = DOMAINS[name]
    assert check_laws(domain, data.draw(st.lists(values, min_size=4, max_size=6)), trials=100) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (1, 1.0),
        (1, True),
        (0.0, -0.0),
        ((1,), (True,)),
        (frozenset([1]), frozenset([1.0])),
        ({0: 1}, {0: 1.0}),
    ],
)
def test_constants_that_python_calls_equal_differ(a, b):
    assert Flat().join(a, b) is TOP


@pytest.mark.parametrize("source", ["float('nan')", "(float('nan'), [2])", "None", "10**30", "{1: {2}}"])
def test_a_constant_is_the_same_as_its_copy(source):
    constant = eval(source)
    assert Flat().join(constant, eval(source)) is constant


def test_a_function_is_applied_to_constants_only():
    cases = [(2, 3), (2, TOP), (TOP, BOTTOM)]
    assert [Flat().apply(operator.add, *case) for case in cases] == [5, TOP, BOTTOM]


def test_bits_stand_for_elements():
    bits = BitSet("abca")
    assert (bits.height, bits.encode("ca"), bits.decode(5), bits.decode(~1)) == (3, 5, ["a", "c"], ["b", "c"])
    with pytest.raises(ValueError, match="'z' is not in the universe"):
        bits.encode("z")


SMALL = [Interval(low, high) for low in (-inf, -7, -2, 0, 1, 4) for high in (-3, -1, 0, 1, 5, inf)]


def members(interval):
    return [n for n in (-40, *range(-8, 9), 40) if n in interval]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "floordiv", "mod"])
def test_arithmetic_covers_every_result_and_is_monotone(name):
    op = getattr(operator, name)
    divides = name in ("floordiv", "mod")
    for a in SMALL:
        for b in SMALL:
            results, found = [op(x, y) for x in members(a) for y in members(b) if y or not divides], op(a, b)
            assert all(result in found for result in results)
            is_finite = all(abs(bound) != inf for bound in (a.low, a.high, b.low, b.high))
            if not results or (is_finite and (name != "mod" or len(results) == 1)):
                assert found == Interval(min(results, default=1), max(results, default=0))
    for fixed in SMALL[::2]:
        sides = [lambda x, fixed=fixed: op(x, fixed), lambda x, fixed=fixed: op(fixed, x)]
        for side in sides:
            images = {x: side(x) for x in SMALL}
            assert all(images[x] | images[y] == images[y] for x in SMALL for y in SMALL if x | y == y)


@pytest.mark.parametrize("comparison", ["<", "<=", ">", ">=", "==", "!="])
def test_a_comparison_keeps_exactly_the_range_that_can_pass(comparison):
    passes = eval(f"lambda x, y: x {comparison} y")
    for a in (Interval(-3, 4), Interval(0, 0), Interval(0, 1)):
        for b in SMALL:
            kept = [x for x in members(a) if any(passes(x, y) for y in members(b))]
            assert a.where(comparison, b) == Interval(min(kept, default=1), max(kept, default=0))


def test_the_rest_of_an_interval():
    a = Interval(-3, 2)
    assert (abs(a), abs(Interval(-5, -2)), 1 - a, 2 * a) == tuple(map(Interval, (0, 2, -1, -6), (3, 5, 4, 4)))
    assert (a.constant, Interval.of(7).constant, repr(a), repr(a & Interval(5))) == (None, 7, "[-3, 2]", "[]")
    huge = Interval.of(10**400)
    assert 10**800 in huge * huge + Interval(0) and -(10**400) in -huge // Interval(1)
    with pytest.raises(ValueError, match=r"not 0\.5"):
        Interval(0.5)


def test_a_hasse_diagram_gives_joins_meets_and_a_height():
    pentagon = Finite(PENTAGON)
    assert (pentagon.join("a", "c"), pentagon.meet("b", "c"), pentagon.height) == ("all", "none", 3)


@pytest.mark.parametrize(
    ("diagram", "message"),
    [
        ({}, "no elements"),
        (ring(2), "above itself"),
        ({0: [1, 2]}, "1 and 2 have no least upper bound"),
        ({1: [0], 2: [0]}, "1 and 2 have no greatest lower bound"),
        ({0: [1, 2], 1: [3, 4], 2: [3, 4], 3: [5], 4: [5]}, "1 and 2 have no least upper bound"),
    ],
)
def test_a_diagram_that_is_no_lattice_is_refused(diagram, message):
    with pytest.raises(ValueError, match=message):
        Finite(diagram)


def test_a_combinator_has_only_what_its_parts_have():
    assert Lift(MapLattice(Product(Flat(), BitSet("abc")), "xy")).height == 11
    plain = Lift(MapLattice(Product(Flat(), Bits()), "xy"))
    assert plain.height is None
    assert not any(hasattr(plain, name) for name in ("top", "meet", "widen", "narrow"))
    with pytest.raises(TypeError, match="needs `top` and `meet`"):
        Dual(plain)
    with pytest.raises(ValueError, match="lifted already"):
        Lift(plain)


def test_a_map_stores_no_bottom():
    facts = MapLattice(Flat())
    assert facts.set(facts.set(facts.bottom(), "x", 1), "x", BOTTOM) == {}
    assert facts.get(facts.bottom(), "x") is BOTTOM


def test_a_reduced_product_knows_more_than_its_parts():
    def transfer(node, fact):
        return align(fact[0].where("<", 10) + 2, fact[1])

    flow = lattice.solve_dense(
        ring(1), DOMAINS["reduced"][0], transfer, boundary={0: (Interval(0, 0), frozenset([0]))}
    )
    assert flow.before[0] == (Interval(0, 10), {0})


def test_lift_keeps_a_branch_that_is_never_taken_out_of_the_join():
    states = Lift(Flat())
    flow = lattice.solve_dense(
        {"if": ["then", "end"], "then": ["end"]},
        states,
        states.transfer(lambda node, x: 2 if node == "then" else x),
        boundary={"if": 1},
        edge_transfer=states.edge_transfer(lambda a, b, x: UNREACHABLE if b == "then" and x == 1 else x),
    )
    assert flow.after == {"if": 1, "then": UNREACHABLE, "end": 1}
