"""Pieces of exported models whose sizes take some reasoning, against onnxruntime."""

import numpy as np
import pytest

from analyses.shapes.onnx.blocked import NCHWC
from tests.oracle.onnx_harness import Model, Rejected, check, element_type
from tests.oracle.onnx_ops_tensors import LARGEST, axis_size, vector

SIZES = {"n": [1, 4, 5, 11], "m": [2, 1, 7, 3]}
FLOAT, INT64 = element_type("float32"), element_type("int64")


def shape_of(model, tensor):
    return check(model, resolved=tensor)["tensors"][tensor.name]["shape"]


def length(model, name):
    return model.op("Size", model.input([name]))


def while_loop(model, start, step, test, limit=LARGEST):
    """`i = start; while test(i): i += step`, which adds a row to a tensor that has none."""
    empty, first = model.weights([0, 2]), model.op("Identity", start)
    body = model.body()
    _, _, counter = body.parameter(0, []), body.parameter(True, []), body.parameter(first)
    following = body.op("Add", counter, step)
    grown = body.op("Concat", body.parameter(empty), model.weights([1, 2]), axis=0)
    graph = body.subgraph(test(body, following), following, grown)
    return model.op("Loop", limit, test(model, first), first, empty, body=graph, outputs=2)[1]


@pytest.mark.parametrize(
    ("start", "step", "comparison", "expected"),
    [(0, 1, "Less", "n"), (0, 3, "Less", "(n + 2) // 3"), (-2, 2, "LessOrEqual", "n // 2 + 2")],
)
def test_a_while_loop_that_counts_up(start, step, comparison, expected):
    model = Model(18, SIZES)
    n = length(model, "n")
    history = while_loop(model, start, step, lambda scope, i: scope.op(comparison, i, n))
    assert shape_of(model, history) == [expected, 2]


def test_a_while_loop_that_counts_down():
    model = Model(18, SIZES)
    history = while_loop(model, length(model, "n"), -1, lambda scope, i: scope.op("Greater", i, 0))
    assert shape_of(model, history) == ["n", 2]


def test_a_while_loop_stops_at_the_first_of_its_bounds():
    model = Model(18, SIZES)
    n, m = length(model, "n"), length(model, "m")
    history = while_loop(
        model, 0, 1, lambda scope, i: scope.op("And", scope.op("Less", i, n), scope.op("Less", i, m)), limit=4
    )
    assert shape_of(model, history) == ["min(m, n, 4)", 2]


def test_a_while_loop_that_may_not_run():
    model = Model(18, SIZES)
    n = length(model, "n")
    history = while_loop(model, 4, 1, lambda scope, i: scope.op("Less", i, n))
    assert [shape[0] for shape in history.shapes] == [0, 0, 1, 7]
    check(model, resolved=history)


def test_a_while_loop_that_data_can_stop_has_no_count():
    model = Model(18, SIZES)
    n, stop = length(model, "n"), model.fed(3)
    history = while_loop(
        model, 0, 1, lambda scope, i: scope.op("And", scope.op("Less", i, n), scope.op("Less", i, stop))
    )
    report = check(model)
    assert report["symbols"][report["tensors"][history.name]["shape"][0]]["kind"] != "input"


def test_frames_counted_in_floats():
    model = Model(13, SIZES)
    real = model.op("Cast", model.op("Shape", model.input(["n"])), to=FLOAT)
    frames = model.op("Ceil", model.op("Add", model.op("Div", real, 5.0), 1.0))
    zeros = model.op("ConstantOfShape", model.op("Cast", frames, to=INT64))
    assert shape_of(model, zeros) == ["(n + 4) // 5 + 1"]


def test_unbind_drops_the_axis():
    model = Model(13, SIZES)
    rows = model.op("SplitToSequence", model.input(["n", "m"]), 1, keepdims=0)
    assert shape_of(model, model.op("SequenceAt", rows, 0)) == ["m"]


def test_a_crop_that_happens_only_when_needed_is_a_minimum():
    model = Model(13, SIZES)
    x = model.input(["n"])
    long, short = model.body(), model.body()
    cropped = model.op(
        "If",
        model.op("Greater", model.op("Size", x), 4),
        then_branch=long.subgraph(long.op("Slice", x, [0], [4])),
        else_branch=short.subgraph(x),
    )
    assert shape_of(model, cropped) == ["min(n, 4)"]


def test_rows_of_patches_need_nothing_of_each_other():
    model = Model(13, {"h": [4, 9, 13], "w": [8, 5, 22]})
    patches = model.op("MaxPool", model.input([1, 1, "h", "w"]), kernel_shape=[4, 4], strides=[4, 4])
    rows = model.op("Reshape", patches, vector(model, [-1, axis_size(model, patches, 3)]))
    check(model, resolved=rows)
    assert not [text for text in check(model)["requires"] if "h" in text and "w" in text]


def test_what_each_axis_needs_is_not_repeated_for_the_area():
    model = Model(13, {"h": [3, 4, 8], "w": [7, 4, 11]})
    fine = model.op("MaxPool", model.input([1, 1, "h", "w"]), kernel_shape=[1, 1], strides=[2, 2])
    coarse = model.op("MaxPool", fine, kernel_shape=[1, 1], strides=[2, 2])
    enlarged = model.op("Tile", coarse, np.array([1, 1, 2, 2]))
    model.op("Concat", fine, enlarged, axis=1)
    model.op("Reshape", fine, model.op("Shape", enlarged))
    assert check(model)["requires"] == ["h % 4 == 0 or h % 4 == 3", "w % 4 == 0 or w % 4 == 3"]


