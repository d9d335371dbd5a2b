"""Rules for the helpers that ONNX's Loop, Scan and SequenceMap are expanded with."""

from analyses.framework.roles import HELPER
from analyses.shapes import functions
from analyses.shapes.algebra import Expr, Size, highest, maximum, minimum, unknown
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.containers import ListContents, declared_fact
from analyses.shapes.demands import may_fail, may_fail_if_empty, same_size
from analyses.shapes.facts import DEAD, Fact
from analyses.shapes.helpers import may_fail_unless_single
from analyses.shapes.onnx.trip_counts import Counter, count_trips
from analyses.shapes.values import elements
from analyses.shapes.values.tensors import only_element, scalar, vector

rules = ShapeRules(HELPER, complete=True)

rules.update(
    {
        "True": lambda call: scalar("bool", True),
        # onnxruntime keeps the sizes that the body declares as numbers, and makes the others 0.
        "EmptyStack": lambda call: _stacked(call, declared_fact(call.attrs.tensor_type("declared"))),
    }
)


@rules.register("Stack")
def _stack(call: Call) -> Outputs:
    """Given whether the loop runs, this stands for no trips too. Then each size is the item's, or else 0."""
    item = call.input(0)
    if call.has(2) and only_element(call.input(2)) is not True and item.shape:
        item = Fact(item.dtype, [unknown(0, highest(size)) for size in call.shape(0)])
    return _stacked(call, item)


@rules.register("Sizes")
def _sizes(call: Call) -> Outputs:
    """A shape as a value. Leaving the loop keeps the sizes that are the same in each iteration."""
    shape = call.input(0).shape
    return Fact("int64") if shape is None else vector("int64", shape)


@rules.register("Steady")
def _steady(call: Call) -> Outputs:
    sizes = call.input(0).elements
    if sizes is None or None in sizes or (call.has(1) and sizes != call.input(1).shape):
        may_fail("a result of its body must have the same shape in each iteration")
    else:
        may_fail_if_empty(call.integers(0))
    return None


@rules.register("Single")
def _single(call: Call) -> Outputs:
    """A tensor of one element, as a scalar or as a vector."""
    fact = call.input(0)
    may_fail_unless_single(fact)
    return Fact(fact.dtype, (1,) if call.attrs.flag("is_vector") else (), (only_element(fact),))


@rules.register("LoopRuns")
def _loop_runs(call: Call) -> Outputs:
    may_fail_unless_single(*call.inputs[not call.has(0) :])
    allowed = elements.less(0, only_element(call.input(0))) if call.has(0) else True
    return scalar("bool", elements.logical_and(allowed, only_element(call.input(1))))


@rules.register("LoopTrips")
def _loop_trips(call: Call) -> Outputs:
    """From the limit, whether the loop runs, its last condition and its count."""
    if isinstance(count := only_element(call.input(3)), Size) and not call.input(3).failed:
        return (count,)
    limit = only_element(call.input(0)) if call.has(0) else None
    runs, never_stops = only_element(call.input(1)), only_element(call.input(2)) is True
    if runs is False:
        return (0,)
    if not isinstance(limit, Size):
        return (unknown(int(runs is True)),)
    return (maximum(limit, 0) if never_stops else unknown(int(runs is True), max(highest(limit), 1)),)


@rules.register("Number")
def _number(call: Call) -> Outputs:
    """The length of a vector, which is below the limit in input 1. Without a vector, it is 0."""
    number = call.shape(0, 1)[0] if call.has(0) else 0
    limit = only_element(call.input(1)) if call.has(1) else None
    # Written into the number, the limit lets `x[i : i + 1]` have one row.
    return scalar("int64", minimum(number, maximum(limit - 1, 0)) if isinstance(limit, Expr) else number)


@rules.register("Count")
def _count(call: Call) -> Outputs:
    """The trips, from the limit, the earlier iterations, the next condition, and each `Counter`."""
    limit, _, going, *carried = [only_element(fact) for fact in call.inputs]
    (iteration,) = call.shape(1, 1)
    if not isinstance(iteration, Expr) or (call.has(0) and not isinstance(limit, Size)):
        return Fact("int64", ())
    counters = map(Counter, carried[::3], carried[1::3], carried[2::3])
    return scalar(
        "int64", count_trips(going, iteration, counters, limit if isinstance(limit, Size) else None)
    )


@rules.register("ScanLength")
def _scan_length(call: Call) -> Outputs:
    lengths = [
        shape[functions.normalize_axis(axis, len(shape))]
        for index, axis in enumerate(call.attrs.integers("axes"))
        if (shape := call.shape_if_ranked(index)) is not None
    ]
    if len(call.inputs) > len(lengths):
        may_fail("the scanned sizes are not all known")
    may_fail_if_empty(*[call.shape_if_ranked(index) or () for index in range(len(lengths))])
    return (same_size(*lengths, what="the scanned sizes") if lengths else unknown(),)


@rules.register("Slice")
def _slice(call: Call) -> Outputs:
    shape = call.shape_if_ranked(0)
    return Fact(
        call.input(0).dtype, None if shape is None else functions.with_axis(shape, call.attrs.integer("axis"))
    )


@rules.register("Item")
def _item(call: Call) -> Outputs:
    """One item of a sequence. A plain tensor goes to each iteration whole."""
    if held := ListContents.of(fact := call.input(0)):
        return held.item
    return None if fact.dtype in (None, "variant") else fact


@rules.register("Collect")
def _collect(call: Call) -> Outputs:
    """A sequence as long as input 1, of items like input 0, whose sizes from the loop differ item by item."""
    mapped, item = call.input(1), DEAD
    if call.has(0):
        item = call.input(0).map_sizes(lambda size: size if size.symbols.issubset(mapped.symbols) else None)
    return ListContents(item, (ListContents.of(mapped) or ListContents()).length).fact()


def _stacked(call: Call, item: Fact) -> Fact:
    """The item once for each entry of input 1."""
    if item.shape is None:
        return Fact(item.dtype)
    axis = functions.normalize_axis(call.attrs.integer("axis"), len(item.shape) + 1)
    return Fact(item.dtype, (*item.shape[:axis], *call.shape(1, 1), *item.shape[axis:]))
