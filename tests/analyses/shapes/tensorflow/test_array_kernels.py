"""The array and math rules against their kernels, on valid calls and on calls with damaged inputs."""

import re

import pytest

from tests.analyses.shapes.tensorflow import kernels
from tests.analyses.shapes.tensorflow.array_calls import CALLS, Dice
from tests.oracle.tensorflow_runs import tf

_FOR_DTYPE = re.compile("Could not find device|Value for attr|cannot be converted|No WhereOp")


def draw(make_call, random):
    op, inputs, attrs = make_call(random)
    arrays = tf.nest.flatten(inputs)
    for _ in range(random.choice((0, 0, 0, 1, 1, 2))):
        index = random.randrange(len(arrays))
        arrays[index] = random.damaged(arrays[index])
    return kernels.operator_for(op, inputs, attrs), arrays


@pytest.mark.parametrize("make_call", CALLS, ids=lambda function: function.__name__)
def test_rules_agree_with_kernels(make_call):
    ran = 0
    for seed in range(120):
        random = Dice(seed)
        operator, arrays = draw(make_call, random)
        results = kernels.attempt(operator, arrays)
        ran += isinstance(results, list)
        for chance in (0, 0.3, 0.6, 1):
            blur, case = kernels.Blur(random, chance), (seed, operator.type, dict(operator.attrs))
            if isinstance(results, list):
                assert not kernels.faults(operator, arrays, results, blur), case
            elif not _FOR_DTYPE.search(results.message):
                assert not kernels.missed_refusal(operator, arrays, blur), (*case, results.message)
    assert ran > 20
