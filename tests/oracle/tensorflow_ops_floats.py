"""Float arithmetic on a size, which runs at sizes up to the limit that the analysis states."""

import numpy as np

from tests.oracle.float_formulas import limit_of, random_formula, telling_sizes
from tests.oracle.tensorflow_draw import RUNS
from tests.oracle.tensorflow_formulas import compute
from tests.oracle.tensorflow_harness import build_model, tf


def size_through_floats(g):
    formula, dtype = random_formula(g.random), g.choice("float32", "float32", "float64")

    def build(x):
        return compute(formula, dtype, {"n": tf.raw_ops.Shape(input=x)[0]})

    trial, _ = build_model(build, [("n", 0)])
    sizes = telling_sizes(g.random, limit_of(trial.report()), RUNS)
    if g.flag(0.3):
        sizes = [g.choice(*sizes)] * RUNS
    result = build(g.fed([np.zeros((size, 0)) for size in sizes], "float32"))
    return tf.sign(result)  # later steps may take it for a size
