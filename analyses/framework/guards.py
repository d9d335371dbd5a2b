"""Under which predicates each node and tensor is computed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from analyses.framework.program import Program
from analyses.framework.roles import Role


class Predicate(NamedTuple):
    """A selector took one of its `ways`, at this loop depth."""

    selector: int
    way: int
    ways: int
    depth: int


Guard = frozenset[Predicate]
"""A tensor is computed in a run if all these predicates hold."""
_ALWAYS: Guard = frozenset()
_UNTRACKED: Guard = frozenset({Predicate(-1, 1, 0, 0)})
"""No merge or exit takes this away. It keeps the work linear in nests deeper than `_MAX_PREDICATES`."""
_MAX_PREDICATES = 64


def _never(tensor: int) -> bool:
    return False


class Guards:
    """The callbacks say which tensors are special.

    is_dead: it is never computed, so its way is never taken.
    may_differ: it need not equal the tensor that it copies, as when it is fed.
    may_change: each reader may find another value in it, as in a reference to a variable.
    """

    def __init__(
        self,
        program: Program,
        is_dead: Callable[[int], bool] = _never,
        may_differ: Callable[[int], bool] = _never,
        may_change: Callable[[int], bool] = _never,
    ) -> None:
        self._program = program
        self._is_dead = is_dead
        self._may_differ = may_differ
        self._may_change = may_change
        self._switches: dict[int, list[int]] = {}

    @property
    def nodes(self) -> Sequence[Guard]:
        return self._guards[0]

    @property
    def tensors(self) -> Sequence[Guard]:
        return self._guards[1]

    def is_conditional(self, node: int) -> bool:
        """Whether it lies in a loop, or behind a selector that can go more than one way."""
        return bool(self._program.depths[node] or (self._branches_outside_loops and self.nodes[node]))

    def is_exact(self, node: int) -> bool:
        """Whether the node has a guard that passes only in the very iterations in which it runs."""
        guard, depth = self.nodes[node], self._program.depths[node]
        return not guard >= _UNTRACKED and any(predicate.depth == depth for predicate in guard)

    def tensor_of(self, predicate: Predicate) -> int | None:
        """The selector itself, unless the predicate stands for something that is not tracked."""
        switch = self.switch_of(predicate)
        return None if switch is None else self._program.operands[switch][1]

    def switch_of(self, predicate: Predicate) -> int | None:
        """The first node that switches on the selector."""
        return next(iter(self._switches.get(predicate.selector, ())), None)

    def selectors_of_join(self, node: int) -> set[int]:
        """The tensors that decide which input a merge takes, or in which iteration an exit is taken."""
        arriving = _ALWAYS.union(
            *(self.tensors[t] for t in self._program.operands[node][: self._program.heads.get(node)])
        )
        return self._selectors(arriving - (self.nodes[node] - _UNTRACKED))

    def selectors_of_run(self, node: int) -> set[int]:
        """The tensors that decide whether, and how often, a node runs."""
        return self._selectors(self.nodes[node] | self.repeats[node])

    @cached_property
    def repeats(self) -> Sequence[Guard]:
        """For each node, the guards on the back edges of the loops around it. A loop's test has no other."""
        program = self._program
        producers, repeats = program.schedule.producers, [_ALWAYS] * len(program.operators)
        for node in filter(program.depths.__getitem__, program.schedule.order):
            operands = program.operands[node][: program.heads.get(node)]
            guards = [repeats[producers[tensor]] for tensor in operands if tensor >= 0]
            guards += [self.tensors[tensor] for tensor in program.data(node) if node in program.heads]
            repeats[node] = frozenset(
                each for each in _ALWAYS.union(*guards) if each.depth <= program.depths[node]
            )
        return repeats

    def _selectors(self, guard: Guard) -> set[int]:
        program = self._program
        found: set[int] = set()
        pending = list(guard)
        seen = set(pending)
        while pending:
            selector = pending.pop().selector
            if selector == -1:
                return {program.operands[node][1] for nodes in self._switches.values() for node in nodes}
            if selector in self._switches:
                found.update(program.operands[node][1] for node in self._switches[selector])
            else:  # it stands for whatever leads to a merge
                new = _ALWAYS.union(*(self.tensors[t] for t in program.data(-2 - selector))) - seen
                seen |= new
                pending += new
        return found

    @cached_property
    def _branches_outside_loops(self) -> bool:
        depths = self._program.depths
        return not all(depths[node] for node, role in self._program.roles.items() if role is Role.SWITCH)

    @cached_property
    def _guards(self) -> tuple[list[Guard], list[Guard]]:
        program, roles, is_dead = self._program, self._program.roles, self._is_dead
        nodes, guards = [_ALWAYS] * len(program.operators), [_ALWAYS] * (program.starts[-1] + 1)
        for node in program.schedule.order:
            operands, role = program.operands[node], roles.get(node)
            if role is None and not any(map(guards.__getitem__, operands)):
                continue
            depth, outputs = program.depths[node], program.outputs(node)
            operands = operands[: program.heads.get(node)]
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
                guard = frozenset(predicate for predicate in guard if predicate.depth <= depth)
            if len(guard) > _MAX_PREDICATES:
                guard = _UNTRACKED
            nodes[node] = guard
            if role is Role.SWITCH and sum(not is_dead(tensor) for tensor in outputs) > 1:
                selector = self._selector(node)
                self._switches.setdefault(selector, []).append(node)
                for way, tensor in enumerate(outputs):
                    guards[tensor] = guard | {Predicate(selector, way, len(outputs), depth)}
            else:
                for tensor in outputs:
                    guards[tensor] = guard
        return nodes, guards

    def _selector(self, switch: int) -> int:
        """A number that two switches share only if they always go the same way."""
        program = self._program
        if self._may_change(tensor := program.operands[switch][1]):
            return program.starts[switch]
        while program.roles.get(program.producer(tensor)) is Role.COPY and not self._may_differ(tensor):
            if not (sources := program.sources(tensor)) or self._may_change(sources[0]):
                break
            tensor = sources[0]
        return tensor


def _either(guards: Sequence[Guard], node: int, depth: int) -> Guard:
    """The guard of a merge. All the ways of one selector together need no predicate."""
    if len(guards) < 2:
        return guards[0] if guards else _ALWAYS
    common = frozenset.intersection(*guards)
    own = {guard - common for guard in guards}
    predicates = {predicate for guard in own for predicate in guard}
    is_complete = (
        all(len(guard) == 1 for guard in own)
        and len({predicate.selector for predicate in predicates}) == 1
        and all(predicate.ways == len(predicates) for predicate in predicates)
    )
    return common if is_complete or _ALWAYS in own else common | {Predicate(-2 - node, 0, 2, depth)}
