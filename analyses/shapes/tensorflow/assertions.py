"""Assert, which fails where its condition is false."""

from analyses.shapes.algebra import Size, at_most, equals
from analyses.shapes.algebra.clauses import clauses
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.demands import may_fail, require, require_if_reached
from analyses.shapes.values.tensors import only_element

rules = ShapeRules("tensorflow", complete=True)


@rules.register("Assert")
def _assert(call: Call) -> Outputs:
    if shape := call.shape_if_ranked(0):
        require(len(shape) == 1 and equals(shape[0], 1), "the condition must have one element")
        may_fail("the condition must be a scalar")
    if isinstance(flag := only_element(call.input(0)), Size):
        for clause in clauses(at_most(1, flag)):
            require_if_reached(clause, "the assertion must hold")
    else:
        may_fail("it is not known when its condition holds")
    return []
