"""Which nodes run whenever the requested outputs are computed, even if a runtime prunes the graph."""

from collections.abc import Callable, Iterable

from analyses.framework.program import Program
from analyses.framework.request import Goal, Request
from analyses.framework.roles import Role
from analyses.framework.state import Access


def needed_nodes(program: Program, request: Request, is_foldable: Callable[[int], bool]) -> set[int] | None:
    """What the goal depends on, or None for everything. A foldable tensor needs no node to compute it.

    For inputs that the goal does not use, what all the alternatives that use them depend on is needed too.
    """
    if request.goal is None and len(program.instances) == 1:
        return None
    goal = request.goal or Goal((), range(len(program.graph.operators)), frozenset(request.feeds))
    inputs = {program.producer(tensor) for tensor in program.graph.inputs}
    needed = _dependencies(program, goal, is_foldable)
    groups: list[tuple[set[int], set[int]]] = []  # inputs, and the nodes that run whenever one is used
    for alternative in request.alternatives:
        nodes = _dependencies(program, alternative, is_foldable)
        used = nodes & inputs
        for group in [group for group in groups if group[0] & used]:
            groups.remove(group)
            used, nodes = used | group[0], nodes & group[1]
        groups.append((used, nodes))
    return needed.union(*(nodes for used, nodes in groups if used and used.isdisjoint(needed)))


def _dependencies(program: Program, goal: Goal, is_foldable: Callable[[int], bool]) -> set[int]:
    producers, roles = program.schedule.producers, program.roles
    needed: set[int] = set()
    awaited: set[int] = set()
    seen = {-1, *goal.fed}
    pending_tensors, pending_nodes = list(goal.tensors), list(goal.nodes)
    while pending_tensors or pending_nodes:
        if pending_nodes:
            if (node := pending_nodes.pop()) not in needed:
                needed.add(node)
                pending_tensors += _required_operands(program, node)
                pending_nodes += _effects_before(program, node, awaited)
        elif (tensor := pending_tensors.pop()) not in seen:
            seen.add(tensor)
            if is_foldable(tensor):
                continue
            if roles.get(node := producers[tensor]) is Role.FORWARD:  # a result that nobody uses is left out
                pending_tensors += program.sources(tensor)
            else:
                pending_nodes.append(node)
    return needed


def _required_operands(program: Program, node: int) -> Iterable[int]:
    """Its data, and the switch of the branch or loop that it lies in. A token needs none of its inputs."""
    if program.roles.get(node) is Role.TOKEN:
        return ()
    if node not in program.gates:
        return program.operands[node]
    data, producers = program.data(node), program.schedule.producers
    return [
        *data,
        *(gate for gate in program.operands[node][len(data) :] if producers[gate] in program.helpers),
    ]


def _effects_before(program: Program, node: int, awaited: set[int]) -> Iterable[int]:
    """The nodes that control edges make this one wait for, but for those that a runtime can drop as idle."""
    controls, pending = program.graph.controls, [node]
    while pending:
        for source in controls.get(pending.pop(), ()):
            if source not in awaited:
                awaited.add(source)
                access = program.dialect.meaning(program.operators[source])
                if isinstance(access, Access) and access.writes:
                    yield source
                else:
                    pending.append(source)
