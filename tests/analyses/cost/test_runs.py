"""Whole runs, with their loops and branches, against what they really compute and occupy."""

import numpy as np
import pytest

import analyses
import graph
from analyses.shapes.algebra import evaluate
from tests.analyses.cost.onnx_traces import Trace, faults
from tests.analyses.cost.tensorflow_programs import Program
from tests.oracle import onnx_fuzz
from tests.oracle.onnx_harness import Model
from tests.oracle.tensorflow_harness import control_flow
from tests.oracle.tensorflow_runs import tf, v1

SIZES = {"n": [1, 3, 9, 40], "m": [30, 2, 4, 1]}


def checked(model, *results):
    cost, found = faults(model.proto(results, ranked=True), model.feeds(model.runs).values())
    assert found == []
    return cost


@pytest.mark.parametrize("family", ["control", "tensors"])
def test_random_onnx_graphs(family):
    exact = 0
    for seed in range(8):
        model = onnx_fuzz.build(seed, [family], steps=2)
        results = [tensor for tensor in model.tensors if tensor.is_computed][-2:]
        if results:
            cost, found = faults(model.proto(results), model.feeds(model.runs).values(), model.assumptions())
            assert found == [], seed
            exact += cost.exact["macs"]
    assert exact >= 2


def test_random_tensorflow_programs():
    """Odd seeds make If and While, and even ones Switch and Merge."""
    outcomes = [Program(seed).faults() for seed in range(8)]
    assert [found for _, found in outcomes] == [[]] * 8
    assert {cost.exact["macs"] for cost, _ in outcomes} == {True, False}


def test_the_peak_moves_with_the_sizes():
    model = Model(17, SIZES)
    x, y = model.input(["n", 2]), model.input(["m"])
    scores = model.op("ReduceSum", model.op("MatMul", x, model.op("Transpose", x)))
    cost = checked(model, model.op("Add", scores, model.op("Tile", y, [8])))
    assert cost.exact["peak_bytes"]
    assert {peak.path[0].rstrip("0123456789") for peak in cost.peaks} == {"MatMul", "Add"}
    for peak in cost.peaks:
        assert sum(peak.live.values()) == peak.live_bytes


def test_sizes_that_data_decide_have_a_formula_and_a_bound():
    model = Model(17, SIZES)
    cost = checked(model, model.op("NonZero", model.input(["n", 3], "int64")))
    assert all(cost.exact.values())
    assert cost.peak_bytes.names > {"n"}
    assert str(cost.upper_bounds["peak_bytes"]) == "72 * n"


def test_a_call_costs_what_its_body_would_in_its_place():
    model = Model(17, SIZES)
    x, body = model.input(["n", 2]), model.body()
    name, _ = body.function(body.op("Tile", body.op("Neg", body.parameter(x)), [3, 1]))
    cost = checked(model, model.op(name, model.op(name, x, domain="local"), domain="local"))
    assert all(cost.exact.values())
    assert cost.parameters == 2  # the body's constant, once


@pytest.mark.parametrize("by_size", [True, False])
def test_a_conditional_is_exact_only_if_sizes_decide_it(by_size):
    model = Model(17, SIZES)
    x, y, then, otherwise = model.input(["n"]), model.input(["m"]), model.body(), model.body()
    flag = model.op("Less", model.op("Size", x), 4) if by_size else model.input([], "bool", values=(0, 2))
    branches = {"then_branch": then.subgraph(x), "else_branch": otherwise.subgraph(otherwise.op("Neg", y))}
    cost = checked(model, model.op("If", flag, **branches))
    assert cost.exact["macs"] == by_size


def test_a_sequence_occupies_what_its_items_do():
    model = Model(17, SIZES)
    items = model.op("SequenceConstruct", model.input(["n"]), model.input(["m", 2]))
    cost = checked(
        model, model.op("SequenceAt", model.op("SequenceInsert", items, model.input(["n", "m"])), 0)
    )
    assert cost.exact["peak_bytes"]


def test_what_a_loop_collects_is_counted_even_if_nothing_reads_it():
    model = Model(17, SIZES)
    x, body = model.input(["n"]), model.body()
    _, going, state = body.parameter(0, []), body.parameter(True, []), body.parameter(x)
    results = body.subgraph(going, body.op("Neg", state), body.op("Tile", state, [5]))
    last, _ = model.op("Loop", model.op("Size", x), True, x, body=results, outputs=2)
    cost = checked(model, last)
    assert cost.exact == {"macs": True, "peak_bytes": False}
    real = Trace(model.proto([last]), model.feeds([3])[3]).peak
    assert evaluate(cost.peak_bytes, {"n": 40}) < 1.1 * real


def test_a_state_that_grows_counts_at_its_largest():
    model = Model(17, SIZES)
    x, body = model.input(["n"]), model.body()
    _, going, state = body.parameter(0, []), body.parameter(True, []), body.parameter(x)
    last = model.op("Loop", 3, True, x, body=body.subgraph(going, body.op("Concat", state, x, axis=0)))
    cost = checked(model, last)
    (varying,) = cost.macs.names - {"n"}
    trace, sizes = Trace(model.proto([last]), model.feeds([3])[3]), {"n": 40, varying: 3 * 40}
    assert evaluate(cost.macs, sizes) >= trace.work
    assert evaluate(cost.peak_bytes, sizes) >= trace.peak
    assert cost.upper_bounds["macs"] is None


@pytest.mark.parametrize("functional", [True, False])
def test_weights_that_a_loop_carries_are_no_activations(functional):
    with tf.Graph().as_default() as built, control_flow(functional):
        x, weights = v1.placeholder(tf.float32, [None, 100], "x"), tf.constant(np.eye(100, dtype=np.float32))
        variable = v1.get_variable("v", [100, 100], use_resource=True)
        _, y = tf.while_loop(
            lambda i, _: i < tf.shape(x)[0], lambda i, y: (i + 1, y @ weights @ variable), (0, x)
        )
    shapes = analyses.infer_shapes(graph.from_proto(built.as_graph_def()), outputs=[y.name])
    cost = analyses.estimate_cost(shapes)
    assert (str(cost.macs), cost.exact["macs"]) == ("20000 * x_0 * x_0", True)
    assert cost.weights["float32"] == (20_000, 80_000)
    assert 3 * 400 <= evaluate(cost.upper_bounds["peak_bytes"], {"x_0": 1}) < 5 * 400


def test_the_order_of_a_file_yields_to_dependencies():
    with tf.Graph().as_default() as built:
        tf.tile(tf.tile(v1.placeholder(tf.int8, [None], "x"), [2]), [3])
    proto = built.as_graph_def()
    nodes = list(proto.node)[::-1]
    shuffled = v1.GraphDef(node=nodes, versions=proto.versions)
    assert (
        str(analyses.estimate_cost(analyses.infer_shapes(graph.from_proto(shuffled))).peak_bytes) == "8 * x_0"
    )
