"""The sizes that a model is said to accept are exactly those that its nodes' conditions allow."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analyses.shapes.graphs import codes
from tests.analyses.shapes.needs import model_that_needs

COMPARISONS = ["==", "<=", "!="]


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
        (["n // 2 == (n + 1) // 2 or n <= 3"], ["n <= 3 or n % 2 == 0"]),
        (["n // 2 + (n + 1) // 2 == n", "min(n, m) + max(n, m) == n + m"], []),
        (["n + m <= 48", "n + m <= 64", "2 * n + m <= 200"], ["m + n <= 48"]),
        (["n == m or n == 1 or m == 1", "n + 1 <= m"], ["n == 1", "m >= n + 1"]),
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


def test_conditions_on_two_symbols_that_no_size_meets_are_an_error():
    result = model_that_needs("n * n != m", "n + 1 <= 2 * m", "2 * m <= n or 2 * m + 3 <= n")
    assert codes(result) == [("error", "contradiction", "node2")]


@pytest.mark.parametrize(
    ("conditions", "demanders"),
    [
        (["n <= 512", "n % 8 == 0", "n <= 600", "n <= 512"], {"n <= 512": [0, 3], "n % 8 == 0": [1]}),
        (["n % 2 == 0", "m != 3", "n % 3 == 0"], {"m <= 2 or m >= 4": [1], "n % 6 == 0": [0, 2]}),
        (["m == 2 * n", "m <= 20"], {"n <= 10": [0, 1], "m == 2 * n": [0]}),
    ],
)
def test_each_requirement_names_its_nodes(conditions, demanders):
    result = model_that_needs(*conditions)
    paths = {text: tuple((f"node{n}",) for n in nodes) for text, nodes in demanders.items()}
    assert dict(zip(result.requires, result.required_by, strict=True)) == paths


def test_shapes_are_simplified_by_what_is_required():
    assert repr(model_that_needs(gives="min(2 * n, m * m)").tensors["out:0"].shape) == "(min(m * m, 2 * n),)"
    assert (
        repr(model_that_needs("2 * n <= m * m", gives="min(2 * n, m * m)").tensors["out:0"].shape)
        == "(2 * n,)"
    )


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
    "{} {} {}".format, sizes.map("({} + n // 3)".format) | sizes, st.sampled_from(COMPARISONS), sizes
)


@settings(max_examples=300)
@given(st.lists(st.lists(relations, min_size=1, max_size=2).map(" or ".join), min_size=1, max_size=3))
def test_requirements_accept_the_same_sizes(conditions):
    def accepted(texts):
        code = compile(" and ".join(["True", *map("({})".format, texts)]), "conditions", "eval")
        return [n for n in range(1, 400) if eval(code, None, {"n": n})]

    result = model_that_needs(*conditions)
    assert ([] if result.errors else accepted(result.requires)) == accepted(conditions)
