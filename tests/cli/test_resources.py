"""Models that ask for enormous things are answered within a cap on memory and on CPU time."""

import json
import subprocess

import pytest

from tests.cli.running import COMMAND, FLOAT, INT, ROOT, constant, node, placeholder, saved

resource = pytest.importorskip("resource")
HUGE = 2**40
LONG = "type: DT_INT64"
COUNT = constant("zero", 0), constant("many", 2 * 10**9), constant("one", 1)
RANGE = *COUNT, node("range", "Range", "zero", "many", "one")

# Each model's nodes, and either the shape of `y` or the cause of its refusal.
CASES = {
    "constant": ([constant("c", 1, HUGE), node("y", "AddV2", "c", "c", T=INT)], [HUGE]),
    "range": ([*RANGE, node("y", "Neg", "range", T=INT)], [2 * 10**9]),
    "range_as_shape": ([*RANGE, node("y", "Fill", "range", "one", T=INT)], None),
    "constant_as_shape": ([constant("c", 1, HUGE), node("y", "Reshape", "c", "c", T=INT)], None),
    "fill": (
        [
            *COUNT,
            constant("n", HUGE, 1, dtype="INT64"),
            node("y", "Fill", "n", "one", T=INT, index_type=LONG),
        ],
        [HUGE],
    ),
    "tile": (
        [
            constant("c", 1, 2),
            constant("n", HUGE, 1, dtype="INT64"),
            node("y", "Tile", "c", "n", T=INT, Tmultiples=LONG),
        ],
        [2 * HUGE],
    ),
    "rank": ([placeholder("y", *[1] * 300)], "254"),
    "ports": ([placeholder("x", -1), node("y", "Unpack", "x", T=FLOAT, num=f"i: {HUGE}")], "1,000,000"),
    "nesting": ([node("y", "Mystery", f='func { attr { key: "f" value { ' * 500 + "} } } " * 500)], "nest"),
}


def test_enormous_requests_are_never_built(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    paths = {name: str(saved(tmp_path, *nodes, name=f"{name}.pbtxt")) for name, (nodes, _) in CASES.items()}
    arguments = [*COMMAND, "infer", "--json", "--aggressive", *paths.values()]
    done = subprocess.run(arguments, capture_output=True, text=True, cwd=ROOT, preexec_fn=cap)
    assert done.returncode == 2
    reports = {report["model"]: report for report in map(json.loads, done.stdout.splitlines())}
    refusals = dict(line.split(": ", 2)[1:] for line in done.stderr.splitlines())
    for name, (_, expected) in CASES.items():
        if isinstance(expected, str):
            assert expected in refusals[paths[name]]
        else:
            assert reports[paths[name]]["tensors"]["y:0"]["shape"] == expected
