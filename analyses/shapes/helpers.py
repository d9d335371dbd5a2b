"""Rules for the ops that belong to no format: constants, and the helpers of expanded control flow.

Only axes get symbols. So a helper passes on a number that may be unknown, such as a loop's trips, as the
length of a vector.
"""

from math import inf

from analyses.framework.roles import HELPER
from analyses.shapes.algebra import Size, ceil_divide, equals, maximum, minimum, unknown
from analyses.shapes.algebra.substitution import defined_everywhere
from analyses.shapes.call import Call, Outputs, ShapeRules, complete
from analyses.shapes.containers import ListContents, declared_fact
from analyses.shapes.demands import may_fail, require
from analyses.shapes.extremes import computing
from analyses.shapes.extremes.query import ExtremeRules
from analyses.shapes.facts import Fact, Shape
from analyses.shapes.values import elements
from analyses.shapes.values.tensors import constant, only_element, scalar, vector
from graph import CORE, TensorType

rules = ShapeRules(HELPER, complete=True)

extremes = ExtremeRules(CORE)
extremes.update({"Constant": computing.constant})

_COUNTER_DTYPES = ("int32", "int64")

rules.update({"Constant": lambda call: constant(call.attrs.tensor("value"))}, domain=CORE)
rules.update(
    {
        "Unknown": lambda call: declared_fact(call.attrs.tensor_type("declared", TensorType())),
        "Possibly": lambda call: scalar("bool", only_element(call.input(0)) is not False),
        "Iterations": lambda call: (unknown(),),  # those before this one
    }
)


def may_fail_unless_single(*facts: Fact) -> None:
    if any(fact.shape not in ((), (1,)) for fact in facts):
        may_fail("a loop's limit and condition must have one element")


@rules.register("Continues")
def _continues(call: Call) -> Outputs:
    may_fail_unless_single(call.input(1))
    return call.input(0)


@rules.register("Predicate")
def _predicate(call: Call) -> Outputs:
    if call.rank(0) is None:
        may_fail("the predicate must have one element")
    for size in call.shape_if_ranked(0) or ():
        require(equals(size, 1), "the predicate must have one element", size)
    return Fact(call.input(0).dtype, (), (only_element(call.input(0)),))


@rules.register("Trips")
def _trips(call: Call) -> Outputs:
    """From the first value, limit and step of each counter that can stop the loop."""
    values = [fact.value if fact.dtype in _COUNTER_DTYPES else None for fact in call.inputs]
    counts = []
    is_given = call.attrs.integer("data") > 0  # and not merely read off the loop's body
    if is_given and not (
        isinstance(values[2], int) and values[2] > 0 and {x.shape for x in call.inputs} == {()}
    ):
        may_fail("its bounds must be scalars that lead to an end")
    for first, limit, step in zip(values[::3], values[1::3], values[2::3]):
        if not (isinstance(first, Size) and isinstance(limit, Size) and isinstance(step, int) and step > 0):
            return None
        counts.append(maximum(ceil_divide(limit - first, step), 0))
    return (minimum(*counts),)


@rules.register("Nonempty")
def _nonempty(call: Call) -> Outputs:
    """Whether a list has items, or a vector of trips has entries."""
    held = ListContents.of(call.input(0))
    return scalar("bool", elements.less(0, held.length if held else (call.input(0).shape or (None,))[0]))


@rules.register("Counter")
def _counter(call: Call) -> Outputs:
    """From its first value, its limit, its step, and the iterations before this one."""
    first, _, step = map(only_element, call.inputs[:3])
    value = elements.add(first, elements.multiply(step, call.shape(3, 1)[0]))
    return scalar(call.input(0).dtype, value if call.input(0).dtype in _COUNTER_DTYPES else None)


@rules.register("Extents")
def _name_extents(call: Call) -> Outputs:
    """Axes that give symbols to a list's length, or to two sizes whose difference is a counter."""
    fact = call.input(0)
    if _is_unknown_counter(fact):
        return unknown(), unknown()
    return _extents(fact) if ListContents.of(fact) else (0,)


@rules.register("Counted")
def _counted(call: Call) -> Outputs:
    """A carried value, in the symbols that `Extents` gave it."""
    fact = call.input(0)
    if _is_unknown_counter(fact) and call.rank(1) == 2:
        above_zero, below_zero = call.shape(1)
        return Fact(fact.dtype, fact.shape, (above_zero - below_zero,))
    return _with_extents(fact, call.shape(1, 1)) if ListContents.of(fact) else call.forward(0)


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
    steps = [defined_everywhere(step) if isinstance(step, Size) else None for step in growth]  # for 0 trips
    sizes = [a + trips * step if step is not None else z for a, step, z in zip(first, steps, final)]
    return _with_extents(call.input(0), tuple(sizes))


def _is_integer(fact: Fact) -> bool:
    return fact.dtype in _COUNTER_DTYPES and fact.shape == ()


def _is_unknown_counter(fact: Fact) -> bool:
    return fact.dtype in _COUNTER_DTYPES and fact.shape in ((), (1,)) and only_element(fact) is None


def _extents(fact: Fact) -> Shape:
    """What can grow in a loop: a list's length, a counter, or a tensor's axes."""
    if _is_integer(fact):
        return (value if isinstance(value := only_element(fact), Size) else unknown(-inf),)
    held = ListContents.of(fact)
    return complete((held.length,) if held else fact.shape or ())


def _layout(fact: Fact) -> tuple[bool, bool, int]:
    """The extents of two facts mean the same only if this is equal."""
    return ListContents.of(fact) is not None, _is_integer(fact), len(fact.shape or ())


def _with_extents(fact: Fact, extents: Shape) -> Fact:
    if _is_integer(fact):
        return scalar(fact.dtype, extents[0])
    held = ListContents.of(fact)
    return held._replace(length=extents[0]).fact() if held else fact.with_shape(extents)
