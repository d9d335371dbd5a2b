"""Where onnxruntime and the standard part, the size is onnxruntime's and there is a note."""

from itertools import product

import numpy as np
import pytest

from analyses.shapes.call import RUNTIME_DEPENDENT
from tests.oracle import claims
from tests.oracle.onnx_harness import MICROSOFT, Model, Rejected, analyse, check, helper, onnx
from tests.oracle.onnx_runs import watched

SIZES = {"h": [3, 4, 5, 8, 9]}
LINE = (1, 1, "h")
HALVING = {"kernel_shape": [2], "strides": [2]}
SAME = {"auto_pad": "SAME_UPPER", "strides": [2]}


def kernel(length):
    return np.ones((1, 1, length), "float32")


def is_noted(report):
    return any(entry["code"] == RUNTIME_DEPENDENT for entry in report["diagnostics"])


@pytest.mark.parametrize(
    ("op", "opset", "operands", "attributes", "expected"),
    [
        ("MaxPool", 12, [LINE], HALVING, False),
        ("MaxPool", 12, [LINE], HALVING | {"ceil_mode": 1}, False),
        ("MaxPool", 12, [LINE], {"kernel_shape": [3], "strides": [2], "pads": [1, 1], "ceil_mode": 1}, False),
        ("MaxPool", 12, [LINE], HALVING | {"ceil_mode": 1, "pads": [1, 1]}, True),
        ("MaxPool", 12, [(1, 1, 6)], HALVING | {"ceil_mode": 1, "pads": [1, 1]}, False),
        ("MaxPool", 22, [LINE], HALVING | {"ceil_mode": 1, "pads": [1, 1]}, False),
        ("MaxPool", 22, [LINE], HALVING | {"ceil_mode": 1, "auto_pad": "VALID"}, True),
        ("MaxPool", 22, [(1, 1, 6)], HALVING | {"ceil_mode": 1, "auto_pad": "VALID"}, False),
        ("MaxPool", 22, [(1, 1, 1)], HALVING, True),
        ("MaxPool", 22, [LINE], HALVING | SAME, False),
        ("MaxPool", 22, [LINE], HALVING | SAME | {"dilations": [2]}, True),
        ("MaxPool", 22, [LINE], HALVING | SAME | {"pads": [0, 0]}, True),
        ("ConvTranspose", 18, [LINE, kernel(3)], SAME, False),
        ("ConvTranspose", 18, [LINE, kernel(1)], SAME, True),
        ("ConvTranspose", 18, [LINE, kernel(1)], {"strides": [2]}, False),
        ("ConvTranspose", 18, [LINE, kernel(3)], SAME | {"output_padding": [1]}, True),
        ("ConvTranspose", 18, [(1, 1, 3), kernel(3)], {"output_shape": [2]}, True),
        ("ConvTranspose", 18, [(1, 1, 3), kernel(3)], {"output_shape": [4]}, False),
        ("Unsqueeze", 10, [LINE], {"axes": [-1]}, True),
        ("Unsqueeze", 11, [LINE], {"axes": [-1]}, False),
        ("Slice", 18, [LINE, [-1], [2**31 - 1], [2], [-1]], {}, True),
        ("Slice", 18, [LINE, [-1], [-(2**31)], [2], [-1]], {}, False),
        ("PRelu", 18, [LINE, (1, 4, 1)], {}, True),
        ("PRelu", 18, [("h",), (1, 1)], {}, True),
        ("PRelu", 18, [(2, 4, "h"), (4, 1)], {}, False),
        ("Expand", 18, [LINE, [0, 1]], {}, True),
        ("Expand", 18, [LINE, [2, 1]], {}, False),
        ("NonZero", 18, [()], {}, True),
        ("Einsum", 18, [(1, 2), ("h", 2)], {"equation": "ij,ij->i"}, True),
        ("Einsum", 18, [(2, 1), (2, "h")], {"equation": "ij,ij->i"}, False),
        ("SimplifiedLayerNormalization", 18, [LINE, [1.0]], {"axis": 1, "outputs": 2}, True),
        ("LayerNormalization", 18, [LINE, [1.0]], {"axis": 1, "outputs": 2}, False),
    ],
)
def test_a_note_only_where_sizes_can_differ(op, opset, operands, attributes, expected):
    model = Model(opset, SIZES)
    model.op(op, *[model.input(x) if isinstance(x, tuple) else x for x in operands], **attributes)
    assert is_noted(check(model)) == expected


@pytest.mark.parametrize(("op", "opset"), [("MaxPool", 12), ("AveragePool", 22), ("ConvTranspose", 11)])
def test_every_size_that_onnx_infers_otherwise_has_a_note(op, opset):
    differing, modes = 0, ("NOTSET", "VALID", "SAME_LOWER")
    for size, length, stride, dilation, mode, flag in product((1, 5), (1, 3), (2, 3), (1, 2), modes, (0, 1)):
        model = Model(opset, {"h": [size]})
        attributes = {
            "strides": [stride],
            "dilations": [dilation],
            "auto_pad": mode,
            "kernel_shape": [length],
        }
        attributes |= {"ceil_mode": flag} if "Pool" in op else {"output_padding": [flag]}
        try:
            y = model.op(
                op, model.input([1, 1, size]), None if "Pool" in op else kernel(length), **attributes
            )
        except Rejected:
            continue
        report, (inferred,) = analyse(model), onnx.shape_inference.infer_shapes(model.proto()).graph.output
        claims.assert_sound(report, [watched(*model.values([0]).values())])
        if inferred.type.tensor_type.shape.dim[2].dim_value != y.shape[2]:
            differing += 1
            assert is_noted(report), (size, attributes)
    assert differing


@pytest.mark.parametrize(
    ("domain", "op", "opset", "overload", "is_called"),
    [
        ("", "Relu", 18, "", False),
        ("", "Relu", 18, "mine", False),
        ("", "ThresholdedRelu", 9, "", False),
        ("", "Affine", 18, "", True),
        ("ai.onnx.ml", "Binarizer", 18, "", False),
        (MICROSOFT, "Gelu", 18, "", False),
        (MICROSOFT, "Mine", 18, "", True),
        ("local", "Relu", 18, "", True),
    ],
)
def test_a_local_function_does_not_replace_an_op(domain, op, opset, overload, is_called):
    model = Model(opset, SIZES)
    model.opsets.setdefault(domain, 1)
    nodes, imports = [helper.make_node("Concat", ["v", "v"], ["r"], axis=0)], [helper.make_opsetid("", opset)]
    for name in {"", overload}:
        model.functions.append(helper.make_function(domain, op, ["v"], ["r"], nodes, imports, overload=name))
    y = model.op(op, model.input(["h"]), domain=domain)
    model.nodes[-1].overload = overload
    assert check(model)["tensors"][y.name]["shape"] == ["2 * h" if is_called else "h"]
