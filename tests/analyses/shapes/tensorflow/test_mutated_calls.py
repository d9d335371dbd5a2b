"""Network and data rules refuse only what their kernels refuse, and all of it if they say so.

Only a sample runs by default. `REFUSAL_TRIALS=200` in the environment tries every mutation of every op.
"""

from random import Random

import numpy as np
import pytest

from tests.analyses.shapes.tensorflow.test_network_and_data_ops import CASES, sizes_for
from tests.oracle import refusals
from tests.oracle.tensorflow_cases import Case
from tests.oracle.tensorflow_cases_data import SPLITS
from tests.oracle.tensorflow_mutations import faults, mutations, valid_use

NESTED = (np.int64([0, 2]), SPLITS), "3 c"
ALWAYS = [
    Case("RaggedTensorToSparse", *NESTED),
    Case("RaggedTensorToVariant", *NESTED, batched_input=True),
    Case("SparseSoftmax SparseReorder", [[0, 0, 1]], [1.0], [2, 3, 4]),
    Case("ReduceJoin", "string: n c", [0, 1]),
]


def sample(items, count):
    return Random(0).sample(items, min(count, len(items)))


def calls(cases):
    return [pytest.param(case, op, id=op) for case in cases for op in case.ops]


@pytest.mark.parametrize(("case", "op"), calls(ALWAYS) + sample(calls(CASES), 3 * refusals.TRIALS))
def test_reports_agree_with_the_kernel(case, op):
    if (use := valid_use(case, op, sizes_for(case)[-1])) is None:
        pytest.skip("it takes a handle")
    assert faults([use, *sample(list(mutations(use)), 4 * refusals.TRIALS)]) == []


STRICTER_THAN_THEIR_KERNELS = [
    Case("Fill", [2], 1.0),
    Case("Reshape", "n", [-1]),
    Case("Range", 0, 5, 1),
    Case("ConcatV2", ("n 2", "n 2"), 0),
    Case("Sum Mean", "n", [0]),
]


@pytest.mark.parametrize(("case", "op"), calls(STRICTER_THAN_THEIR_KERNELS))
def test_a_rank_that_the_import_refuses_is_not_called_complete(case, op):
    use = valid_use(case, op, sizes_for(case)[-1])
    ranks = [array.ndim for array in use.arrays]
    assert faults([each for each in mutations(use) if [array.ndim for array in each.arrays] != ranks]) == []
