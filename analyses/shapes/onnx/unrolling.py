"""Follows a Loop of a few trips, or a SequenceMap over a few items, one iteration at a time.

A fixpoint knows only what all iterations share. Each rule here gives what it found as the parts of a
container, and `Unrolled` improves one of the op's results with it.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Final

from analyses.framework.roles import HELPER
from analyses.shapes.call import Call, Outputs, ShapeRules
from analyses.shapes.containers import ListContents, container
from analyses.shapes.demands import may_fail
from analyses.shapes.facts import Fact
from analyses.shapes.lattice import join
from analyses.shapes.values.tensors import only_element
from graph import Graph

rules = ShapeRules(HELPER, complete=True)

MAX_TRIPS: Final = 16


@rules.register("LoopIterations")
def _loop(call: Call) -> Outputs:
    """The inputs are the limit, the condition, the state, the captures, and the fixpoint's results."""
    body, count = _body(call), call.attrs.integer("results")
    limit, *given = call.inputs[: len(call.inputs) - count]
    state, captured = given[: len(body.parameters) - 1], given[len(body.parameters) - 1 :]
    most = only_element(limit) if call.has(0) else MAX_TRIPS + 1
    if not isinstance(most, int) or _are_resolved(call.inputs[len(call.inputs) - count :], given):
        return None
    if most > MAX_TRIPS and not any(fact.elements for fact in state[1:]):
        return None  # only a carried value could stop it early
    steps: list[Sequence[Fact]] = []
    while len(steps) < most and (going := only_element(state[0])) is not False:
        if going is not True or len(steps) == MAX_TRIPS:
            return None
        counter = Fact("int64", call.attrs.integers("counter_shape"), (len(steps),))
        if not (results := call.apply_body(body, [counter, *state, *captured])):
            return None
        state = list(results[: len(state)])
        steps.append(results[len(state) :])
    if not steps or (len(steps) < most and not call.attrs.flag("is_heeded")):
        return None
    return container("results", *state[1:], *map(_stacked, zip(*steps)))


@rules.register("MapIterations")
def _map(call: Call) -> Outputs:
    """The inputs are the op's, and then the captured tensors."""
    body, mapped = _body(call), ListContents.of(call.input(0))
    others = [fact for fact in call.inputs[1 : len(body.parameters)] if fact.dtype in (None, "variant")]
    for held in map(ListContents.of, others):
        if not (mapped and held) or held.length is None or held.length != mapped.length:
            may_fail("its sequences must have the same length")
    if not (mapped and mapped.is_listed and 0 < len(mapped.first_items) <= MAX_TRIPS):
        return None
    count, steps = len(body.parameters), []
    for place in range(len(mapped.first_items)):
        items = [_item(fact, place) for fact in call.inputs[:count]]
        if not (results := call.apply_body(body, [*items, *call.inputs[count:]])):
            return None
        steps.append(results)
    return container("results", *[ListContents.listing(column).fact() for column in zip(*steps)])


@rules.register("Unrolled")
def _unrolled(call: Call) -> Outputs:
    """Input 0, with all that the iterations in input 1 tell of it."""
    general, found = call.input(0), call.input(1).contents
    exact = found.parts[call.attrs.integer("index")] if found and found.parts else None
    if exact is None or exact.shape is None or general.rank not in (None, exact.rank):
        return general
    shape = [old if new is None else new for new, old in zip(exact.shape, general.shape or exact.shape)]
    return Fact(exact.dtype or general.dtype, shape, exact.elements, exact.contents or general.contents)


def _body(call: Call) -> Graph:
    body = call.operator.attrs["body"]
    assert isinstance(body, Graph)
    return body


def _are_resolved(results: Sequence[Fact], given: Sequence[Fact]) -> bool:
    """Whether the fixpoint left nothing open that a shape could depend on."""
    known = frozenset().union(*(fact.symbols for fact in given))
    for fact in results:
        lacks_value = fact.dtype in ("int32", "int64") and fact.static_shape is not None and not fact.elements
        lacks_items = (held := ListContents.of(fact)) is not None and not held.is_listed
        if fact.shape is None or lacks_value or lacks_items or not known.issuperset(fact.symbols):
            return False
    return True


def _stacked(items: Sequence[Fact]) -> Fact:
    if (common := reduce(join, items)).shape is None:
        return common
    values = [element for item in items for element in item.elements or (None,)]
    return Fact(common.dtype, (len(items), *common.shape), values if all(i.elements for i in items) else None)


def _item(fact: Fact, place: int) -> Fact:
    if held := ListContents.of(fact):
        return held.first_items[place] if place < len(held.first_items) else held.item
    return Fact() if fact.dtype in (None, "variant") else fact
