"""`estimate_cost` as a library, and as a user of nothing but the public interface."""

import ast
import pickle
import re
from importlib import import_module

import numpy as np
import pytest

import monoflow
from analyses.cost import largest_size
from analyses.shapes.algebra import evaluate
from tests.oracle.onnx_harness import MICROSOFT, Model, helper, onnx
from tests.public_api import MODULES, ROOT, exports


def syntax():
    files = sorted((ROOT / "analyses/cost").glob("*.py"))
    return [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]


def test_it_imports_only_public_names():
    ours = re.compile(r"(analyses|graph|lattice|monoflow)\b")
    assert not [
        x for node in syntax() if isinstance(node, ast.Import) for x in node.names if ours.match(x.name)
    ]
    for node in syntax():
        if (
            isinstance(node, ast.ImportFrom)
            and ours.match(node.module)
            and "analyses.cost" not in node.module
        ):
            assert node.module in MODULES
            assert {alias.name for alias in node.names} <= set(import_module(node.module).__all__)


def test_it_uses_no_internal_member():
    internal = set()
    for (module, name), found in exports().items():
        statement = found and found[1][0]
        if isinstance(statement, ast.ClassDef) and module.startswith("analyses") and name != "CostCall":
            internal.update(
                re.findall(r"`(\w+)`", (ast.get_docstring(statement) or "").partition("Internal:")[2])
            )
    used = {
        node.attr
        for node in syntax()
        if isinstance(node, ast.Attribute)
        and not re.fullmatch(r"self|(self\._)?shapes", ast.unparse(node.value))
    }
    assert "terms" in internal
    assert used & internal == set()
    private = [
        node
        for node in syntax()
        if isinstance(node, ast.Attribute) and re.match("_(?!replace|asdict|_name__)", node.attr)
    ]
    assert {ast.unparse(node.value) for node in private} == {"self"}


def cost_of(model, *results, **options):
    shapes = monoflow.infer_shapes(monoflow.from_proto(model.proto(results)), **options)
    return shapes, monoflow.estimate_cost(shapes)


def custom_model():
    b = monoflow.Builder(domain="mine")
    b.node("Mix", b.input("x", "float32", ["n", 4]), name="mix")
    rules = monoflow.ShapeRules()
    rules.update({"Mix": lambda call: call.like(0)})
    return monoflow.infer_shapes(b.build(), rules=rules)


def test_an_op_of_unknown_cost_is_named_until_it_has_a_rule():
    cost = monoflow.estimate_cost(custom_model())
    assert cost.caveats == (("macs", "omitted", ("mix",), "the cost of Mix is unknown"),)
    assert (cost.exact["macs"], cost.upper_bounds["macs"], cost.nodes[0].macs) == (False, None, None)
    rules = monoflow.CostRules()
    rules.update({"Mix": lambda call: call.elements(0) * call.result()[0]})
    cost = monoflow.estimate_cost(custom_model(), rules=rules)
    assert (str(cost.macs), cost.caveats) == ("4 * n * n", ())


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="call infer_shapes"):
        monoflow.estimate_cost(custom_model().graph)
    with pytest.raises(TypeError, match="must be a CostRules"):
        monoflow.estimate_cost(custom_model(), rules=monoflow.ShapeRules())


def test_packed_weights_are_counted_by_their_codes():
    model = Model(21)
    x, codes = model.input(["n", 32]), model.weights((3, 2, 8), "uint8")
    attrs = {"K": 32, "N": 3, "bits": 4, "block_size": 16, "domain": MICROSOFT}
    scales = model.constant(np.ones(6, np.float32))
    proto = model.proto([model.op("MatMulNBits", x, codes, scales, **attrs) for _ in range(2)])
    proto.graph.initializer.append(helper.make_tensor("odd", onnx.TensorProto.INT4, [5], [1] * 5))
    cost = monoflow.estimate_cost(monoflow.infer_shapes(monoflow.from_proto(proto)))
    assert cost.weights == {"uint4": (96, 48), "float32": (6, 24), "int4": (5, 3)}
    assert cost.parameter_bytes == sum(len(x.raw_data) or len(x.int32_data) for x in proto.graph.initializer)


def test_only_what_the_outputs_need_is_counted():
    model = Model(17)
    x = model.input(["n", 2])
    hidden = model.op("MatMul", x, model.weights([2, 3]))
    last = model.op("MatMul", hidden, model.weights([3, 5]))
    _, first_half = cost_of(model, last, outputs=[hidden.name])
    _, second_half = cost_of(model, last, outputs=[last.name], feeds=[hidden.name], assume_valid_feeds=True)
    assert [
        (str(cost.macs), cost.parameters, str(cost.peak_bytes)) for cost in (first_half, second_half)
    ] == [
        ("6 * n", 6, "20 * n"),
        ("15 * n", 15, "32 * n"),
    ]
    assert [list(second_half.input_bytes), list(second_half.output_bytes)] == [[hidden.name], [last.name]]


def test_figures_too_long_for_ordinary_sizes_stay_exact_and_can_be_pickled():
    b, weights = monoflow.Builder(domain="ai.onnx"), [[0.0] * 4] * 4
    for number in range(150):
        b.node(
            "MatMul", b.input(f"x{number}", "float32", [f"n{number}", f"m{number}", 4]), b.constant(weights)
        )
    shapes = monoflow.infer_shapes(b.build())
    cost = monoflow.estimate_cost(shapes)
    sizes = {name: len(name) for name in shapes.symbols}
    rows = sum(sizes[f"n{number}"] * sizes[f"m{number}"] for number in range(150))
    assert all(cost.exact.values())
    assert (evaluate(cost.macs, sizes), evaluate(cost.peak_bytes, sizes)) == (16 * rows, 16 * rows + 16 * 16)
    assert pickle.loads(pickle.dumps(cost)) == cost
    assert monoflow.estimate_cost(pickle.loads(pickle.dumps(shapes))) == cost


@pytest.mark.parametrize("assume", [[], ["n <= 5 or n == 70"], ["n % 8 == 3"], ["n >= 30", "n <= 40"]])
def test_the_largest_size_is_the_last_that_fits(assume):
    """A remainder makes the peak rise and fall."""
    model = Model(17, {"n": [7, 20]})
    x = model.input(["n"])
    shapes, cost = cost_of(
        model, model.op("Expand", 1.0, model.op("Mod", model.op("Shape", x), [16])), assume=assume
    )
    for memory in (0, 150, 333):
        accepted = [n for n in range(200) if not shapes.unmet({"n": n})]
        fitting = [
            n for n in accepted if cost.parameter_bytes + evaluate(cost.peak_bytes, {"n": n}) <= memory
        ]
        assert largest_size(shapes, cost, "n", memory) == max(fitting, default=None)


def test_a_body_that_is_not_followed_makes_both_figures_inexact():
    call = helper.make_node("Again", ["x"], ["y"], "call", domain="local")
    imports = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2]) for name in "xy")
    function = helper.make_function("local", "Again", ["x"], ["y"], [call], imports)
    proto = helper.make_model(
        helper.make_graph([call], "g", [x], [y]), opset_imports=imports, functions=[function]
    )
    cost = monoflow.estimate_cost(monoflow.infer_shapes(monoflow.from_proto(proto)))
    assert ("macs", "omitted", ("call", "call"), "the cost of Again is unknown") in cost.caveats
    assert ("peak_bytes", "omitted", ("call", "call"), "its body is not followed") in cost.caveats