@pytest.mark.parametrize("block", [2, 4])
def test_a_crop_of_nothing_written_as_the_largest_end(block):
    model = Model(13, SIZES)
    x = model.input(["n"])
    crop = model.op("Mod", model.op("Neg", model.op("Shape", x)), block)
    is_whole = model.op("Cast", model.op("Equal", crop, 0), to=INT64)
    end = model.op(
        "Add", model.op("Mul", is_whole, 2**31 - 1), model.op("Mul", model.op("Sub", is_whole, 1), crop)
    )
    padded = model.op("Pad", x, vector(model, [0, crop]))
    assert shape_of(model, model.op("Slice", padded, [0], end)) == ["n"]


def test_a_backward_slice_to_such_an_end_goes_to_the_front():
    model = Model(13, SIZES)
    x = model.input(["n"])
    crop = model.op("Mod", model.op("Shape", x), 2)
    end = model.op("Where", model.op("Equal", crop, 0), 2**31 - 1, model.op("Neg", crop))
    y = model.op("Slice", x, [-1], end, [0], [-1])
    assert any(length > 1 for (length,) in y.shapes)
    check(model)


def test_channels_in_blocks():
    model = Model(13, SIZES)
    x = model.op("Relu", model.input([1, 16, "n", "m"]))
    try:
        x = model.op("ReorderInput", x, domain=NCHWC)
    except Rejected:
        pytest.skip("onnxruntime has no blocked kernels for this processor")
    x = model.op("Conv", x, model.weights([32, 16, 3, 3]), pads=[1] * 4, strides=[2, 2], domain=NCHWC)
    x = model.op("Upsample", x, scales=[1, 1, 2, 3], domain=NCHWC)
    x = model.op("MaxPool", x, kernel_shape=[2, 1], strides=[2, 1], domain=NCHWC)
    x = model.op("ReorderOutput", x, channels=30, channels_last=1, domain=NCHWC)
    assert shape_of(model, x) == [1, "(n + 1) // 2", "3 * ((m + 1) // 2)", 30]


def test_a_counted_loop_knows_its_rows_and_its_last_counter():
    model = Model(18, SIZES)
    x, first = model.input(["n", "m"]), model.op("Identity", 3)
    body = model.body()
    number, going, counter = body.parameter(0, []), body.parameter(True, []), body.parameter(first)
    start = body.op("Unsqueeze", number, [0])
    graph = body.subgraph(
        going, body.op("Add", counter, 2), body.op("Slice", x, start, body.op("Add", start, 1))
    )
    last, rows = model.op("Loop", length(model, "n"), True, first, body=graph, outputs=2)
    assert shape_of(model, rows) == ["n", 1, "m"]
    assert check(model)["tensors"][last.name]["value"] == "2 * n + 3"


@pytest.mark.parametrize("rounding", ["Floor", "Ceil"])
@pytest.mark.parametrize(("factor", "is_close"), [(0.3, False), (0.7, True), (0.8, True), (1.2, False)])
def test_a_size_times_a_decimal(factor, is_close, rounding):
    model = Model(13, {"n": [1, 10, 50, 90, 170, 1023, 5110]})
    real = model.op("Cast", model.op("Shape", model.input(["n"])), to=FLOAT)
    size = model.op("Cast", model.op(rounding, model.op("Mul", real, factor)), to=INT64)
    check(model, resolved=[model.op("ConstantOfShape", size)] * is_close)


def test_the_first_piece_of_a_split():
    model = Model(13, SIZES)
    pieces = model.op("SplitToSequence", model.input(["n", "m"]), 4)
    assert shape_of(model, model.op("SequenceAt", pieces, 0)) == ["min(n, 4)", "m"]


def test_positions_resized_to_a_grid_show_that_it_is_not_empty():
    model = Model(13, {"n": [4, 9, 13]})
    x = model.input([4, "n"])
    grid = model.op("Resize", x, None, None, model.op("Div", model.op("Shape", x), 4))
    assert shape_of(model, grid) == [1, "n // 4"]
    assert check(model)["requires"] == ["n >= 4"]


def test_windows_need_an_image_that_holds_one():
    model = Model(13, {"h": [4, 8, 12], "w": [8, 4, 20]})
    x = model.input([2, "h", "w", 3])
    rows, columns = (model.op("Div", axis_size(model, x, axis), 4) for axis in (1, 2))
    windows = model.op("Reshape", x, vector(model, [2, rows, 4, columns, 4, 3]))
    assert shape_of(model, windows) == [2, "h // 4", 4, "w // 4", 4, 3]


def test_repeat_interleave():
    model = Model(13, SIZES)
    repeats = model.op("Reshape", model.op("OneHot", [1], 2, [1, 3]), [-1])
    assert shape_of(model, model.op("Tile", model.input(["n", "m"]), repeats)) == ["n", "3 * m"]


def test_a_roll_by_minus_one():
    model = Model(13, SIZES)
    x = model.input(["n"])
    assert shape_of(model, model.op("Slice", x, model.op("Mod", -1, model.op("Shape", x)), [LARGEST])) == [1]
