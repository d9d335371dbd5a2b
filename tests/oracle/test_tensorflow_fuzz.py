"""A quick round of the fuzzer, and proof that its checks can fail."""

import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest

from tests.oracle import claims, pairs, tensorflow_pairs
from tests.oracle.tensorflow_harness import build_model, check, tf
from tests.oracle.tensorflow_round_trip import faults_of_true_shapes


@pytest.mark.parametrize(("options", "least"), [(["60"], 50), (["30", "--pairs"], 20)])
def test_a_quick_round(options, least):
    """In a process of its own, since some of TensorFlow's kernels abort."""
    command = [sys.executable, "-m", "tests.oracle.fuzz", "tensorflow", "--graphs", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.splitlines()[-1].split()[0]) >= least


@pytest.fixture(scope="module")
def checked():
    return check(lambda x: tf.shape(tf.concat([x, x], 0, "joined"), name="sizes"), ("n", 3))


@pytest.mark.parametrize(
    ("tensor", "change"),
    [
        ("joined:0", {"dtype": "int32"}),
        ("joined:0", {"shape": ["n", 3]}),
        ("joined:0", {"shape": ["n + 1", 3]}),
        ("joined:0", {"shape": [None]}),
        ("joined:0", {"shape": ["other", "other"]}),
        ("joined:0", {"dead": True}),
        ("sizes:0", {"value": ["2 * n", 4]}),
    ],
)
def test_a_wrong_claim_is_found(checked, tensor, change):
    report = deepcopy(checked.report)
    report["tensors"][tensor].update(change)
    assert tensor in claims.faults(report, checked.runs)[0]


@pytest.mark.parametrize(
    "change",
    [
        {"requires": ["n % 2 == 0"]},
        {"diagnostics": [{"severity": "error", "code": "shape-mismatch", "node": "joined", "message": ""}]},
        {"diagnostics": [{"severity": "warning", "code": "rule-failed", "node": "joined", "message": ""}]},
    ],
)
def test_a_wrong_verdict_is_found(checked, change):
    assert claims.faults(checked.report | change, checked.runs)


def test_a_shape_that_the_import_refuses_is_found():
    model, _ = build_model(lambda x: tf.nn.relu(x, "y"), [(2, 3)])
    (run, _) = model.execute()
    assert not faults_of_true_shapes(model.graph_def, run)
    assert faults_of_true_shapes(model.graph_def, run | {"y:0": [claims.Seen(None, (2, 4))]})


def test_the_optimised_runs_are_optimised():
    """Grappler multiplies by the reciprocal, which rounds differently."""
    model, _ = build_model(
        lambda x: tf.math.ceil(tf.cast(tf.size(x), "float32") / 7, "y"), [("n",)], [{"n": 21}]
    )
    found = [model.execute(optimized=flag)[0]["y:0"][0].elements for flag in (False, True)]
    assert found == [(3,), (4,)]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(3539, id="a loop with variables that is no longer lowered"),
        pytest.param(4453, id="a seed for a fractional pool that is not deterministic"),
    ],
)
def test_pairs_that_are_easily_misjudged(seed):
    _, pair = tensorflow_pairs.random_pair(seed)
    verdict, faults = pairs.judge(pair, seed)
    assert verdict != "preserved"
    assert faults == []
