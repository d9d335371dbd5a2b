"""The warning for an axis that is declared dynamic, and accepts one size."""

import pytest

from tests.analyses.shapes.graphs import codes, infer, with_inputs


def traced(axes):
    b, x = with_inputs(x=axes)
    b.op("AddN", [x, b.input("mask", "float32", [10, "n"])], name="sum")
    return b


@pytest.mark.parametrize("options", [{}, {"sizes": {"n": 2}}, {"assume": ["seq <= 64"]}])
def test_it_names_the_axis_and_the_node(options):
    (warning,) = infer(traced(["seq", "n"]), **options).diagnostics[:1]
    assert str(warning) == (
        "warning[frozen-axis] sum: axis 0 of x:0 is declared dynamic, but the model runs only if seq == 10"
    )


def test_an_input_of_unknown_rank_declares_no_axis():
    assert "frozen-axis" not in [code for _, code, _ in codes(infer(traced(None)))]


@pytest.mark.parametrize("options", [{"sizes": {"a": 3}}, {"inputs": {"x": [3]}}, {"assume": ["a == 3"]}])
def test_a_size_that_only_the_options_fix_is_not_frozen(options):
    b, x, y = with_inputs(x=["a"], y=["b"])
    b.op("AddN", [x, y])
    result = infer(b, **options)
    assert (result.requires, codes(result)) == (("b == 3",), [])
