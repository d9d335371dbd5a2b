"""Models of `onnx_ir` on the fuzzer's graphs."""

import os
from copy import deepcopy
from functools import cache
from random import Random

import onnx_ir as ir
import pytest

import analyses
import graph
import monoflow
from monoflow import passes
from tests.oracle import onnx_fuzz, onnx_runs
from tests.oracle import onnx_ir_edits as edits

SEEDS = int(os.environ.get("EDITED_MODELS", "60"))


@cache
def random_proto(seed):
    return onnx_fuzz.build(seed, [[], ["control", "tensors"]][seed % 2], steps=6).proto(ranked=seed % 3 == 0)


def random_model(seed):
    """`onnx_ir` cannot hold a model that takes a map, so the next seed stands in for one."""
    proto = deepcopy(random_proto(seed))
    has_map = any("map_type" in str(value.type) for value in (*proto.graph.input, *proto.graph.output))
    return random_model(seed + 1) if has_map else ir.from_proto(proto)


def described(read):
    result = analyses.infer_shapes(read)
    return result.to_json(), {name: str(fact) for name, fact in result.all_tensors.items()}


@pytest.mark.parametrize("seed", range(20))
def test_a_model_is_read_as_its_proto_is(seed):
    model = random_model(seed)
    read, expected = graph.from_onnx_ir(model), graph.from_proto(ir.to_proto(model))
    assert described(read) == described(expected)
    assert (read.stored_types, read.inputs) == (expected.stored_types, expected.inputs)


@pytest.mark.parametrize("seed", range(20))
def test_a_model_is_annotated_as_its_file_is(seed):
    model = random_model(seed)
    proto = ir.to_proto(model)
    expected = onnx_runs.annotated(proto, analyses.infer_shapes(graph.from_proto(proto)))
    monoflow.annotate(model)
    monoflow.annotate(proto)
    assert proto == expected
    assert graph.from_onnx_ir(model).stored_types == graph.from_proto(expected).stored_types


def test_shapes_follow_random_edits():
    counts = {"all": 0, "local": 0, "requires": 0}
    for seed in range(SEEDS):
        rng = Random(seed)
        model = random_model(seed // 3) if seed % 3 == 0 else edits.demanding_model(rng)
        tracker = passes.ShapeTracker(model)
        for step in range(10):
            requires, analyses_before = tracker.refresh([]).requires, tracker.full_analyses
            touched = [edits.random_edit(rng, model) for _ in range(rng.choice([1, 1, 2]))]
            is_named = None not in touched and rng.random() < 0.5
            try:
                shapes = tracker.refresh([node for nodes in touched for node in nodes] if is_named else None)
            except graph.GraphError:
                with pytest.raises(graph.GraphError):
                    graph.from_onnx_ir(model)
                break
            assert edits.disagreements(shapes, model) == [], (seed, step)
            counts["all"] += 1
            counts["local"] += tracker.full_analyses == analyses_before
            counts["requires"] += shapes.requires != requires
    assert counts["local"] > counts["all"] / 3
    assert counts["requires"] > 5
