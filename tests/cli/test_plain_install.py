"""The command imports only what it needs: no onnx, no NumPy, and not the other format's rules."""

import subprocess
import sys

import pytest

from tests.cli.running import ROOT

MODEL = "examples/decoder.onnx"
SCRIPT = """
import sys
sys.modules.update(onnx=None, numpy=None)
from monoflow.cli import main
print([int(main(call.split("|"))) for call in sys.argv[1:]])
"""


def test_only_annotate_needs_the_onnx_package(tmp_path):
    calls = [f"{command}|{MODEL}" for command in ("infer", "check", "cost")]
    calls += [f"explain|{MODEL}|strong", f"diff|{MODEL}|{MODEL}", f"view|{MODEL}|-o|{tmp_path / 'm.html'}"]
    calls += [f"annotate|{MODEL}|-o|{tmp_path / 'm.onnx'}"]
    done = subprocess.run([sys.executable, "-c", SCRIPT, *calls], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.splitlines()[-1] == "[0, 0, 0, 0, 0, 0, 2]"
    assert (
        done.stderr
        == f"monoflow: {MODEL}: writing ONNX needs the onnx package: pip install 'monoflow[onnx]'\n"
    )


@pytest.mark.parametrize(("model", "needed"), [(MODEL, "onnx"), ("examples/reader.pbtxt", "tensorflow")])
def test_only_the_rules_of_the_format_are_imported(model, needed):
    script = (
        SCRIPT + "print([name for name in sys.modules if name.endswith(('onnx.rule_set', 'flow.rule_set'))])"
    )
    calls = [f"check|{model}", f"cost|{model}", f"diff|{model}|{model}"]
    done = subprocess.run([sys.executable, "-c", script, *calls], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.splitlines()[-2:] == ["[0, 0, 0]", f"['analyses.shapes.{needed}.rule_set']"]
