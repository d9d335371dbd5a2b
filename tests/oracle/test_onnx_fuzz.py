"""A quick round of the ONNX fuzzer. It runs in a child process, since a kernel may crash on odd sizes."""

import subprocess
import sys
from pathlib import Path

import pytest

from analyses.shapes.call import ShapeRules
from tests.oracle import onnx_fuzz, onnx_pairs, pairs
from tests.oracle.onnx_harness import Model, check


@pytest.mark.parametrize(
    ("graphs", "only"), [(80, []), (60, ["--only", "network", "fused", "classical"]), (100, ["--pairs"])]
)
def test_random_graphs_contradict_no_claim(graphs, only):
    command = [sys.executable, "-m", "tests.oracle.fuzz", "onnx", "--graphs", str(graphs), *only]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(run.stdout.splitlines()[-1].split()[0]) > 0.9 * graphs


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(401338, id="a buffer that onnxruntime misjudges goes to an annotated tensor"),
        pytest.param(404916, id="the optimiser folds the shape of BeamSearch's scores"),
        pytest.param(411930, id="the optimiser folds the shape of Attention's scores"),
    ],
)
def test_graphs_on_which_onnxruntime_contradicts_itself(seed):
    assert onnx_fuzz.trial(seed).faults == []


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(1181, id="an empty sequence of another dtype"),
        pytest.param(2029, id="keepdims of -1"),
        pytest.param(2413, id="a dilated convolution with SAME padding"),
        pytest.param(2915, id="a broken branch that never runs"),
        pytest.param(4003, id="a dilated pool with SAME padding"),
        pytest.param(701785, id="a scan output after no trips, of an input that is declared otherwise"),
    ],
)
def test_pairs_that_are_easily_misjudged(seed):
    _, pair = onnx_pairs.random_pair(seed)
    assert pairs.judge(pair, seed) == ("broken" if seed == 1181 else "unknown", [])


def test_a_seed_gives_one_graph():
    first, again = (onnx_fuzz.build(3, ["softmax", "pool"]).proto() for _ in range(2))
    assert first == again
    assert first.graph.node


def test_a_wrong_rule_is_caught():
    wrong = ShapeRules("ai.onnx")
    wrong.update({"Relu": lambda call: call.shape(0)[::-1]}, since=17)
    model = Model(17, {"n": [2, 3]})
    model.op("Relu", model.input(["n", 3]))
    with pytest.raises(AssertionError):
        check(model, rules=wrong)
