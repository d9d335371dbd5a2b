"""What a construct needs to express a call, a conditional or a loop as roles."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from analyses.attributes import Attributes
from analyses.framework.assembler import Assembler, Scope
from analyses.framework.roles import Role
from graph import ABSENT, Attribute, FunctionRef, Graph

# Calls can multiply without limit, so a body is expanded again only while the program is within
# _REPEATS times the model's size, plus _ALLOWANCE nodes, and has gained fewer than _MOST_ADDED.
_REPEATS = 8
_ALLOWANCE = 50_000
_MOST_ADDED = 500_000


class MalformedError(ValueError):
    """A node does not fit its bodies."""


class OpenLoop(NamedTuple):
    """A loop under construction. `pivot` is live in each iteration, and `carried` are the heads' outputs."""

    pivot: int
    carried: Sequence[int]


class Expansion:
    """A node whose bodies are being added to the program. Tensors are the program's numbers."""

    def __init__(self, assembler: Assembler, node: int, scope: Scope, repeat: bool) -> None:
        self._assembler = assembler
        self._scope = scope
        self._repeat = repeat
        self.node = node
        self.program = program = assembler.program
        self.operator = program.operators[node]
        self.attrs = Attributes(self.operator.attrs)
        self._operands = program.data(node)
        self.inputs = self._operands[: len(self._operands) - self.operator.captured]

    @cached_property
    def start(self) -> int:
        """A token that is live when the node runs."""
        return self._add(Role.TOKEN, self.program.operands[self.node])

    @property
    def gate(self) -> int | None:
        """`start`, where it can make a difference."""
        return self.start if self._scope.conditional else None

    def input(self, index: int) -> int:
        if index >= len(self.inputs) or self.inputs[index] == ABSENT:
            raise MalformedError(f"input {index} is missing")
        return self.inputs[index]

    def body(self, attribute: str) -> Graph:
        """The region that an attribute holds, or the function that it names."""
        return self.as_body(self.operator.attrs.get(attribute), attribute)

    def as_body(self, source: Attribute, label: str) -> Graph:
        if isinstance(source, FunctionRef):
            return self.program.graph.function(source)
        if isinstance(source, Graph):
            return source
        raise MalformedError(f"{label} must be a function or a region")

    def captured(self, body: Graph) -> list[int]:
        """The outer tensors that a region uses."""
        return [self._operands[place] for place in body.captures.values()]

    def helper(
        self,
        op: str,
        data: Sequence[int] = (),
        evidence: Sequence[int] = (),
        gate: int | None = None,
        **attrs: Attribute,
    ) -> int:
        """An op of the domain `HELPER`, for which an analysis may have a rule. Its inputs are the two lists.

        An analysis that has none takes the output to be made of `data`, and with `is_new=True` of more.
        """
        gate = self.gate if gate is None else gate
        return self._assembler.add(self.node, op, [*data, *evidence], gate, 1, data=len(data), **attrs)[0]

    def refine(self, op: str, tensor: int, evidence: Sequence[int], **attrs: Attribute) -> int:
        """A helper whose output is `tensor` again, known better."""
        refined = self.helper(op, [tensor], evidence, None, **attrs)
        self._assembler.hand_on([tensor], [refined])
        return refined

    def call(self, body: Graph, label: str, arguments: Sequence[int], gate: int | None) -> Sequence[int]:
        """The results of a body that runs when `gate` is live."""
        if len(arguments) != len(body.parameters):
            raise MalformedError(f"{label} takes {len(body.parameters)} arguments, found {len(arguments)}")
        bound = dict(zip(body.parameters, arguments))
        bound.update(zip(body.captures, self.captured(body)))
        if role := self._reason_to_leave_whole(body):
            return self._assembler.add(self.node, role, [*bound.values()], gate, len(body.results), body=body)
        return self._assembler.add_body(self.node, self._scope, body, label, bound, gate)

    def branch(self, selector: int, bodies: Mapping[str, Graph], arguments: Sequence[int]) -> list[int]:
        """The results of the body that `selector` picks. False picks the first."""
        gates = self.switch(self.start, selector, len(bodies))
        results = [
            self.call(body, label, arguments, gate) for (label, body), gate in zip(bodies.items(), gates)
        ]
        if len(set(map(len, results))) != 1:
            raise MalformedError("the branches return different numbers of results")
        return [self.choose(selector, options) for options in zip(*results)]

    def switch(self, token: int, selector: int, ways: int = 2) -> Sequence[int]:
        return self._assembler.add(self.node, Role.SWITCH, (token, selector), None, ways)

    def choose(self, selector: int, options: Sequence[int]) -> int:
        chosen = self._add(Role.CHOOSE, (selector, *options), self.gate)
        self._assembler.hand_on(options, [chosen] * len(options))
        return chosen

    def open_loop(self, initial: Sequence[int]) -> OpenLoop:
        entries = [self._add(Role.ENTER, (tensor,), self.gate) for tensor in (self.start, *initial)]
        pivot, *carried = [self._add(Role.MERGE, (entry,)) for entry in entries]
        return OpenLoop(pivot, carried)

    def close_loop(self, loop: OpenLoop, running: int, results: Sequence[int]) -> None:
        """`running` is the token under which the body computed the next values of `loop.carried`."""
        if len(results) != len(loop.carried):
            raise MalformedError(f"the body must return {len(loop.carried)} values, found {len(results)}")
        program = self.program
        for output, result in zip((loop.pivot, *loop.carried), (running, *results)):
            head, back = program.producer(output), self._add(Role.BACK, (result,), running)
            program.make_head(head, program.operands[head], [back])

    def leave(self, tensor: int, gate: int) -> int:
        """A tensor of the loop as seen from outside."""
        return self._add(Role.EXIT, (tensor,), gate)

    def finish(self, results: Sequence[int]) -> None:
        """The node now only hands on these results."""
        program, node, count = self.program, self.node, len(self.operator.output_dtypes)
        if len(results) < count:
            raise MalformedError(f"it has {count} outputs, but only {len(results)} results")
        gates = () if self.gate is None else (self.gate,)
        program.operands[node] = handed = tuple(results[:count])
        program.gates.pop(node, None)
        self._assembler.gate(node, gates)
        program.roles[node] = Role.FORWARD
        self._assembler.hand_on(handed, program.outputs(node))

    def _add(self, role: Role, operands: Sequence[int], gate: int | None = None) -> int:
        return self._assembler.add(self.node, role, operands, gate)[0]

    def _reason_to_leave_whole(self, body: Graph) -> Role | None:
        if not self._assembler.has_used(body):
            return None
        scope: Scope | None = self._scope
        while scope and scope.graph is not body:
            scope = scope.outer
        if scope:
            return Role.RECURSIVE
        size = self._assembler.distinct_nodes
        limit = min(_ALLOWANCE + _REPEATS * size, size + _MOST_ADDED)
        return None if self._repeat and len(self.program.operators) <= limit else Role.UNEXPANDED
