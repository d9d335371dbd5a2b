"""Faults in the frames of TensorFlow's Switch and Merge loops, with which a run stalls or is refused."""

from collections.abc import Iterator

from analyses.framework.program import Program
from analyses.framework.roles import Role


def frame_faults(program: Program) -> Iterator[tuple[int, str]]:
    operators, roles = program.operators, program.roles
    enters = {n for n, role in roles.items() if role is Role.ENTER and "frame_name" in operators[n].attrs}
    if not enters:
        return
    once = {node for node in enters if not operators[node].attrs.get("is_constant")}
    frames: dict[int, tuple[object, ...]] = {}
    producers = program.schedule.producers
    for node in program.schedule.order:
        operands = [tensor for tensor in program.operands[node] if tensor >= 0]
        found = {frames[producers[tensor]] for tensor in operands if producers[tensor] in frames}
        if len(found) > 1 and node not in program.helpers:
            yield node, "its inputs must come from one frame"
        for source in (producers[tensor] for tensor in program.data(node) if tensor >= 0):
            if source in enters and (source in once) != (node in program.heads):
                yield source, "it must be constant, unless it feeds a loop's Merge alone"
        frame = max(found, key=len, default=())
        if roles.get(node) is Role.ENTER:
            frame = (*frame, operators[node].attrs.get("frame_name"))
        frames[node] = frame[:-1] if roles.get(node) is Role.EXIT else frame
