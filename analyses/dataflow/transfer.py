"""A user's transfer: the nodes that it is shown, and the checks on what it gives."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

from frozendict import frozendict

from analyses.dataflow.value_graph import Application
from analyses.framework.program import SEPARATOR, Program
from analyses.shapes.call import OMITTED
from analyses.shapes.facts import UNKNOWN, Fact
from graph import CORE, Attribute
from lattice import Lattice
from lattice.errors import brief
from lattice.pickling import optional_part
from lattice.protocol import top_of

T = TypeVar("T")


class FlowNode(NamedTuple):
    """An ordinary op as a transfer sees it. `inputs` and `outputs` are their shape facts."""

    name: str
    op: str
    domain: str
    attrs: Mapping[str, Attribute]
    inputs: tuple[Fact | None, ...]
    """None for an optional input that was left out."""
    outputs: tuple[Fact, ...]
    """An op that updates state in place has one more for each handle: what that holds afterwards."""
    path: tuple[str, ...]
    """The names of the nodes whose bodies it lies in, and its own."""


class Transfer(Generic[T]):
    """Applies `function` to one of the `applications`, which are given in the forward direction."""

    def __init__(
        self,
        function: Callable[[FlowNode, tuple[T, ...]], Sequence[T]],
        lattice: Lattice[T],
        program: Program,
        shapes: Sequence[Fact],
        applications: Sequence[Application],
        backward: bool,
    ) -> None:
        self._function = function
        self._lattice = lattice
        self._program = program
        self._applications = applications
        self._backward = backward
        self._nodes = [_flow_node(program, shapes, each) for each in applications]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {
            "_function": optional_part(self._function, "the transfer"),
            "_lattice": optional_part(self._lattice, "the lattice"),
        }

    def __call__(self, number: int, facts: tuple[T, ...]) -> Sequence[T]:
        node = self._nodes[number]
        try:
            results = self._function(node, facts)
        except Exception as error:
            error.add_note(f"in {_described(node)}")
            raise
        if not isinstance(results, list | tuple):
            raise TypeError(f"{_described(node)} must give a list of facts, not {brief(results)}")
        side, wanted = ("input", len(node.inputs)) if self._backward else ("output", len(node.outputs))
        if len(results) == wanted or not wanted:
            return results[:wanted]
        if not self._backward and len(results) == len(self._program.outputs(self._applications[number].node)):
            return [*results, *[self._any_update(facts)] * (wanted - len(results))]
        count = f"{wanted} in all, and gave {len(results)}"
        raise ValueError(f"{_described(node)} must give a fact for each {side}, {count}")

    def _any_update(self, facts: Sequence[T]) -> T:
        """What state holds after an update of which the transfer says nothing."""
        top = top_of(self._lattice)
        return top() if top else reduce(self._lattice.join, facts)


def _flow_node(program: Program, shapes: Sequence[Fact], application: Application) -> FlowNode:
    node, inputs, outputs, made = application
    if made is not None:
        path = program.path(program.producer(program.model_tensor(made)))
        return FlowNode(path[-1], "Input", CORE, frozendict(), (), (shapes[made],), path)
    operator, path = program.operators[node], program.path(node)
    given = tuple([None if shapes[tensor] is OMITTED else shapes[tensor] for tensor in inputs])
    own = [shapes[tensor] for tensor in program.outputs(node)]
    updated = [UNKNOWN] * (len(outputs) - len(own))
    return FlowNode(path[-1], operator.type, operator.domain, operator.attrs, given, (*own, *updated), path)


def _described(node: FlowNode) -> str:
    return f"the transfer of {SEPARATOR.join(node.path)!r} ({node.op})"
