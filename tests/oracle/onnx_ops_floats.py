"""Float arithmetic on a size, which runs at sizes up to the limit that the analysis states."""

from tests.oracle.float_formulas import fold, limit_of, random_formula, telling_sizes
from tests.oracle.onnx_generators import Generators
from tests.oracle.onnx_harness import RUNS, Model, analyse, element_type

generators = Generators()

_HIDDEN_RANK = 6
"""No other generator picks a tensor of this rank, which would take a large size for a shape."""


def _compute(model, formula, dtype, axis):
    """Only the input and the result stay in sight, so an optimiser is free to rewrite the rest."""
    x = model.input([axis, *[0] * (_HIDDEN_RANK - 1)])
    first = len(model.tensors)

    def apply(op, *operands):
        return model.op(op, *operands, fmod=1 if op == "Mod" else None)

    try:
        size = model.op("Cast", model.op("Gather", model.op("Shape", x), 0), to=element_type(dtype))
        result = fold(formula, lambda leaf: size if leaf == "n" else model.constant(leaf, dtype), apply)
        whole = model.op("Cast", result, to=element_type("int64"))
    finally:
        model.tensors[first:] = [tensor for tensor in model.tensors[first:] if tensor.initializer]
    return model.op("Reshape", whole, [1] * _HIDDEN_RANK)


@generators.add(since=13, weight=2)
def size_through_floats(model, rng):
    formula, dtype = random_formula(rng), rng.choice(["float32", "float32", "float64"])
    trial = Model(model.opset, {"n": [1]})
    _compute(trial, formula, dtype, "n")
    sizes = telling_sizes(rng, limit_of(analyse(trial)), RUNS)
    outermost, axis = model, model.name("large")
    while outermost.parent:
        outermost = outermost.parent
    outermost.sizes[axis] = sizes
    _compute(model, formula, dtype, axis if rng.random() < 0.7 else rng.choice(sizes))
