"""Rules for the helpers that TensorFlow's If, While and BatchFunction are expanded with."""

from analyses.framework.roles import HELPER
from analyses.shapes import functions
from analyses.shapes.algebra import Size, at_most, below, maximum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.containers import ListContents
from analyses.shapes.demands import may_fail, same_size
from analyses.shapes.facts import Fact
from analyses.shapes.values import elements
from analyses.shapes.values.tensors import only_element, scalar

rules = ShapeRules(HELPER, complete=True)


@rules.register("Truth")
def _truth(call: Call) -> Outputs:
    """A scalar is true unless it is zero, and any other tensor unless it is empty."""
    fact = call.input(0)
    if fact.shape != ():
        may_fail("once it is lowered to a Switch, its predicate must be a scalar")
    if fact.shape:
        return scalar("bool", below(0, functions.product(call.shape(0))).indicator())
    return scalar("bool", elements.cast(only_element(fact), fact.dtype, "bool"))


@rules.register("Filled")
def _filled(call: Call) -> Outputs:
    """A TensorList after a write in each trip: at its end, or at a counter, whose three values follow."""
    final, first, trips = (
        ListContents.of(call.input(0)),
        ListContents.of(call.input(1)),
        call.shape_if_ranked(2),
    )
    if not (trips and final and first) or first.length is None:
        return call.input(0)
    start, step = (call.input(3).value, call.input(5).value) if call.has(3) else (first.length, 1)
    if step != 1 or not isinstance(start, Size) or not at_most(start, first.length).holds:
        return call.input(0)
    return final._replace(length=maximum(first.length, start + trips[0])).fact()


@rules.register("BatchRows")
def _batch_rows(call: Call) -> Outputs:
    """A vector with an entry for each row of the batch, which may be padded, or split among batches."""
    may_fail("its attributes limit the size of a batch")
    if rows := [
        call.shape(index, min_rank=1)[0] for index, x in enumerate(call.inputs) if x.rank is not None
    ]:
        same_size(*rows, what="the inputs' first sizes")
    return (unknown(),)


@rules.register("WithRows")
def _with_rows(call: Call) -> Outputs:
    """Input 0, with as many rows as input 1."""
    fact, rows = call.input(0), (call.input(1).shape or (None,))[0]
    return Fact(fact.dtype, None if fact.shape is None else (rows, *call.shape(0, min_rank=1)[1:]))
