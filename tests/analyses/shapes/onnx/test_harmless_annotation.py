"""True shapes on which onnx's own inference would fail are not written. `check` tries the round trip."""

import analyses
import graph
from tests.oracle.onnx_harness import MICROSOFT, ML, Model, check
from tests.oracle.onnx_runs import annotated, verify

SIZES = {"n": [2, 3]}


def shaped(model):
    """The tensors to which `annotate` gives a shape."""
    check(model)
    proto = annotated(model.proto(), analyses.infer_shapes(graph.from_proto(model.proto())))
    return {value.name for value in proto.graph.output if value.type.tensor_type.HasField("shape")}


def test_a_shape_that_onnx_infers_wrongly():
    model = Model(9, SIZES)
    before = model.op("Relu", model.input(["n", 3]))
    after = model.op("Relu", model.op("Unsqueeze", before, axes=[-1]))
    beside = model.op("Relu", before)
    assert shaped(model) == {beside.name}
    assert check(model)["tensors"][after.name]["shape"] == ["n", 3, 1]


def test_a_shape_that_shows_onnx_a_node_that_only_onnxruntime_accepts():
    model = Model(10, SIZES)  # until opset 11, the branches should agree
    x = model.input(["n", 4])
    hidden = model.op("Reshape", x, model.op("Shape", model.op("Gelu", x, domain=MICROSOFT)))
    beside = model.op("Relu", x)
    then, otherwise = model.body().subgraph(hidden), model.body().subgraph(model.input([3]))
    model.op("If", model.fed(True), then_branch=then, else_branch=otherwise)
    written = shaped(model)
    assert hidden.name not in written
    assert beside.name in written


def test_a_shape_that_would_make_onnxruntime_drop_what_a_branch_reads():
    model = Model(18, SIZES)
    scores = model.op(
        "SVMRegressor",
        model.input([4, 2]),
        domain=ML,
        coefficients=[1.0, 1.0],
        rho=[0.0],
        kernel_params=[0.1, 0.0, 3.0],
    )
    size, then = model.op("Shape", scores), model.body()
    branches = {
        "then_branch": then.subgraph(then.op("Abs", scores)),
        "else_branch": model.body().subgraph(model.input([4, 1])),
    }
    flag = model.op("Less", model.op("Gather", model.op("Shape", model.input([3])), 0), 9)
    proto = model.proto([size, model.op("If", flag, **branches)])
    assert verify(proto, model.feeds(model.runs), model.values(model.runs))[1] == []
