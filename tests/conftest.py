import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# On some processors oneDNN's kernels are the default, and they give empty convolutions a wrong shape.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ops_run_folder(tmp_path_factory):
    """Where each process of this session lists the TensorFlow ops that it has run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "ops_run"
    folder.mkdir(exist_ok=True)
    return folder
