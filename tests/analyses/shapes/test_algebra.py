"""The algebra of sizes against plain integer arithmetic."""

import gc
import itertools
import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyses.shapes import algebra, functions
from analyses.shapes.algebra import expression, parse_size, symbol
from analyses.shapes.algebra.extrema import stretched
from analyses.shapes.algebra.narrowing import EmptyRangeError, narrow
from analyses.shapes.algebra.substitution import substitute

DOMAINS = {"a": [1, 2, 3, 7, 12], "b": [0, 1, 2, 5], "c": [-3, -1, 0, 4], "h": [4, 8, 20]}
SYMBOLS = {"a": symbol("a"), "b": symbol("b", 0), "c": symbol("c", -3, 4), "h": symbol("h", multiple_of=4)}
POINTS = [dict(zip(DOMAINS, values)) for values in itertools.product(*DOMAINS.values())]


def c_divide(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


# Each with its meaning on plain integers.
OPERATIONS = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.sub),
    "*": (operator.mul, operator.mul),
    "//": (operator.floordiv, operator.floordiv),
    "%": (operator.mod, operator.mod),
    "min": (algebra.minimum, min),
    "max": (algebra.maximum, max),
    "ceil": (algebra.ceil_divide, lambda x, y: -(-x // y)),
    "truncate": (algebra.truncate_divide, c_divide),
    "<=": (lambda x, y: algebra.at_most(x, y).indicator(), lambda x, y: int(x <= y)),
    "==": (lambda x, y: algebra.equals(x, y).indicator(), lambda x, y: int(x == y)),
    "!=": (lambda x, y: algebra.differs(x, y).indicator(), lambda x, y: int(x != y)),
    "select": (lambda x, y: algebra.select(algebra.below(x, 2), x, y), lambda x, y: x if x < 2 else y),
    "stretch": (
        lambda x, y: stretched(algebra.maximum(x, 0), algebra.maximum(y, 0)),
        lambda x, y: max(x, y) if min(x, y) > 0 else 0,
    ),
}


def trees(names=tuple(SYMBOLS), operations=tuple(OPERATIONS), leaves=8):
    leaf = st.sampled_from(names) | st.sampled_from([2, 1, 3, 4, 8, 0, -1, -2])
    return st.recursive(leaf, lambda sub: st.tuples(st.sampled_from(operations), sub, sub), max_leaves=leaves)


def compute(tree, sizes, side):
    """None where it divides by zero."""
    if not isinstance(tree, tuple):
        return sizes.get(tree, tree)
    left, right = compute(tree[1], sizes, side), compute(tree[2], sizes, side)
    try:
        return None if left is None or right is None else OPERATIONS[tree[0]][side](left, right)
    except ZeroDivisionError:
        return None


def values_of(tree, points=POINTS):
    return [(point, value) for point in points if (value := compute(tree, point, 1)) is not None]


def symbolic(tree):
    size = compute(tree, SYMBOLS, 0)
    return None if getattr(size, "anonymous", False) else size


@settings(max_examples=400)
@given(trees())
def test_value_text_and_range_agree_with_integers(tree):
    if (size := symbolic(tree)) is None:
        return
    code = compile(str(size), "size", "eval")
    for point, value in values_of(tree):
        assert algebra.evaluate(size, point) == eval(code, None, point) == value
        assert algebra.lowest(size) <= value <= algebra.highest(size)


@settings(max_examples=150)
@given(trees(leaves=5), trees(leaves=5))
def test_conditions_are_decided_and_printed_rightly(left, right):
    x, y = symbolic(left), symbolic(right)
    if x is None or y is None:
        return
    for compare, truth in [(algebra.equals, operator.eq), (algebra.below, operator.lt)]:
        condition = compare(x, y)
        code = compile(str(condition), "condition", "eval")
        for point, value in values_of(left, POINTS[::3]):
            if (other := compute(right, point, 1)) is not None:
                assert condition.evaluate(point) == eval(code, None, point) == truth(value, other)


@settings(max_examples=150)
@given(trees(), st.sampled_from([3, SYMBOLS["b"] + 1, SYMBOLS["h"] // 4]))
def test_substitution_commutes_with_evaluation(tree, replacement):
    size = symbolic(tree)
    points = values_of(tree, [point | {"a": algebra.evaluate(replacement, point)} for point in POINTS[:48]])
    if size is not None and points:
        replaced = substitute(size, {SYMBOLS["a"].atom: replacement})
        assert all(algebra.evaluate(replaced, point) == value for point, value in points)


@settings(max_examples=300)
@given(
    trees(("a",), ("+", "-", "*", "//", "%", "min", "max")),
    st.sampled_from([algebra.equals, algebra.at_most]),
    st.integers(0, 9),
)
def test_narrowing_keeps_every_solution(tree, compare, number):
    if (size := symbolic(tree)) is None:
        return
    condition = compare(size, number)
    points = values_of(tree, [{"a": a} for a in range(1, 60)])
    solutions = [point["a"] for point, _ in points if condition.evaluate(point)]
    try:
        found = narrow(condition)
    except EmptyRangeError:
        assert not solutions
        return
    for a in solutions if found else ():
        assert algebra.lowest(found[1]) <= a <= algebra.highest(found[1])
        assert algebra.evaluate(found[1], {"a": a}) == a


@settings(max_examples=300)
@given(
    *[st.sampled_from([None, 0, 1, 3, -1, -2, 2**63 - 1, -(2**63), "a", "b", "c"])] * 2,
    st.sampled_from([1, 2, -1, -3]),
    st.sampled_from([0, 1, 5, "a", "b"]),
)
def test_slices_are_pythons(start, stop, step, size):
    first, length = functions.slice_axis(*(SYMBOLS.get(x, x) for x in (size, start, stop, step)))
    for point in POINTS[::3]:
        n, *bounds = (point.get(x, x) for x in (size, start, stop, step))
        taken = range(n)[slice(*bounds)]
        assert algebra.evaluate(length, point) == len(taken)
        assert not taken or algebra.evaluate(first, point) == taken[0]


@pytest.mark.parametrize(
    ("text", "simplified"),
    [
        ("(n - 1) // 2 + 1", "(n + 1) // 2"),
        ("((n + 1) // 2 + 1) // 2", "(n + 3) // 4"),
        ("(n - 3) // 2 + 1", "(n - 1) // 2"),
        ("2 * (n // 2) + n % 2", "n"),
        ("n + -n % 8", "8 * ((n + 7) // 8)"),
        ("n % 8", "n % 8"),
        ("(n * m + 2 * n) // (m + 2)", "n"),
        ("6 * n * m // (4 * m)", "3 * n // 2"),
        ("max(n, min(n, 512))", "n"),
        ("min(n * m, n)", "n"),
        ("max(n - n // 2, 0)", "n - n // 2"),
        ("min(n, m + n)", "n"),
    ],
)
def test_normal_forms(text, simplified):
    assert str(parse_size(text)) == simplified
    assert parse_size(text) is parse_size(simplified)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("past + seq - max(past + seq - 7, 0)", "min(past + seq, 7)"),
        ("2 * b * (n - max(n - 7, 0)) + 1", "2 * b * min(n, 7) + 1"),
        ("max(n - 7, 0) + 7", "max(n, 7)"),
        ("min(n, 5) + m", "m + min(n, 5)"),
    ],
)
def test_terms_move_into_an_extremum_where_that_is_shorter(text, printed):
    assert str(parse_size(text)) == printed
    assert printed.removesuffix(" + 1") in str(algebra.equals(parse_size(text), symbol("z", -9)))


def test_a_multiple_prints_under_its_own_name():
    h = symbol("h", multiple_of=8)
    assert [str(size) for size in (h, (h + 1) // 2, h // 8 * 8, h % 4)] == ["h", "h // 2", "h", "0"]


def test_a_huge_expression_becomes_a_fresh_symbol():
    size = functions.product(symbol(f"n{i}") + symbol(f"m{i}") for i in range(40))
    assert size.anonymous
    assert size.weight <= expression.MAX_WEIGHT


def test_unused_expressions_are_forgotten():
    expression._sum.cache_clear()
    gc.collect()
    before = len(expression._EXPRESSIONS)
    assert len({symbol(f"gone{i}") + i for i in range(5000)}) == 5000
    expression._sum.cache_clear()
    assert len(expression._EXPRESSIONS) == before


@pytest.mark.parametrize("text", ["", "n +", "n / 2", "f(n)", "1.5", "n // 0", "(" * 300 + "n" + ")" * 300])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="is not a size"):
        parse_size(text)


def test_a_truth_value_does_not_come_back_as_a_size():
    size = symbol("flagged") // 7
    assert str(algebra.maximum(size, True)) == str(algebra.maximum(size, 1)) == "max(flagged // 7, 1)"
