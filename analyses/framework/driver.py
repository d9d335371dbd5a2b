"""The one driver. It takes a domain's facts to a fixpoint over a network, and can check a finished one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from analyses.framework.domain import Domain, Step
from analyses.framework.roles import Role
from lattice import Worklist
from lattice.protocol import equivalent

if TYPE_CHECKING:
    from lattice import Violation


T = TypeVar("T")


class Solution(Worklist[T]):
    """`facts` has an entry for each value, and at -1 that of an operand that was left out."""

    def __init__(self, domain: Domain[T], facts: list[T], steps: list[Step[T]]) -> None:
        schedule = domain.network.schedule
        super().__init__(schedule, facts, domain.transfer, domain.bound, domain.place, domain.narrow)
        self._domain = domain
        self._steps = self._planned = steps
        self._visited: dict[int, None] = {}

    def solve(self) -> None:
        domain = self._domain
        super().solve()
        while domain.woken or domain.release_readers():
            self.wake(domain.woken)
            domain.woken.clear()
            super().solve()

    def revisit(self, nodes: Collection[int]) -> Collection[int]:
        """Solve again from nodes that now give something else, or are overridden. Returns all it visited."""
        if self._steps is self._planned:
            self._steps = [self._recording] * len(self._planned)
        self._visited = {}
        self.wake(nodes)
        self.solve()
        return self._visited

    def _recording(self, node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        self._visited[node] = None
        return _overridden(self._domain, self._planned[node], node, inputs)

    def inputs(self, node: int) -> tuple[T, ...]:
        return tuple([self.facts[value] for value in self._domain.network.data(node)])


def solve(domain: Domain[T]) -> Solution[T]:
    network = domain.network
    facts = [domain.lattice.bottom()] * network.starts[-1] + [domain.omitted]
    steps = _plan(domain, domain.head)
    solution = Solution(domain, facts, steps if domain.interns_facts else _keeping(domain, facts, steps))
    solution.solve()
    return solution


def violations(domain: Domain[T], facts: Sequence[T], name: Callable[[int], str]) -> list[Violation[str, T]]:
    """What a fresh domain computes from these facts, and they do not cover."""
    from lattice import Violation  # it brings in every solver

    network = domain.network
    required: dict[int, Sequence[T]] = {}

    def unchanged(node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        return [facts[value] for value in network.outputs(node)]

    def record(node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        required[node] = steps[node](node, inputs)
        return unchanged(node, inputs)

    steps = _plan(domain, unchanged)
    # No fact changes, so the worklist only fills the cells, and repeats the nodes that read them.
    Solution(domain, list(facts), [record] * len(steps)).solve()
    found = []
    for node in range(len(network.operands)):
        checks = [("the transfer", *pair) for pair in zip(network.outputs(node), required[node])]
        if node in network.heads and network.starts[node] not in domain.overridden:
            arriving = domain.arriving(node, tuple([facts[value] for value in network.data(node)]))
            checks += [("an edge into the loop's head", network.starts[node], fact) for fact in arriving]
        for cause, value, fact in checks:
            if not domain.covers(value, fact, facts[value]):
                found.append(Violation(name(value), cause, fact, facts[value]))
    return found


def _plan(domain: Domain[T], head: Step[T]) -> list[Step[T]]:
    """A step for each node: an ordinary one goes to the domain's transfer, and any other to a hook."""
    network = domain.network
    by_role: dict[Role, Step[T]] = {
        **dict.fromkeys((Role.FORWARD, Role.ENTER, Role.BACK), domain.forward),
        **dict.fromkeys((Role.UNEXPANDED, Role.RECURSIVE), domain.unexpanded),
        **dict.fromkeys((Role.TOKEN, Role.TRIGGER), domain.token),
        Role.COPY: domain.copy,
        Role.EXIT: domain.exit,
        Role.SWITCH: domain.switch,
        Role.MERGE: domain.merge,
        Role.CHOOSE: domain.choose,
    }
    steps: list[Step[T]] = [domain.transfer] * len(network.operands)
    for node, role in network.roles.items():
        steps[node] = by_role[role]
    for node in network.heads:
        steps[node] = head
    domain.specialize(steps)
    gated: dict[tuple[Step[T], int], Step[T]] = {}
    for node, count in network.gates.items():
        key = steps[node], count
        steps[node] = gated.get(key) or gated.setdefault(key, partial(domain.gated, *key))
    for node in set(map(network.producer, domain.overridden)):
        steps[node] = partial(_overridden, domain, steps[node])
    return steps


def _overridden(domain: Domain[T], step: Step[T], node: int, inputs: tuple[T, ...]) -> Sequence[T]:
    computed = zip(domain.network.outputs(node), step(node, inputs))
    return [domain.override(value, fact) if value in domain.overridden else fact for value, fact in computed]


def _keeping(domain: Domain[T], facts: Sequence[T], steps: Sequence[Step[T]]) -> list[Step[T]]:
    """The worklist takes a fact to have changed when it is another object, so an equal one is not stored."""
    lattice, starts = domain.lattice, domain.network.starts

    def keep(node: int, inputs: tuple[T, ...]) -> Sequence[T]:
        computed = enumerate(steps[node](node, inputs), starts[node])
        return [facts[value] if equivalent(lattice, new, facts[value]) else new for value, new in computed]

    return [keep] * len(steps)
