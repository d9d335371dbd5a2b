"""The notation of one-line rules."""

import pytest

from analyses.shapes.algebra import symbol
from analyses.shapes.call import Call
from analyses.shapes.demands import ShapeError, recorded_demands
from analyses.shapes.facts import Fact
from analyses.shapes.patterns import pattern
from graph import Operator

n, m = symbol("n"), symbol("m")


def apply(text, *inputs, **attrs):
    facts = tuple(given if isinstance(given, Fact) else Fact("float32", given) for given in inputs)
    return pattern(text)(Call(Operator("Op", "tensorflow", attrs), facts, False, None))


def test_names_runs_sums_and_attributes():
    assert apply("[*b r c] [c k] -> [*b r+2*k $depth] []", (n, 2, 3, m), (4, 5), depth=7) == [
        (n, 2, 13, 7),
        (),
    ]


def test_a_repeated_name_is_demanded_and_the_number_wins():
    with recorded_demands() as demands:
        assert apply("[a] [a] -> [a]", (n,), (3,)) == [(3,)]
    assert [str(demand.condition) for demand in demands] == ["n == 3"]


def test_the_elements_of_an_input_can_be_sizes():
    assert apply("<*s> <k> -> [k *s]", Fact("int32", (2,), (n, 4)), Fact("int32", (), (6,))) == [(6, n, 4)]


def test_an_unknown_rank_spoils_only_the_outputs_that_need_it():
    assert apply("[*b r] [r] -> [*b] [r]", None, (3,)) == [None, (3,)]


def test_a_name_of_the_outputs_is_shared_and_a_blank_is_not():
    (count, first), (same, second) = apply("-> [count _] [count _]")
    assert count is same
    assert len({count, first, second}) == 3


@pytest.mark.parametrize(
    ("text", "inputs", "code"),
    [
        ("[a 4] -> []", [(n, 5)], "shape-mismatch"),
        ("[a] [2*a] -> []", [(n,), (2 * n + 1,)], "shape-mismatch"),
        ("[... a b] -> []", [(n,)], "rank-mismatch"),
        ("[*b] [*b] -> []", [(n,), (n, n)], "rank-mismatch"),
        ("[a] [a] -> []", [(n,)], "missing-input"),
    ],
)
def test_inputs_that_do_not_fit(text, inputs, code):
    with pytest.raises(ShapeError) as raised:
        apply(text, *inputs)
    assert raised.value.code == code
