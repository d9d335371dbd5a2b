"""Single core ops, each run in onnxruntime and compared with the analysis."""

import pytest

from tests.oracle.onnx_generators import assert_sound_graphs
from tests.oracle.onnx_harness import Model, check, check_error, element_type
from tests.oracle.onnx_ops_tensors import LARGEST, generators

SIZES = {"n": [2, 3, 4, 5], "m": [6, 1, 3, 9]}


def operands(model, inputs):
    """A tuple is the shape of a float input. Anything else is a constant."""
    return [model.input(given) if isinstance(given, tuple) else given for given in inputs]


def case(opset, op, *inputs, gives, **attributes):
    return pytest.param(opset, op, inputs, attributes, gives, id=f"{op}-{opset}")


@pytest.mark.parametrize(
    ("opset", "op", "inputs", "attributes", "expected"),
    [
        case(7, "Add", ("n", 1), ("m",), gives=["n", "m"]),
        case(8, "Max", ("n", 1), ("m",), (2, 1, 1), gives=[2, "n", "m"]),
        case(13, "Constant", value_ints=[4, 5], gives=[2]),
        case(13, "Constant", value_string="text", gives=[]),
        case(11, "ReduceMean", ("n", "m", 3), axes=[-1, 0], gives=[1, "m", 1]),
        case(18, "ReduceL2", ("n", "m"), [1], keepdims=0, gives=["n"]),
        case(18, "ReduceSum", ("n", "m"), noop_with_empty_axes=1, gives=["n", "m"]),
        case(13, "ArgMin", ("n", "m"), keepdims=0, gives=["m"]),
        case(7, "Reshape", ("n", "m", 4), [0, -1, 2], gives=["n", "2 * m", 2]),
        case(14, "Reshape", ("n", 0), [0, 5], allowzero=1, gives=[0, 5]),
        case(11, "Flatten", ("n", "m", 4), axis=-1, gives=["m * n", 4]),
        case(11, "Squeeze", (1, 3, 1), gives=[3]),
        case(13, "Unsqueeze", ("n",), [-1, 0], gives=[1, "n", 1]),
        case(7, "Transpose", ("n", "m", 4), gives=[4, "m", "n"]),
        case(13, "Concat", ("n", 2), ("m", 2), axis=0, gives=["m + n", 2]),
        case(13, "Concat", (0, 5), ("n", 2), axis=0, gives=["n", 2]),
        case(9, "Slice", ("m",), starts=[0], ends=[4], gives=["min(m, 4)"]),
        case(13, "Slice", ("m",), [0], [LARGEST], [0], [2], gives=["(m + 1) // 2"]),
        case(13, "Slice", ("m",), [-1], [-LARGEST], [0], [-1], gives=["m"]),
        case(13, "Slice", (5,), [-9], [-99], [0], [-1], gives=[1]),
        case(13, "Gather", ("n", "m"), [[0, -1]], gives=[1, 2, "m"]),
        case(13, "GatherND", (2, "n", "m"), [[0], [1]], batch_dims=1, gives=[2, "m"]),
        case(13, "Expand", ("n", 1), [2, 1, 3], gives=[2, "n", 3]),
        case(13, "Tile", ("n", "m"), [2, 1], gives=["2 * n", "m"]),
        case(7, "Pad", ("n", "m"), pads=[1, 0, 2, 0], gives=["n + 3", "m"]),
        case(18, "Pad", ("n", "m"), [-1, 3], None, [-1], gives=["n", "m + 2"]),
        case(11, "Range", 1.0, 2.0, 0.25, gives=[4]),
        case(11, "OneHot", ("n", "m"), 3.0, [0.0, 1.0], axis=1, gives=["n", 3, "m"]),
        case(11, "Compress", ("n", 3), [True, False, True], axis=1, gives=["n", 2]),
        case(13, "MatMul", ("n", 1, "m", 3), (2, 3, 4), gives=["n", 2, "m", 4]),
        case(13, "Gemm", (3, "n"), (4, 3), (4,), transA=1, transB=1, gives=["n", 4]),
        case(12, "Einsum", ("n", "m", 3), ("n", 3), equation="...ij,...j->...i", gives=["n", "m"]),
        case(11, "Det", ("n", 3, 3), gives=["n"]),
        case(7, "Multinomial", ("n", 3), sample_size=4, gives=["n", 4]),
    ],
)
def test_shape(opset, op, inputs, attributes, expected):
    model = Model(opset, SIZES)
    result = model.op(op, *operands(model, inputs), **attributes)
    assert check(model, resolved=result)["tensors"][result.name]["shape"] == expected


