"""The formulas of `float_formulas` in TensorFlow's ops."""

from tests.oracle.float_formulas import fold
from tests.oracle.tensorflow_harness import tf

_RENAMED = {"Add": "AddV2", "Div": "RealDiv", "Max": "Maximum", "Min": "Minimum", "Mod": "FloorMod"}
_RENAMED["LessOrEqual"] = "LessEqual"


def compute(formula, dtype, sizes):
    """The result as int64. `sizes` has an integer tensor for each name."""
    floats = {name: tf.cast(size, dtype) for name, size in sizes.items()}

    def apply(op, *operands):
        if op == "Identity":
            return operands[0]
        return getattr(tf.raw_ops, _RENAMED.get(op, op))(**dict(zip("xy", operands)))

    result = fold(formula, lambda leaf: floats[leaf] if leaf in floats else tf.constant(leaf, dtype), apply)
    return tf.cast(result, "int64")
