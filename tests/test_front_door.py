"""`import monoflow` and `python -m monoflow`."""

import subprocess
import sys

import monoflow
from tests.cli.running import READER, ROOT


def test_the_common_names_are_enough_to_analyse_a_model():
    result = monoflow.infer_shapes(monoflow.load(READER))
    assert isinstance(result, monoflow.ShapeResult)
    assert result.requires == ("w <= 512",)


def test_importing_it_loads_no_analysis():
    code = "import monoflow, sys; print([m for m in sys.modules if m.startswith(('analyses', 'graph.'))])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"
