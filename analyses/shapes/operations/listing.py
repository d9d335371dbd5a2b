"""Lays a solved program out as the steps of one run."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import lt
from typing import Literal, NamedTuple

from analyses.framework.must_execute import final_nodes, reached_by
from analyses.framework.program import Instance
from analyses.framework.roles import Role
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.facts import Fact
from analyses.shapes.operations.nesting import Nesting
from analyses.shapes.operations.records import Branch, Loop, Operation
from analyses.shapes.operations.storage import holders
from analyses.shapes.rule_sets import BUILT_IN
from graph import ABSENT, CORE, FunctionRef, Operator

Kind = Literal["input", "op", "custom", "unfollowed", "control", "dead", "output"]
_START, _END = Operator("Start", CORE), Operator("End", CORE)


class _Body(NamedTuple):
    instance: Instance
    path: tuple[str, ...]
    labels: tuple[str, ...]


class Listing:
    def __init__(self, analysis: Analysis, facts: Sequence[Fact]) -> None:
        self._analysis, self._facts = analysis, facts
        self._program = program = analysis.program
        self._nesting = Nesting(analysis, facts)
        self._holders = holders(program, analysis.request.feeds)
        self._names: dict[int, str] = {}
        self._taken: set[str] = set()
        self._defined = {ABSENT}
        self._kind_of_op = cache(_kind_of_op)
        roles = [(holder, program.roles.get(helper)) for helper, holder in program.helpers.items()]
        self._steering = {holder for holder, role in roles if role is Role.SWITCH}
        """The conditionals and loops among the nodes that have bodies."""
        self._loops = {program.helpers[head] for head in program.heads if head in program.helpers}
        self._unfollowed = {holder for holder, role in roles if role in (Role.UNEXPANDED, Role.RECURSIVE)}
        self._unfollowed |= program.malformed.keys()

    def operations(self) -> Iterator[Operation]:
        request, graph = self._analysis.request, self._program.graph
        top, goal = _Body(self._program.instances[0], (), ()), request.goal
        nodes = range(len(graph.operators)) if goal is None else sorted(reached_by(graph, goal))
        ends = (
            goal.tensors
            if goal
            else graph.results or [x for n in final_nodes(graph) for x in graph.outputs(n)]
        )
        results = dict.fromkeys(ends)
        used = {*results, *(tensor for node in nodes for tensor in graph.operands[node])}
        supplied = dict.fromkeys([*self._analysis.inputs.types, *request.feeds])
        for tensor in supplied if goal is None else filter(used.__contains__, supplied):
            yield self._step(top, graph.producer(tensor), "input", (), [tensor], ())
        nodes = [n for n in nodes if not (x := graph.outputs(n)) or not all(map(supplied.__contains__, x))]
        # Bodies nest too deep for recursion, so each hands over those within it.
        stack = [self._nodes(top, nodes)]
        while stack:
            if (found := next(stack[-1], None)) is None:
                stack.pop()
            elif isinstance(found, Operation):
                yield found
            else:
                stack.append(self._nodes(found, range(len(found.instance.graph.operators))))
        for tensor in results:
            if tensor != ABSENT and (name := graph.tensor_names[tensor]):
                step = self._step(top, graph.producer(tensor), "output", [tensor], (), ())
                yield step._replace(path=(name,), operator=_END)

    def _nodes(self, body: _Body, numbers: Sequence[int]) -> Iterator[Operation | _Body]:
        program, instance = self._program, body.instance
        graph, shift = instance.graph, instance.first_tensor
        for number in self._in_order(instance, numbers):
            node, operator = instance.first_node + number, graph.operators[number]
            if body.path and (operator.type, operator.domain) == ("Parameter", CORE):
                continue
            if node in program.held:
                yield from self._bodies(body, number)
            within = self._nesting.around(node)
            kind = "dead" if self._is_dead(node, within) else self._kind(node)
            inputs = [ABSENT if tensor == ABSENT else tensor + shift for tensor in graph.operands[number]]
            step = self._step(body, number, kind, inputs, program.outputs(node), within)
            is_call = node in program.held and kind == "control" and node not in self._steering
            yield step._replace(reads=(None,) * len(inputs)) if is_call else step

    def _bodies(self, outer: _Body, number: int) -> Iterator[Operation | _Body]:
        """The arguments that a node makes for a body exist from its start, as does what a loop collects."""
        program, holder = self._program, outer.instance.first_node + number
        path = (*outer.path, outer.instance.graph.node_names[number])
        collected = program.outputs(holder)[program.counted[holder][1] :] if holder in program.counted else ()
        for instance in program.held[holder]:
            graph, shift = instance.graph, instance.first_tensor
            body = _Body(instance, path, (*outer.labels, instance.label))
            # A node that reads nothing runs just when the body does.
            gated = (n for n, operands in enumerate(graph.operands) if _latest(operands) == ABSENT)
            first = next(gated, None)
            within = () if first is None else self._nesting.around(instance.first_node + first)
            if first is None or self._is_dead(instance.first_node + first, within):
                yield body
                continue
            given = [tensor + shift for tensor in graph.parameters]
            yield self._step(outer, number, "control", (), [*given, *collected], within)._replace(
                operator=_START
            )
            yield body
            if holder in self._steering:
                is_test = holder in self._loops and instance is not program.held[holder][-1]
                kept = [tensor + shift for tensor in graph.results if tensor != ABSENT] + given * is_test
                yield self._step(outer, number, "control", [*kept, *collected], (), within)._replace(
                    operator=_END
                )

    def _step(
        self,
        body: _Body,
        number: int,
        kind: Kind,
        inputs: Sequence[int],
        outputs: Sequence[int],
        within: tuple[Loop | Branch, ...],
    ) -> Operation:
        graph, fact, reads = body.instance.graph, self._nesting.fact, tuple(map(self._name, inputs))
        return Operation(
            (*body.path, graph.node_names[number]),
            body.labels,
            graph,
            graph.operators[number],
            kind,
            tuple([None if name is None else fact(tensor) for tensor, name in zip(inputs, reads)]),
            tuple(map(fact, outputs)),
            reads,
            tuple([None if kind == "dead" else self._define(tensor) for tensor in outputs]),
            within,
        )

    def _is_dead(self, node: int, within: Iterable[Loop | Branch]) -> bool:
        program, facts = self._program, self._facts
        if any(isinstance(each, Branch) and each.taken == 0 for each in within):
            return True
        if outputs := program.outputs(node):
            return all(facts[tensor].dead for tensor in outputs)
        return any(facts[tensor].dead for tensor in program.operands[node] if tensor != ABSENT)

    def _kind(self, node: int) -> Kind:
        if node in self._unfollowed:
            return "unfollowed"
        if (role := self._program.roles.get(node)) is not None:
            return "op" if role is Role.COPY else "control"
        return self._kind_of_op(self._program.operators[node])

    def _define(self, tensor: int) -> str | None:
        holder = self._holders.get(tensor, tensor)
        if holder in self._defined or self._facts[tensor].dead:
            return None
        self._defined.add(holder)
        names = self._program.graph.tensor_names
        is_named = names[tensor] if tensor < len(names) else self._program.tensor_name(tensor)
        return self._name(holder) if is_named else None

    def _name(self, tensor: int) -> str | None:
        if (tensor := self._holders.get(tensor, tensor)) == ABSENT:
            return None
        if tensor not in self._names:
            names = self._program.graph.tensor_names
            name = names[tensor] if tensor < len(names) else self._program.tensor_place(tensor)
            while name in self._taken:
                name += "'"
            self._taken.add(name)
            self._names[tensor] = name
        return self._names[tensor]

    def _in_order(self, instance: Instance, nodes: Sequence[int]) -> Iterator[int]:
        """As in the file, except that a node is put before the first that needs it."""
        graph, roles, first = instance.graph, self._program.roles, instance.first_node

        def needs(node: int) -> Iterable[int]:
            sources = [*map(graph.producer, graph.operands[node]), *graph.controls.get(node, ())]
            return sorted(n for n in sources if n in waiting and roles.get(first + n) is not Role.BACK)

        if not graph.controls and all(map(lt, map(_latest, graph.operands), graph.output_starts)):
            yield from nodes
            return
        waiting = set(nodes)
        pending = [(node, False) for node in reversed(nodes)]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield node
            elif node in waiting:
                waiting.remove(node)
                pending += [(node, True), *((source, False) for source in reversed([*needs(node)]))]


def _latest(operands: tuple[int, ...]) -> int:
    return max(operands, default=ABSENT)


def _kind_of_op(operator: Operator) -> Kind:
    for value in operator.attrs.values():
        first = value[0] if type(value) is tuple and value else value
        if isinstance(first, FunctionRef) and first.name:
            return "unfollowed"
    rule_set = BUILT_IN.get(operator.domain)
    return "op" if rule_set and rule_set.rules.find(operator) else "custom"
