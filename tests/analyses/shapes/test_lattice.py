import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lattice
from analyses.shapes import Fact, ShapeLattice, symbol
from analyses.shapes.facts import DEAD, Contents, Site

n, m = symbol("n"), symbol("m")
join = ShapeLattice().join

shapes = st.none() | st.lists(st.sampled_from([2, 3, n, m, n + 1, None]), max_size=2)
tensors = st.builds(Fact, st.sampled_from([None, "int32", "float32"]), shapes, failed=st.booleans())
values = st.builds(lambda e: Fact("int32", [2], e), st.tuples(*[st.sampled_from([1, 2, n, None])] * 2))
lists = st.builds(lambda item: Fact("variant", (), None, Contents("list", (item,))), tensors | st.just(DEAD))
sites = st.frozensets(st.sampled_from([Site("variable", "v"), Site("variable", "w")]), min_size=1)
handles = st.builds(lambda held: Fact("resource", (), None, Contents("variable", (), held)), sites)


@settings(max_examples=25)
@given(st.lists(tensors | values | lists | handles, min_size=4, max_size=7))
def test_laws(samples):
    assert lattice.check_laws(ShapeLattice(), samples, trials=400) is None


@pytest.mark.parametrize(
    ("a", "b", "union"),
    [([n, 3], [n, 4], (n, None)), ([n], [m], (None,)), ([2], [2, 2], None), (None, [2], None), ([], [], ())],
)
def test_join_is_output_as_union(a, b, union):
    assert join(Fact("float32", a), Fact("float32", b)) is Fact("float32", union)


def test_a_handle_keeps_its_sites_when_joined_with_the_unknown():
    site = Site("variable", "v")
    handle = Fact("resource", (), None, Contents("variable", (), frozenset([site])))
    assert site in join(handle, Fact("resource", ())).contents.sites


def test_floats_are_told_apart_by_their_bits():
    zero, minus_zero, nan = (Fact("float32", (), [x]) for x in (0.0, -0.0, math.nan))
    assert zero is not minus_zero
    assert join(zero, minus_zero).value is None
    assert nan is Fact("float32", (), [float("nan")])


def test_a_fact_is_immutable_and_nests_its_value():
    fact = Fact("int32", [2, 2], [1, n, None, 4])
    assert fact.value == ((1, n), (None, 4))
    assert repr(fact) == "int32[2, 2] = [[1, n], [?, 4]]"
    with pytest.raises(AttributeError):
        fact.dtype = "int64"


def test_shape_at_given_sizes():
    assert Fact("float32", [(n + 1) // 2, m, 3]).shape_at({"n": 7}) == (4, None, 3)


def test_the_height_follows_the_rank():
    samples = [Fact("int32", axes) for axes in itertools.product([2, 3, None], repeat=3)]
    assert lattice.check_laws(ShapeLattice(rank=3), samples) is None
    assert ShapeLattice(rank=3).height < ShapeLattice(rank=4).height


def test_widening_names_the_axes_that_vary():
    widened = ShapeLattice().widen(
        Fact("float32", [n, 3]), Fact("float32", [n + 1, 3]), lambda axis, sizes: m
    )
    assert widened is Fact("float32", [m, 3])
