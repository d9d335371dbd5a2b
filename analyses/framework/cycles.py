"""Gives a loop's roles to cycles that have none, such as those through the phi nodes of an IR in SSA form.

The loop is all that lies between a cycle's head and a back edge. An edge that runs against the order of the
nodes gets a BACK, and edges into and out of the loop get an ENTER and an EXIT.
"""

from functools import cache

from analyses.framework.assembler import Assembler
from analyses.framework.program import Instance
from analyses.framework.roles import Role
from graph import Graph
from lattice import Schedule
from lattice.numbering import reachable, reverse


def close_cycles(assembler: Assembler, instance: Instance, gate: int | None) -> dict[int, int]:
    """Rewires one use of a graph. Returns the exit of each result that is computed in a loop."""
    program, graph, first, shift = (
        assembler.program,
        instance.graph,
        instance.first_node,
        instance.first_tensor,
    )
    marked = {
        t
        for t in range(graph.output_starts[-1])
        if program.roles.get(program.producer(t + shift)) is Role.BACK
    }
    backs, inside = _loop(graph, marked)
    program.has_bare_cycles |= bool(backs)

    def helper(node: int, kind: Role | str, operands: list[int], gate: int | None = None) -> int:
        return assembler.add(first + node, kind, operands, gate)[0]

    def is_inside(tensor: int) -> bool:
        return tensor >= 0 and graph.producer(tensor) in inside

    @cache
    def exit_of(tensor: int) -> int:
        return helper(graph.producer(tensor), Role.EXIT, [tensor + shift])

    def unknown_head(node: int, back: int) -> int:
        """Nothing says what a node finds there the first time round."""
        head = helper(node, Role.MERGE, [])
        entry = helper(node, Role.ENTER, [helper(node, "Unknown", [], gate)])
        program.make_head(program.producer(head), [entry], [back])
        program.unexplained_cycles.add(first + node)
        return head

    for node, own in enumerate(graph.operands):
        operands = list(program.operands[first + node])
        returning = {
            i: helper(node, Role.BACK, [operands[i]]) for i, t in enumerate(own) if (node, t) in backs
        }
        if returning and program.roles.get(first + node) is Role.MERGE and len(returning) < len(own):
            entries = [
                operands[i] if is_inside(tensor) else helper(node, Role.ENTER, [operands[i]])
                for i, tensor in enumerate(own)
                if i not in returning
            ]
            program.make_head(first + node, entries, list(returning.values()))
            continue
        for i, tensor in enumerate(own):
            if i in returning:
                operands[i] = unknown_head(node, returning[i])
            elif node not in inside and is_inside(tensor):
                operands[operands.index(tensor + shift)] = exit_of(tensor)
        program.operands[first + node] = tuple(operands)
    return {tensor + shift: exit_of(tensor) for tensor in graph.results if is_inside(tensor)}


def _loop(graph: Graph, marked: set[int]) -> tuple[set[tuple[int, int]], set[int]]:
    """Each back edge as its reader and its tensor, and the nodes of the loop. `marked` edges do not count."""
    operands = [
        [tensor for tensor in each if tensor >= 0 and tensor not in marked] for each in graph.operands
    ]
    schedule = Schedule(operands, graph.output_starts)
    producers = schedule.producers
    cycles = [schedule.cycle_at[position] for position in schedule.positions]
    backs = {
        (node, tensor)
        for node, tensors in enumerate(operands)
        for tensor in tensors
        if producers[tensor] >= node and cycles[node] and cycles[node] == cycles[producers[tensor]]
    }
    upstream = [[producers[tensor] for tensor in tensors] for tensors in operands]
    heads = {node for node, _ in backs}
    return backs, reachable(upstream, heads) & reachable(reverse(upstream), heads)
