"""Rules for the ops that belong to no format: constants, and the helpers of expanded control flow."""

from analyses.flow import FLOW
from analyses.shapes import functions
from analyses.shapes.algebra import Size, below, highest, maximum, unknown
from analyses.shapes.call import Call, Dialect, Outputs, ShapeRules, complete
from analyses.shapes.demands import same_size
from analyses.shapes.facts import DEAD, Contents, Element, Fact, Shape
from analyses.shapes.values import elements
from analyses.shapes.values.tensors import constant, only_element, scalar, vector
from graph import CORE

rules = ShapeRules(FLOW)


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
    """From the limit, whether the loop runs, and its last condition: a vector with an entry for each trip."""
    limit = only_element(call.input(0)) if call.has(0) else None
    runs, never_stops = only_element(call.input(1)), only_element(call.input(2)) is True
    if runs is False:
        return (0,)
    if not isinstance(limit, Size):
        return (unknown(int(runs is True)),)
    return (maximum(limit, 0) if never_stops else unknown(int(runs is True), max(highest(limit), 1)),)


@rules.register("Possibly")
def _possibly(call: Call) -> Outputs:
    return scalar("bool", only_element(call.input(0)) is not False)


@rules.register("Items")
def _items(call: Call) -> Outputs:
    """A vector as long as a sequence. It gives the length a name, as only an axis can."""
    return _extents(call.input(0)) if _is_sequence(call.input(0)) else (0,)


@rules.register("Counted")
def _counted(call: Call) -> Outputs:
    return _with_extents(call.input(0), call.shape(1, 1)) if _is_sequence(call.input(0)) else call.forward(0)


@rules.register("Growth")
def _growth(call: Call) -> Outputs:
    """A vector of what one iteration adds to each extent. Leaving the loop keeps the steady ones."""
    before, after = _extents(call.input(0)), _extents(call.input(1))
    if len(before) != len(after) or _is_sequence(call.input(0)) != _is_sequence(call.input(1)):
        return Fact("int64")
    return vector("int64", [new - old for old, new in zip(before, after)])


@rules.register("Grown")
def _grown(call: Call) -> Outputs:
    """A carried value at the end, with the exact size of each extent that grows steadily."""
    final, first, growth = _extents(call.input(0)), _extents(call.input(1)), call.input(2).elements
    if not growth or not len(final) == len(first) == len(growth):
        return call.input(0)
    (trips,) = call.shape(3, 1)
    sizes = [a + trips * step if isinstance(step, Size) else z for a, step, z in zip(first, growth, final)]
    return _with_extents(call.input(0), tuple(sizes))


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
    return _stacked(call, Fact(dtype, shape and [a if isinstance(a, int) else None for a in shape]))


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


def _length(fact: Fact) -> Element:
    return only_element(fact.contents.parts[0]) if fact.contents and _is_sequence(fact) else None


def _extents(fact: Fact) -> Shape:
    """What can grow in a loop: a sequence's length, or a tensor's axes."""
    if _is_sequence(fact):
        return (length if isinstance(length := _length(fact), Size) else unknown(),)
    return complete(fact.shape or ())


def _with_extents(fact: Fact, extents: Shape) -> Fact:
    if not fact.contents or not _is_sequence(fact):
        return fact.with_shape(extents)
    parts = scalar("int64", extents[0]), *fact.contents.parts[1:]
    return Fact(fact.dtype, fact.shape, None, fact.contents._replace(parts=parts))


DIALECT = Dialect(rules)
