"""The command on an ONNX model, where neither onnx nor NumPy can be imported."""

import subprocess
import sys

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
