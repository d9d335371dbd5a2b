"""The chains of small ops with which exporters compute shapes, and sequences and optionals."""

import numpy as np
import pytest

from tests.oracle.onnx_harness import Model, check, check_error, element_type
from tests.oracle.onnx_ops_tensors import LARGEST, axis_size, vector

SIZES = {"n": [2, 3, 4, 5], "h": [6, 1, 3, 9], "past": [0, 2, 0, 5]}
FLOAT, INT64 = element_type("float32"), element_type("int64")


def shape_of(model, tensor):
    return check(model, resolved=tensor)["tensors"][tensor.name]["shape"]


def test_expand_with_minus_one():
    model = Model(13, SIZES)
    target = vector(model, [axis_size(model, model.input(["n"]), 0), -1])
    ones = model.op("ConstantOfShape", model.op("Shape", target), value=np.array([1]))
    target = model.op("Where", model.op("Equal", target, model.op("Mul", ones, -1)), ones, target)
    assert shape_of(model, model.op("Expand", model.input([1, "h"]), target)) == ["n", "h"]


@pytest.mark.parametrize(
    ("op", "operand", "rounding", "expected"),
    [
        ("Mul", 0.5, "Floor", "h // 2"),
        ("Div", 7.0, "Ceil", "(h + 6) // 7"),
        ("Mul", 0.8, "Floor", "4 * h // 5"),
    ],
)
def test_sizes_through_floats(op, operand, rounding, expected):
    model = Model(13, SIZES)
    real = model.op("Cast", model.op("Shape", model.input(["h"])), to=FLOAT)
    size = model.op("Cast", model.op(rounding, model.op(op, real, operand)), to=INT64)
    assert shape_of(model, model.op("ConstantOfShape", size)) == [expected]


def test_pads_reordered_from_the_last_axis_first():
    model = Model(13, SIZES)
    x = model.input(["n", "h"])
    pads = vector(model, [1, axis_size(model, x, 0)])
    zeros = model.op("ConstantOfShape", model.op("Sub", [4], model.op("Shape", pads)), value=np.array([0]))
    pairs = model.op("Reshape", vector(model, [pads, zeros]), [-1, 2])
    pairs = model.op("Transpose", model.op("Slice", pairs, [-1], [-LARGEST], [0], [-1]), perm=[1, 0])
    assert shape_of(model, model.op("Pad", x, model.op("Reshape", pairs, [-1]))) == ["n", "h + n + 1"]


@pytest.mark.parametrize(("op", "indices"), [("ScatterND", [[1]]), ("ScatterElements", [-1])])
def test_one_size_of_a_shape_replaced(op, indices):
    model = Model(13, SIZES)
    shape = model.op(op, model.op("Shape", model.input(["n", "h"])), indices, [7])
    assert shape_of(model, model.op("ConstantOfShape", shape)) == ["n", 7]


def test_a_range_before_there_was_an_op_for_it():
    model = Model(9, SIZES)
    ones = model.op("ConstantOfShape", model.op("Shape", model.input(["h"])), value=np.array([1]))
    assert shape_of(model, model.op("NonZero", ones)) == [1, "h"]


def test_positions_after_a_cache():
    model = Model(13, SIZES)
    past, new = (model.op("Size", model.input([name])) for name in ("past", "h"))
    assert shape_of(model, model.op("Range", past, model.op("Add", past, new), 1)) == ["h"]


def test_a_computed_zero_copies_the_input():
    model = Model(13, SIZES)
    x = model.input(["n", "past"])
    result = model.op("Reshape", x, vector(model, [axis_size(model, x, 1), -1]))
    assert result.shapes[:2] == [(2, 0), (2, 3)]
    check(model, resolved=result)


def test_a_computed_zero_that_could_not_run_is_ruled_out():
    model = Model(13, SIZES)
    x = model.input([1, "past", 4])
    result = model.op("Reshape", x, vector(model, [axis_size(model, x, 1), 2, 2]))
    assert shape_of(model, result) == ["past", 2, 2]


def test_a_cache_that_may_be_empty_is_joined():
    model = Model(13, SIZES)
    joined = model.op("Concat", model.input(["n", "past", 4]), model.input(["n", "h", 4]), axis=1)
    assert shape_of(model, joined) == ["n", "h + past", 4]


@pytest.mark.parametrize("past", [[1, 2, 3, 5], [0, 2, 0, 5]])
def test_a_causal_mask_cut_from_a_table_keeps_plain_sizes(past):
    model = Model(13, SIZES | {"past": past})
    new = model.input(["h", 1])
    keys = model.op("Concat", model.input(["past", 1]), new, axis=0)
    scores = model.op("MatMul", new, model.op("Transpose", keys))
    total = axis_size(model, keys, 0)
    starts = vector(model, [model.op("Sub", total, axis_size(model, new, 0)), 0])
    mask = model.op("Slice", model.weights([48, 48]), starts, vector(model, [total, total]))
    masked = model.op("Mul", scores, mask)
    assert shape_of(model, masked) == ["h", "h + past"]
    assert "h + past <= 48" in check(model)["requires"]


def test_halves_rounded_in_two_ways_agree():
    model = Model(13, SIZES)
    x = model.input(["h"])
    evens = model.op("Slice", x, [0], [LARGEST], [0], [2])
    rest = model.op("Slice", x, model.op("Div", model.op("Shape", x), 2), [LARGEST])
    assert shape_of(model, model.op("Add", evens, rest)) == ["(h + 1) // 2"]
    assert not check(model)["requires"]


def test_the_items_of_a_sequence_keep_their_own_shapes():
    model = Model(13, SIZES)
    items = model.op("SequenceConstruct", model.input(["n", 2]), model.input([3, 2]))
    items = model.op("SequenceErase", model.op("SequenceInsert", items, model.input(["h", 2]), 0))
    assert shape_of(model, model.op("SequenceAt", items, -2)) == ["h", 2]
    assert shape_of(model, model.op("ConcatFromSequence", items, axis=0)) == ["h + n", 2]


def test_a_sequence_of_dynamic_length_is_stacked():
    model = Model(13, SIZES)
    rows = model.op("SplitToSequence", model.input(["n", "h"]), keepdims=0)
    assert shape_of(model, model.op("ConcatFromSequence", rows, axis=1, new_axis=1)) == ["h", "n"]


def test_a_position_past_a_sequence_is_an_error():
    model = Model(13, SIZES)
    items = model.op("SequenceConstruct", model.input(["n"]))
    check_error(model, model.failing_op("SequenceAt", items, 1), "bad-index")


def test_an_optional_gives_back_its_value():
    model = Model(18, SIZES)
    optional = model.op("Optional", model.input(["n"]))
    present = model.op("OptionalHasElement", optional)
    assert shape_of(model, model.op("OptionalGetElement", optional)) == ["n"]
    assert check(model)["tensors"][present.name]["value"] is True
