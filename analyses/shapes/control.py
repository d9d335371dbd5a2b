"""Rules for the ops that belong to no format: constants, and the helpers of expanded control flow."""

from math import inf

from analyses.flow import FLOW
from analyses.shapes import functions
from analyses.shapes.algebra import (
    Expr,
    Size,
    at_most,
    below,
    ceil_divide,
    highest,
    maximum,
    minimum,
    unknown,
)
from analyses.shapes.call import Call, Dialect, Outputs, ShapeRules, complete
from analyses.shapes.counters import Counter, count_trips
from analyses.shapes.demands import same_size
from analyses.shapes.facts import DEAD, Contents, Element, Fact, Shape
from analyses.shapes.values import elements
from analyses.shapes.values.tensors import constant, only_element, scalar, vector
from graph import CORE

rules = ShapeRules(FLOW)

_COUNTER_DTYPES = ("int32", "int64")


@rules.register("Constant", domain=CORE)
def _constant(call: Call) -> Outputs:
    return constant(call.attrs.tensor("value"))


@rules.register("Scalar")
def _scalar(call: Call) -> Outputs:
    return scalar(call.attrs.text("dtype"), call.attrs.flag("value") if "value" in call.attrs else None)


@rules.register("Truth")
def _truth(call: Call) -> Outputs:
    """To TensorFlow a scalar is true unless it is zero, and any other tensor unless it is empty."""
    fact = call.input(0)
    if fact.shape:
        return scalar("bool", below(0, functions.product(call.shape(0))).indicator())
    return scalar("bool", elements.cast(only_element(fact), fact.dtype, "bool"))


@rules.register("LoopRuns")
def _loop_runs(call: Call) -> Outputs:
    allowed = elements.less(0, only_element(call.input(0))) if call.has(0) else True
    return scalar("bool", elements.logical_and(allowed, only_element(call.input(1))))


@rules.register("LoopTrips")
def _loop_trips(call: Call) -> Outputs:
    """From the limit, whether the loop runs, its last condition and its count: an entry for each trip."""
    if isinstance(count := only_element(call.input(3)), Size) and not call.input(3).failed:
        return (count,)
    limit = only_element(call.input(0)) if call.has(0) else None
    runs, never_stops = only_element(call.input(1)), only_element(call.input(2)) is True
    if runs is False:
        return (0,)
    if not isinstance(limit, Size):
        return (unknown(int(runs is True)),)
    return (maximum(limit, 0) if never_stops else unknown(int(runs is True), max(highest(limit), 1)),)


@rules.register("Iterations")
def _iterations(call: Call) -> Outputs:
    """A vector with an entry for each iteration before this one."""
    return (unknown(),)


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


@rules.register("Possibly")
def _possibly(call: Call) -> Outputs:
    return scalar("bool", only_element(call.input(0)) is not False)


@rules.register("Items")
def _items(call: Call) -> Outputs:
    """Gives names, as only axes can: to a sequence's length, or to two sizes that differ by a counter."""
    fact = call.input(0)
    if _is_counter(fact):
        return unknown(), unknown()
    return _extents(fact) if _is_sequence(fact) else (0,)


@rules.register("Counted")
def _counted(call: Call) -> Outputs:
    fact = call.input(0)
    if _is_counter(fact) and call.rank(1) == 2:
        above, below_zero = call.shape(1)
        return Fact(fact.dtype, fact.shape, (above - below_zero,))
    return _with_extents(fact, call.shape(1, 1)) if _is_sequence(fact) else call.forward(0)


@rules.register("Growth")
def _growth(call: Call) -> Outputs:
    """A vector of what one iteration adds to each extent. Leaving the loop keeps the steady ones."""
    before, after = _extents(call.input(0)), _extents(call.input(1))
    if _layout(call.input(0)) != _layout(call.input(1)):
        return Fact("int64")
    return vector("int64", [new - old for old, new in zip(before, after)])


@rules.register("Grown")
def _grown(call: Call) -> Outputs:
    """A carried value at the end, with the exact size of each extent that grows steadily."""
    final, first, growth = _extents(call.input(0)), _extents(call.input(1)), call.input(2).elements
    if not growth or call.rank(3) is None or len(final) != len(growth):
        return call.input(0)
    if _layout(call.input(0)) != _layout(call.input(1)):
        return call.input(0)
    (trips,) = call.shape(3, 1)
    sizes = [a + trips * step if isinstance(step, Size) else z for a, step, z in zip(first, growth, final)]
    return _with_extents(call.input(0), tuple(sizes))


@rules.register("Trips")
def _trips(call: Call) -> Outputs:
    """From each counter's first value, limit and step: a vector with an entry for each trip."""
    values = [fact.value if fact.dtype in ("int32", "int64") else None for fact in call.inputs]
    counts = []
    for first, limit, step in zip(values[::3], values[1::3], values[2::3]):
        if not (isinstance(first, Size) and isinstance(limit, Size) and isinstance(step, int) and step > 0):
            return None
        counts.append(maximum(ceil_divide(limit - first, step), 0))
    return (minimum(*counts),)


