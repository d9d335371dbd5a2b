"""The pass that checks another. Its witnesses are run in onnxruntime."""

import pickle

import numpy as np
import onnx_ir as ir
import pytest
from onnx_ir.passes.common import IdentityEliminationPass

from monoflow import passes
from tests.passes.models import insert, node, parsed, value

HALVING = """(float[1, 1, h] x) => (y) {
    same = Identity(x) y = MaxPool<kernel_shape = [2], strides = [2], pads = [0, 1]>(same)
}"""


class Rewrite(ir.passes.InPlacePass):
    """It does not own up to its change."""

    def __init__(self, change):
        self._change = change

    def call(self, model):
        self._change(model)
        return ir.passes.PassResult(model, False)


DROP_PADS = Rewrite(lambda model: node(model, "y").attributes.pop("pads"))


def output_shape(model, witness):
    onnxruntime = pytest.importorskip("onnxruntime")
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString())
    try:
        return session.run(None, {name: np.zeros(shape, np.float32) for name, shape in witness.items()})[
            0
        ].shape
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail:
        return None


@pytest.mark.parametrize(
    "form", [lambda inner: inner, ir.passes.functionalize], ids=["in place", "functional"]
)
def test_a_wrong_pass_raises_with_a_witness_that_shows_it(form):
    with pytest.raises(passes.NotPreservedError, match=r"witness +x \[1, 1, \d+\]") as caught:
        passes.CheckedPass(form(DROP_PADS))(parsed(HALVING))
    comparison = pickle.loads(pickle.dumps(caught.value)).comparison
    assert comparison.verdict == "broken"
    before, after = parsed(HALVING), DROP_PADS(parsed(HALVING)).model
    for change in comparison.changes:
        assert output_shape(before, change.witness) not in (None, output_shape(after, change.witness))


def test_a_right_pass_runs_in_a_pass_manager():
    for inner in IdentityEliminationPass(), ir.passes.functionalize(IdentityEliminationPass()):
        model, checked = parsed(HALVING), passes.CheckedPass(inner, raise_on_unknown=True)
        result = ir.passes.PassManager([checked, passes.AnnotatePass()])(model)
        assert (checked.comparison.verdict, len(result.model.graph)) == ("preserved", 1)
        assert (result.model is model) is inner.in_place
        assert value(result.model, "y").shape == [1, 1, "(h + 1) // 2"]


def test_the_user_chooses_whether_unknown_raises():
    def opaque(model):
        insert(model, "same", "Op").domain = "own"

    checked = passes.CheckedPass(Rewrite(opaque))
    checked(parsed(HALVING))
    assert checked.comparison.verdict == "unknown"
    with pytest.raises(passes.NotPreservedError, match="unknown"):
        passes.CheckedPass(Rewrite(opaque), raise_on_unknown=True)(parsed(HALVING))


def test_assumptions_and_matches_count_in_every_run():
    def rename(model):
        DROP_PADS(model)
        value(model, "x").shape, value(model, "y").name = ir.Shape([1, 1, "height"]), "z"

    checked = passes.CheckedPass(Rewrite(rename), assume=iter(["h % 2 == 0"]), match={"y": "z"})
    for _ in range(2):
        checked(parsed(HALVING))
        assert checked.comparison.verdict == "preserved"


def test_a_class_is_no_pass():
    with pytest.raises(TypeError, match="expected an instance"):
        passes.CheckedPass(Rewrite)
