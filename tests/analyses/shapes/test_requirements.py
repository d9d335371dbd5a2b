"""The sizes that a model is said to accept are exactly those that its nodes' conditions allow."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyses.shapes import ShapeRules, algebra, require
from analyses.shapes.algebra import parse_size
from tests.analyses.shapes.graphs import codes, infer, with_inputs

COMPARISONS = {"==": algebra.equals, "<=": algebra.at_most, "!=": algebra.differs}


def model_that_needs(*conditions, **options):
    """One node for each condition on the axes n and m."""
    b, x = with_inputs(x=["n", "m"])
    for index, condition in enumerate(conditions):
        b.op("Needs", x, text=condition, name=f"node{index}")
    rules = ShapeRules()

    @rules.register("Needs")
    def needs(call):
        sizes = dict(zip("nm", call.shape(0))).__getitem__
        either = algebra.differs(0, 0)
        for relation in call.attrs.text("text").split(" or "):
            how = next(how for how in COMPARISONS if how in relation)
            either |= COMPARISONS[how](*(parse_size(side, sizes) for side in relation.split(how)))
        require(either, "the test's condition must hold")

    return infer(b, rules=rules, **options)


@pytest.mark.parametrize(
    ("conditions", "requires"),
    [
        (["2 * (n // 8) == n // 4", "2 * (n // 4) == n // 2", "2 * (n // 2) == n"], ["n % 8 == 0"]),
        (["n == min(n, 512) or n == 1 or min(n, 512) == 1"], ["n <= 512"]),
        (["n == min(n, 131072) or n == 1"], ["n <= 131072"]),
        (["1 <= (n - 7) // 2", "n % 3 == 0"], ["n >= 9", "n % 3 == 0"]),
        (["n == 5 or n == 1"], ["n == 1 or n == 5"]),
        (["2 * ((n + 3) // 4) == (n + 1) // 2"], ["n % 4 == 0 or n % 4 == 3"]),
        (["n * m == 6 * n"], ["m == 6"]),
        (["m == 2 * n", "m <= 20"], ["n <= 10", "m == 2 * n"]),
        (["n <= m"], ["m >= n"]),
        (["min(n + m, 48) == n + m", "min(n, 48) == n", "n + m <= 48 or n == 1"], ["m + n <= 48"]),
    ],
)
def test_requirements_are_solved(conditions, requires):
    assert list(model_that_needs(*conditions).requires) == requires


def test_what_is_assumed_is_not_required():
    assert model_that_needs("n % 4 == 0", "n <= 99", assume=["n % 8 == 0", "n <= 64"]).requires == ()


def test_requirements_that_no_size_meets_are_an_error():
    result = model_that_needs("n % 4 == 1", "n % 6 == 2")
    assert codes(result) == [("error", "contradiction", "node1")]
    assert "'node0'" in result.errors[0].message


number = st.integers(1, 9).map(str)
sizes = st.recursive(
    st.just("n") | st.integers(0, 40).map(str),
    lambda sub: (
        st.builds("({} + {})".format, sub, sub)
        | st.builds("({} - {})".format, sub, sub)
        | st.builds("({} {} {})".format, sub, st.sampled_from(["*", "//", "%"]), number)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), sub, sub)
    ),
    max_leaves=4,
)
relations = st.builds(
    "{} {} {}".format, sizes.map("({} + n // 3)".format) | sizes, st.sampled_from(list(COMPARISONS)), sizes
)


@settings(max_examples=300)
@given(st.lists(st.lists(relations, min_size=1, max_size=2).map(" or ".join), min_size=1, max_size=3))
def test_requirements_accept_the_same_sizes(conditions):
    def accepted(texts):
        code = compile(" and ".join(["True", *map("({})".format, texts)]), "conditions", "eval")
        return [n for n in range(1, 400) if eval(code, None, {"n": n})]

    result = model_that_needs(*conditions)
    assert ([] if result.errors else accepted(result.requires)) == accepted(conditions)
