"""Matrix products and Einstein summation."""

from analyses.shapes import functions
from analyses.shapes.algebra import Size, equals, lowest
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import require, require_rank, same_shape
from analyses.shapes.facts import Shape
from analyses.shapes.functions.products import einsum_operands, einsum_ranks
from analyses.shapes.tensorflow.operands import common_rank

rules = ShapeRules("tensorflow", complete=True)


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
    operands, ranks = einsum_operands(equation), einsum_ranks(equation)
    shapes = [call.shape(index, ranks.get(index)) for index in range(len(call.inputs))]
    if "..." not in equation.partition("->")[2]:  # the kernel does not sum over an ellipsis
        for letters, shape in zip(operands, shapes):
            require_rank(shape, len(letters.replace("...", "")))
    return functions.einsum(equation, _zeros_replaced(operands, shapes))


def _zeros_replaced(operands: list[str], shapes: list[Shape]) -> list[Shape]:
    """To the kernel a size of 0 means "not seen yet", so a later axis with the same letter overrides it."""
    replaced, later = [list(shape) for shape in shapes], dict[str, Size]()
    for letters, sizes in reversed([*zip(operands, replaced)]):
        before, _, after = letters.partition("...")
        if len(before + after) <= len(sizes):
            for axis, letter in reversed([*enumerate(before), *enumerate(after, -len(after))]):
                size, last = sizes[axis], later.setdefault(letter, sizes[axis])
                if lowest(size) < 1:
                    require(
                        equals(size, last) | equals(size, 0), f"sizes of {letter!r} must be equal", size, last
                    )
                    sizes[axis] = last
    return list(map(tuple, replaced))
