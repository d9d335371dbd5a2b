"""Which nodes run whenever the requested outputs are computed, even if a runtime prunes the graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from analyses.framework.program import Program
from analyses.framework.request import Goal, Request
from analyses.framework.roles import Role
from analyses.framework.state import Access
from graph import Graph


class _Group:
    """Inputs, and the nodes that run whenever one of them is used."""

    def __init__(self, inputs: set[int], nodes: set[int]) -> None:
        self.inputs, self.nodes = inputs, nodes


def needed_nodes(program: Program, request: Request, is_foldable: Callable[[int], bool]) -> set[int] | None:
    """What the goal depends on, or None for everything. A foldable tensor needs no node to compute it.

    For inputs that the goal does not use, what all the alternatives that use them depend on is needed too.
    """
    if request.goal is None and len(program.instances) == 1:
        return None
    goal = request.goal or Goal((), range(len(program.graph.operators)), frozenset(request.feeds))
    inputs = {program.producer(tensor) for tensor in program.graph.inputs}
    needed = _dependencies(program, goal, is_foldable)
    groups: dict[int, _Group] = {}  # by each of its inputs
    for alternative in () if inputs <= needed else request.alternatives:
        nodes = _dependencies(program, alternative, is_foldable)
        own = _Group(nodes & inputs, nodes)
        met = {own, *(groups[node] for node in own.inputs if node in groups)}
        largest = max(met, key=lambda group: len(group.inputs))  # as in union-find, the others join it
        for group in met - {largest}:
            largest.inputs |= group.inputs
            largest.nodes &= group.nodes
            groups.update(dict.fromkeys(group.inputs, largest))
        groups.update(dict.fromkeys(own.inputs, largest))
    return needed.union(*(group.nodes for group in set(groups.values()) if group.inputs.isdisjoint(needed)))


def reached_nodes(graph: Graph, request: Request) -> set[int] | None:
    """The nodes that the goal or an alternative depends on in any way, or None for all."""
    if request.goal is None:
        return None
    tensors: dict[frozenset[int], list[int]] = {}  # goals that are fed alike take one search
    for goal in request.alternatives:
        tensors.setdefault(goal.fed, []).extend(goal.tensors)
    goals = [request.goal, *(Goal(wanted, (), fed) for fed, wanted in tensors.items())]
    return set[int]().union(*(reached_by(graph, goal) for goal in goals))


def final_nodes(graph: Graph) -> list[int]:
    """Those that no other reads or waits for. They give the outputs of a graph that declares none."""
    used = {graph.producer(tensor) for operands in graph.operands for tensor in operands}
    used.update(*graph.controls.values())
    return [node for node in range(len(graph.operators)) if node not in used]


def computed_ends(graph: Graph) -> list[int]:
    """The outputs of the final nodes, but for those of constants and inputs that nothing reads."""
    return [tensor for node in final_nodes(graph) if graph.operands[node] for tensor in graph.outputs(node)]


def reached_by(graph: Graph, goal: Goal) -> set[int]:
    pending = [*goal.nodes, *(graph.producer(x) for x in goal.tensors if x not in goal.fed)]
    reached = set(pending)
    while pending:
        node = pending.pop()
        operands = [x for x in graph.operands[node] if x >= 0 and x not in goal.fed]
        new = {*map(graph.producer, operands), *graph.controls.get(node, ())} - reached
        reached |= new
        pending += new
    return reached


def _dependencies(program: Program, goal: Goal, is_foldable: Callable[[int], bool]) -> set[int]:
    """A runtime may fold a tensor or drop an idle node, but it keeps each effect that the goal waits for."""
    effects = []
    for node in _ancestors(program, goal, lambda tensor: False, program.controls) if program.controls else ():
        if isinstance(access := program.dialect.meaning(program.operators[node]), Access) and access.writes:
            effects.append(node)
    return _ancestors(program, goal._replace(nodes=[*goal.nodes, *effects]), is_foldable, {})


def _ancestors(
    program: Program, goal: Goal, is_foldable: Callable[[int], bool], controls: Mapping[int, Sequence[int]]
) -> set[int]:
    producers, roles = program.schedule.producers, program.roles
    found: set[int] = set()
    seen = {-1, *goal.fed}
    pending_tensors, pending_nodes = list(goal.tensors), list(goal.nodes)
    while pending_tensors or pending_nodes:
        if pending_nodes:
            if (node := pending_nodes.pop()) not in found:
                found.add(node)
                pending_tensors += _required_operands(program, node)
                pending_nodes += controls.get(node, ())
                for body in program.held.get(node, ()) if controls else ():
                    pending_nodes += [body.first_node + effect for effect in body.graph.effects]
        elif (tensor := pending_tensors.pop()) not in seen:
            seen.add(tensor)
            if is_foldable(tensor):
                continue
            if roles.get(node := producers[tensor]) is Role.FORWARD:  # a result that nobody uses is left out
                pending_tensors += program.sources(tensor)
                pending_nodes += controls.get(node, ())
            else:
                pending_nodes.append(node)
    return found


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
