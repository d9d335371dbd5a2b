import os
import sys

import pytest


@pytest.fixture(autouse=True, scope="module")
def _note_ops_run(ops_run_folder):
    yield
    if runs := sys.modules.get("tests.oracle.tensorflow_runs"):
        (ops_run_folder / str(os.getpid())).write_text(" ".join(runs.OPS_RUN))
