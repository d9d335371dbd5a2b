"""What a format needs to express its calls, conditionals and loops as roles."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from frozendict import frozendict

from analyses.attributes import Attributes
from analyses.flow.assembler import Assembler, Scope
from analyses.flow.roles import FLOW, Role, flow_operator
from graph import ABSENT, Attribute, FunctionRef, Graph, Operator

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


class Holder:
    """A node that is being expanded. Tensors are the program's numbers."""

    def __init__(self, assembler: Assembler, node: int, scope: Scope, repeat: bool) -> None:
        self._assembler = assembler
        self._node = node
        self._scope = scope
        self._repeat = repeat
        self.program = program = assembler.program
        self.operator = program.operators[node]
        self.attrs = Attributes(self.operator.attrs)
        self._operands = program.data(node)
        self.inputs = self._operands[: len(self._operands) - self.operator.captured]

    @cached_property
    def start(self) -> int:
        """A token that is live when the node runs."""
        return self._step(Role.TOKEN, self.program.operands[self._node])

    @property
    def gate(self) -> int | None:
        """`start`, where it can make a difference."""
        return self.start if self._scope.conditional else None

    def input(self, index: int) -> int:
        if index >= len(self.inputs) or self.inputs[index] == ABSENT:
            raise MalformedError(f"input {index} is missing")
        return self.inputs[index]

    def body(self, source: Attribute) -> Graph:
        if isinstance(source, FunctionRef):
            return self.program.graph.function(source)
        if isinstance(source, Graph):
            return source
        raise MalformedError("a function or subgraph is missing")

    def op(self, name: str, operands: Sequence[int], gate: int | None = None, **attrs: Attribute) -> int:
        """A helper with one output, which an analysis treats as an op of the FLOW domain."""
        operator = Operator(name, FLOW, frozendict(attrs))
        return self._assembler.add(self._node, operator, operands, self.gate if gate is None else gate)[0]

    def refine(self, name: str, tensor: int, evidence: Sequence[int]) -> int:
        """An `op` whose output is `tensor` again, known better."""
        refined = self.op(name, [tensor, *evidence])
        self._assembler.hand_on([tensor], [refined])
        return refined

    def call(self, body: Graph, label: str, arguments: Sequence[int], gate: int | None) -> Sequence[int]:
        """The results of a body that runs when `gate` is live."""
        if len(arguments) != len(body.parameters):
            raise MalformedError(f"{label} takes {len(body.parameters)} arguments, found {len(arguments)}")
        bound = dict(zip(body.parameters, arguments))
        bound.update({tensor: self._operands[place] for tensor, place in body.captures.items()})
        assembler = self._assembler
        if assembler.has_used(body):
            if self._is_inside(body):
                return self._unexpanded(Role.OPAQUE, body, bound, gate)
            size = assembler.distinct_nodes
            limit = min(_ALLOWANCE + _REPEATS * size, size + _MOST_ADDED)
            if len(self.program.operators) > limit or not self._repeat:
                return self._unexpanded(Role.SUMMARY, body, bound, gate)
        return assembler.add_body(self._node, self._scope, body, label, bound, gate)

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
        return self._assembler.add(self._node, flow_operator(Role.SWITCH, ways), (token, selector))

    def choose(self, selector: int, options: Sequence[int]) -> int:
        chosen = self._step(Role.CHOOSE, (selector, *options), self.gate)
        self._assembler.hand_on(options, [chosen] * len(options))
        return chosen

    def open_loop(self, initial: Sequence[int]) -> OpenLoop:
        entries = [self._step(Role.ENTER, (tensor,), self.gate) for tensor in (self.start, *initial)]
        pivot, *carried = [self._step(Role.MERGE, (entry,)) for entry in entries]
        return OpenLoop(pivot, carried)

    def close_loop(self, loop: OpenLoop, running: int, results: Sequence[int]) -> None:
        """`running` is the token under which the body computed the next values of `loop.carried`."""
        if len(results) != len(loop.carried):
            raise MalformedError(f"the body must return {len(loop.carried)} values, found {len(results)}")
        program = self.program
        for output, result in zip((loop.pivot, *loop.carried), (running, *results)):
            head, back = program.producer(output), self._step(Role.BACK, (result,), running)
            self._assembler.close_loop(head, program.operands[head], [back])

    def leave(self, tensor: int, gate: int) -> int:
        """A tensor of the loop as seen from outside."""
        return self._step(Role.EXIT, (tensor,), gate)

    def finish(self, results: Sequence[int]) -> None:
        """The node now only hands on these results."""
        program, node, count = self.program, self._node, len(self.operator.output_dtypes)
        if len(results) < count:
            raise MalformedError(f"it has {count} outputs, but only {len(results)} results")
        gates = () if self.gate is None else (self.gate,)
        program.operands[node] = tuple(results[:count])
        program.gates.pop(node, None)
        self._assembler.gate(node, gates)
        program.roles[node] = Role.FORWARD
        self._assembler.hand_on(results, program.outputs(node))

    def _step(self, role: Role, operands: Sequence[int], gate: int | None = None) -> int:
        return self._assembler.add(self._node, flow_operator(role), operands, gate)[0]

    def _is_inside(self, body: Graph) -> bool:
        scope: Scope | None = self._scope
        while scope and scope.graph is not body:
            scope = scope.outer
        return scope is not None

    def _unexpanded(self, role: Role, body: Graph, bound: dict[int, int], gate: int | None) -> Sequence[int]:
        operator = self._assembler.unexpanded(role, body)
        return self._assembler.add(self._node, operator, list(bound.values()), gate)
