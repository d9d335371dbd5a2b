"""What assertions, branches and loops demand of sizes, against what the runtimes accept."""

import pytest

import analyses
import graph
from analyses.shapes.algebra import at_most, maximum, minimum, symbol
from analyses.shapes.algebra.clauses import clauses
from tests.analyses.shapes.test_indices import onnx_model
from tests.oracle.acceptance import grid, judged_in_onnx, judged_in_tensorflow
from tests.oracle.tensorflow_harness import control_flow, tf, v1

POINTS = grid(n=range(1, 9), m=range(1, 9))


def after(check, x):
    with tf.control_dependencies([check]):
        return tf.identity(x)


def counted(limit, body, start=0, step=1):
    def advance(i, total):
        return i + step, total + tf.reduce_sum(body(i))

    return tf.while_loop(lambda i, _: i < limit, advance, [start, 0.0])[1]


@tf.function
def only_checks(x):
    tf.debugging.assert_less(tf.size(x), 5)


@tf.function
def checks_and_returns(x):
    only_checks(x)
    return x


def both(x, y):
    return tf.logical_and(tf.size(x) > 2, tf.size(y) < 7)


EXACT = {
    "assert": (lambda x, y: after(v1.assert_less_equal(tf.size(x), 5), x), ("n <= 5",)),
    "assert_equal": (lambda x, y: after(v1.assert_equal(tf.shape(x), tf.shape(y)), x), ("n == m",)),
    "assert_both": (lambda x, y: after(tf.Assert(both(x, y), [x]), x), ("m <= 6", "n >= 3")),
    "assert_unused": (lambda x, y: (v1.assert_less(tf.size(x), 5), x)[1], ()),
    "assert_in_call": (lambda x, y: checks_and_returns(x), ("n <= 4",)),
    "assert_false": (
        lambda x, y: tf.cond(tf.size(x) > 3, lambda: after(tf.Assert(False, [0]), x), lambda: x),
        ("n <= 3",),
    ),
    "branch": (lambda x, y: tf.cond(tf.size(x) > 3, lambda: y[4], lambda: x[0]), ("n <= 3 or m >= 5",)),
    "branch_that_guards": (lambda x, y: tf.cond(tf.size(x) > 3, lambda: x[3], lambda: x[0]), ()),
    "guarded_division": (
        lambda x, y: tf.cond(tf.size(y) > 1, lambda: x[3 // (tf.size(y) - 1)], lambda: x[0]),
        None,
    ),
    "loop_sure_to_run": (lambda x, y: counted(3, lambda i: tf.stack([x, y])), ("n == m",)),
    "loop_that_may_run": (
        lambda x, y: counted(tf.size(x), lambda i: y[5], start=4),
        ("n <= 4 or m >= 6",),
    ),
    "loop_over_rows": (lambda x, y: counted(tf.size(x), lambda i: y[i]), ("m >= n",)),
    "loop_by_twos": (lambda x, y: counted(tf.size(x), lambda i: x[i + 1], step=2), ("n % 2 == 0",)),
    "nested_loops": (
        lambda x, y: counted(tf.size(x), lambda i: counted(i, lambda j: tf.gather(y, j))),
        None,
    ),
    "branch_in_loop": (
        lambda x, y: counted(tf.size(x), lambda i: tf.cond(i < tf.size(y), lambda: y[i], lambda: 0.0)),
        (),
    ),
}


@pytest.mark.parametrize(("functional", "optimized"), [(False, False), (True, True)])
@pytest.mark.parametrize("case", EXACT)
def test_tensorflow_requirements_are_exact(case, functional, optimized):
    build, requires = EXACT[case]
    with control_flow(functional):
        result, missed = judged_in_tensorflow(build, {"x": ["n"], "y": ["m"]}, POINTS, optimized)
    assert not missed and not result.errors
    assert requires is None or (result.requires, dict(result.unchecked)) == (requires, {})


@pytest.mark.parametrize(
    "build",
    [
        lambda x, y: after(v1.assert_non_negative(x), x),
        lambda x, y: tf.cond(x[0] > 0, lambda: y[4], lambda: x[0]),
        lambda x, y: tf.while_loop(lambda i: tf.cast(i, "float32") < x[0] * y[i + 2], lambda i: [i + 1], [0])[
            0
        ],
    ],
)
def test_what_data_decide_is_unchecked(build):
    result, _ = judged_in_tensorflow(build, {"x": ["n"], "y": ["m"]}, POINTS)
    assert result.unchecked and not result.errors


def test_an_assertion_that_fails_at_the_given_sizes_is_an_error():
    result, _ = judged_in_tensorflow(EXACT["assert_both"][0], {"x": [6], "y": [9]}, [{}])
    assert "the assertion must hold" in result.errors[-1].message
    assert {"9", "7"} <= {cause.size for cause in result.causes(result.errors[-1])}


LOOP = """
    n = Size(a)  yes = Constant<value = bool {1}>()  start = Constant<value = float {0}>()
    y = Loop(n, yes, start) <body = body (int64 i, bool going, float total) => (bool on, float next) {
        %s  next = Add(total, row)
    }>
"""


@pytest.mark.parametrize(
    ("body", "requires"),
    [
        (LOOP % "on = Identity(going)  row = Gather(b, i)", ("m >= n",)),
        (LOOP % "on = Identity(going)  j = Add(i, i)  row = Gather(b, j)", ("m >= 2 * n - 1",)),
        (
            """n = Size(a)  three = Constant<value = int64 {3}>()  is_long = Greater(n, three)
            y = If(is_long) <then_branch = t () => (float p) { p = Gather(b, three) },
                else_branch = e () => (float q) { q = ReduceSum<keepdims = 0>(a) }>""",
            ("n <= 3 or m >= 4",),
        ),
        ("s = SplitToSequence(a)  i = Size(b)  y = SequenceAt(s, i)", ("n >= m + 1",)),
    ],
)
def test_onnx_requirements_are_exact(body, requires):
    result, _ = judged_in_onnx(onnx_model("float[n] a, float[m] b", body), POINTS)
    assert (result.requires, dict(result.unchecked)) == (requires, {})


def test_a_loop_that_may_stop_early_demands_only_its_first_iteration():
    body = LOOP % "row = Gather(b, i)  on = Greater(row, total)"
    result, _ = judged_in_onnx(onnx_model("float[n] a, float[m] b", body), POINTS)
    assert not result.requires and result.unchecked


def test_a_scan_output_that_changes_its_shape_is_unchecked():
    body = """n = Size(a)  yes = Constant<value = bool {1}>()  one = Constant<value = int64 {1}>()
        y = Loop(n, yes) <body = body (int64 i, bool going) => (bool on, r) {
            on = Identity(going)  r = Range(i, n, one)
        }>"""
    result, missed = judged_in_onnx(onnx_model("float[n] a", body), grid(n=(1, 2, 3)))
    assert missed == 2 and "same shape in each iteration" in str(dict(result.unchecked))


def test_a_squeeze_with_no_axes_must_leave_the_rank_that_is_needed():
    model = onnx_model("float[n, m, 4] a", "s = Squeeze(a)  y = Transpose<perm = [0, 2, 1]>(s)")
    result, _ = judged_in_onnx(model, POINTS)
    assert (result.requires, dict(result.unchecked)) == (("m >= 2", "n >= 2"), {})


def test_enough_must_go_into_a_filter():
    def build(x):
        return tf.math.top_k(tf.boolean_mask(x, x >= 0), 4).values

    result, missed = judged_in_tensorflow(build, {"x": ["n"]}, POINTS)
    assert (result.requires, missed) == (("n >= 4",), 0)
    assert list(result.unchecked) == [("TopKV2",)]


def test_a_predicate_that_is_no_scalar_is_unchecked():
    with control_flow(functional=True), tf.Graph().as_default() as built:
        tf.cond(v1.placeholder("bool", [], "flag"), lambda: 1.0, lambda: 2.0)
    graph_def = built.as_graph_def()
    del graph_def.node[0].attr["shape"]
    found = [analyses.infer_shapes(graph.from_proto(graph_def), inputs={"flag": x}) for x in ([], [1])]
    assert [len(result.unchecked) for result in found] == [0, 1]


def test_filters_that_must_keep_as_much_as_each_other():
    def build(x):
        first = tf.boolean_mask(x, x >= 0)
        second = tf.boolean_mask(first, first >= 0)
        return tf.math.top_k(tf.stack([first, second]), 3).values

    result, missed = judged_in_tensorflow(build, {"x": ["n"]}, POINTS)
    assert (result.requires, missed) == (("n >= 3",), 0)


def test_a_condition_with_too_many_cases_stays_whole():
    condition = at_most(
        1, maximum(*(minimum(*(symbol(f"x{i}_{j}", 0) for j in range(12))) for i in range(12)))
    )
    assert clauses(condition) == [condition]
