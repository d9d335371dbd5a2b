"""Models of `onnx_ir` on the fuzzer's graphs."""

import pytest

import analyses
import graph
from tests.oracle import onnx_fuzz

ir = pytest.importorskip("onnx_ir")


def random_model(seed):
    built = onnx_fuzz.build(seed, [[], ["control", "tensors"]][seed % 2], steps=6)
    return ir.from_proto(built.proto(ranked=seed % 3 == 0))


def described(read):
    result = analyses.infer_shapes(read)
    return result.to_json(), {name: str(fact) for name, fact in result.all_tensors.items()}


@pytest.mark.parametrize("seed", range(20))
def test_a_model_is_read_as_its_proto_is(seed):
    model = random_model(seed)
    read, expected = graph.from_onnx_ir(model), graph.from_proto(ir.to_proto(model))
    assert described(read) == described(expected)
    assert (read.stored_types, read.inputs) == (expected.stored_types, expected.inputs)
