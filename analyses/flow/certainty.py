"""Which nodes are sure to run. Only what they demand of their inputs is a fact about the whole run."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from analyses.flow.program import Program
from analyses.flow.roles import Role


class Test(NamedTuple):
    """A selector took one of its `ways`, at this loop depth."""

    selector: int
    way: int
    ways: int
    depth: int


Guard = frozenset[Test]
"""A tensor is computed in a run if all these tests pass."""
_ALWAYS: Guard = frozenset()
_UNTRACKED: Guard = frozenset({Test(-1, 1, 0, 0)})
"""No merge or exit takes this test away. It keeps the work linear in nests deeper than `_MAX_TESTS`."""
_MAX_TESTS = 64


class Goal(NamedTuple):
    """The tensors and nodes that a run computes, and the tensors that it is fed."""

    tensors: Iterable[int]
    nodes: Iterable[int]
    fed: Collection[int]


def needed_nodes(program: Program, goal: Goal, alternatives: Sequence[Goal] = ()) -> set[int]:
    """What the goal depends on. For inputs that it does not use, what all alternatives that use them do."""
    inputs = {program.producer(tensor) for tensor in program.graph.inputs}
    needed = _dependencies(program, goal)
    groups: list[tuple[set[int], set[int]]] = []  # inputs, and the nodes that run whenever one is used
    for alternative in alternatives:
        nodes = _dependencies(program, alternative)
        used = nodes & inputs
        for group in [group for group in groups if group[0] & used]:
            groups.remove(group)
            used, nodes = used | group[0], nodes & group[1]
        groups.append((used, nodes))
    return needed.union(*(nodes for used, nodes in groups if used and used.isdisjoint(needed)))


def _dependencies(program: Program, goal: Goal) -> set[int]:
    producers, controls = program.schedule.producers, program.graph.controls
    needed: set[int] = set()
    seen = {-1, *goal.fed}
    pending_tensors, pending_nodes = list(goal.tensors), list(goal.nodes)
    while pending_tensors or pending_nodes:
        if pending_nodes:
            if (node := pending_nodes.pop()) not in needed:
                needed.add(node)
                pending_tensors += program.operands[node]
                pending_nodes += controls.get(node, ())
        elif (tensor := pending_tensors.pop()) not in seen:
            seen.add(tensor)
            node = producers[tensor]
            if node in program.held:  # a runtime may leave out the results of a call that nobody uses
                pending_tensors += program.operands[node][tensor - program.starts[node] :][:1]
            else:
                pending_nodes.append(node)
    return needed


class Guards:
    """Under which tests each node and tensor is computed."""

    def __init__(self, program: Program, is_dead: Callable[[int], bool]) -> None:
        self._program = program
        self._is_dead = is_dead

    def is_conditional(self, node: int) -> bool:
        """Whether it lies in a loop, or behind a selector that can go more than one way."""
        return bool(self._program.depths[node] or (self._branches_outside_loops and self.nodes[node]))

    @cached_property
    def _branches_outside_loops(self) -> bool:
        depths = self._program.depths
        return not all(depths[node] for node, role in self._program.roles.items() if role is Role.SWITCH)

    @property
    def nodes(self) -> Sequence[Guard]:
        return self._guards[0]

    @property
    def tensors(self) -> Sequence[Guard]:
        return self._guards[1]

    def is_exact(self, node: int) -> bool:
        """Whether the node has a guard that passes only in the very iterations in which it runs."""
        guard, depth = self.nodes[node], self._program.depths[node]
        return not guard >= _UNTRACKED and any(test.depth == depth for test in guard)

    @cached_property
    def _guards(self) -> tuple[list[Guard], list[Guard]]:
        program, roles, is_dead = self._program, self._program.roles, self._is_dead
        nodes, guards = [_ALWAYS] * len(program.operators), [_ALWAYS] * (program.starts[-1] + 1)
        for node in program.schedule.order:
            role, depth, outputs = roles.get(node), program.depths[node], program.outputs(node)
            operands = program.operands[node][: program.heads.get(node)]
            if role is Role.MERGE:
                guard = _either([guards[tensor] for tensor in operands if not is_dead(tensor)], node, depth)
            else:
                guard = _ALWAYS
                if role is Role.CHOOSE:
                    operands = operands[:1] + operands[len(program.data(node)) :]
                for tensor in operands:
                    if guards[tensor] is not guard:
                        guard = guard | guards[tensor] if guard else guards[tensor]
            if role is Role.EXIT:
                guard = frozenset(test for test in guard if test.depth <= depth)
            if len(guard) > _MAX_TESTS:
                guard = _UNTRACKED
            nodes[node] = guard
            is_open = role is Role.SWITCH and sum(not is_dead(tensor) for tensor in outputs) > 1
            for way, tensor in enumerate(outputs):
                test = is_open and Test(_selector(program, operands[1]), way, len(outputs), depth)
                guards[tensor] = guard | {test} if test else guard
        return nodes, guards


def _either(guards: Sequence[Guard], node: int, depth: int) -> Guard:
    """The guard of a merge. All the ways of one selector together need no test."""
    if len(guards) < 2:
        return guards[0] if guards else _ALWAYS
    common = frozenset.intersection(*guards)
    own = {guard - common for guard in guards}
    tests = {test for guard in own for test in guard}
    is_complete = (
        all(len(guard) == 1 for guard in own)
        and len({test.selector for test in tests}) == 1
        and all(test.ways == len(tests) for test in tests)
    )
    return common if is_complete or _ALWAYS in own else common | {Test(-1 - node, 0, 2, depth)}


def _selector(program: Program, tensor: int) -> int:
    producers = program.schedule.producers
    while tensor >= 0 and program.roles.get(node := producers[tensor]) is Role.IDENTITY:
        tensor = program.operands[node][0]
    return tensor
