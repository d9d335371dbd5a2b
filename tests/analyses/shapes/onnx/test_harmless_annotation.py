"""True shapes on which onnx's own inference would fail are not written. `check` tries the round trip."""

import analyses
import graph
from tests.oracle.onnx_harness import MICROSOFT, Model, check
from tests.oracle.onnx_runs import annotated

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
