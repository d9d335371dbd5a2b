"""Matrix products and Einstein summation."""

from analyses.shapes import functions
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.tensorflow.operands import common_rank

rules = ShapeRules("tensorflow")


@rules.register("MatMul", "SparseMatMul")
def _matmul(call: Call) -> Outputs:
    flags = call.attrs.flag("transpose_a", False), call.attrs.flag("transpose_b", False)
    return functions.matmul(call.shape(0, 2), call.shape(1, 2), *flags)


@rules.register("BatchMatMulV2", "BatchMatMulV3")
def _broadcasting_matmul(call: Call) -> Shape:
    flags = call.attrs.flag("adj_x", False), call.attrs.flag("adj_y", False)
    return functions.matmul(call.shape(0, min_rank=2), call.shape(1, min_rank=2), *flags)


@rules.register("BatchMatMul")
def _batch_matmul(call: Call) -> Outputs:
    rank = common_rank(call, range(2))
    batch = same_shape(call.shape(0, rank)[:-2], call.shape(1, rank)[:-2], what="batch sizes")
    flags = call.attrs.flag("adj_x", False), call.attrs.flag("adj_y", False)
    matrices = [call.shape(index, rank, min_rank=2)[-2:] for index in range(2)]
    return (*batch, *functions.matmul(matrices[0], matrices[1], *flags))


@rules.register("Einsum")
def _einsum(call: Call) -> Outputs:
    equation = call.attrs.text("equation")
    operands = equation.replace(" ", "").partition("->")[0].split(",")
    ranks = {index: len(letters) for index, letters in enumerate(operands) if "." not in letters}
    return functions.einsum(equation, [call.shape(i, ranks.get(i)) for i in range(len(call.inputs))])
