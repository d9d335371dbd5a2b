"""The array and math rules against their kernels, on valid calls and on calls with one input damaged."""

import pytest

from tests.analyses.shapes.tensorflow import kernels
from tests.analyses.shapes.tensorflow.array_calls import CALLS, Dice
from tests.oracle.tensorflow_runs import tf


def draw(make_call, random):
    op, inputs, attrs = make_call(random)
    arrays = tf.nest.flatten(inputs)
    if random.random() < 0.4:
        index = random.randrange(len(arrays))
        arrays[index] = random.damaged(arrays[index])
    return kernels.operator_for(op, inputs, attrs), arrays


@pytest.mark.parametrize("make_call", CALLS, ids=lambda function: function.__name__)
def test_rules_agree_with_kernels(make_call):
    ran = 0
    for seed in range(120):
        random = Dice(seed)
        operator, arrays = draw(make_call, random)
        if (results := kernels.run(operator, arrays)) is not None:
            ran += 1
            for chance in (0, 0.3, 0.6, 1):
                faults = kernels.faults(operator, arrays, results, kernels.Blur(random, chance))
                assert not faults, (seed, operator.type, dict(operator.attrs))
    assert ran > 20
