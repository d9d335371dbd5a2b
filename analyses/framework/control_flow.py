"""The constructs of control flow. Each is given the names of the attributes that hold its bodies.

A body is a region or a function. A predicate has one element, and is true unless that is zero.
"""

from collections.abc import Callable, Sequence
from functools import partial

from analyses.framework.counted_loops import counted_loop
from analyses.framework.dialect import Construct, Primitive
from analyses.framework.expansion_context import Expansion, MalformedError
from analyses.framework.roles import Role
from graph import FunctionRef, TensorType


class Structured(Construct):
    """An op with bodies. `expand` adds them to the program, and returns the op's results."""

    def __init__(self, expand: Callable[[Expansion], Sequence[int]]) -> None:
        self.expand = expand


def copy() -> Construct:
    """Each output is the input at the same place. The op needs no rule, and a transfer still sees it."""
    return Primitive(Role.COPY)


def merge() -> Construct:
    """The output is any one of the inputs, as for a phi node. It may close a cycle."""
    return Primitive(Role.MERGE)


def call(body: str) -> Construct:
    """The inputs are the body's arguments, and the outputs are its results."""
    return Structured(partial(_call, body))


def _call(body: str, node: Expansion) -> Sequence[int]:
    callee = node.operator.attrs.get(body)
    label = callee.name if isinstance(callee, FunctionRef) else body
    return node.call(node.body(body), label, node.inputs, node.gate)


def conditional(then: str, otherwise: str) -> Construct:
    """Input 0 is the predicate, and any other inputs are the arguments of the body that runs."""
    return Structured(partial(_conditional, then, otherwise))


def _conditional(then: str, otherwise: str, node: Expansion) -> Sequence[int]:
    bodies = {label: node.body(label) for label in (otherwise, then)}
    return node.branch(node.helper("Predicate", [node.input(0)]), bodies, node.inputs[1:])


def case(branches: str) -> Construct:
    """Input 0 is an index into a list of bodies, and any other inputs are their arguments.

    An index out of range means the last.
    """
    return Structured(partial(_case, branches))


def _case(branches: str, node: Expansion) -> Sequence[int]:
    listed = node.operator.attrs.get(branches)
    if not isinstance(listed, tuple) or isinstance(listed, FunctionRef | TensorType) or not listed:
        raise MalformedError(f"{branches} must be a list of functions or regions")
    bodies = {f"{branches}[{index}]": node.as_body(each, branches) for index, each in enumerate(listed)}
    return node.branch(node.input(0), bodies, node.inputs[1:])


def while_loop(test: str, body: str) -> Construct:
    """The inputs are the state. `test` takes it and returns a predicate, and `body` returns the next state.

    Whatever `test` returns after the predicate goes to `body` and the outputs in place of the state.
    """
    return Structured(partial(_while_loop, test, body))


def _while_loop(test: str, body: str, node: Expansion) -> Sequence[int]:
    loop = node.open_loop(node.inputs)
    if not (answer := node.call(node.body(test), test, loop.carried, loop.pivot)):
        raise MalformedError(f"{test} must return a predicate")
    done, running = node.switch(loop.pivot, node.helper("Predicate", answer[:1]))
    state = answer[1:] or loop.carried
    node.close_loop(loop, running, node.call(node.body(body), body, state, running))
    return [node.leave(tensor, done) for tensor in state]


def for_loop(body: str) -> Construct:
    """The inputs are a start, a limit and a step, as for `range`, and then the state.

    `body` takes the counter and the state, and returns the next state.
    """
    return Structured(partial(_for_loop, body))


def _for_loop(body: str, node: Expansion) -> Sequence[int]:
    bounds, initial = [node.input(index) for index in range(3)], node.inputs[3:]
    trips = node.helper("Trips", bounds)
    runs = node.helper("Nonempty", [trips])

    def arguments(running: int, carried: Sequence[int]) -> Sequence[int]:
        earlier = node.helper("Iterations", gate=running)
        node.program.trips[earlier] = trips
        return [node.helper("Counter", bounds, [earlier], running, is_new=True), *carried]

    loop = counted_loop(node, node.body(body), body, runs, initial, arguments)
    if loop.others:
        raise MalformedError(f"{body} must return {len(initial)} values, found {len(loop.results)}")
    loop.record(trips)
    return loop.finals_after(trips)
