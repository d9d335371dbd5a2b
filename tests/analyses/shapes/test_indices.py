"""Indices that are computed from sizes, against what the runtimes accept."""

import os
from contextlib import suppress
from random import Random

import pytest

from tests.oracle.acceptance import grid, judged_in_onnx, judged_in_tensorflow
from tests.oracle.index_programs import OnnxOps, TensorFlowOps, random_indices
from tests.oracle.onnx_runs import onnx
from tests.oracle.tensorflow_runs import tf

PROGRAMS = int(os.environ.get("INDEX_PROGRAMS", "30"))
POINTS = grid(n=(1, 2, 3, 5, 9, 45), k=(1, 2, 4, 7), m=(1, 2, 3, 5, 8, 13, 60, 500))


def onnx_model(inputs, body, opset=18):
    return onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": {opset}]> g ({inputs}) => (y) {{ {body} }}'
    )


def random_onnx_program(seed):
    ops, rng = OnnxOps(onnx), Random(seed)
    n, k = (ops.op("Size", name) for name in "ab")
    looked_up = ops.gather("table", random_indices(ops, rng, n, k, seed % 4), 0)
    model = onnx_model("float[n] a, float[k] b, float[m] table", f"y = Identity({looked_up})")
    model.graph.node.extend([*ops.nodes, model.graph.node.pop()])
    return judged_in_onnx(model, rng.sample(POINTS, 40))


def random_tensorflow_program(seed):
    def build(a, b, table):
        n, k = (tf.size(x, "int64") for x in (a, b))
        return tf.gather(table, random_indices(TensorFlowOps(tf), rng, n, k, seed % 4))

    rng = Random(seed)
    return judged_in_tensorflow(build, {"a": ["n"], "b": ["k"], "table": ["m"]}, rng.sample(POINTS, 40))


@pytest.mark.parametrize("program", [random_onnx_program, random_tensorflow_program])
def test_random_indices_are_judged_rightly_and_mostly_exactly(program):
    exact = 0
    for seed in range(PROGRAMS):
        with suppress(ValueError):  # TensorFlow refuses to build it
            exact += not program(seed)[0].unchecked
    assert exact > PROGRAMS / 2


POSITIONS = """
    zero = Constant<value = int64 {0}>()  one = Constant<value = int64 {1}>()
    seq = Size(a)  past = Size(b)  total = Add(past, seq)
    axes = Constant<value = int64[1] {1}>()
"""


@pytest.mark.parametrize(
    ("body", "requires"),
    [
        ("i = Range(past, total, one)  y = Gather(table, i)", ("k + n <= 12",)),
        ("r = Range(zero, seq, one)  i = Sub(r, past)  y = Gather(table, i)", ("k <= 12", "k >= n - 12")),
        ("r = Range(zero, seq, one)  i = Mod(r, one)  y = Gather(table, i)", ()),
        (
            "s = Shape(a)  ones = ConstantOfShape<value = int64[1] {1}>(s)  i = CumSum(ones, zero)"
            "  y = Gather(table, i)",
            ("n <= 11",),
        ),
        (
            "r = Range(zero, seq, one)  rows = Unsqueeze(r, axes)  columns = Div(rows, past)"
            "  i = Concat<axis = 1>(rows, columns)  y = GatherND(table, i)",
            ("n <= 12", "(n - 1) // k <= 2"),
        ),
        ("i = ArgMax(a)  y = Gather(a, i)", ()),
        ("i = NonZero(a)  y = Gather(a, i)", ()),
        ("y = Gather(table, ids)", ()),
    ],
)
def test_onnx_lookups_have_exact_requirements(body, requires):
    model = onnx_model("float[n] a, float[k] b, float[12, 3] table, int64[n] ids", POSITIONS + body)
    result, _ = judged_in_onnx(model, grid(n=(1, 3, 4, 7, 11, 12, 13, 20), k=(1, 2, 5, 9, 12, 13)))
    assert (result.requires, dict(result.unchecked)) == (requires, {})


@pytest.mark.parametrize(
    "moved",
    [
        "t = Transpose(rows)",
        "u = Transpose(rows)  t = Identity(u)",
        "u = Transpose(rows)  t = Reshape(u, square)",
        "u = Unsqueeze(r, axes)  t = Expand(u, square)",
    ],
)
def test_moved_elements_do_not_cancel_with_those_that_stayed(moved):
    rows = (
        "r = Range(zero, seq, one)  s = Shape(a)  square = Concat<axis = 0>(s, s)  rows = Expand(r, square)"
    )
    body = f"{POSITIONS} {rows} {moved} i = Sub(rows, t)  y = Gather(table, i)"
    result, _ = judged_in_onnx(
        onnx_model("float[n] a, float[k] b, float[12] table", body), grid(n=(12, 13), k=(1,))
    )
    assert result.unmet({"n": 13, "k": 1}) or result.unchecked


def test_indices_that_data_and_sizes_decide_together_are_unchecked():
    model = onnx_model(
        "int64[n] mask, float[12] table",
        "z = Constant<value = int64 {0}>()  i = CumSum(mask, z)  y = Gather(table, i)",
    )
    result, _ = judged_in_onnx(model, grid(n=(1, 20)))
    assert not result.requires
    assert ["an index must lie" in reason for reason in result.unchecked.values()] == [True]


@pytest.mark.parametrize("length", [80, 200, 5000])
def test_a_table_that_is_too_short_is_an_error_at_any_length(length):
    result, _ = judged_in_tensorflow(
        lambda x: tf.gather(tf.zeros([48, 4]), tf.range(tf.size(x))), {"x": [length]}, [{}]
    )
    (error,) = [error for error in result.errors if error.code == "bad-index"]
    assert f"limit is 47, found {length - 1}" in error.message
    assert {cause.size for cause in result.causes(error)} & {str(length - 1), str(length)}


def test_a_large_constant_is_read():
    indices = [3] * 400 + [17] + [5] * 400
    result, _ = judged_in_tensorflow(lambda x: tf.gather(x, indices), {"x": ["n"]}, grid(n=(17, 18)))
    assert (result.requires, dict(result.unchecked)) == (("n >= 18",), {})


def test_an_element_that_overflows_demands_nothing():
    def build(x):
        return tf.gather(x, tf.cast(tf.cast(tf.range(300), "uint8"), "int32"))

    result, _ = judged_in_tensorflow(build, {"x": ["n"]}, grid(n=(255, 256, 300)))
    assert not result.unmet({"n": 256})


def test_of_many_lookups_the_farthest_is_required():
    shifts = [f"c{i} = Constant<value = int64 {{{i}}}>()  i{i} = Add(r, c{i})" for i in range(60)]
    lookups = [f"[look{i}] y{i or ''} = Gather(b, i{i})" for i in range(60)]
    body = " ".join([POSITIONS, "r = Range(zero, seq, one)", *shifts, *lookups])
    result, _ = judged_in_onnx(onnx_model("float[n] a, float[k] b", body), grid(n=(1, 2), k=(60, 61)))
    assert (result.requires, result.required_by) == (("k >= n + 59",), ((("look59",),),))
