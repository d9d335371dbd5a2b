"""Matrix products, Einstein summation and determinants."""

import re
from functools import reduce

from analyses.shapes import functions
from analyses.shapes.algebra import Size, unknown
from analyses.shapes.call import Call, Output, ShapeRules
from analyses.shapes.demands import may_fail, may_fail_if_empty, same_size
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.functions.products import einsum_operands, einsum_ranks
from analyses.shapes.onnx.operands import compare_runtimes
from analyses.shapes.values import elements, movement
from analyses.shapes.values.dtypes import INTEGER_RANGES, fit

rules = ShapeRules("ai.onnx", complete=True)


@rules.register("MatMul")
def _matmul(call: Call) -> Output:
    a, b = call.input(0), call.input(1)
    shape = functions.matmul(call.shape(0), call.shape(1))
    if not (call.aggressive and a.elements and b.elements and a.dtype in INTEGER_RANGES):
        return shape
    left, right = a.static_shape or (), b.static_shape or ()
    if max(len(left), len(right)) > 2:
        return shape
    rows = [[a.elements[place] for place in line] for line in movement.groups(left, (len(left) - 1,))]
    columns = [[b.elements[place] for place in line] for line in movement.groups(right, (0,))]
    sums = [reduce(elements.add, map(elements.multiply, row, column)) for row in rows for column in columns]
    return Fact(a.dtype, shape, [fit(total, a.dtype) for total in sums])


def gemm(call: Call, right: int = 1, addend: int = 2) -> Shape:
    """Its quantised form has the second matrix and the addend at other places."""
    if call.operator.version >= 29:
        a = call.shape(0)
    elif call.rank(0) is None:
        a = unknown(), unknown()
    else:  # onnxruntime takes a vector as one row
        a = (1, *call.shape(0)) if call.rank(0) == 1 else call.shape(0, 2)
    flip_a, flip_b = call.attrs.flag("transA", False), call.attrs.flag("transB", False)
    shape = functions.matmul(a, call.shape(right, 2), flip_a, flip_b)
    if call.has(addend) and call.rank(addend) is not None:
        functions.broadcast_to(call.shape(addend), shape)
    return shape


rules.update({"Gemm": gemm})


@rules.register("Einsum")
def _einsum(call: Call) -> Shape:
    equation = call.attrs.text("equation")
    ranks = einsum_ranks(equation)
    shapes = [call.shape(index, ranks.get(index)) for index in range(len(call.inputs))]
    result, firsts = functions.einsum(equation, shapes, stretch=True), dict[str, Size]()
    batch_ranks = set()
    for subscripts, shape in zip(einsum_operands(equation), shapes):
        (before, dots, after), own = subscripts.partition("..."), dict[str, Size]()
        if dots:
            batch_ranks.add(len(shape) - len(before + after))
        for letter, size in zip(before + after, shape[: len(before)] + shape[len(shape) - len(after) :]):
            same_size(own.setdefault(letter, size), size, what="the sides of a diagonal")
            if firsts.setdefault(letter, size) == 1 and letter in equation.partition("->")[2]:
                compare_runtimes(call, "onnxruntime stretches a lettered axis of size 1", size, 1)
    _, arrow, output = equation.partition("->")
    if len(batch_ranks) > 1 or (any(batch_ranks) and arrow and "..." not in output):
        may_fail("onnxruntime neither sums over an ellipsis nor adds axes to one")
    if not re.fullmatch(r"[a-zA-Z., >-]*", equation) or any(output.count(letter) > 1 for letter in firsts):
        may_fail("its equation is not well formed")
    may_fail_if_empty(*shapes)
    return result


@rules.register("Det")
def _determinant(call: Call) -> Shape:
    shape = call.shape(0, min_rank=2)
    same_size(*shape[-2:], what="the sides of a matrix")
    return shape[:-2]


@rules.register("GroupedMatMul", complete=False)
def _grouped_matmul(call: Call) -> Shape:
    rows, columns = functions.matmul(
        call.shape(0, 2), call.shape(1, 3)[1:], transpose_b=call.attrs.flag("transB", False)
    )
    tokens, selections = call.shape(2, 2)
    return same_size(rows, tokens, what="the numbers of tokens"), selections, columns