@rules.register("Filled")
def _filled(call: Call) -> Outputs:
    """A TensorList after a write in each trip: at its end, or at a counter, whose three values follow."""
    final, first, trips = call.input(0), call.input(1).contents, call.shape_if_ranked(2)
    held = final.contents
    if not (trips and held and first and _is_sequence(final) and _is_sequence(call.input(1))):
        return final
    (length,) = first.parts[1].shape or (None,)
    start, step = (call.input(3).value, call.input(5).value) if call.has(3) else (length, 1)
    if length is None or step != 1 or not isinstance(start, Size) or not at_most(start, length).holds:
        return final
    parts = held.parts[0], Fact(None, (maximum(length, start + trips[0]),)), *held.parts[2:]
    return Fact(final.dtype, final.shape, None, held._replace(parts=parts))


@rules.register("ScanLength")
def _scan_length(call: Call) -> Outputs:
    lengths = [
        shape[functions.normalize_axis(axis, len(shape))]
        for index, axis in enumerate(call.attrs.integers("axes"))
        if (shape := call.shape_if_ranked(index)) is not None
    ]
    return (same_size(*lengths, what="the scanned sizes") if lengths else unknown(),)


@rules.register("Nonempty")
def _nonempty(call: Call) -> Outputs:
    """Of a sequence, or a vector of trips."""
    fact = call.input(0)
    return scalar("bool", elements.less(0, call.shape(0)[0] if fact.shape else _length(fact)))


@rules.register("Slice")
def _slice(call: Call) -> Outputs:
    shape = call.shape_if_ranked(0)
    return Fact(
        call.input(0).dtype, None if shape is None else functions.with_axis(shape, call.attrs.integer("axis"))
    )


@rules.register("Stack")
def _stack(call: Call) -> Outputs:
    return _stacked(call, call.input(1))


@rules.register("EmptyStack")
def _empty_stack(call: Call) -> Outputs:
    """onnxruntime keeps the sizes that the body declares as numbers, and makes the others 0."""
    dtype, shape, *_ = call.attrs.tensor_type("declared")
    numbers = [axis if isinstance(axis, int) else None for axis in shape or ()]
    return _stacked(call, Fact(dtype, None if shape is None else numbers))


@rules.register("Item")
def _item(call: Call) -> Outputs:
    """One item of a sequence. A plain tensor goes to each iteration whole."""
    fact = call.input(0)
    if fact.contents and _is_sequence(fact):
        return fact.contents.parts[1]
    return None if fact.dtype in (None, "variant") else fact


@rules.register("Collect")
def _collect(call: Call) -> Outputs:
    """A sequence as long as input 0, of items like input 1, whose sizes from the loop differ item by item."""
    item = DEAD
    if call.has(1):
        outer = call.input(0).symbols
        item = call.input(1).map_sizes(lambda size: size if size.symbols <= outer else None)
    return Fact("variant", (), None, Contents("list", (scalar("int64", _length(call.input(0))), item)))


def _stacked(call: Call, item: Fact) -> Fact:
    if item.shape is None:
        return Fact(item.dtype)
    axis = functions.normalize_axis(call.attrs.integer("axis"), len(item.shape) + 1)
    return Fact(item.dtype, (*item.shape[:axis], *call.shape(0, 1), *item.shape[axis:]))


def _is_sequence(fact: Fact) -> bool:
    return fact.contents is not None and fact.contents.kind == "list" and len(fact.contents.parts) > 1


def _is_integer(fact: Fact) -> bool:
    return fact.dtype in _COUNTER_DTYPES and fact.shape == ()


def _is_counter(fact: Fact) -> bool:
    return fact.dtype in _COUNTER_DTYPES and fact.shape in ((), (1,)) and only_element(fact) is None


def _length(fact: Fact) -> Element:
    return only_element(fact.contents.parts[0]) if fact.contents and _is_sequence(fact) else None


def _extents(fact: Fact) -> Shape:
    """What can grow in a loop: a sequence's length, a counter, or a tensor's axes."""
    if _is_integer(fact):
        return (value if isinstance(value := only_element(fact), Size) else unknown(-inf),)
    if _is_sequence(fact):
        return (length if isinstance(length := _length(fact), Size) else unknown(),)
    return complete(fact.shape or ())


def _layout(fact: Fact) -> tuple[bool, bool, int]:
    """The extents of two facts mean the same only if this is equal."""
    return _is_sequence(fact), _is_integer(fact), len(fact.shape or ())


def _with_extents(fact: Fact, extents: Shape) -> Fact:
    if _is_integer(fact):
        return scalar(fact.dtype, extents[0])
    if not fact.contents or not _is_sequence(fact):
        return fact.with_shape(extents)
    parts = scalar("int64", extents[0]), *fact.contents.parts[1:]
    return Fact(fact.dtype, fact.shape, None, fact.contents._replace(parts=parts))


DIALECT = Dialect(rules)
