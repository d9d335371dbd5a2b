"""Ops with very many inputs, and very many demands on one size."""

from math import lcm

from analyses import infer_shapes
from graph import Builder


def started():
    b = Builder(domain="ai.onnx", version=18)
    return b, b.input("x", "float32", ["n", 4])


def test_a_wide_concat_compares_neighbours_and_is_unchecked():
    b, _ = started()
    parts = [b.op("Slice", b.input(f"x{i}", "float32", [f"n{i}", 4]), [1], [2**62]) for i in range(40)]
    result = infer_shapes(b.build(b.op("Concat", *parts, axis=1, name="wide")))
    assert 0 < len(result.requires) < 2 * len(parts)
    assert list(result.unchecked) == [("wide",)]


def test_a_size_with_many_divisors():
    b, x = started()
    result = infer_shapes(b.build(*(b.op("Reshape", x, [-1, 4 * width]) for width in range(2, 120))))
    result.to_json()
    size = lcm(*range(2, 120))
    assert all(eval(condition, {"n": size}) for condition in result.requires)
    assert not all(eval(condition, {"n": size // 113}) for condition in result.requires)
