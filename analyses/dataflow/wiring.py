"""The value graph of a program's data flow and control dependence."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property

from analyses.dataflow.value_graph import Application, ValueGraph
from analyses.framework.guards import Guards
from analyses.framework.program import Instance, Program
from analyses.framework.roles import Role
from graph import ABSENT, Graph

_WHOLE_CALLS = (Role.UNEXPANDED, Role.RECURSIVE)


class Wiring:
    """`dead` tensors are left out, and `chosen` has the only way that some choices take.

    What the graph computes does not reach a `fed` tensor. That goes to the transfer, unless it is `given`.
    """

    def __init__(
        self,
        program: Program,
        dead: Container[int],
        chosen: dict[int, int],
        fed: Iterable[int],
        given: Container[int],
        control: bool,
    ) -> None:
        self.values = ValueGraph(program.starts[-1])
        self.unknown: list[int] = []
        """The tensors that nothing explains."""
        self._program = program
        self._dead = dead
        self._chosen = chosen
        self._fed = set(fed)
        self._control = control
        self._indices: list[int] = []
        for node in range(len(program.operators)):
            self._add_node(node, given)
        self._add_made([tensor for tensor in sorted(self._fed) if tensor not in given])
        read = {*program.graph.results, *(tensor for operands in program.operands for tensor in operands)}
        self._add_made([index for index in self._indices if index in read])
        self.unknown += [index for index in self._indices if index not in read]

    def selectors_of_effects(self, node: int) -> Iterator[int]:
        """With `control`, the values that decide whether, and how often, a node runs."""
        if self._control:
            yield from self._live(self._guards.selectors_of_run(node))
            if self._program.locate(node)[0] in self._program.reused_instances:
                yield self._call_context

    def _add_node(self, node: int, given: Container[int]) -> None:
        program = self._program
        role, data, outputs = program.roles.get(node), program.data(node), self._computed(node)
        if role is Role.BACK:
            self.values.carried.update(program.outputs(node))
        if node in program.malformed or role in (Role.TOKEN, Role.TRIGGER):
            return
        if role in _WHOLE_CALLS:
            self._add_whole_call(node, data, outputs)
        elif role is None and node in program.helpers:
            self._add_helper(node, data, outputs)
        elif role in (None, Role.COPY) or (outputs and not data):  # a parameter of the whole graph too
            is_given = program.starts[node] in given and program.starts[node] in program.graph.inputs
            is_idle = outputs and set(outputs) == {ABSENT}
            if not (is_given or is_idle or any(tensor in self._dead for tensor in program.operands[node])):
                self.values.applications.append(Application(node, data, outputs))
            for region in program.held.get(node, ()):  # no dialect says what the op makes of its results
                self.values.connect(self._live(_results(region)), outputs)
        else:
            self._add_control_flow(node, role, outputs)

    def _add_control_flow(self, node: int, role: Role | None, outputs: Sequence[int]) -> None:
        program = self._program
        for tensor in outputs:
            if tensor != ABSENT:
                sources = [self._chosen[node]] if node in self._chosen else program.sources(tensor)
                self.values.connect(self._live(sources), [tensor])
        if role is Role.MERGE:
            self._indices += [index for index in outputs[1:] if index != ABSENT]
        if self._control and role is Role.CHOOSE:
            self.values.connect(self._live(program.data(node)[:1]), outputs)
        elif self._control and role in (Role.MERGE, Role.EXIT):
            self.values.connect(self._live(self._guards.selectors_of_join(node)), outputs)

    def _add_helper(self, node: int, operands: Sequence[int], outputs: Sequence[int]) -> None:
        operator = self._program.operators[node]
        count = operator.attrs.get("data", 0)
        assert isinstance(count, int)
        self.values.connect(self._live(operands[:count]), outputs)
        if operator.attrs.get("is_new"):
            self._add_made(outputs)
        if operator.type == "Unknown":
            self.unknown += self._live(outputs)

    def _add_whole_call(self, node: int, arguments: Sequence[int], outputs: Sequence[int]) -> None:
        """The call shares the facts of another use of its body."""
        body = self._program.operators[node].attrs["body"]
        assert isinstance(body, Graph)
        instance = self._program.first_instances[body]
        parameters = [instance.first_tensor + tensor for tensor in (*body.parameters, *body.captures)]
        for source, target in (*zip(arguments, parameters), *zip(_results(instance), outputs)):
            carried = self.values.new_value(is_carried=True)
            self.values.connect(self._live([source]), [carried])
            self.values.connect([carried], [target])
        if self._control:
            self.values.connect(self._live(self._guards.selectors_of_run(node)), [self._call_context])

    def _add_made(self, tensors: Iterable[int]) -> None:
        producer = self._program.producer
        self.values.applications += [Application(producer(t), (), (t,), t) for t in tensors if t != ABSENT]

    def _computed(self, node: int) -> list[int]:
        """The node's outputs, with ABSENT for those that it has no say in."""
        return [ABSENT if t in self._dead or t in self._fed else t for t in self._program.outputs(node)]

    def _live(self, tensors: Iterable[int]) -> list[int]:
        return [tensor for tensor in tensors if tensor != ABSENT and tensor not in self._dead]

    @cached_property
    def _guards(self) -> Guards:
        return Guards(self._program, may_differ=self._fed.__contains__)

    @cached_property
    def _call_context(self) -> int:
        """The selectors of all the calls that were left whole."""
        return self.values.new_value()


def _results(instance: Instance) -> list[int]:
    return [
        ABSENT if tensor == ABSENT else instance.first_tensor + tensor for tensor in instance.graph.results
    ]