@pytest.mark.parametrize(
    ("opset", "op", "inputs", "attributes", "code"),
    [
        case(13, "Add", ("n",), [1], gives="dtype-mismatch"),
        case(13, "Reshape", ("n",), [1.0], gives="dtype-mismatch"),
        case(13, "Add", ("n", 2), (3,), gives="shape-mismatch"),
        case(13, "Reshape", (2, 3), [4, -1], gives="shape-mismatch"),
        case(13, "Reshape", ("n",), [0, 0], gives="shape-mismatch"),
        case(13, "Concat", ("n", 2), ("n", 3), axis=0, gives="shape-mismatch"),
        case(13, "Concat", ("n", 2), ("n",), axis=0, gives="rank-mismatch"),
        case(13, "Concat", ("n",), gives="bad-attribute"),
        case(13, "Squeeze", ("n", 2), [1], gives="shape-mismatch"),
        case(13, "Slice", ("n",), [0, 0], [1, 1], [0, -1], gives="bad-axis"),
        case(13, "Gather", (2, "n"), 2, gives="bad-index"),
        case(13, "ReduceSum", ("n",), [1], gives="bad-axis"),
        case(13, "ScatterND", (2, 3), [[0]], (1, 2), gives="shape-mismatch"),
        case(13, "Gemm", ("n", 3), (3, 2), (5,), gives="shape-mismatch"),
        case(13, "Pad", (2,), [-3, 0], gives="shape-mismatch"),
        case(13, "Tile", ("n",), gives="missing-input"),
    ],
)
def test_error(opset, op, inputs, attributes, code):
    model = Model(opset, SIZES)
    check_error(model, model.failing_op(op, *operands(model, inputs), **attributes), code)


@pytest.mark.parametrize(
    ("opset", "op", "inputs", "attributes", "expected"),
    [
        case(13, "MatMul", [[1, 2], [3, 4]], [5, 6], gives=[17, 39]),
        case(13, "ArgMax", [[1, 5, 5]], axis=1, select_last_index=1, gives=[[2]]),
        case(14, "Trilu", [[1, 2], [3, 4]], upper=0, gives=[[1, 0], [3, 4]]),
        case(13, "EyeLike", [[7, 7], [7, 7]], k=1, gives=[[0, 1], [0, 0]]),
        case(13, "OneHot", [0, -1], 3, [2, 5], gives=[[5, 2, 2], [2, 2, 5]]),
        case(14, "CumSum", [1, 2, 3], 0, exclusive=1, reverse=1, gives=[5, 3, 0]),
        case(13, "NonZero", [[0, 2], [3, 0]], gives=[[0, 1], [1, 0]]),
        case(13, "Unique", [3, 1, 3], gives=[1, 3]),
        case(13, "Pad", [1, 2, 3], [-1, 2], 9, gives=[2, 3, 9, 9]),
        case(13, "Pow", [2.0, 196.0], [3.0, 0.5], gives=[8.0, 14.0]),
        case(13, "Mod", [-7, 7], [2, -2], fmod=1, gives=[-1, 1]),
        case(13, "Div", [-7, 7], 2, gives=[-3, 3]),
        case(18, "ScatterElements", [1, 2], [0, -2], [3, 4], reduction="add", gives=[8, 2]),
    ],
)
def test_aggressive_value(opset, op, inputs, attributes, expected):
    model = Model(opset)
    result = model.op(op, *inputs, **attributes)
    assert check(model, aggressive=True)["tensors"][result.name]["value"] == expected


def test_the_last_part_of_an_uneven_split_is_the_rest():
    model = Model(18, SIZES)
    parts = model.op("Split", model.input(["m"]), outputs=2, num_outputs=2)
    check(model, resolved=parts)


def test_an_empty_input_of_another_shape_moves_the_elements_of_a_concatenation():
    model = Model(13, {"n": [0, 1]})
    joined = model.op("Concat", model.input(["n", 1], "int64"), [[5, 6]], axis=1)
    assert "value" not in check(model, resolved=joined)["tensors"][joined.name]


def test_outputs_share_a_size_that_depends_on_data():
    model = Model(13, SIZES)
    outputs = model.op("Unique", model.input(["n", "m"]), outputs=4)
    values, firsts, inverse, counts = (check(model)["tensors"][tensor.name]["shape"] for tensor in outputs)
    assert values == firsts == counts != inverse == ["m * n"]


def test_dtypes_are_known_where_shapes_are_not():
    model = Model(17)
    x = model.input([2, 3], ranked=False)
    outputs = [
        model.op("ArgMax", x),
        model.op("Less", x, x),
        model.op("RandomNormalLike", x, dtype=element_type("float64")),
        model.op("ConstantOfShape", model.op("Shape", x)),
        *model.op("TopK", x, [1], outputs=2),
    ]
    tensors = check(model)["tensors"]
    assert [tensors[output.name]["dtype"] for output in outputs] == [output.dtype for output in outputs]


def test_random_graphs():
    assert_sound_graphs(generators, range(60))
