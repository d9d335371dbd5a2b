"""Which tensors are only another's name: parameters, a call's results, what a loop never changes."""

from collections.abc import Container

from analyses.framework.program import Program
from analyses.framework.roles import Role
from graph import ABSENT

_HANDING_ON = frozenset({Role.FORWARD, Role.ENTER, Role.BACK, Role.SWITCH, Role.EXIT})


def holders(program: Program, fed: Container[int]) -> dict[int, int]:
    """Each tensor that is handed on, with the tensor that holds its data."""
    steady = _steady_heads(program)
    found: dict[int, int] = {}
    for node in filter(program.roles.__contains__, program.schedule.order):
        role = program.roles[node]
        for tensor in program.outputs(node)[: None if role in _HANDING_ON else int(node in steady)]:
            if tensor in fed or not program.data(node):
                continue
            source = next(iter(program.sources(tensor)), ABSENT)
            source = found.get(source, source)
            # What a loop computed is a new tensor outside it, with sizes of its own.
            if role is not Role.EXIT or program.depths[program.producer(source)] <= program.depths[node]:
                found[tensor] = source
    return found


def _steady_heads(program: Program) -> set[int]:
    """The heads of loops to which the very value comes back that they sent."""
    steady: set[int] = set()
    for head in sorted(program.heads, key=program.depths.__getitem__, reverse=True):
        if len(program.data(head)) != 2:
            continue
        sources = program.data(head)[1:]
        while sources and (node := program.producer(sources[0])) != head:
            role = program.roles.get(node)
            is_copy = role in _HANDING_ON or role is Role.COPY or node in steady
            sources = tuple(program.sources(sources[0])) if is_copy else ()
        if sources == (program.starts[head],):
            steady.add(head)
    return steady
