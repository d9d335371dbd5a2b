"""Every rule is held against its kernel by some test, unless there is a reason why it cannot be."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from analyses.shapes.patterns import scalars
from analyses.shapes.tensorflow.rule_set import RULE_SET
from graph import Operator
from graph.tensorflow import op_names, op_signature
from graph.tensorflow.trusted_ops import is_trusted
from tests.oracle.tensorflow_runs import OPS_RUN

EXCUSES = {
    r"\w*Dataset(V\d|Reader)?|\w*MultiDeviceIterator\w*|IteratorGetModelProto": (
        "tf.data's plumbing: the rules read no input, and give a handle or the declared `output_shapes`"
    ),
    "Abort": "ends the process",
    r"Collective\w+": "needs a group of workers",
    r"_Fused(Conv3D|DepthwiseConv2dNative|BatchNormEx)|Requant\w+PerChannel": "only oneDNN computes it",
    "AnonymousRandomSeedGenerator|MutableDenseHashTable|LMDBReader": "the kernel fails on any input",
    "ImmutableConst|Decode(Jxl|WebP)|LoadAndRemapMatrix|GenerateVocabRemapping|RecordInput": "needs a file",
    r"Variable|TensorArrayConcatV2": "an old name that shares its rule with a newer one",
}
_RULES = {op for _, op in RULE_SET.rules}
_TRUSTED = set(filter(is_trusted, op_names()))
_RUN_THE_TESTS = """
import pytest
pytest.main(["-q", "-p", "no:cacheprovider", "tests/analyses/shapes/tensorflow"])
from tests.oracle.tensorflow_runs import OPS_RUN
print("\\n", *OPS_RUN)
"""


def cannot_be_tested(op):
    """TensorFlow says that it is withdrawn or has no kernel for a CPU, or else the rule says nothing."""
    from tensorflow.python.framework import kernels, op_def_registry

    devices = {kernel.device_type for kernel in kernels.get_registered_kernels_for_op(op).kernel}
    if not devices & {"CPU", "DEFAULT"} or op_def_registry.get(op).HasField("deprecation"):
        return True
    return not op_signature(op).outputs and RULE_SET.rules.find(Operator(op, "tensorflow")) is scalars


def untested(ran):
    left = (op for op in _RULES - ran if not re.fullmatch("|".join(EXCUSES), op))
    return sorted({op for op in left if not cannot_be_tested(op)} | (_TRUSTED - ran))


@pytest.fixture(scope="module")
def ran(ops_run_folder):
    """The rules' tests are run again, unless this session has just run enough of them."""
    noted = OPS_RUN.union(*(file.read_text().split() for file in ops_run_folder.iterdir()))
    if not untested(noted):
        return noted
    command = [sys.executable, "-c", _RUN_THE_TESTS]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_every_rule_and_every_op_that_annotate_trusts_has_run(ran):
    assert untested(ran) == []
    assert untested(ran - {"Conv2D", "Svd"}) == ["Conv2D", "Svd"]
    assert [excuse for excuse in EXCUSES if not any(re.fullmatch(excuse, op) for op in _RULES - ran)] == []
